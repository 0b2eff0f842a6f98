#include <string.h>

#include "statistic.h"

static int64_t one(const Request *request) {
  (void)request;
  return 1;
}

static int64_t one_with_error(const Request *request) {
  return 1 + request->errors;
}

static int64_t each_value(const Request *request) {
  return request->values;
}

static int64_t each_value_with_error(const Request *request) {
  return request->values * (1 + request->errors);
}

static int64_t each_value_with_bounds(const Request *request) {
  return request->values * (1 + 2 * request->errors);
}

static int64_t all_but_last_with_bounds(const Request *request) {
  return max_count(request->values - 1, 0) * (1 + 2 * request->errors);
}

static int64_t each_point_with_error(const Request *request) {
  return each_value_with_error(request) / 2;
}

static int64_t each_response_with_error(const Request *request) {
  return (int64_t)request->responses * (1 + request->errors);
}

static int64_t means_and_covariance(const Request *request) {
  return (int64_t)request->responses * (1 + request->responses);
}

static int64_t plane_and_covariance(const Request *request) {
  const int64_t size = request->plane.columns + 1;
  return size * (2 + request->errors * size) + request->errors;
}

static int64_t slopes_and_noise(const Request *request) {
  return (int64_t)request->plane.columns * 2;
}

static int64_t means_and_gradients(const Request *request) {
  return (int64_t)request->responses * (1 + request->coordinates);
}

static int64_t rows_and_distances(const Request *request) {
  return 2 * request->k;
}

static const Statistic STATISTICS[] = {
    {"mean", local_mean, NULL, each_response_with_error, COMPACT},
    {"gradient", mean_gradient, NULL, means_and_gradients,
     COMPACT | USES_QUERY},
    {"moments", local_moments, NULL, means_and_covariance, 0},
    {"cdf", local_cdf, cdf_without, each_value, 0},
    {"squared_cdf", squared_cdf, NULL, each_value, 0},
    {"quantile", local_quantile, quantile_without, each_value, 0},
    {"blended_quantile", blended_quantile, NULL, each_value, TAKES_EMPTY},
    {"linear", local_linear, NULL, plane_and_covariance, COMPACT | USES_QUERY},
    {"slopes", local_slopes, NULL, slopes_and_noise, COMPACT | USES_QUERY},
    {"survival", local_survival, survival_without, each_value_with_error,
     TWO_COLUMNS},
    {"cumhaz", local_cumhaz, cumhaz_without, each_value_with_error,
     TWO_COLUMNS},
    {"rmst", local_rmst, rmst_without, each_value_with_error, TWO_COLUMNS},
    {"incidence", local_incidence, NULL, each_value_with_error, TWO_COLUMNS},
    {"survival_quantile", local_survival_quantile, survival_quantile_without,
     each_value_with_bounds, TWO_COLUMNS},
    {"wilson_quantile", local_wilson_quantile, wilson_quantile_without,
     all_but_last_with_bounds, TWO_COLUMNS},
    {"tau", local_tau, tau_without, one_with_error,
     TWO_COLUMNS | PLAIN_WITHOUT},
    {"rho", local_rho, rho_without, one_with_error,
     TWO_COLUMNS | PLAIN_WITHOUT},
    {"copula", local_copula, copula_without, each_point_with_error,
     TWO_COLUMNS | PLAIN_WITHOUT},
    {"neighbours", list_neighbours, NULL, rows_and_distances, USES_QUERY},
    {"count", count_entries, count_without, one, 0},
    {"entries", list_entries, NULL, one, USES_QUERY}};

const Statistic *find_statistic(const char *name) {
  for (size_t i = 0; i < sizeof STATISTICS / sizeof *STATISTICS; i++) {
    if (strcmp(STATISTICS[i].name, name) == 0) {
      return STATISTICS + i;
    }
  }
  return NULL;
}

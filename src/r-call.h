/* The boundary with R: reading checked arguments, and running with a Host.
 *
 * Fits come back from users, so nothing about an argument is trusted. Whatever
 * could make the numerical code read out of bounds is checked here. */
#ifndef LINKSMOOTH_R_CALL_H
#define LINKSMOOTH_R_CALL_H

#define R_NO_REMAP
#include <Rinternals.h>

#include "core/host.h"
#include "core/space.h"

/* Runs `body` on a list of arguments that includes `threads`, and frees the
 * host's memory however it ends. */
typedef SEXP (*Body)(Host *host, SEXP arguments);
SEXP call_with_host(Body body, SEXP arguments);

/* Raises a linksmooth_error that calls the fit's field `name` damaged. */
__attribute__((noreturn)) void refuse(const char *name);

static inline void require(int ok, const char *name) {
  if (!ok) {
    refuse(name);
  }
}

/* The element `name` of a list, or R_NilValue. */
SEXP field(SEXP list, const char *name);

/* A field of exactly `length` values. */
const double *reals_field(SEXP list, const char *name, int64_t length);
const int32_t *integers_field(SEXP list, const char *name, int64_t length);

/* The same, with every value in [1, most]; NULL if the field is. */
const int32_t *positions_field(SEXP list, const char *name, int64_t length,
                               int64_t most);

/* A single number of any type, in [low, high]. */
double number_field(SEXP list, const char *name, double low, double high);
int flag_field(SEXP list, const char *name);

/* A matrix of p columns and finite values. */
Points points_field(SEXP list, const char *name, int p);

/* From the fields `d` and `penalty`; and from `shape` and `mismatch`. */
Metric metric_fields(SEXP list);
Kernel kernel_fields(SEXP list, const Metric *metric);

/* Allocates element `at` of a list as a matrix, and returns its values. */
void *new_matrix(SEXP list, int at, SEXPTYPE type, int64_t rows,
                 int64_t columns);

SEXP link_predict(Host *host, SEXP arguments);
SEXP link_survey(Host *host, SEXP arguments);
SEXP link_interpolate(Host *host, SEXP arguments);
SEXP link_draw(Host *host, SEXP arguments);
SEXP link_replicates(Host *host, SEXP arguments);
SEXP first_equal_rows(Host *host, SEXP arguments);
SEXP knn_index(Host *host, SEXP arguments);
SEXP knn_measure(Host *host, SEXP arguments);
SEXP weighted_products(Host *host, SEXP arguments);
SEXP quadratic_forms(Host *host, SEXP arguments);
SEXP model_predict(Host *host, SEXP arguments);
SEXP model_totals(Host *host, SEXP arguments);
SEXP model_partners(Host *host, SEXP arguments);
SEXP model_columns(Host *host, SEXP arguments);
SEXP model_shift(Host *host, SEXP arguments);
SEXP model_kernel(Host *host, SEXP arguments);
SEXP model_fit(Host *host, SEXP arguments);
SEXP model_variances(Host *host, SEXP arguments);
SEXP model_factors(Host *host, SEXP arguments);
SEXP model_highest(Host *host, SEXP arguments);

SEXP memory_token(void);
SEXP memory_of(SEXP token, SEXP fresh);
SEXP link_shape(SEXP arguments);
SEXP group_sums(SEXP arguments);
SEXP column_summary(SEXP values, SEXP with_sd);
SEXP place_points(SEXP space, SEXP values, SEXP limit);

#endif

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/threads.h"
#include "r-call.h"

enum { MOST_THREADS = 256, MOST_COLUMNS = 10000 };

static void fail(const char *message) {
  SEXP package = PROTECT(R_FindNamespace(PROTECT(Rf_mkString("linksmooth"))));
  SEXP call =
      PROTECT(Rf_lang2(Rf_install("abort"), PROTECT(Rf_mkString(message))));
  Rf_eval(call, package);
  UNPROTECT(4);
}

void refuse(const char *name) {
  char message[160];
  (void)snprintf(
      message, sizeof message,
      "The fit is damaged: its `%.40s` is not as it was made. Fit it again; "
      "update() changes a setting.",
      name);
  fail(message);
  __builtin_unreachable();
}

typedef struct {
  Host host;
  Body body;
  SEXP arguments;
} Call;

static SEXP run(void *data) {
  Call *const call = data;
  return call->body(&call->host, call->arguments);
}

static void clean_up(void *data) {
  host_release(&((Call *)data)->host, NULL);
}

SEXP call_with_host(Body body, SEXP arguments) {
  const int wanted = (int)number_field(arguments, "threads", 0, MOST_THREADS);
  Call call = {{thread_count(wanted), R_CheckUserInterrupt, fail, NULL, NULL},
               body,
               arguments};
  return R_ExecWithCleanup(run, &call, clean_up, &call);
}

SEXP field(SEXP list, const char *name) {
  require(TYPEOF(list) == VECSXP, name);
  SEXP names = Rf_getAttrib(list, R_NamesSymbol);
  for (R_xlen_t i = 0; i < Rf_xlength(names); i++) {
    if (strcmp(CHAR(STRING_ELT(names, i)), name) == 0) {
      return VECTOR_ELT(list, i);
    }
  }
  return R_NilValue;
}

const double *reals_field(SEXP list, const char *name, int64_t length) {
  SEXP x = field(list, name);
  require(TYPEOF(x) == REALSXP && XLENGTH(x) == length, name);
  return REAL_RO(x);
}

const int32_t *integers_field(SEXP list, const char *name, int64_t length) {
  SEXP x = field(list, name);
  require(TYPEOF(x) == INTSXP && XLENGTH(x) == length, name);
  return INTEGER_RO(x);
}

const int32_t *positions_field(SEXP list, const char *name, int64_t length,
                               int64_t most) {
  if (Rf_isNull(field(list, name))) {
    return NULL;
  }
  const int32_t *const x = integers_field(list, name, length);
  int outside = 0;
  for (int64_t i = 0; i < length; i++) {
    outside |= (x[i] < 1) | (x[i] > most);
  }
  require(!outside, name);
  return x;
}

double number_field(SEXP list, const char *name, double low, double high) {
  SEXP x = field(list, name);
  require(Rf_isNumeric(x) && XLENGTH(x) == 1, name);
  const double value = Rf_asReal(x);
  require(value >= low && value <= high, name);
  return value;
}

int flag_field(SEXP list, const char *name) {
  return number_field(list, name, 0, 1) != 0;
}

Points points_field(SEXP list, const char *name, int p) {
  SEXP x = field(list, name);
  require(Rf_isMatrix(x) && Rf_ncols(x) == p, name);
  const int64_t n = Rf_nrows(x);
  const double *const values = reals_field(list, name, n * p);
  int finite = 1;
  for (int64_t i = 0; i < n * p; i++) {
    finite &= fabs(values[i]) < INFINITY;
  }
  require(finite, name);
  return (Points){n, values};
}

static const double *weights_field(SEXP list, const char *name, int64_t length,
                                   double most) {
  const double *const x = reals_field(list, name, length);
  for (int64_t i = 0; i < length; i++) {
    require(x[i] >= 0 && x[i] <= most, name);
  }
  return x;
}

Metric metric_fields(SEXP list) {
  const int d = (int)number_field(list, "d", 0, MOST_COLUMNS);
  const int64_t categories = Rf_xlength(field(list, "penalty"));
  require(categories <= MOST_COLUMNS, "penalty");
  return (Metric){d, d + (int)categories,
                  weights_field(list, "penalty", categories, INFINITY)};
}

Kernel kernel_fields(SEXP list, const Metric *metric) {
  const int shape = (int)number_field(list, "shape", 1, SHAPES) - 1;
  return (Kernel){(Shape)shape,
                  weights_field(list, "mismatch", metric->p - metric->d, 1)};
}

void *new_matrix(SEXP list, int at, SEXPTYPE type, int64_t rows,
                 int64_t columns) {
  require(rows <= INT32_MAX && columns <= INT32_MAX, "size");
  SEXP x =
      SET_VECTOR_ELT(list, at, Rf_allocMatrix(type, (int)rows, (int)columns));
  void *const values = type == REALSXP ? (void *)REAL(x) : (void *)INTEGER(x);
  expect_full_use(values, (size_t)(rows * columns) * (type == REALSXP ? 8 : 4));
  return values;
}

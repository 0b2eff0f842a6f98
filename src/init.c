#include "r-call.h"

#include <R_ext/Rdynload.h>
#include <R_ext/Visibility.h>

#include "core/threads.h"
#include "simd/simd.h"

/* An entry point that needs a Host takes one named list. */
#define ENTRY(body)                                                            \
  static SEXP call_##body(SEXP arguments) {                                    \
    return call_with_host(body, arguments);                                    \
  }
#define ROUTINE(name, function, arguments)                                     \
  { #name, (DL_FUNC)(void (*)(void))(function), arguments }
#define HOSTED(body) ROUTINE(body, call_##body, 1)

/* Sets the instruction set, and reports it with the number of threads. */
static SEXP machine(Host *host, SEXP arguments) {
  const int level = simd_select((int)number_field(arguments, "level", 0, 2));
  SEXP result = Rf_allocVector(INTSXP, 2);
  INTEGER(result)[0] = level;
  INTEGER(result)[1] = host->threads;
  return result;
}

ENTRY(link_predict)
ENTRY(link_survey)
ENTRY(link_interpolate)
ENTRY(link_draw)
ENTRY(link_replicates)
ENTRY(first_equal_rows)
ENTRY(knn_index)
ENTRY(knn_measure)
ENTRY(weighted_products)
ENTRY(quadratic_forms)
ENTRY(model_predict)
ENTRY(model_totals)
ENTRY(model_partners)
ENTRY(model_columns)
ENTRY(model_shift)
ENTRY(model_kernel)
ENTRY(model_fit)
ENTRY(model_variances)
ENTRY(model_factors)
ENTRY(model_highest)
ENTRY(machine)

static const R_CallMethodDef ROUTINES[] = {
    HOSTED(link_predict),
    HOSTED(link_survey),
    HOSTED(link_interpolate),
    HOSTED(link_draw),
    HOSTED(link_replicates),
    HOSTED(first_equal_rows),
    HOSTED(knn_index),
    HOSTED(knn_measure),
    HOSTED(weighted_products),
    HOSTED(quadratic_forms),
    HOSTED(model_predict),
    HOSTED(model_totals),
    HOSTED(model_partners),
    HOSTED(model_columns),
    HOSTED(model_shift),
    HOSTED(model_kernel),
    HOSTED(model_fit),
    HOSTED(model_variances),
    HOSTED(model_factors),
    HOSTED(model_highest),
    HOSTED(machine),
    ROUTINE(memory_token, memory_token, 0),
    ROUTINE(memory_of, memory_of, 2),
    ROUTINE(link_shape, link_shape, 1),
    ROUTINE(group_sums, group_sums, 1),
    ROUTINE(column_summary, column_summary, 2),
    ROUTINE(place_points, place_points, 3),
    {NULL, NULL, 0}};

attribute_visible void R_init_linksmooth(DllInfo *dll);

void R_init_linksmooth(DllInfo *dll) {
  R_registerRoutines(dll, NULL, ROUTINES, NULL, NULL);
  R_useDynamicSymbols(dll, FALSE);
  R_forceSymbols(dll, TRUE);
  threads_init();
  simd_select(2);
}

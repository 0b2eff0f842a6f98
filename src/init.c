#include "r-call.h"

#include <R_ext/Rdynload.h>
#include <R_ext/Visibility.h>

#include "core/threads.h"
#include "simd/simd.h"

/* Every entry point takes one named list. */
#define ENTRY(body)                                                            \
  static SEXP call_##body(SEXP arguments) {                                    \
    return call_with_host(body, arguments);                                    \
  }
#define ROUTINE(body)                                                          \
  { #body, (DL_FUNC)(void (*)(void))call_##body, 1 }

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
ENTRY(link_draw)
ENTRY(link_replicates)
ENTRY(column_summary)
ENTRY(rescale_columns)
ENTRY(knn_index)
ENTRY(knn_measure)
ENTRY(machine)

static const R_CallMethodDef ROUTINES[] = {
    ROUTINE(link_predict),    ROUTINE(link_survey),    ROUTINE(link_draw),
    ROUTINE(link_replicates), ROUTINE(column_summary), ROUTINE(rescale_columns),
    ROUTINE(knn_index),       ROUTINE(knn_measure),    ROUTINE(machine),
    {NULL, NULL, 0}};

attribute_visible void R_init_linksmooth(DllInfo *dll);

void R_init_linksmooth(DllInfo *dll) {
  R_registerRoutines(dll, NULL, ROUTINES, NULL, NULL);
  R_useDynamicSymbols(dll, FALSE);
  R_forceSymbols(dll, TRUE);
  threads_init();
  simd_select(2);
}

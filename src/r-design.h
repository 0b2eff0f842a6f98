/* Reading designs and outcomes from R, for the entry points of src/model/. */
#ifndef LINKSMOOTH_R_DESIGN_H
#define LINKSMOOTH_R_DESIGN_H

#include "model/passes.h"
#include "r-call.h"

/* From the fields `rows`, `terms`, and `y`, `weight`, `family` and the like. */
Rows read_rows(SEXP arguments);
Design read_design(Host *host, SEXP arguments, const Rows *rows);
Outcomes read_outcomes(SEXP arguments, int64_t count);

/* As reals_field(), but NULL if the field is. */
const double *optional_reals(SEXP list, const char *name, int64_t length);

/* Allocates element `at` of a list, and returns its values. */
double *new_reals(SEXP list, int at, int64_t length);

#endif

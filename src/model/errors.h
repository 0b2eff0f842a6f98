/* The variance of a fitted predictor, x' cov(beta) x, at rows that need not be
 * the fit's own. x is laid out as in fit.h. */
#ifndef LINKSMOOTH_ERRORS_H
#define LINKSMOOTH_ERRORS_H

#include "fit.h"

/* The covariance is bread meat bread + `plus` bread. Both matrices are
 * symmetric, with padded(width) rows, and `meat` is destroyed. */
void predictor_variances(Host *host, const Model *model, const double *bread,
                         double *meat, double plus, double *variance);

#endif

/* Functions that are sums of Matern kernels about some anchors,
 *
 *   f(x) = sum_a weight_a (1 + r + r^2 / 3) exp(-r),  r = sqrt(5) |x - x_a|
 *
 * in the distance of a Metric. */
#ifndef LINKSMOOTH_KERNEL_H
#define LINKSMOOTH_KERNEL_H

#include "../core/space.h"
#include "passes.h"

/* `weight` is functions x anchors and `value` functions x points, by columns.
 */
void kernel_sums(Host *host, const Metric *metric, const Points *points,
                 const Points *anchors, const double *weight, int64_t functions,
                 double *value);

#endif

#include "loops-estimate.h"
#include "loops-matrix.h"
#include "loops-products.h"
#include "loops-random.h"
#include "loops-totals.h"
#include "loops-windows.h"

const LinkLoops TABLE(link_loops) = {
    .invert_above = invert_above,
    .shrunken_means = shrunken_means,
    .panel_times_strip = panel_times_strip,
    .keep_weighted = keep_weighted,
    .lane_sums = lane_sums,
    .apply_factor = apply_factor,
    .push_links = push_links,
    .outer_sum = outer_sum,
    .pack_columns = pack_columns,
    .survey_tile = survey_tile,
    .add_column_totals = add_column_totals,
    .add_source = add_source,
    .priors_from_totals = priors_from_totals,
    .window_sum = window_sum,
    .node_sums = node_sums,
    .bernoulli = bernoulli,
};

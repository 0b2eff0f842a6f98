/* Compiles every vector loop at WIDTH doubles, as the table named TABLE. */
#include "arrays.h"
#include "leave-out.h"
#include "loss.h"
#include "matrix.h"
#include "products.h"
#include "random.h"
#include "scan.h"
#include "windows.h"

const Simd TABLE = {add_product,
                    add_multiple,
                    multiply,
                    fill,
                    rescale,
                    dot,
                    dot3,
                    invert_above,
                    shrunken_means,
                    any_below,
                    leaf_weights,
                    box_gaps,
                    scan_leaf,
                    keep_within,
                    keep_positive,
                    extent,
                    cut,
                    panel_times_strip,
                    keep_weighted,
                    lane_sums,
                    apply_factor,
                    push_links,
                    outer_sum,
                    pack_columns,
                    survey_tile,
                    add_column_totals,
                    add_source,
                    priors_from_totals,
                    add_losses,
                    window_sum,
                    node_sums,
                    bernoulli};

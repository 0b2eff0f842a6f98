#include "loops-scan.h"

const SearchLoops TABLE(search_loops) = {
    .leaf_weights = leaf_weights,
    .box_gaps = box_gaps,
    .scan_leaf = scan_leaf,
    .keep_within = keep_within,
    .keep_positive = keep_positive,
};

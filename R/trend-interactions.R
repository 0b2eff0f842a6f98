# What the trend tries beyond its additive terms. Each of these is too
# smooth, or runs across too many covariates, for a local average to find:
#
#   bend      a curve in the additive trend itself, for an unsuitable link
#   tilt      a covariate that makes the terms of the pair matter more, or less
#   surface   a covariate's first few functions at one end, times its own or
#             another's at the other
#   product   the same for lines alone, among weaker covariates; a long
#             product reads a long tail as it is
#   joint     a surface in two covariates of the same node

interaction_kinds <- c(
  "bend",
  "tilt",
  "surface",
  "product",
  "long product",
  "joint"
)

interactions <- list(
  # They are tried among this many of the strongest covariates, which in a
  # bipartite network have no other way to meet.
  covariates = c(one_mode = 6, bipartite = 10),
  # This many are leading, and have surfaces with each other.
  leading = 3,
  bend_width = 6,
  # A surface has the line and two bends at each end.
  surface_bends = 2:3,
  # Categories with more levels are left to the local step.
  levels = 8
)

# For each end, the features of its strongest smoothed covariates, in order.
# Those that are `crossed` follow the leading ones that have an effect.
leading_features <- function(variables, fit, pairs, crossed = NULL) {
  importance <- variable_importance(
    fit$blocks[is_active(fit$blocks)],
    length(variables)
  )
  labels <- as.character(block_field(variables, "label"))
  strongest <- steady_order(-signif(importance, 6), labels)
  most <- interactions$covariates[[1 + pairs$bipartite]]
  ends <- lapply(seq_len(1 + pairs$bipartite), function(end) {
    own <- intersect(strongest, interacting(variables, pairs, end))
    first <- utils::head(own[importance[own] > 0], interactions$leading)
    own <- unique(c(first, intersect(crossed, own), own))
    lapply(utils::head(own, most), function(at) {
      node_features(variables[[at]], at)
    })
  })
  rep_len(ends, 2)
}

# `joined(end)` gives the features of two more covariates, or nothing.
joint_blocks <- function(features, pairs, joined) {
  blocks <- lapply(if (pairs$bipartite) 1:2 else list(1:2), function(side) {
    own <- utils::head(features[[side[1]]], interactions$leading)
    at_ends <- unique(c(list(side), if (pairs$apart) as.list(side)))
    twos <- if (length(own) > 1) utils::combn(own, 2, simplify = FALSE)
    more <- joined(side[1])
    if (length(unique(c(own, more))) > length(own)) {
      twos <- c(twos, list(more))
    }
    lapply(twos, function(two) {
      do.call(c, lapply(at_ends, joint_block, two[[1]], two[[2]]))
    })
  })
  unlist(unlist(blocks, recursive = FALSE), recursive = FALSE)
}

interaction_blocks <- function(features, additive, pairs) {
  few <- pair_lots(pairs) * length(pairs$y) < screening$pairs
  typical <- typical_values(c(range(additive$all), additive$all[few]))
  # A bend follows ranks, so it would magnify differences that are mere noise.
  # Those below the `error` of the overall mean count as ties.
  middle <- stats::median(typical)
  steps <- round((typical - middle) / additive$error)
  typical <- middle + steps * additive$error
  bend <- if (diff(range(typical)) > negligible_size) {
    curve_basis(typical, interactions$bend_width)
  }
  at <- expand.grid(
    from = seq_along(features[[1]]),
    to = seq_along(features[[2]])
  )
  at <- at[pairs$apart | at$from <= at$to, ]
  curved <- pmax(at$from, at$to) <= interactions$leading |
    (at$from == at$to & !pairs$bipartite)
  across <- Map(
    product_block,
    features[[1]][at$from],
    features[[2]][at$to],
    curved,
    MoreArgs = list(!pairs$apart)
  )
  long <- if (bears_long_lines(pairs)) {
    Map(
      long_product,
      features[[1]][at$from],
      features[[2]][at$to],
      MoreArgs = list(!pairs$apart)
    )
  }
  tilts <- if (!is.null(additive$pairs) && !pairs$bipartite) {
    lapply(features[[1]], tilt_block)
  }
  c(
    new_block("own", bend, "bend", role = "bend"),
    unlist(c(tilts, across, long), recursive = FALSE)
  )
}

# A part of the linear predictor that varies less than this is constant.
negligible_size <- 1e-6

can_interact <- function(variable, end, bipartite) {
  values <- if (variable$form == "smooth" && is.null(variable$reported)) {
    variable$values[[end]]
  }
  !is.null(values) &&
    min(values) < max(values) &&
    length(variable$levels) <= bipartite * interactions$levels
}

# A variable's `line`, or its centred levels, and for a number its `surface`
# and any `long` line. They are level beyond the data, since a product of two
# lines grows quickly.
node_features <- function(variable, at) {
  values <- variable$values[[variable$ends[1]]]
  feature <- function(basis) list(c(basis, source = 1, variable = at))
  if (!is.null(variable$levels)) {
    basis <- level_basis(length(variable$levels))
    basis$table <- basis$table -
      tabulate(values, nrow(basis$table)) / length(values)
    return(list(line = feature(basis), surface = feature(basis)))
  }
  typical <- typical_values(values)
  curve <- curve_basis(typical, max(interactions$surface_bends))
  line <- feature(line_basis(typical, 0))
  if (!is.null(curve)) {
    inner <- -c(1, length(curve$knots))
    bends <- curve$table[interactions$surface_bends, inner]
    curve <- feature(list(knots = curve$knots[inner], table = bends))
  }
  long <- long_line(variable, 0)
  list(
    line = line,
    surface = c(line, curve),
    long = if (!is.null(long)) feature(c(long, long = TRUE))
  )
}

tilt_block <- function(features) {
  both <- rep(list(features$line), 2)
  new_block("tilt", list(), "tilt", role = "features", features = both)
}

feature_count <- function(features) {
  sum(vapply(features, function(feature) nrow(feature$table), 0))
}

product_block <- function(from, to, curved, symmetric) {
  own <- identical(from, to)
  features <- lapply(list(from, to), `[[`, if (curved) "surface" else "line")
  counts <- vapply(features, feature_count, 0)
  first <- rep(seq_len(counts[1]), counts[2])
  second <- rep(seq_len(counts[2]), each = counts[1])
  if (symmetric && !own) {
    features <- rep(list(do.call(c, features)), 2)
    second <- second + as.integer(counts[1])
  }
  kept <- !symmetric | first <= second
  new_block(
    "products",
    list(first = first[kept], second = second[kept], symmetric = symmetric),
    if (own || curved) "surface" else "product",
    role = "features",
    features = features
  )
}

joint_block <- function(ends, a, b) {
  counts <- c(feature_count(a$surface), feature_count(b$surface))
  columns <- list(
    first = rep(seq_len(counts[1]), counts[2]),
    second = counts[1] + rep(seq_len(counts[2]), each = counts[1])
  )
  features <- lapply(1:2, function(end) {
    if (end %in% ends) c(a$surface, b$surface)
  })
  new_block(
    "columns",
    columns,
    "joint",
    role = "features",
    features = features,
    ends = ends
  )
}

# How much each variable moves the linear predictor: the root mean square of its
# blocks over their knots or levels, so that a rare level counts in full. A
# block that the data do not clearly support counts for nothing.
variable_importance <- function(blocks, count) {
  squares <- numeric(count)
  for (block in blocks) {
    at <- block_variables(block)
    if (length(at) > 0 && !isTRUE(block$freedom < supported_freedom)) {
      effect <- if (is.null(block$table)) {
        block$coefficients
      } else {
        block$coefficients %*% block$table
      }
      size <- if (is.null(block$table)) {
        sum(effect^2)
      } else {
        mean((effect - mean(effect))^2)
      }
      squares[at] <- squares[at] + size
    }
  }
  sqrt(squares)
}

supported_freedom <- 0.5

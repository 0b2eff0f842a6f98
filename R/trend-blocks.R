# From a trend's variables to its blocks, and from blocks to their values.
#
# A variable has a `label`; a `source`, which is "node", "gap", "same" or for
# any other number of the pair "own"; and a `form`:
#
#   smooth   a covariate that is also smoothed over, and tried in a gap or match
#   curve    a term that was asked for
#   linear   one coefficient, or one for each level but the first, not shrunk
#   offset   no coefficient
#
# Its `values` are a list of those at the two ends, or for "own" of one vector.
# One of the nodes has the `ends` that it acts at, and a category its `levels`.
# A `distance` is often felt on a log scale. Variables with the same `key` read
# the same column, and one whose effect is `reported` has its line unshrunk.
# A term has the names of the columns that it `reads`. A covariate that is its
# `rival` is not tried in a gap or match: see trend-rivals.R. One that is read
# with shorter tails has its `long` values too: see trend-tails.R.
#
# A block reads one `variable`. Its `kind` says which blocks share a prior, and
# one that is `optional` may be inactive. One that is `timed` is fitted among
# the pairs only because it changes over the times of a panel.

# The prior variance of a coefficient that is not shrunk, per standard deviation
# of its term. It only keeps a term that separates the outcomes finite.
unshrunk_variance <- 1e4

# Where the search for the other variances starts.
first_variance <- 0.1

# An unshrunk line goes on for this many times the range of its data.
unshrunk_reach <- 1e3

# The time goes with the cube of the number of levels.
most_levels <- 1000

# More nodes bear more bends.
curve_width <- function(nodes) clamp(round(2 * log(nodes)), 8, 16)

# The typical gaps are those between this many typical values.
gap_anchors <- 48

# Distances are on a log scale above about this share of their mean. Among more
# nodes than `dense_nodes`, links can be felt at ever smaller ones.
near_share <- 0.2
dense_nodes <- 500

new_block <- function(source, basis, kind, ..., optional = TRUE) {
  if (is.null(basis)) {
    return(NULL)
  }
  fixed <- kind == "fixed"
  width <- max(nrow(basis$table), length(basis$first), 1)
  list(c(
    list(
      source = match(source, block_sources),
      kind = kind,
      width = width,
      optional = optional && !fixed,
      active = fixed || !optional || kind == "line",
      variance = if (fixed) unshrunk_variance else first_variance,
      coefficients = numeric(width),
      ...
    ),
    basis
  ))
}

# The intercepts, and then the variables' blocks in an order that does not
# depend on the formula's.
additive_blocks <- function(variables, pairs) {
  intercepts <- lapply(if (pairs$apart) 1:2 else list(1:2), function(ends) {
    new_block("own", list(), "fixed", ends = ends, role = "one")
  })
  labels <- block_field(variables, "label")
  blocks <- lapply(steady_order(as.character(labels)), function(at) {
    variable <- variables[[at]]
    if (variable$form == "offset" || is_repeated(variable, variables)) {
      return(NULL)
    }
    blocks <- if (variable$source == "node") {
      c(
        node_blocks(variable, variables, pairs),
        tried_pairs(variable, variables, pairs)
      )
    } else {
      pair_blocks(variable, pairs, optional = FALSE)
    }
    lapply(blocks, function(block) c(block, variable = at))
  })
  unlist(c(intercepts, blocks), recursive = FALSE)
}

# Does another of the `variables` with the same values pass `test`?
has_twin <- function(variable, variables, test) {
  key <- variable[["key"]]
  any(vapply(variables, function(x) identical(x[["key"]], key) && test(x), NA))
}

# Once it is unshrunk at each end, `x` leaves nothing to from(x) or to(x).
is_repeated <- function(variable, variables) {
  isTRUE(variable$reported) &&
    variable$source == "node" &&
    variable$form == "curve" &&
    has_twin(variable, variables, function(other) {
      other$form == "smooth" && all(variable$ends %in% other$ends)
    })
}

node_blocks <- function(variable, variables, pairs) {
  typical <- typical_values(variable$values[[variable$ends[1]]])
  levels <- length(variable$levels)
  if (levels > most_levels) {
    abort(
      backtick(variable$label), " has ", count_of(levels, "level"), ", and ",
      "the trend's limit is ", with_commas(most_levels), ". Use same() of it, ",
      "or `trend = FALSE`."
    )
  }
  if (typical[1] == typical[length(typical)]) {
    return(NULL)
  }
  apart <- if (pairs$apart) as.list(variable$ends) else list(1:2)
  place <- function(all_ends, basis, kind, ...) {
    do.call(
      c,
      lapply(all_ends, function(ends) {
        new_block("own", basis, kind, ends = ends, ...)
      })
    )
  }
  straight <- variable$form != "linear" &&
    has_twin(variable, variables, function(other) {
      other$form == "linear" && all(variable$ends %in% other$ends)
    })
  curve <- if (levels == 0 && variable$form != "linear") {
    curve_basis(typical, curve_width(max(pairs$size)))
  }
  if (variable$form == "linear" || isTRUE(variable$reported)) {
    line <- if (levels > 0) {
      level_basis(levels, sort(unique(variable$values[[variable$ends[1]]]))[-1])
    } else {
      line_basis(typical, unshrunk_reach)
    }
    return(c(
      if (!straight) place(apart, line, "fixed"),
      place(apart, curve, "curve", optional = FALSE)
    ))
  }
  # A covariate acts alike at both ends, and may act further at each.
  further <- if (pairs$apart && length(variable$ends) == 2) apart
  shrunk <- function(basis, kind, ...) {
    c(
      place(list(variable$ends), basis, kind, ...),
      place(further, basis, paste(kind, "at one end"), ...)
    )
  }
  line <- if (levels > 0) level_basis(levels) else line_basis(typical)
  c(
    if (!straight) shrunk(line, "line"),
    shrunk(curve, "curve"),
    if (!straight && bears_long_lines(pairs)) {
      shrunk(long_line(variable), "long line", role = "long")
    }
  )
}

# A covariate's gap or match, unless the formula has it.
tried_pairs <- function(variable, variables, pairs) {
  source <- tried_source(variable)
  asked <- has_twin(variable, variables, function(x) x$source == source)
  if (is_tried(variable, pairs) && !asked) {
    variable[c("source", "distance")] <- list(source, TRUE)
    c(pair_blocks(variable, pairs, optional = TRUE), long_gap(variable))
  }
}

tried_source <- function(x) if (is.null(x$levels)) "gap" else "same"

is_tried <- function(variable, pairs) {
  variable$form == "smooth" && !pairs$bipartite && !isTRUE(variable$rival)
}

pair_blocks <- function(variable, pairs, optional) {
  source <- variable$source
  if (source == "same") {
    kind <- if (optional) "gap" else "fixed"
    return(new_block(source, list(), kind, optional = optional))
  }
  typical <- typical_pair_values(variable)
  if (typical[1] == typical[length(typical)]) {
    return(NULL)
  }
  if (!is.null(variable$levels)) {
    seen <- sort(unique(variable$values[[1]]))
    basis <- level_basis(length(variable$levels), seen[-1])
    return(new_block(source, basis, "fixed", timed = TRUE))
  }
  if (variable$form == "linear") {
    return(new_block(source, line_basis(typical, unshrunk_reach), "fixed"))
  }
  nodes <- max(pairs$size)
  near <- if (isTRUE(variable$distance)) {
    near_share * mean(typical) * min(dense_nodes / nodes, 1)
  }
  curve <- curve_basis(typical, curve_width(nodes) - 2 * optional, near)
  kinds <- if (optional) c("gap", "gap curve") else c("fixed", "pair curve")
  c(
    new_block(source, line_basis(typical), kinds[1], optional = optional),
    new_block(source, curve, kinds[2], optional = optional)
  )
}

typical_pair_values <- function(variable) {
  if (variable$source == "own") {
    return(typical_values(variable$values[[1]]))
  }
  anchors <- lapply(variable$values, typical_values, gap_anchors)
  gaps <- abs(outer(anchors[[1]], anchors[[2]], "-"))
  typical_values(c(0, gaps))
}

# Gives blocks the values of some `variables`, for some `rows` of pairs.
# `additive` is list(all, pairs): the additive trend, and its terms of the pair.
bind_blocks <- function(blocks, variables, rows, additive = NULL) {
  lapply(blocks, function(block) {
    if (is.null(rows$visits)) {
      bind_block(block, variables, rows$size, additive)
    } else if (is.null(block$ends)) {
      bind_block(block, variables, rows$visits$size, additive)
    } else {
      bind_over_time(block, variables, rows)
    }
  })
}

bind_block <- function(block, variables, size, additive = NULL) {
  values <- switch(
    c(block$role, "variable")[1],
    variable = variables[[block$variable]]$values,
    long = variables[[block$variable]]$long,
    one = lapply(size, function(n) rep(1, n)),
    bend = list(additive$all),
    features = feature_values(block, variables, size)
  )
  block[c("values", "partners")] <- values[1:2]
  block$scale <- if (block_sources[block$source] == "tilt") additive$pairs
  block
}

# The numbers of the variables that a block reads.
block_variables <- function(block) {
  features <- unlist(block$features, recursive = FALSE)
  unique(c(block[["variable"]], block_field(features, "variable")))
}

# A block of the nodes, with the values at one `end`.
block_at_end <- function(block, end) {
  if (end == 2) replace(block, "values", block["partners"]) else block
}

# A block's features at each end, or for a block of the nodes their products.
feature_values <- function(block, variables, size) {
  values <- function(feature, end) {
    read <- if (is.null(feature$long)) "values" else "long"
    variables[[feature$variable]][[read]][[end]]
  }
  at_end <- function(end) {
    columns <- lapply(block$features[[end]], function(feature) {
      c(feature, list(values = values(feature, end)))
    })
    x <- design_columns(list(count = size[end]), columns)
    if (is.null(block$ends) || length(columns) == 0) {
      return(x)
    }
    x[block$first, , drop = FALSE] * x[block$second, , drop = FALSE]
  }
  read <- lapply(1:2, function(end) {
    lapply(block$features[[end]], function(x) list(x, values(x, end)))
  })
  first <- at_end(1)
  list(first, if (identical(read[[1]], read[[2]])) first else at_end(2))
}

# What a fit keeps of its blocks.
unbind_blocks <- function(blocks) {
  spent <- c(
    "values",
    "partners",
    "scale",
    "as_pairs",
    "likelihood",
    "excess",
    "doubt",
    "coefficients"
  )
  lapply(blocks, function(block) block[!names(block) %in% spent])
}

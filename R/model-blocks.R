# From a trend's variables to its blocks, and from blocks to their values.
#
# A variable has a `label`; a `source`, which is "node", "gap", "same" or for
# any other number of the pair "own"; and a `form`:
#
#   smooth   a covariate that is also smoothed over, and has a gap or match
#   curve    a term that was asked for
#   linear   one coefficient, or one for each level but the first, not shrunk
#   offset   no coefficient
#
# Its `values` are a list of those at the two ends, or for "own" of one vector.
# One of the nodes has the `ends` that it acts at, and a category its `levels`.
# A `distance` is often felt on a log scale. Variables with the same `key` read
# the same column, and one whose effect is `reported` has its line unshrunk. A
# term has the names of the columns that it `reads`. In a panel, a variable that
# `moves` differs between the times.
#
# A block reads one `variable`, or if it has `sizes` that many of the surface's
# functions. One that is `opposed` has the other sign at the second end, and the
# surface `tilts` a line. A block of the nodes that is `timed` is read at the
# pairs, since node effects cannot absorb it.

# The time goes with the cube of the number of levels.
most_levels <- 1000

# A list of one block, or none if there is no `basis`. Its `kind` is "fixed" or
# says which blocks share a prior.
new_block <- function(
  source,
  basis,
  kind,
  ...,
  centre = constants$centre[["tried"]]
) {
  if (is.null(basis)) {
    return(NULL)
  }
  fixed <- kind == "fixed"
  block <- c(list(source = source_code(source), kind = kind, ...), basis)
  block$width <- as.double(c(block$width, nrow(basis$table), 1)[1])
  block$coefficients <- numeric(block$width)
  block$centre <- if (!fixed) centre
  block$variance <- if (fixed) constants$unshrunk_variance else exp(centre + 1)
  list(block)
}

# Each end's constant, and then the variables' blocks.
additive_blocks <- function(variables, pairs) {
  level <- matching_shift(pairs, pairs$offset)
  levels <- lapply(if (pairs$apart) 1:2 else list(1:2), function(ends) {
    block <- new_block("own", list(), "fixed", ends = ends)
    list(replace(block[[1]], "coefficients", level / 2))
  })
  # Many variables, or very many nodes, share a limited number of columns.
  room <- min(
    constants$curve_columns,
    constants$cells[["curves"]] / sum(side_sizes(pairs))
  )
  width <- min(room %/% max(length(variables), 1), constants$curve)
  blocks <- lapply(seq_along(variables), function(at) {
    variable <- variables[[at]]
    if (variable$form == "offset" || is_repeated(variable, variables)) {
      return(NULL)
    }
    blocks <- if (variable$source == "node") {
      c(
        node_blocks(variable, variables, pairs, width),
        compared_blocks(variable, variables, pairs, width)
      )
    } else {
      pair_blocks(variable, pairs)
    }
    lapply(blocks, c, variable = at)
  })
  unlist(c(levels, blocks), recursive = FALSE)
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

node_blocks <- function(variable, variables, pairs, width) {
  own <- variable$values[[variable$ends[1]]]
  typical <- typical_values(own)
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
  straight <- variable$form != "linear" &&
    has_twin(variable, variables, function(other) {
      other$form == "linear" && all(variable$ends %in% other$ends)
    })
  curve <- if (levels == 0 && variable$form != "linear" && width > 1) {
    curve_basis(typical, width)
  }
  if (variable$form != "linear" && !isTRUE(variable$reported)) {
    line <- if (levels > 0) level_basis(levels) else line_basis(typical)
    return(c(
      if (!straight) shared_blocks("own", line, "line", variable$ends, pairs),
      shared_blocks("own", curve, "curve", variable$ends, pairs)
    ))
  }
  line <- if (levels > 0) {
    level_basis(levels, sort(unique(own))[-1])
  } else {
    line_basis(typical, constants$reach[["unshrunk"]])
  }
  ends <- if (pairs$apart) as.list(variable$ends) else list(1:2)
  blocks <- lapply(ends, function(ends) {
    c(
      if (!straight) new_block("own", line, "fixed", ends = ends),
      new_block(
        "own",
        curve,
        "curve",
        ends = ends,
        centre = constants$centre[["asked"]]
      )
    )
  })
  do.call(c, blocks)
}

# A function acts alike at both `ends`, and where they differ also oppositely.
shared_blocks <- function(source, basis, kind, ends, pairs, ...) {
  c(
    new_block(source, basis, kind, ends = ends, ...),
    if (pairs$apart && length(ends) == 2) {
      kind <- paste("opposed", kind)
      new_block(source, basis, kind, ends = ends, opposed = TRUE, ...)
    }
  )
}

# A covariate's gap or match, unless a term of the pair compares it already.
compared_blocks <- function(variable, variables, pairs, width) {
  terms <- Filter(function(x) x$source != "node", variables)
  compared <- variable$key %in% block_field(terms, "reads")
  if (variable$form != "smooth" || pairs$bipartite || compared) {
    return(NULL)
  }
  centre <- constants$centre[["compared"]]
  if (!is.null(variable$levels)) {
    return(new_block("same", list(), "gap", centre = centre))
  }
  bases <- distance_bases(variable$values, pairs, width)
  c(
    new_block("gap", bases$line, "gap", centre = centre),
    new_block("gap", bases$curve, "gap curve", centre = centre)
  )
}

tried_source <- function(x) if (is.null(x$levels)) "gap" else "same"

# The blocks of a term of the pair.
pair_blocks <- function(variable, pairs) {
  source <- variable$source
  if (source == "same") {
    return(new_block(source, list(), "fixed", tilts = TRUE))
  }
  if (!is.null(variable$levels)) {
    seen <- sort(unique(variable$values[[1]]))
    basis <- if (length(seen) > 1) {
      level_basis(length(variable$levels), seen[-1])
    }
    return(new_block(source, basis, "fixed"))
  }
  width <- constants$curve * (variable$form != "linear")
  bases <- distance_bases(variable$values, pairs, width, variable$distance)
  if (variable$form == "linear" && !is.null(bases)) {
    bases$line <- line_basis(bases$typical, constants$reach[["unshrunk"]])
  }
  c(
    new_block(source, bases$line, "fixed", tilts = TRUE),
    new_block(
      source,
      bases$curve,
      "pair curve",
      centre = constants$centre[["asked"]]
    )
  )
}

# The `typical` values of a number of the pair, with its `line` and `curve`.
# `values` are its own, or those at the two ends whose gap it is. A `distance`
# is on a log scale above a share of its mean.
distance_bases <- function(values, pairs, width, distance = TRUE) {
  if (length(values) == 2) {
    ends <- lapply(values, typical_values, constants$quantiles[["gap"]])
    values <- list(c(0, abs(outer(ends[[1]], ends[[2]], "-"))))
  }
  typical <- typical_values(values[[1]])
  if (typical[1] == typical[length(typical)]) {
    return(NULL)
  }
  near <- if (isTRUE(distance)) {
    crowding <- min(constants$near[["nodes"]] / max(pairs$size), 1)
    constants$near[["share"]] * mean(typical) * crowding
  }
  list(
    typical = typical,
    line = line_basis(typical),
    curve = if (width > 1) curve_basis(typical, width, near)
  )
}

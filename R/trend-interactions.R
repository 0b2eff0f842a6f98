# What the trend tries once its additive terms are fitted. Each of these is too
# smooth, or runs across too many covariates, for a local average to find:
#
#   bend      a curve in the additive trend itself, for a link that does not suit
#   tilt      a covariate that makes the terms of the pair matter more, or less
#   surface   products of a covariate's first few functions at the two ends
#   product   one covariate at one end times another at the other

interactions <- list(
  # They are tried among this many of the strongest covariates, which in a
  # bipartite network have no other way to meet.
  covariates = c(one_mode = 6, bipartite = 10),
  bend_width = 6,
  # A surface has the line and two bends at each end.
  surface_bends = 2:3,
  # Categories with more levels are left to the local step.
  levels = 8
)

interaction_blocks <- function(variables, importance, additive, pairs) {
  most <- interactions$covariates[[1 + pairs$bipartite]]
  ends <- lapply(1:2, function(end) {
    usable <- vapply(variables, can_interact, NA, end, pairs$bipartite)
    labels <- as.character(block_field(variables, "label"))
    strongest <- order(-signif(importance, 6), labels, method = "radix")
    utils::head(strongest[usable[strongest]], most)
  })
  features <- list()
  for (at in union(ends[[1]], ends[[2]])) {
    features[[at]] <- node_features(variables[[at]], at)
  }
  typical <- typical_values(additive$all)
  bend <- if (diff(range(typical)) > negligible_size) {
    curve_basis(typical, interactions$bend_width)
  }
  crossed <- expand.grid(from = ends[[1]], to = ends[[2]])
  wanted <- pairs$apart | crossed$from <= crossed$to
  c(
    new_block("own", bend, "bend", role = "bend"),
    if (!is.null(additive$pairs) && !pairs$bipartite) {
      do.call(c, lapply(features[ends[[1]]], tilt_block))
    },
    do.call(c, Map(product_block, features[crossed$from[wanted]], features[crossed$to[wanted]], !pairs$apart))
  )
}

# A part of the linear predictor that varies less than this is constant.
negligible_size <- 1e-6

can_interact <- function(variable, end, bipartite) {
  values <- if (variable$form == "smooth") variable$values[[end]]
  !is.null(values) &&
    min(values) < max(values) &&
    length(variable$levels) <= bipartite * interactions$levels
}

# A variable's `line`, or its centred levels, and for a number its `surface`.
# They are level beyond the data, since a product of two lines grows quickly.
node_features <- function(variable, at) {
  values <- variable$values[[variable$ends[1]]]
  feature <- function(basis) list(c(basis, source = 1, variable = at))
  if (!is.null(variable$levels)) {
    basis <- level_basis(length(variable$levels))
    basis$table <- basis$table - tabulate(values, nrow(basis$table)) / length(values)
    return(list(line = feature(basis)))
  }
  typical <- typical_values(values)
  curve <- curve_basis(typical, max(interactions$surface_bends))
  line <- feature(line_basis(typical, 0))
  if (!is.null(curve)) {
    inner <- -c(1, length(curve$knots))
    bends <- curve$table[interactions$surface_bends, inner]
    curve <- feature(list(knots = curve$knots[inner], table = bends))
  }
  list(line = line, surface = c(line, curve))
}

tilt_block <- function(features) {
  both <- rep(list(features$line), 2)
  new_block("tilt", list(), "tilt", role = "features", features = both)
}

product_block <- function(from, to, symmetric) {
  own <- identical(from, to)
  features <- if (own) list(from$surface, to$surface) else list(from$line, to$line)
  widths <- vapply(features, function(end) sum(vapply(end, function(x) nrow(x$table), 0)), 0)
  first <- rep(seq_len(widths[1]), widths[2])
  second <- rep(seq_len(widths[2]), each = widths[1])
  if (symmetric && !own) {
    features <- rep(list(c(from$line, to$line)), 2)
    second <- 2L
  }
  kept <- !symmetric | first <= second
  new_block(
    "products",
    list(first = first[kept], second = second[kept], symmetric = symmetric),
    if (own) "surface" else "product",
    role = "features",
    features = features
  )
}

# How much each variable moves the linear predictor: the root mean square of its
# blocks over their knots or levels, so that a rare level counts in full. A
# block that the data do not clearly support counts for nothing.
variable_importance <- function(blocks, count) {
  squares <- numeric(count)
  for (block in blocks) {
    at <- c(block[["variable"]], block_field(unlist(block$features, FALSE), "variable"))
    if (length(at) > 0 && !isTRUE(block$freedom < supported_freedom)) {
      effect <- if (is.null(block$table)) block$coefficients else block$coefficients %*% block$table
      size <- if (is.null(block$table)) sum(effect^2) else mean((effect - mean(effect))^2)
      squares[unique(at)] <- squares[unique(at)] + size
    }
  }
  sqrt(squares)
}

supported_freedom <- 0.5

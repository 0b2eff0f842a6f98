# The link engine on networks with weights, and its formulas pair by pair.

# A network of each storage, as list(y, w, network). `y` and `w` are matrices.
weighted_cases <- function(n) {
  make <- function(kind, zeros, missing, absent) {
    directed <- kind != "undirected"
    bipartite <- kind == "bipartite"
    y <- random_outcomes(n, directed, zeros, missing)
    w <- exp(random_outcomes(n, directed) - 1)
    if (!bipartite) {
      diag(y) <- diag(w) <- NA
    }
    shape <- list(size = c(n, n), directed = directed, bipartite = bipartite)
    if (absent == "none") {
      return(list(y = y, w = w, network = with_matrix(shape, y, weight = w)))
    }
    listed <- !is.na(y)
    if (absent == "zero") {
      # A few zeros are listed too, for their weights.
      listed <- !listed | y != 0 | (row(y) + col(y)) %% 97 == 0
      w[!listed] <- 1
    }
    listed <- listed & (bipartite | row(y) != col(y))
    at <- which(listed & (directed | upper.tri(y)), arr.ind = TRUE)
    links <- list(from = at[, 1], to = at[, 2], value = y[at], weight = w[at])
    network <- with_links(shape, links, absent == "zero")
    stopifnot(is.null(network[["y"]]))
    list(y = y, w = w, network = network)
  }
  Map(
    make,
    kind = rep(c("undirected", "directed", "bipartite"), each = 4),
    zeros = c(0, 0, 0.97, 0),
    missing = c(0, 0.3, 0.01, 0.94),
    absent = c("none", "none", "zero", "missing")
  )
}

# An engine on nodes at the rows of `x`, in units of the bandwidth.
test_engine <- function(network, x, ..., kernel = "epanechnikov") {
  nodes <- list(
    x = x,
    d = ncol(x),
    shape = match(kernel, kernel_names),
    penalty = double(),
    mismatch = double()
  )
  settings <- list(
    degree = 0,
    ridge = 0,
    pseudo_count = 0,
    lambda = 0,
    keep_off = c(0, 0)
  )
  c(
    list(threads = wanted_threads(), network = network),
    list(from_nodes = nodes, to_nodes = nodes),
    utils::modifyList(settings, list(...))
  )
}

# The outputs for all pairs of some queries, as vectors, by each route.
by_every_route <- function(engine, queries, errors = TRUE) {
  pairs <- all_pairs(nrow(queries$x))
  results <- list(
    smooth_pairs(engine, queries, queries, errors = errors),
    call_engine(queries, queries, engine, errors, pairs, grid = TRUE),
    call_engine(queries, queries, engine, errors, pairs, grid = FALSE)
  )
  lapply(results, function(result) lapply(result[link_outputs], c))
}

# The observed ordered pairs, with their kernel weight `k` for the two rows of
# `at`, and their covariates `z` about those.
stacked_pairs <- function(case, x, at, kernel = "epanechnikov") {
  window <- function(end) {
    reference_kernel(x, at[end, ], 1, kernel) /
      reference_kernel(t(at[end, ]), at[end, ], 1, kernel)
  }
  seen <- which(!is.na(case$y), arr.ind = TRUE)
  list(
    from = seen[, 1],
    to = seen[, 2] + case$network$bipartite * nrow(x),
    y = case$y[seen],
    w = case$w[seen],
    k = window(1)[seen[, 1]] * window(2)[seen[, 2]],
    z = cbind(
      scale(x, at[1, ], FALSE)[seen[, 1], , drop = FALSE],
      scale(x, at[2, ], FALSE)[seen[, 2], , drop = FALSE]
    )
  )
}

# The variances of variance.h from stacked pairs, for windows that are apart.
# With `centred`, a node's sum takes its partners' covariates at their mean, as
# the engine does. There is one covariate at each end.
reference_errors <- function(
  pairs,
  degree,
  dispersion = NULL,
  centred = FALSE
) {
  k <- pairs$k
  w <- pairs$w
  plane <- cbind(1, pairs$z)
  design <- plane[, seq_len(if (degree == 0) 1 else ncol(plane)), drop = FALSE]
  residual <- function(x) {
    c(
      pairs$y -
        x %*% solve(crossprod(x, k * w * x), crossprod(x, k * w * pairs$y))
    )
  }
  spread <- function(x) sum(k * w * residual(x)^2) / sum(k)
  share <- k * w / sum(k * w)
  influence <- solve(crossprod(design, k * w * design))[, 1]
  effect_of <- function(design) k * w * c(design %*% influence)
  effect <- effect_of(design)
  at_end <- function(end) {
    if (centred) {
      design[, 4 - end] <- sum(share * design[, 4 - end])
    }
    effect_of(design)
  }
  effects <- c(at_end(1), at_end(2))
  by_node <- function(x) rowsum(x, c(pairs$from, pairs$to))
  leverage <- by_node(effects + degree * share)
  cluster <- sum((by_node(effects * residual(design)) / (1 - leverage))^2)
  freedom <- 1 - ncol(plane) * sum(k * share) / sum(k)
  known <- !is.null(dispersion)
  about_plane <- if (known) dispersion else spread(plane) / freedom
  about_fit <- if (known) dispersion else spread(design)
  pair <- about_plane * sum(effect^2 / w)
  list(
    pair = pair,
    total = max(pair, cluster - about_fit * sum(share^2 / w)),
    n_eff = 1 / sum(effect^2 / w)
  )
}

# Small numbers are compared by their ratio, which no tolerance can swallow.
expect_ratio <- function(object, expected, tolerance = 1e-8) {
  object <- unlist(object, use.names = FALSE)
  expected <- unlist(expected, use.names = FALSE)
  expect_identical(is.na(object), is.na(expected))
  apart <- abs(object / expected - 1)[object != expected]
  expect_lte(max(apart, 0, na.rm = TRUE), tolerance)
}

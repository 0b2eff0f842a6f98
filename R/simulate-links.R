#' Simulate a network from Okuno and Yano's model
#'
#' Draws covariates in the unit cube, and for each undirected pair an outcome
#' with mean `f`. Use it to try [link_smooth()] on a network with a known mean.
#' To smooth thousands of such networks, [link_experiment()] is quicker. To draw
#' networks like one that you have fitted, use
#' [simulate()][simulate.link_smooth].
#'
#' @param n The number of nodes, at most 10,000.
#' @param f The mean, a vectorised function of the two nodes' covariates. It
#'   gets vectors, or matrices when `d > 1`, where the default is the mean of
#'   the coordinates' products.
#' @param d The number of covariates.
#' @param design `"random"` for uniform covariates, or `"fixed"` for a regular
#'   grid. If `n` is not a `d`-th power, points are taken evenly from the next
#'   larger grid.
#' @param family The outcomes' distribution.
#' @param sd The noise's standard deviation, for `"gaussian"`.
#' @param node_sd The standard deviation of normal node effects. Both nodes' are
#'   added to the mean, on the logit or log scale for those families.
#' @return A list of `y`, a symmetric matrix with a zero diagonal, and `nodes`,
#'   a data frame with the column `x`, or `x1`, `x2` and so on.
#' @examples
#' net <- simulate_links(100, function(x, y) exp(-5 * abs(x - y)))
#' link_smooth(net$y ~ x + gap(x), net$nodes)
#' @export
simulate_links <- function(
  n,
  f = function(x, y) x * y,
  d = 1,
  design = c("random", "fixed"),
  family = c("bernoulli", "gaussian", "poisson"),
  sd = 1,
  node_sd = 0
) {
  n <- check_count(n, "n", 2, most_simulated)
  process <- read_process(if (!missing(f)) list(f), d, family, sd, node_sd)
  x <- draw_design(
    n,
    process$d,
    check_choice(design, "design", c("random", "fixed"))
  )
  nodes <- as.data.frame(x)
  names(nodes) <- if (process$d == 1) "x" else paste0("x", seq_len(process$d))
  list(y = draw_network(process, x)$y, nodes = nodes)
}

most_simulated <- 10000

# `f` is wrapped in a list if the user gave it.
read_process <- function(f, d, family, sd, node_sd) {
  list(
    f = if (!is.null(f)) check_function(f[[1]], "f"),
    d = check_count(d, "d", 1, 20),
    family = check_choice(
      family,
      "family",
      c("bernoulli", "gaussian", "poisson")
    ),
    sd = check_number(sd, "sd", 0, 1e50),
    node_sd = check_number(node_sd, "node_sd", 0, 100)
  )
}

draw_design <- function(n, d, design) {
  if (design == "random") {
    return(matrix(stats::runif(n * d), n))
  }
  side <- max(2, ceiling(n^(1 / d) - 1e-9))
  cell <- round(seq(0, side^d - 1, length.out = n))
  outer(cell, side^(seq_len(d) - 1), function(cell, run) cell %/% run %% side) /
    (side - 1)
}

# f at one matrix of points, or at two.
process_mean <- function(process, ...) {
  points <- list(...)
  if (is.null(process[["f"]])) {
    return(rowMeans(Reduce(`*`, points)))
  }
  count <- nrow(points[[1]])
  if (process$d == 1) {
    points <- lapply(points, as.vector)
  }
  mean <- evaluating("`f`", do.call(process$f, points))
  limits <- switch(
    process$family,
    bernoulli = c(0, 1),
    poisson = c(0, 1e9),
    c(-1e100, 1e100)
  )
  if (!length(mean) %in% c(1, count)) {
    abort(
      "`f` must return ", count_of(count, "mean"), ", not ", length(mean), "."
    )
  }
  rep_len(check_numbers(mean, "f's values", limits[1], limits[2]), count)
}

draw_outcomes <- function(process, mean, effect) {
  count <- length(mean)
  if (process$node_sd > 0) {
    mean <- switch(
      process$family,
      bernoulli = stats::plogis(stats::qlogis(mean) + effect),
      poisson = pmin(mean * exp(effect), 1e100),
      gaussian = mean + effect
    )
  }
  as.double(switch(
    process$family,
    bernoulli = stats::runif(count) < mean,
    poisson = stats::rpois(count, mean),
    gaussian = stats::rnorm(count, mean, process$sd)
  ))
}

# The mean outcome once node effects with variance `effects` * node_sd^2 are
# averaged over.
marginal_mean <- function(process, mean, effects) {
  sd <- sqrt(effects) * process$node_sd
  if (sd == 0 || process$family == "gaussian") {
    return(mean)
  }
  if (process$family == "poisson") {
    return(pmin(mean * exp(sd^2 / 2), 1e100))
  }
  # The trapezoidal rule converges very fast under a normal density.
  z <- seq(-5, 5, 0.5)
  logit <- stats::qlogis(mean)
  terms <- lapply(z, function(z) {
    stats::dnorm(z) * stats::plogis(logit + sd * z)
  })
  Reduce(`+`, terms) / sum(stats::dnorm(z))
}

# The paper's own model is drawn in C.
is_papers <- function(process) {
  is.null(process[["f"]]) &&
    process$family == "bernoulli" &&
    process$node_sd == 0
}

# Seeds of 52 bits for the C code, since one uniform has only 32.
draw_seeds <- function(count) {
  floor(stats::runif(count) * 2^26) * 2^26 + floor(stats::runif(count) * 2^26)
}

# Returns the outcomes `y`, their `mean` given the covariates if asked for, and
# the `sums` of both over the pairs.
draw_network <- function(process, x, means = FALSE) {
  if (is_papers(process)) {
    return(.Call(
      C_link_draw,
      list(threads = 1, x = x, d = process$d, seed = draw_seeds(1))
    ))
  }
  n <- nrow(x)
  from <- sequence(seq_len(n - 1))
  to <- rep.int(2:n, seq_len(n - 1))
  mean <- process_mean(process, x[from, , drop = FALSE], x[to, , drop = FALSE])
  effect <- stats::rnorm(n, 0, process$node_sd)
  y <- draw_outcomes(process, mean, effect[from] + effect[to])
  mean <- if (means) marginal_mean(process, mean, 2) else numeric()
  square <- function(values) {
    y <- matrix(0, n, n)
    y[from + n * (to - 1L)] <- y[to + n * (from - 1L)] <- values
    y
  }
  list(
    y = square(y),
    mean = if (means) square(mean) else mean,
    sums = c(sum(y), sum(mean))
  )
}

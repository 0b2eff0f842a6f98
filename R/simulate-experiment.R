#' Okuno and Yano's experiment on design and variance
#'
#' Draws many data sets under a fixed and a random design, and smooths each at
#' one query with the bandwidths \eqn{h = n^{-1/(s + d)}}. The defaults are
#' their Appendix B. For links, the random design's variance is much the larger
#' once `s` exceeds 2. For ordinary regression the two designs agree.
#'
#' Use it to see how a bandwidth, a design or node effects change the error of
#' the paper's smoother. `vignette("link-variance", package = "linksmooth")`
#' reads the results. For a single network to analyse, use [simulate_links()].
#'
#' The work is cut into chunks, which run on a `future` plan if one is set. A
#' seed gives the same result under every plan.
#'
#' @inheritParams simulate_links
#' @param model `"link"` or `"regression"`.
#' @param n The number of nodes or rows: by default 500 or 5,000.
#' @param s The bandwidths' exponents. Every data set is smoothed with each.
#' @param design One or both of `"fixed"` and `"random"`.
#' @param replicates The number of data sets for each design.
#' @param f The mean: by default \eqn{xx'} for links, as in [simulate_links()],
#'   and for regression \eqn{x}, or the mean of the coordinates.
#' @param query Where to estimate: `d` coordinates, or for links `2 * d`, those
#'   of one node and then the other.
#' @param kernel As in [link_smooth()], but scaled to a height of 1, as the
#'   paper's boxcar is.
#' @param lambda By default \eqn{1/n} for links and \eqn{n^{-1/2}} for
#'   regression.
#' @param object,x The result of `link_experiment()`.
#' @param ... Must be empty.
#' @return A data frame with the columns `design`, `s`, `replicate`, `estimate`
#'   and `conditional_mean`, the estimate's mean given the covariates.
#'
#'   `summary()` gives, for each design and `s`, the `mean` and `sd` of the
#'   estimates, the squared bias `rho_1`, the variance given the covariates
#'   `rho_2`, the variance from the design `rho_3`, and their sum, the `risk`.
#'   Where `rho_3` exceeds `rho_2`, the positions of the nodes matter more than
#'   the noise in their outcomes. `plot()` draws the paper's histograms, with a
#'   panel for each `s` and a colour for each design.
#' @examples
#' runs <- link_experiment(n = 200, s = c(1, 3), replicates = 200)
#' summary(runs)
#' plot(runs)
#' @export
link_experiment <- function(
  model = c("link", "regression"),
  n = NULL,
  s = c(0.75, 1, 2, 3),
  design = c("fixed", "random"),
  replicates = 10000,
  d = 1,
  f,
  query = 0.5,
  kernel = "boxcar",
  lambda = NULL,
  family = "bernoulli",
  sd = 1,
  node_sd = 0
) {
  links <- check_choice(model, "model", c("link", "regression")) == "link"
  setup <- read_process(if (!missing(f)) list(f), d, family, sd, node_sd)
  if (is.null(n)) {
    n <- if (links) 500 else 5000
  }
  setup$n <- check_count(n, "n", 2, if (links) most_simulated else 1e7)
  s <- unique(check_numbers(s, "s", 0, open = TRUE))
  setup$h <- setup$n^(-1 / (s + setup$d))
  setup$query <- experiment_query(query, setup$d, 1 + links)
  setup$shape <- match(
    check_choice(kernel, "kernel", kernel_names),
    kernel_names
  )
  lambda <- if (is.null(lambda)) setup$n^(if (links) -1 else -0.5) else lambda
  setup$lambda <- check_number(lambda, "lambda", 0, 1e100)
  design <- check_choices(design, "design", c("fixed", "random"))
  replicates <- check_count(replicates, "replicates", 1, 1e7)
  check_size(10 * replicates * length(s), "The result", "Use fewer replicates.")

  sizes <- replicate_chunks(replicates, setup$n, links)
  chunks <- Map(list, design = rep(design, each = length(sizes)), size = sizes)
  values <- map_chunks(
    unname(chunks),
    experiment_chunk,
    setup,
    setup[["f"]],
    if (links) link_replicates else regression_replicates,
    random = TRUE
  )
  values <- matrix(unlist(values), nrow = 2)
  runs <- expand.grid(
    s = s,
    replicate = seq_len(replicates),
    design = design,
    stringsAsFactors = FALSE,
    KEEP.OUT.ATTRS = FALSE
  )
  runs <- cbind(
    runs[c("design", "s", "replicate")],
    estimate = values[1, ],
    conditional_mean = values[2, ]
  )
  truth <- marginal_mean(
    setup,
    do.call(process_mean, c(list(setup), setup$query)),
    1 + links
  )
  structure(runs, truth = truth, class = c("link_experiment", "data.frame"))
}

# A chunk has at most this many replicates, and draws at most this many pairs or
# rows. Each chunk has its own seed, so a change here changes the draws.
experiment_limits <- list(replicates = 250, pairs = 2^26, rows = 2^20)

# The number of replicates in each chunk.
replicate_chunks <- function(replicates, n, links) {
  limits <- experiment_limits
  most <- if (links) limits$pairs %/% n^2 else limits$rows %/% n
  lengths(chunk_ranges(replicates, clamp(most, 1, limits$replicates)))
}

# A one-row matrix for each of the `ends`.
experiment_query <- function(query, d, ends) {
  query <- check_numbers(
    if (is.list(query)) unlist(query) else query,
    "query",
    0,
    1
  )
  if (!length(query) %in% c(1, d, d * ends)) {
    abort(
      "`query` must have ", count_of(d * ends, "coordinate"), ", not ",
      length(query), "."
    )
  }
  query <- matrix(rep_len(query, d * ends), d)
  lapply(seq_len(ends), function(end) t(query[, end]))
}

# The estimates and their conditional means, in two rows. `f` is not used here:
# it is an argument so that map_chunks() sends a worker the objects that it
# needs.
experiment_chunk <- function(chunk, setup, f, replicates) {
  designs <- if (chunk$design == "fixed") {
    rep(list(draw_design(setup$n, setup$d, "fixed")), chunk$size)
  } else {
    lapply(rep(setup$n, chunk$size), draw_design, setup$d, "random")
  }
  if (chunk$design == "random") {
    return(replicates(setup, designs, TRUE))
  }
  first <- replicates(setup, designs[1], TRUE)
  values <- cbind(first, replicates(setup, designs[-1], FALSE))
  values[2, ] <- first[2, ]
  values
}

link_replicates <- function(setup, designs, means) {
  smooth <- function(x, drawn) {
    .Call(
      C_link_replicates,
      c(
        list(
          threads = wanted_threads(),
          x = x,
          query = unlist(setup$query),
          means = means
        ),
        setup[c("n", "d", "h", "shape", "lambda")],
        drawn
      )
    )$values
  }
  if (is_papers(setup)) {
    return(smooth(
      as.double(unlist(designs)),
      list(seed = draw_seeds(length(designs)))
    ))
  }
  do.call(
    cbind,
    lapply(designs, function(x) smooth(x, draw_network(setup, x, means)))
  )
}

regression_replicates <- function(setup, designs, means) {
  do.call(cbind, lapply(designs, regression_replicate, setup = setup))
}

# Rows beyond the window count only through lambda, so only those within it are
# indexed. A small margin leaves any row on its edge for the C code to judge.
regression_replicate <- function(setup, x) {
  mean <- process_mean(setup, x)
  y <- cbind(
    draw_outcomes(setup, mean, stats::rnorm(setup$n, 0, setup$node_sd)),
    marginal_mean(setup, mean, 1)
  )
  distance <- rowSums((x - rep(setup$query[[1]], each = setup$n))^2) *
    (kernel_names[setup$shape] != "gaussian") *
    (1 - 1e-6)
  space <- list(
    d = setup$d,
    shape = setup$shape,
    penalty = numeric(),
    mismatch = numeric(),
    plane = integer(),
    carried = 0
  )
  prior <- setup$lambda * colSums(y)
  vapply(
    setup$h,
    function(h) {
      near <- union(1L, which(distance <= h^2))
      index <- build_index(
        space,
        x[near, , drop = FALSE] / h,
        y[near, , drop = FALSE]
      )
      fit <- list(
        index = index,
        space = space,
        tuning = list(degree = 0, ridge = 0)
      )
      local <- run_request(
        list(points = setup$query[[1]] / h),
        new_request(fit, "mean")
      )
      mass <- c(local$mass) / h^setup$d
      (if (mass > 0) mass * c(local$value) + prior else prior) /
        (mass + setup$lambda * setup$n)
    },
    c(0, 0)
  )
}

check_experiment <- function(x) {
  needed <- c("design", "s", "estimate", "conditional_mean")
  if (!is.data.frame(x) || !all(needed %in% names(x)) || nrow(x) == 0) {
    abort("This is not a whole result of link_experiment(). Run it again.")
  }
  x
}

#' @rdname link_experiment
#' @export
summary.link_experiment <- function(object, ...) {
  check_dots(...)
  truth <- c(attr(check_experiment(object), "truth"), NA)[1]
  groups <- split(as.data.frame(object), object[c("s", "design")], drop = TRUE)
  rows <- lapply(unname(groups), function(runs) {
    centre <- mean(runs$conditional_mean)
    rho <- list(
      rho_1 = (centre - truth)^2,
      rho_2 = mean((runs$estimate - runs$conditional_mean)^2),
      rho_3 = mean((runs$conditional_mean - centre)^2)
    )
    c(
      list(
        design = runs$design[1],
        s = runs$s[1],
        mean = mean(runs$estimate),
        sd = stats::sd(runs$estimate)
      ),
      rho,
      list(risk = Reduce(`+`, rho))
    )
  })
  path_table(rows)
}

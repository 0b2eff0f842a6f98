# The default link fit, against helper-link-reference.R.

# Binomial cases have a category too, and Poisson ones a term of the pair.
described_case <- function(family, directed) {
  n <- 30
  nodes <- data.frame(x = runif(n), z = rexp(n))
  pairs <- every_pair_of(n, directed)
  u <- rnorm(n, sd = 0.3)
  v <- if (directed) u / 2 + rnorm(n, sd = 0.3) else u
  wave <- sin(4 * nodes$x)
  level <- 2 * pexp(nodes$z) - 1
  eta <- outer(wave + u, wave / (1 + directed) + v, "+") -
    2 * abs(outer(nodes$x, nodes$x, "-")) +
    outer(level, level)
  eta <- eta[as.matrix(pairs)]
  if (family == "binomial") {
    nodes$g <- factor(rep_len(c("a", "b", "c"), n))
  }
  if (family == "poisson") {
    pairs$w <- rnorm(nrow(pairs))
    eta <- eta + 0.3 * pairs$w
  }
  pairs$y <- switch(
    family,
    gaussian = rnorm(length(eta), eta),
    binomial = rbinom(length(eta), 1, plogis(eta)),
    poisson = rpois(length(eta), exp(eta))
  )
  terms <- c(names(nodes), if (family == "poisson") "pair(w)")
  formula <- reformulate(terms, quote(dyads(pairs, y, directed = directed)))
  list(nodes = nodes, pairs = pairs, formula = formula, p = length(terms))
}

# How far a fit is from the reference. Predictions are compared by their root
# mean square difference in standard errors.
from_description <- function(name, directed) {
  case <- described_case(name, directed)
  family <- get(name)()
  nodes <- case$nodes
  fit_with <- function(tuning) {
    link_smooth(case$formula, nodes, id = FALSE, tuning = tuning)
  }
  fit <- fit_with(NULL)
  tuning <- fit$tuning
  se <- predict(fit, pairs = case$pairs, se.fit = TRUE)$se.fit

  y <- case$pairs$y
  centre <- if (name == "gaussian") mean(y) else 0
  unit <- switch(name, gaussian = sd(y), binomial = 1, poisson = mean(y))
  pairs <- transform(case$pairs, y = (y - centre) / unit)
  trend <- reference_means(nodes, pairs, family, directed)
  parts <- function(held_out) {
    reference_parts(nodes, pairs, family, directed, tuning, trend, held_out)
  }
  whole <- parts(FALSE)
  apart <- function(fit) {
    omega <- fit$tuning$blend
    mean <- (1 - omega) *
      whole$corrected(fit$tuning$local$share) +
      omega * whole$plain
    mean <- pmin(pmax(centre + unit * mean, min(y)), max(y))
    rmse(predict(fit, pairs = case$pairs) / se, mean / se)
  }
  # Both weights are often near 0, which would hide a wrong smoother.
  heavy <- modifyList(tuning, list(local = list(share = 1), blend = 0.5))
  settled <- list(
    engine = list(tolerance = 1e-4, precision = 1e-5, rounds = 99)
  )
  found <- list(
    default = apart(fit),
    heavy = apart(with_constants(settled, fit_with(heavy)))
  )

  # Leaving out every two nodes is slow, so only the smaller networks do it.
  if (!directed) {
    held <- parts(TRUE)
    weight <- function(...) reference_weight(pairs, family, ...)
    alpha <- weight(held$mu, held$corrected(1), 0.05, 0.2)
    omega <- weight(held$corrected(alpha), held$plain, 0.9 / case$p, 0.2)
    found$alpha <- tuning$local$share - alpha
    found$omega <- tuning$blend - omega
  }
  found
}

test_that("the default fit is the one that the methods vignette describes", {
  skip_simulation()
  set.seed(1)
  names <- rep(c("gaussian", "binomial", "poisson"), 2)
  found <- Map(from_description, names, rep(c(FALSE, TRUE), each = 3))
  all_of <- function(part) unlist(lapply(found, `[[`, part))
  # A default fit stops early, which now and then leaves one further off.
  expect_lt(mean(all_of("default")), 0.25)
  expect_lt(max(all_of("heavy")), 0.25)
  # The package holds out by one step. These are half the priors' deviations.
  expect_lt(rmse(all_of("alpha"), 0), 0.1)
  expect_lt(rmse(all_of("omega"), 0), 0.1)
})

test_that("the default family follows the outcome, and any form names one", {
  set.seed(1)
  x <- runif(30)
  family_of <- function(y, ...) {
    summary(link_smooth(y ~ x, bandwidth = 1, ...))$family
  }
  cells <- function(values) matrix(values, 30, 30)
  expect_equal(family_of(cells(sample(c(3, 7), 900, TRUE))), "binomial")
  expect_equal(family_of(cells(exp(rnorm(900, 0, 2)))), "poisson")
  expect_equal(family_of(cells(exp(rnorm(900, 0, 2)) - 1)), "gaussian")
  expect_equal(family_of(cells(runif(900))), "gaussian")
  rare <- cells(rpois(900, 0.05) * 1:2)
  expect_equal(family_of(rare), "poisson")
  expect_equal(family_of(Matrix::Matrix(rare, sparse = TRUE)), "poisson")
  for (family in list("poisson", poisson, poisson(), quasipoisson)) {
    expect_equal(family_of(cells(runif(900)), family = family), "poisson")
  }
  expect_refusal(family_of(rare, family = binomial), "weights = trials")
  expect_refusal(family_of(-rare, family = poisson), "negative")
  expect_refusal(family_of(rare > 0, family = binomial("probit")), "logit")
  expect_refusal(family_of(rare, family = Gamma), "family")
})

test_that("a count's interval is the score interval", {
  set.seed(4)
  x <- rep(0:1, each = 15)
  y <- matrix(rpois(900, 4 * outer(x, x)), 30)
  fit <- link_smooth(y ~ x, bandwidth = 0.5, lambda = 0, family = poisson)
  got <- predict(fit, list(x = 0:1), interval = "confidence")
  z2 <- qnorm(0.975)^2
  expect_equal(c(got$lwr[1], got$upr[1]), c(0, z2 / got$n_eff[1]))
  limits <- c(got$lwr[4], got$upr[4])
  expect_ratio(
    (limits - got$fit[4])^2,
    z2 * limits * got$se.fit[4]^2 / got$fit[4]
  )
})

test_that("proportions with their trials are a binomial fit", {
  set.seed(2)
  x <- runif(60)
  pairs <- every_pair_of(60)
  pairs$trials <- sample(c(1, 40), nrow(pairs), TRUE)
  pairs$share <- with(
    pairs,
    rbinom(length(to), trials, plogis(x[from] + x[to] - 1)) / trials
  )
  fit <- link_smooth(
    dyads(pairs, share, directed = FALSE, weights = trials) ~ linear(x),
    family = binomial
  )
  expected <- summary(glm(
    share ~ I(x[from] + x[to]),
    binomial,
    pairs,
    trials
  ))$coefficients[2, ]
  got <- term_row(fit, "linear(x)")
  expect_lt(abs(got$estimate - expected[[1]]), expected[[2]] / 2)
  # An error that is clustered on 60 nodes itself varies by a tenth.
  expect_between(got$std.error / expected[[2]], 0.6, 1.4)
})

test_that("weights are read from every form, and their scale is nothing", {
  set.seed(3)
  nodes <- data.frame(x = runif(20), row.names = letters[1:20])
  y <- random_outcomes(20)
  w <- abs(random_outcomes(20)) + 0.1
  dimnames(y) <- dimnames(w) <- list(letters[1:20], letters[1:20])
  got <- function(network, ...) {
    unname(predict(link_smooth(network ~ x, nodes, ...)))
  }
  a <- reference_kernel(nodes, nodes$x[1], 0.5, "epanechnikov")
  ab <- outer(a, a) * (1 - diag(20)) * w
  expect_close(
    got(dyads(y, weights = w), 0.5, lambda = 0)[1],
    sum(ab * y) / sum(ab)
  )
  expected <- got(dyads(y, weights = w))
  pairs <- cbind(pair_table(y), w = pair_table(w)$y)
  pairs[1:2] <- lapply(pairs[1:2], function(i) letters[i])
  expect_close(got(dyads(pairs, y, weights = w)), expected, 1e-6)
  expect_close(got(dyads(y, weights = 1000 * w[20:1, 20:1])), expected, 1e-6)
  expect_close(got(dyads(as.dist(y), weights = as.dist(w))), expected, 1e-6)
  hidden <- replace(1 + 0 * y, c(2, 21), 0)
  expect_close(
    got(dyads(y, weights = hidden)),
    got(replace(y, c(2, 21), NA)),
    1e-6
  )
  expect_refusal(got(dyads(y, weights = -w)), "negative")
  expect_refusal(dyads(y, weights = replace(w, 2, 9)), "symmetric")
  expect_refusal(dyads(y, weights = 1:3), "20 by 20")
  expect_refusal(dyads(pairs, y, weights = seq_along(y)), "different values")
  expect_refusal(dyads(pairs, y, duplicates = "mean", weights = w), "one row")
  skip_if_not_installed("igraph")
  graph <- igraph::graph_from_data_frame(
    pairs[pairs$from < pairs$to, ],
    FALSE,
    letters[1:20]
  )
  expect_close(got(dyads(graph, y, weights = w)), expected, 1e-6)
})

# The routes that only large requests take.

test_that("millions of listed pairs equal the cells of the grid", {
  set.seed(1)
  y <- random_outcomes(60, TRUE)
  fit <- link_smooth(y ~ ., random_nodes(60, 2), 0.4)
  pairs <- matrix(sample(60, 2 * (2^21 + 50), TRUE), ncol = 2)
  expect_lt(max(abs(predict(fit, pairs = pairs) - predict(fit)[pairs])), 1e-12)
})

test_that("a network too large for a grid of errors is taken pair by pair", {
  set.seed(2)
  n <- 3e5
  nodes <- data.frame(x = c(runif(40), runif(n - 40, 5, 6)))
  y <- random_outcomes(40, TRUE, zeros = 0.7, missing = 0.05)
  network <- dyads(
    pair_table(y, is.na(y) | y != 0),
    y,
    directed = TRUE,
    absent = "zero"
  )
  at <- data.frame(x = c(0.3, 0.6))
  errors <- function(network, nodes) {
    predict(link_smooth(network ~ x, nodes, 0.4, lambda = 0), at, se.fit = TRUE)
  }
  whole <- errors(network, nodes)
  part <- errors(y, nodes[1:40, , drop = FALSE])
  expect_close(whole[c("fit", "n_eff")], part[c("fit", "n_eff")])
  # Nearly every mirror is observed in the whole, and 95% in the part.
  expect_between(whole$se.fit / part$se.fit, 0.95, 1.05)
})

test_that("a pair whose subtraction cancels is summed afresh", {
  set.seed(4)
  nodes <- data.frame(x = c(0, runif(49, 4.5, 5)))
  y <- random_outcomes(50, TRUE, zeros = 0.97)
  y[1, 2:9] <- c(1:7, NA)
  sparse <- dyads(
    pair_table(y, is.na(y) | y != 0),
    y,
    directed = TRUE,
    absent = "zero"
  )
  single <- function(network) {
    fit <- link_smooth(network ~ x, nodes, 1, "gaussian", lambda = 0)
    engine <- link_engine(fit$network, fit$sides, fit$tuning)
    origin <- list(x = matrix(0))
    call_engine(origin, origin, engine, TRUE, list(1L, 1L), FALSE)
  }
  a <- dnorm(nodes$x)
  expected <- reference_variance(y, a, a, TRUE)[c("fit", "n_eff")]
  expect_close(single(sparse)$fit, expected$fit)
  expect_close(single(sparse)[1:3], single(y)[1:3])
})

test_that("links that crowd between similar nodes are still found", {
  set.seed(5)
  nodes <- data.frame(x = runif(400))
  near <- abs(outer(nodes$x, nodes$x, "-")) < 0.04
  y <- random_outcomes(400, TRUE, zeros = 0.3) * near
  sparse <- link_smooth(Matrix::Matrix(y, sparse = TRUE) ~ x, nodes, 0.1)
  expect_null(sparse$network$y)
  pairs <- which(near, arr.ind = TRUE)[1:300 * 20, ]
  left_out <- function(fit) {
    predict(fit, pairs = pairs, se.fit = TRUE, loo = TRUE)
  }
  expect_close(left_out(sparse), left_out(link_smooth(y ~ x, nodes, 0.1)))
})

test_that("nodes that are alike get the answers that they would apart", {
  set.seed(6)
  y <- random_outcomes(30)
  fit <- link_smooth(y ~ x1, random_nodes(30), 0.3)
  new <- data.frame(x1 = c(0.5, 9, 0.5, NA, 0.2, 9, 0.5, 0.2))
  apart <- data.frame(x1 = new$x1 + 1:8 * 1e-13)
  expect_caution(got <- predict(fit, new, se.fit = TRUE), "24 queries of 64")
  expect_close(got, suppressWarnings(predict(fit, apart, se.fit = TRUE)))
  pairs <- cbind(c(1, 3, 2, 6, 7), c(5, 8, 1, 3, 4))
  expect_caution(listed <- predict(fit, new, pairs = pairs), "2 queries of 5")
  expect_close(listed, got$fit[pairs])
})

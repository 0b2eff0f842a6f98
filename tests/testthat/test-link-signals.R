# Real effects that a default fit's guards against noise must not remove.

off_diagonal <- function(x) x[row(x) != col(x)]

# The error of a default fit among its own nodes, whose outcomes are `truth`
# plus `noise`.
fitted_error <- function(truth, nodes, noise = rnorm(length(truth))) {
  y <- truth + noise
  fit <- link_smooth(dyads(y, directed = TRUE) ~ ., nodes, family = gaussian)
  rmse(off_diagonal(predict(fit)), off_diagonal(truth))
}

test_that("wild outcomes keep an effect that the others do not show", {
  set.seed(1)
  nodes <- data.frame(x = runif(60, -1, 1), z = runif(60, -1, 1))
  side <- sign(outer(nodes$x, nodes$z))
  y <- 40 * side * (runif(60^2) < 0.03) + rnorm(60^2)
  at <- data.frame(x = c(-0.6, 0.6), z = c(-0.6, 0.6))
  got <- predict(link_smooth(y ~ x + z, nodes), at)
  expect_between(mean(got * c(1, -1, -1, 1)), 0.8, 1.6)
})

test_that("wild outcomes can reverse the effect in the others", {
  set.seed(2)
  g <- rep(c("a", "b"), 40)
  side <- 2 * outer(g, g, "==") - 1
  y <- side * (0.3 - 50 * (runif(80^2) < 0.02)) + rnorm(80^2)
  got <- predict(link_smooth(y ~ g), list(g = c("a", "b")))
  expect_between(got[1, 1] - got[1, 2], -1.9, -0.9)
})

test_that("a line in a long tail is found beside stronger effects", {
  set.seed(3)
  x <- qlnorm(ppoints(80))
  chance <- function(x) plogis(0.3 * outer(x, x, "+") - 2)
  y <- matrix(rbinom(80^2, 1, chance(x)), 80)
  at <- c(1, 6, 9, 12)
  expect_lt(rmse(predict(link_smooth(y ~ x), list(x = at)), chance(at)), 0.03)
  nodes <- data.frame(x = rt(60, 2), z = rt(60, 2))
  truth <- outer(nodes$x + nodes$z, nodes$x - nodes$z, "+")
  expect_lt(fitted_error(truth, nodes), 0.1)
})

test_that("a product of long tails is found", {
  for (seed in c(1, 5)) {
    set.seed(seed)
    runif(60)
    x <- rlnorm(60, 0, 1.5)
    expect_lt(fitted_error(outer(x, x), data.frame(x)), 0.15)
  }
  set.seed(7)
  nodes <- data.frame(x = rlnorm(60), z = rlnorm(60))
  expect_lt(fitted_error(outer(nodes$x, nodes$z), nodes), 0.15)
})

test_that("two of many covariates are found where they act only together", {
  set.seed(4)
  nodes <- as.data.frame(matrix(runif(60 * 15, -1, 1), 60))
  product <- outer(nodes$V8, nodes$V9)
  expect_lt(fitted_error(product, nodes), 0.1)
  noise <- matrix(rnorm(60^2, sd = sqrt(0.5)), 60)
  truth <- product + t(product)
  y <- truth + noise + t(noise)
  got <- predict(link_smooth(y ~ ., nodes))
  expect_lt(rmse(off_diagonal(got), off_diagonal(truth)), 0.15)
})

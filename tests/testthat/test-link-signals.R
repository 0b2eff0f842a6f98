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
  set.seed(2)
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

test_that("two covariates of one node are found where they act only together", {
  set.seed(5)
  nodes <- as.data.frame(matrix(runif(100 * 9, -1, 1), 100))
  own <- 2 * nodes$V8 * nodes$V9
  noise <- outer(rnorm(100, sd = 0.3), rnorm(100, sd = 0.3), "+") + rnorm(100^2)
  expect_lt(fitted_error(outer(own, own, "+"), nodes, noise), 0.25)
})

test_that("a curve that shows only beside a gap is kept for new nodes", {
  set.seed(1)
  nodes <- as.data.frame(matrix(runif(60 * 3), 60))
  nodes$V1 <- rlnorm(60)
  expect_lt(fitted_error(outer(nodes$V1, nodes$V1), nodes), 0.2)
})

test_that("a bend does not magnify a term that was shrunk away", {
  set.seed(1)
  nodes <- data.frame(matrix(runif(90 * 3), 90), g = factor(rep(1:30, 3)))
  truth <- 2 * outer(nodes$g, nodes$g, "==")
  y <- truth + rnorm(90^2)
  y[lower.tri(y)] <- t(y)[lower.tri(y)]
  got <- predict(link_smooth(y ~ ., nodes))
  expect_lt(rmse(off_diagonal(got), off_diagonal(truth)), 0.03)
})

test_that("a panel finds a long line, and a product among many covariates", {
  set.seed(6)
  nodes <- as.data.frame(matrix(runif(50 * 9, -1, 1), 50))
  nodes$x <- qlnorm(ppoints(50), 0, 1.5)
  pairs <- merge(every_pair_of(50), data.frame(year = 1:3))
  at <- function(a, b) a[pairs$from] * b[pairs$to] + a[pairs$to] * b[pairs$from]
  truth <- at(nodes$x, rep(0.05, 50)) + 3 * at(nodes$V8, nodes$V9)
  pairs$y <- truth + rnorm(nrow(pairs))
  panel <- dyads(pairs, y, directed = FALSE, time = year)
  fit <- link_smooth(panel ~ ., nodes, id = FALSE)
  expect_lt(rmse(predict(fit, pairs = pairs[1:3]), truth), 0.1)
})

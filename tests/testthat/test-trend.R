# What the trend adds to the smoother: node effects, and a reach past the data.

test_that("the effects of senders and receivers are found", {
  set.seed(4)
  u <- rnorm(150, 0, 0.5)
  v <- 0.8 * u + rnorm(150, 0, 0.6)
  y <- matrix(rpois(150^2, exp(outer(u, v, "+"))), 150)
  effects <- ranef(link_smooth(y ~ 1, family = poisson))
  # A node with a total count of m has its effect to within 1 / sqrt(m).
  expect_lt(sd(effects[[1]] - u), chance_error(150, 150, mean(1 / rowSums(y))))
  expect_lt(sd(effects[[2]] - v), chance_error(150, 150, mean(1 / colSums(y))))
})

test_that("new nodes get the mean over node effects", {
  set.seed(5)
  x <- runif(400, -2, 2)
  u <- rnorm(400)
  y <- symmetric_draw(plogis(outer(x + u, x + u, "+") - 2))
  got <- predict(link_smooth(y ~ linear(x)), list(x = 0), se.fit = TRUE)
  truth <- mean(plogis(sqrt(2) * qnorm(ppoints(999)) - 2))
  # Nodes with no effect of their own would have plogis(-2).
  expect_effects(
    list(estimate = got$fit, std.error = got$se.fit),
    truth,
    (truth - plogis(-2)) / 4
  )
})

test_that("a curve goes on beyond the data, but does not blow up a log link", {
  set.seed(6)
  x <- seq(0, 1, length.out = 80)
  y <- matrix(rpois(80^2, 5 * exp(x)), 80)
  fit <- link_smooth(y ~ from(x), family = poisson)
  eta <- log(predict(fit, list(x = c(1, 1.2, 500)))[, 1] / 5)
  expect_lt(abs(eta[1] - 1), chance_error(7, sum(y) / 7))
  expect_between(eta[-1], eta[1], 5)
})

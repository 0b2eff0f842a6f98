# New levels of the nodes' categories.

# Levels with the `effects` at each end, and a gain of 2 for a match.
level_network <- function(effects, n = 100) {
  nodes <- data.frame(x = runif(n), g = rep_len(names(effects), n))
  own <- unname(effects[nodes$g])
  y <- outer(own, own, "+") + 2 * outer(nodes$g, nodes$g, "==") + rnorm(n^2)
  list(y = y, nodes = nodes)
}

test_that("a new level has the mean effect, and matches only itself", {
  set.seed(1)
  net <- level_network(c(a = 3, b = 1, c = 0, d = 0))
  from <- data.frame(x = 0.5, g = c("a", "y", "z"))
  to <- data.frame(x = 0.5, g = c("z", "b", "y", "a"))
  truth <- outer(c(3, 1, 1), c(1, 1, 1, 3), "+") + 2 * outer(from$g, to$g, "==")
  for (formula in c(
    net$y ~ x + g,
    net$y ~ x + g + same(g),
    net$y ~ from(g) + to(g) + same(g),
    net$y ~ linear(g) + same(g)
  )) {
    fit <- link_smooth(formula, net$nodes)
    warnings <- capture_warnings(found <- predict(fit, from, to))
    expect_length(warnings, 1)
    expect_match(warnings, "new level")
    expect_lt(max(abs(found - truth)), 0.25)
  }
  expect_refusal(link_change(fit, transform(net$nodes, g = "z")), "new level")
})

test_that("the error at a new level allows for its unknown effect", {
  set.seed(2)
  effects <- stats::setNames(rnorm(10), letters[1:10])
  net <- level_network(effects)
  new <- data.frame(g = c("a", "y", "z"))
  one <- stats::var(effects) * (1 + 1 / 10)
  for (formula in c(net$y ~ g + same(g), net$y ~ linear(g) + same(g))) {
    fit <- link_smooth(formula, net$nodes)
    expect_warning(error <- predict(fit, new, se.fit = TRUE)$se.fit, "new")
    expect_lt(error[1, 1], 0.2)
    expect_warning(
      known <- predict(fit, new, to = NULL, se.fit = TRUE, known = TRUE),
      "new"
    )
    found <- c(error[1, 2], error[2, 3], error[2, 2], known$se.fit[2, 1])
    # A spread from ten levels is itself uncertain by a quarter.
    expect_lt(max(abs(found / sqrt(c(1, 2, 4, 1) * one) - 1)), 0.25)
  }
})

test_that("no training node is in the window of a new level", {
  set.seed(3)
  net <- level_network(c(a = 3, b = 0), 20)
  fit <- link_smooth(net$y ~ g, net$nodes, bandwidth = c(g = 0.5), lambda = 0)
  expect_warning(found <- predict(fit, data.frame(g = c("y", "z"))), "new")
  expect_close(c(found), rep(mean(net$y[row(net$y) != col(net$y)]), 4))
})

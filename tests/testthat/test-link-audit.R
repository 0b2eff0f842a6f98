# Problems of the audit, for faults that ordinary networks do not show.

audit_estimates <- function(
  problem,
  data = problem$data,
  terms = problem$terms
) {
  problem$predict(problem$fit(data, terms))
}

error_over_constant <- function(seed) {
  problem <- audit_problem(seed)
  rmse(audit_estimates(problem)$fit, problem$truth) /
    rmse(problem$constant, problem$truth)
}

test_that("the search for bandwidths does not follow the formula's order", {
  for (seed in c(325, 475, 391, 135, 613)) {
    problem <- audit_problem(seed)
    terms <- rev(problem$terms)
    expect_close(
      audit_estimates(problem, terms = terms),
      audit_estimates(problem),
      1e-6
    )
  }
})

test_that("the record of a search lists the covariates as the formula does", {
  set.seed(1)
  nodes <- data.frame(z = runif(40), x = runif(40))
  u <- nodes$z + 2 * nodes$x
  y <- outer(u, u, "+") + rnorm(1600)
  expect_named(rev(link_smooth(y ~ z + x, nodes)$cv)[2:1], c("h_z", "h_x"))
  expect_named(rev(link_smooth(y ~ x + z, nodes)$cv)[2:1], c("h_x", "h_z"))
})

test_that("a complete bipartite network's fit does not follow its node order", {
  for (seed in c(517, 293, 328, 466)) {
    problem <- audit_problem(seed)
    shuffled <- problem$shuffle(problem$data)
    expect_close(
      audit_estimates(problem, shuffled),
      audit_estimates(problem),
      1e-6
    )
  }
})

test_that("a few wild outcomes do not make an interaction", {
  skip_if_not_installed("Matrix")
  for (seed in c(154, 231, 526, 57)) {
    expect_lt(error_over_constant(seed), 1.5)
  }
})

test_that("bandwidths are not refined to fit noise", {
  skip_if_not_installed("Matrix")
  for (seed in c(202, 95, 290)) {
    expect_lt(error_over_constant(seed), 1.5)
  }
})

# The error of a default fit at some new nodes, over that of the mean outcome.
over_constant <- function(y, nodes, new, truth) {
  fit <- link_smooth(dyads(y, directed = TRUE) ~ ., nodes)
  rmse(predict(fit, new), truth) / rmse(mean(y[row(y) != col(y)]), truth)
}

uniform_nodes <- function(n, count) as.data.frame(matrix(runif(n * count), n))

test_that("a few wild outcomes do not hide a covariate's effect", {
  set.seed(21)
  new <- uniform_nodes(30, 4)
  ratios <- replicate(5, {
    nodes <- uniform_nodes(30, 4)
    y <- outer(nodes$V1, nodes$V1, "+") * 2 + wild_noise(30^2)
    over_constant(y, nodes, new, outer(new$V1, new$V1, "+") * 2)
  })
  expect_lt(mean(ratios), 0.35)
})

test_that("wild outcomes still count in the mean and in its error", {
  set.seed(22)
  x <- runif(60)
  y <- matrix(wild_noise(60^2), 60)
  seen <- y[row(y) != col(y)]
  got <- predict(link_smooth(y ~ x), se.fit = TRUE)
  error <- sd(seen) / sqrt(length(seen))
  expect_lt(abs(mean(got$fit) - mean(seen)), error / 2)
  expect_between(median(got$se.fit) / error, 0.9, 1.6)
})

test_that("a long tail that follows a covariate is part of its effect", {
  set.seed(23)
  g <- rep(c("a", "b"), c(110, 10))
  ends <- list(g = c("a", "b"))
  # Rare windfalls, which are five times as common for some senders.
  y <- matrix(
    rnorm(120^2) + 40 * (runif(120^2) < 0.01 + 0.04 * (g == "b")),
    120
  )
  got <- predict(link_smooth(y ~ g), ends)
  expect_between(got[2, 1] - got[1, 1], 1.1, 2.1)
  # Net flows, which are large in both directions for a few nodes.
  size <- 30 * (seq_len(120) > 117)
  y <- outer(size, size, "-") + rnorm(120^2)
  got <- predict(link_smooth(y ~ big, list(big = size > 0)), list(big = !1:0))
  expect_between(got[2, 1], 29, 31)
  # Windfalls within two groups, and as many losses between them.
  g <- rep(c("a", "b"), 60)
  side <- 2 * outer(g, g, "==") - 1
  y <- 40 * side * (runif(120^2) < 0.03) + rnorm(120^2)
  got <- predict(link_smooth(y ~ g), ends)
  expect_between(got[1, 1] - got[1, 2], 2, 2.8)
})

test_that("many idle covariates do not explain the nodes' own effects", {
  set.seed(24)
  new <- uniform_nodes(30, 12)
  spreads <- replicate(8, {
    y <- outer(rnorm(25), rnorm(25), "+") + rnorm(25^2)
    sd(predict(link_smooth(y ~ ., uniform_nodes(25, 12)), new))
  })
  # The mean outcome itself has a standard error of 0.28.
  expect_lt(mean(spreads), 0.2)
})

test_that("a far value of a covariate does not blow up a log link", {
  skip_if_not_installed("Matrix")
  for (seed in c(3449, 3082)) {
    expect_lt(error_over_constant(seed), 1)
  }
})

test_that("a line or a gap in a long tail is still found", {
  set.seed(26)
  x <- rlnorm(80, 0, 1.5)
  at <- quantile(x, c(0.1, 0.5, 0.9, 0.98), names = FALSE)
  gap <- function(a, b) abs(a - b)
  for (effect in c(`+`, gap)) {
    y <- outer(x, x, effect) + rnorm(80^2)
    got <- predict(link_smooth(y ~ x), list(x = at))
    expect_lt(max(abs(got - outer(at, at, effect))), 0.5)
  }
  chance <- function(x) plogis(1 - outer(x, x, gap))
  y <- matrix(rbinom(80^2, 1, chance(x)), 80)
  expect_lt(rmse(predict(link_smooth(y ~ x), list(x = at)), chance(at)), 0.06)
})

test_that("a panel reads a long tail as one network does", {
  set.seed(29)
  nodes <- data.frame(id = 1:40, x = qlnorm(ppoints(40), 0, 1.5))
  pairs <- merge(every_pair_of(40), data.frame(year = 1:3))
  truth <- log(nodes$x[pairs$from] * nodes$x[pairs$to])
  pairs$y <- truth + rnorm(nrow(pairs))
  fit <- link_smooth(dyads(pairs, y, directed = FALSE, time = year) ~ x, nodes)
  expect_lt(rmse(predict(fit, pairs = pairs[1:3]), truth), 0.25)
})

test_that("the plain smoother does not take the whole blend on noise", {
  set.seed(27)
  blends <- replicate(10, {
    y <- matrix(rnorm(20^2), 20)
    link_smooth(y ~ ., uniform_nodes(20, 2))$tuning$blend
  })
  expect_lt(max(blends), 0.9)
})

test_that("intervals allow for effects too weak to be kept", {
  skip_simulation()
  set.seed(28)
  new <- uniform_nodes(20, 8)
  effect <- function(nodes) rowSums(nodes[1:3] - 0.5)
  covered <- replicate(30, {
    nodes <- uniform_nodes(30, 8)
    own <- effect(nodes) + rnorm(30)
    y <- outer(own, own, "+") + rnorm(30^2)
    got <- predict(link_smooth(y ~ ., nodes), new, interval = "confidence")
    truth <- outer(effect(new), effect(new), "+")
    mean(got$lwr < truth & truth < got$upr)
  })
  expect_gt(mean(covered), 0.9)
})

test_that("a hub is not credited to the covariates that set it apart", {
  set.seed(21)
  new <- data.frame(matrix(runif(200 * 6), 200))
  errors <- replicate(12, {
    nodes <- data.frame(matrix(runif(30 * 6), 30))
    own <- 0.6 * nodes$X1 + rnorm(30, 0, 0.2) + c(3, numeric(29))
    y <- outer(own, own, "+") + rnorm(900)
    fitted <- predict(link_smooth(y ~ ., nodes), new)
    truth <- 0.6 * outer(new$X1, new$X1, "+")
    sd(fitted - truth) / sd(truth)
  })
  expect_lt(mean(errors), 0.75)
})

test_that("an effect that a few nodes share is not taken for hubs", {
  set.seed(22)
  nodes <- data.frame(x = runif(60), capital = rep(c("yes", "no"), c(3, 57)))
  own <- nodes$x + 2 * (nodes$capital == "yes") + rnorm(60, 0, 0.2)
  y <- outer(own, own, "+") + rnorm(3600)
  new <- data.frame(x = 0.5, capital = c("no", "yes"))
  fitted <- predict(link_smooth(y ~ x + capital, nodes), new)
  expect_equal(fitted[1, 2] - fitted[1, 1], 2, tolerance = 0.15)
})

test_that("nodes with the same links keep their folds in any order", {
  set.seed(23)
  nodes <- data.frame(g = rep(c("a", "b", "c"), 7))
  own <- 4 * as.integer(factor(nodes$g)) + rnorm(21, 0, 0.3)
  y <- outer(own, own, "+") + rnorm(441, 0, 0.3)
  y <- y + t(y)
  at <- sample(21)
  again <- link_smooth(y[at, at] ~ g, nodes[at, , drop = FALSE], id = FALSE)
  expect_equal(
    unname(predict(again, loo = TRUE)),
    unname(predict(link_smooth(y ~ g, nodes), loo = TRUE)[at, at])
  )
})

test_that("hubs count in the nodes' spread, and do not fool the tests", {
  set.seed(24)
  own <- function() rnorm(60, 0, 0.2) + 3 * (1:60 <= 3)
  p_values <- replicate(20, {
    nodes <- data.frame(x = rnorm(60))
    effects <- own()
    y <- outer(effects, effects, "+") + rnorm(3600)
    fit <- link_smooth(y ~ x, nodes)
    c(drop1(fit)$p.value, anova(fit)$p.value[1])
  })
  expect_lte(sum(p_values < 0.05), 4)
  effects <- cbind(own(), own())
  y <- outer(effects[, 1], effects[, 2], "+") + rnorm(3600)
  trend <- summary(link_smooth(y ~ x, data.frame(x = rnorm(60))))$trend
  expect_equal(unname(trend$node_sd), apply(effects, 2, sd), tolerance = 0.1)
  expect_equal(trend$correlation, cor(effects)[1, 2], tolerance = 0.1)
})

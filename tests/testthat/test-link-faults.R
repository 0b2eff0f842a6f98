# Ordinary networks on which a default link fit could go badly wrong.

test_that("a small panel of wild counts gets predictions of their size", {
  set.seed(1)
  # Birds visit plants at three sites, each of which has some of the species.
  species <- function(count, present) {
    length <- exp(rnorm(count, sd = 0.5))
    effect <- sample(qnorm(ppoints(count)))
    id <- c(replicate(3, sample(count, present)))
    data.frame(
      id,
      site = rep(1:3, each = present),
      length = length[id],
      effect = effect[id],
      abundance = exp(rnorm(3 * present))
    )
  }
  sides <- list(species(32, 19), species(14, 10))
  visits <- merge(sides[[1]], sides[[2]], by = "site")
  mean <- with(visits, {
    sqrt(abundance.x * abundance.y) *
      exp(2 + effect.x + effect.y - 2 * abs(length.x - length.y))
  })
  visits$y <- rnbinom(nrow(visits), size = 0.2, mu = mean)
  fit <- link_smooth(
    dyads(
      visits,
      y,
      "id.x",
      "id.y",
      bipartite = TRUE,
      time = site,
      absent = "missing"
    ) ~ length +
      linear(log(abundance)) +
      gap(length) |
      length + linear(log(abundance)),
    sides,
    family = poisson
  )
  p <- predict(fit, pairs = visits[c("id.x", "id.y", "site")])
  expect_gt(p[which.max(visits$y)], mean(visits$y) / 20)
  expect_lt(max(p), 2 * max(visits$y))
})

test_that("an idle term of the pair costs little among outliers", {
  skip_simulation()
  set.seed(2)
  errors <- replicate(10, {
    nodes <- data.frame(
      matrix(runif(160), 40),
      g = sample(c("a", "b"), 40, TRUE)
    )
    truth <- 2 * outer(nodes$X1, nodes$X1, "+")
    y <- truth + rnorm(1600, sd = sample(c(1, 30), 1600, TRUE, c(97, 3)))
    error <- \(formula) rmse(predict(link_smooth(formula, nodes), nodes), truth)
    c(without = error(y ~ .), with = error(y ~ . + same(g)))
  })
  expect_lt(mean(errors["with", ]) / mean(errors["without", ]), 1.5)
})

test_that("plain counts are Poisson, with or without one large count", {
  set.seed(3)
  x <- runif(80)
  y <- matrix(rpois(6400, exp(2 * outer(x, x, "+") - 2.5)), 80)
  for (counts in list(y, replace(y, 81, 30))) {
    fit <- link_smooth(counts ~ x)
    expect_identical(fit$family$name, "poisson")
    expect_gte(min(predict(fit, interval = "confidence")$lwr), 0)
  }
})

test_that("counts are in proportion to an exposure that is their offset", {
  set.seed(4)
  pairs <- transform(every_pair_of(40, TRUE), hours = runif(1560, 5, 15))
  pairs$y <- rpois(1560, 2.8 * pairs$hours)
  fit <- link_smooth(dyads(pairs, y) ~ offset(pair(log(hours))))
  new <- data.frame(from = 1, to = 2, hours = c(5, 15))
  expect_ratio(
    unname(predict(fit, pairs = new)),
    c(14, 42),
    4 / sqrt(sum(pairs$y))
  )
})

test_that("an exposure that was not logged is named, with the remedy", {
  set.seed(5)
  pairs <- transform(every_pair_of(40, TRUE), people = rlnorm(1560, 9))
  pairs$y <- rpois(1560, pairs$people / 2000)
  expect_error(
    link_smooth(dyads(pairs, y) ~ offset(pair(people)), family = poisson),
    "offset\\(pair\\(people\\)\\).*log\\("
  )
})

test_that("senders and receivers that agree have a correlation near 1", {
  set.seed(6)
  u <- rnorm(40)
  y <- outer(u, u, "+") + rnorm(1600, sd = 0.1)
  expect_output(print(link_smooth(y ~ 1)), "correlation (1|0\\.99\\d*)\n")
})

test_that("three hubs that a covariate marks are found, with a wide interval", {
  set.seed(1)
  found <- replicate(5, {
    nodes <- data.frame(x = c(runif(3, 0.98, 1), runif(147, 0, 0.98)))
    nodes$z <- runif(150)
    u <- 5 * (nodes$x > 0.98) + rnorm(150, sd = 0.2)
    y <- symmetric_draw(outer(u, u, "+"), "gaussian")
    new <- data.frame(x = c(0.5, 0.99), z = 0.5)
    got <- predict(link_smooth(y ~ x + z, nodes), new, interval = "confidence")
    c(got$fit[1, 2], got$upr[1, 2])
  })
  # Three nodes are few, so now and then they are taken for chance.
  expect_gt(median(found[1, ]), 2)
  expect_gt(median(found[2, ]), 5)
})

test_that("intervals hold a wavy truth", {
  set.seed(1)
  wave <- function(nodes) cos(6 * pi * outer(nodes$x1, nodes$x1, "-"))
  nodes <- random_nodes(100, 3)
  new <- random_nodes(100, 3)
  y <- wave(nodes) + rnorm(100^2)
  got <- predict(link_smooth(y ~ ., nodes), new, interval = "confidence")
  expect_gt(mean(got$lwr < wave(new) & wave(new) < got$upr), 0.85)
})

test_that("large counts on few pairs do not take the dispersion with them", {
  set.seed(1)
  nodes <- data.frame(x = rnorm(100))
  u <- nodes$x + rnorm(100)
  pairs <- every_pair_of(100, TRUE)
  pairs$mean <- exp(1 + u[pairs$from] + u[pairs$to])
  pairs$y <- rnbinom(nrow(pairs), mu = pairs$mean, size = 1)
  seen <- sample(nrow(pairs), 200)
  net <- dyads(pairs[seen, ], y, directed = TRUE, absent = "missing")
  fit <- link_smooth(net ~ x, nodes, id = FALSE, family = poisson)
  got <- predict(fit, pairs = pairs[-seen, ], known = TRUE)
  # The log means have a standard deviation of 2, which a constant would miss
  # by.
  expect_lt(median(abs(log(got / pairs$mean[-seen]))), 2.5)
})

test_that("a product of the two ends' values is fitted closely", {
  set.seed(1)
  nodes <- data.frame(x = rnorm(120), idle = runif(120))
  truth <- outer(nodes$x, nodes$x)
  y <- symmetric_draw(truth, "gaussian", 0.1)
  apart <- row(y) != col(y)
  expect_lt(rmse(fitted(link_smooth(y ~ ., nodes))[apart], truth[apart]), 0.02)
})

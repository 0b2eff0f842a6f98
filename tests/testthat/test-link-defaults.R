# Default fits against a known truth, and what they must not depend on.

test_that("idle covariates cost little, and the order of terms nothing", {
  set.seed(1)
  nodes <- random_nodes(150, 8)
  u <- sin(2 * pi * nodes$x1) + 2 * nodes$x2 - 1
  truth <- plogis(outer(u, u, "+") - 1)
  y <- symmetric_draw(truth)
  fits <- lapply(list(1:2, 1:8, 8:1), function(used) {
    predict(link_smooth(reformulate(paste0("x", used), "y"), nodes), nodes)
  })
  variance <- mean(truth * (1 - truth))
  expect_lt(rmse(fits[[1]], truth), chance_error(12, 11175, variance))
  # An idle covariate may cost a line, but not a curve.
  expect_lt(rmse(fits[[2]], truth), chance_error(12 + 6, 11175, variance))
  expect_close(fits[[3]], fits[[2]], 1e-8)
})

test_that("idle covariates do not explain the nodes' own effects", {
  set.seed(24)
  spreads <- replicate(4, {
    y <- outer(rnorm(40), rnorm(40), "+") + rnorm(40^2)
    sd(predict(link_smooth(y ~ ., random_nodes(40, 8)), random_nodes(30, 8)))
  })
  # Least squares on the nodes would vary this much, with lines alone.
  expect_lt(mean(spreads), sqrt(2 * 8 / (40 - 8 - 2)))
})

test_that("covariates are found where they act only together", {
  set.seed(4)
  nodes <- 2 * random_nodes(80, 3) - 1
  own <- nodes$x1 * nodes$x2
  # No sum of curves comes within the truth's own spread, which is near 1.
  for (truth in list(3 * outer(nodes$x1, nodes$x2), 2 * outer(own, own, "+"))) {
    y <- truth + rnorm(80^2)
    expect_lt(rmse(predict(link_smooth(y ~ ., nodes)), truth), sd(truth) / 4)
  }
})

test_that("a fit estimates the mean, though rare outcomes carry it", {
  set.seed(23)
  g <- rep(c("a", "b"), 60)
  y <- matrix(
    rnorm(120^2) + 40 * (runif(120^2) < 0.01 + 0.04 * (g == "b")),
    120
  )
  got <- predict(link_smooth(y ~ g, family = gaussian), list(g = c("a", "b")))
  # Each of the four cells has 3,600 pairs, with a variance of at most 77.
  expect_lt(max(abs(got - c(0.4, 2))), 4 * sqrt(77 / 3600))
})

test_that("a large sparse network has small errors that are true", {
  skip_on_cran()
  set.seed(2)
  nodes <- random_nodes(5000, 2)
  weight <- exp(sin(2 * pi * nodes$x1) / 2 + nodes$x2)
  links <- dyads(draw_links(weight, 3e4), directed = FALSE)
  got <- predict(link_smooth(links ~ ., nodes), nodes[1:100, ], se.fit = TRUE)
  truth <- 1 - exp(-6e4 * tcrossprod(weight[1:100] / sum(weight)))
  relative <- function(error) sqrt(sum(error^2 / truth) / sum(truth))
  expect_lt(relative(got$fit - truth), chance_error(12, 3e4))
  # Errors lie between those of one rate and those of an unshrunk trend.
  expect_between(relative(got$se.fit), sqrt(1 / 3e4), sqrt(100 / 3e4))
})

test_that("a level of six nodes is found in every family", {
  set.seed(4)
  nodes <- data.frame(
    x = runif(150),
    g = rep(c("rare", "a", "b"), c(6, 72, 72))
  )
  u <- nodes$x + 1.5 * (nodes$g == "rare")
  new <- data.frame(x = 0.5, g = c("rare", "a"))
  for (family in list(gaussian(), binomial(), poisson())) {
    y <- symmetric_draw(family$linkinv(outer(u, u, "+") - 3), family$family)
    got <- predict(link_smooth(y ~ x + g, nodes, family = family), new)
    # These two levels have 432 pairs.
    error <- 1 / sqrt(432 * family$mu.eta(-0.5))
    expect_lt(abs(family$linkfun(got[1, 2]) + 0.5), 4 * error)
  }
})

test_that("homophily is whole beside a main effect", {
  set.seed(5)
  nodes <- data.frame(g = factor(sample(4, 120, TRUE)), x = runif(120))
  main <- outer(nodes$x, nodes$x, "+")
  y <- symmetric_draw(plogis(main + outer(nodes$g, nodes$g, "==") - 2))
  beside <- term_row(link_smooth(y ~ x + g + same(g), nodes), "same(g)")
  alone <- term_row(link_smooth(y ~ x + same(g), nodes), "same(g)")
  # glm() would have errors of 0.06 here, and 0.1 for the gap.
  expect_effects(beside, 1, 0.09)
  expect_lt(abs(beside$estimate - alone$estimate), beside$std.error)
  y <- symmetric_draw(plogis(main - 2 * abs(outer(nodes$x, nodes$x, "-"))))
  gap <- term_row(link_smooth(y ~ x + gap(x), nodes), "gap(x)")
  expect_effects(gap, -2 * (gap$to - gap$from), 0.2)
})

test_that("a term of the pair that goes with a covariate keeps its effect", {
  set.seed(6)
  nodes <- data.frame(x = runif(100), w = runif(100))
  pairs <- every_pair_of(100)
  pairs$z <- with(
    pairs,
    rbinom(length(to), 1, plogis(6 * (nodes$x[from] + nodes$x[to] - 1)))
  )
  pairs$y <- with(
    pairs,
    2 * (nodes$w[from] + nodes$w[to]) + z + rnorm(length(z))
  )
  fit <- link_smooth(dyads(pairs, y, directed = FALSE) ~ x + w + pair(z), nodes)
  # Given x, z has a variance of 0.13, for an error of 0.04.
  expect_effects(term_row(fit, "pair(z)"), 1, 0.06)
})

test_that("flows follow their mean, with no fitted zeros and no units", {
  set.seed(7)
  nodes <- data.frame(gdp = exp(rnorm(80, 10)))
  pairs <- every_pair_of(80, TRUE)
  pairs$km <- exp(runif(nrow(pairs), 5, 9))
  mean <- with(pairs, nodes$gdp[from] * nodes$gdp[to] / km / 1e5)
  # Lumps that come at random, so that the variance follows the mean.
  pairs$flow <- rgamma(nrow(pairs), rpois(nrow(pairs), mean))
  flows <- function(unit) {
    fit <- link_smooth(
      dyads(pairs, flow * unit) ~ log(gdp) + pair(log(km)),
      nodes,
      family = poisson
    )
    predict(fit, pairs = pairs) / unit
  }
  got <- flows(1)
  expect_gt(min(got), 0)
  expect_lt(rmse((got - mean) / sqrt(mean), 0), chance_error(40, 6320, 2))
  expect_close(flows(1e-9) / got, rep(1, length(got)), 1e-6)
})

test_that("two values are links however they are coded", {
  set.seed(8)
  nodes <- data.frame(x = runif(80), z = runif(80))
  y <- symmetric_draw(plogis(
    2 * outer(nodes$x, nodes$x) - 8 * abs(outer(nodes$z, nodes$z, "-"))
  ))
  limits <- function(y) {
    got <- predict(link_smooth(y ~ x + gap(z), nodes), interval = "confidence")
    unlist(got[c("fit", "lwr", "upr")])
  }
  expect_close(limits(y + 1) - 1, limits(y), 1e-8)
  expect_close(limits(2 * y - 1) / 2 + 0.5, limits(y), 1e-8)
})

test_that("a few observed pairs give one answer as a matrix and as a table", {
  set.seed(9)
  nodes <- data.frame(x = runif(700), g = sample(3, 700, TRUE))
  y <- replace(matrix(NA_real_, 700, 700), sample(700^2, 3000), rnorm(3000))
  forms <- list(
    dyads(y, directed = TRUE),
    dyads(pair_table(y), y, directed = TRUE, absent = "missing")
  )
  fits <- lapply(forms, function(net) {
    link_smooth(net ~ x + same(g), nodes, 0.3)
  })
  expect_close(summary(fits[[1]])$terms, summary(fits[[2]])$terms, 1e-8)
  # The effects of the senders and receivers use up about 1,380 of the pairs.
  expect_between(
    term_row(fits[[1]], "same(g)")$std.error * sqrt((3000 - 1380) * 2 / 9),
    0.8,
    1.3
  )
  got <- lapply(fits, predict, nodes[1:9, ], se.fit = TRUE)
  expect_close(got[[1]], got[[2]], 1e-8)
})

test_that("a left-out pair sees no outcome of its nodes", {
  set.seed(10)
  nodes <- data.frame(x = runif(15))
  y <- matrix(rnorm(225), 15)
  changed <- y
  changed[1, ] <- 50
  changed[, 2] <- -7
  tuning <- link_smooth(y ~ x + gap(x), nodes)$tuning
  left_out <- function(y, ...) {
    predict(
      link_smooth(y ~ x + gap(x), nodes, ...),
      pairs = cbind(1, 2),
      loo = TRUE,
      se.fit = TRUE
    )
  }
  expect_close(left_out(changed, 0.5), left_out(y, 0.5))
  expect_close(left_out(changed, tuning = tuning), left_out(y, tuning = tuning))
})

test_that("a bipartite network and its transpose give one answer", {
  set.seed(11)
  a <- data.frame(g = rep(c("p", "q"), 30))
  b <- data.frame(x = runif(60), z = runif(60))
  truth <- outer(1 + (a$g == "p"), sin(4 * b$x) + b$z^2)
  y <- truth + rnorm(3600)
  got <- predict(
    link_smooth(dyads(y, bipartite = TRUE) ~ g | x + z, list(a, b)),
    interval = "confidence"
  )
  turned <- predict(
    link_smooth(dyads(t(y), bipartite = TRUE) ~ x + z | g, list(b, a)),
    interval = "confidence"
  )
  expect_close(lapply(turned, t), got, 1e-6)
  expect_lt(rmse(got$fit, truth), chance_error(24, 3600))
  rows <- sample(60)
  columns <- sample(60)
  shuffled <- link_smooth(
    dyads(y[rows, columns], bipartite = TRUE) ~ g | x + z,
    list(a[rows, , drop = FALSE], b[columns, ]),
    id = FALSE
  )
  expect_close(predict(shuffled), got$fit[rows, columns], 1e-6)
})

test_that("no interval and neither part of the variance is zero", {
  set.seed(3)
  g <- rep(1:3, 20)
  y <- matrix(rnorm(3600), 60) + outer(g, g, "==")
  parts <- link_variance(link_smooth(y ~ same(g)), pairs = cbind(1, 4))
  expect_between(sqrt(parts$pair * 1140), 0.85, 1.15)
  expect_gt(parts$node, 0)
  none <- link_smooth(matrix(0, 20, 20) ~ x, data.frame(x = 1:20), 5)
  expect_gt(predict(none, list(x = 5), interval = "confidence")$upr, 0.01)
})

test_that("the paper's model is recovered, with a trend or without", {
  set.seed(12)
  net <- simulate_links(100)
  truth <- outer(net$nodes$x, net$nodes$x)
  for (trend in c(TRUE, FALSE)) {
    fit <- link_smooth(net$y ~ x, net$nodes, trend = trend)
    # A surface on six functions of each end has 21 parameters.
    expect_lt(rmse(predict(fit), truth), chance_error(21, 4950, 1 / 4 - 1 / 9))
  }
})

test_that("default intervals are as wide as the errors that they allow for", {
  set.seed(4)
  at <- data.frame(x = ppoints(7))
  for (family in c("bernoulli", "gaussian")) {
    misses <- replicate(6, {
      node_sd <- 0.3 * (family == "gaussian")
      net <- simulate_links(60, family = family, node_sd = node_sd)
      fit <- link_smooth(net$y ~ x, net$nodes)
      got <- predict(fit, at, interval = "confidence")
      2 * qnorm(0.975) * (got$fit - outer(at$x, at$x)) / (got$upr - got$lwr)
    })
    # The misses of one fit go together, and count as about two.
    expect_between(
      mean(misses^2),
      qchisq(rarely, 12) / 12,
      qchisq(1 - rarely, 12) / 12
    )
  }
})

test_that("a ripple is found, in a small network and in a large one", {
  set.seed(13)
  for (n in c(200, 600)) {
    x <- runif(n)
    ripple <- function(x) outer(sin(6 * pi * x), sin(6 * pi * x))
    pairs <- every_pair_of(n)
    pairs$z <- rnorm(nrow(pairs))
    pairs$y <- ripple(x)[as.matrix(pairs[1:2])] + pairs$z + rnorm(nrow(pairs))
    fit <- link_smooth(dyads(pairs, y, directed = FALSE) ~ x + linear(pair(z)))
    at <- ppoints(30)
    got <- predict(fit, list(x = at), pairs = cbind(all_pairs(30), z = 0))
    # Ten functions for each of three waves make a surface of 465 parameters.
    expect_lt(rmse(got, c(ripple(at))), chance_error(465, nrow(pairs)))
  }
})

test_that("a fit does not depend on node order, storage or threads", {
  set.seed(14)
  for (n in c(60, 520)) {
    nodes <- data.frame(
      id = seq_len(n),
      x = round(runif(n), 1),
      g = sample(letters[1:3], n, TRUE)
    )
    links <- draw_links(exp(nodes$x + rnorm(n, 0, 0.3)), 8 * n)
    new <- nodes[1:8, -1]
    estimate <- function(network, nodes) {
      predict(
        link_smooth(network ~ x + g, nodes, id = "id"),
        new,
        se.fit = TRUE
      )
    }
    seed <- .Random.seed
    expected <- estimate(dyads(links, directed = FALSE), nodes)
    expect_identical(.Random.seed, seed)
    turned <- dyads(
      links[rev(seq_len(8 * n)), ],
      from = 2,
      to = 1,
      directed = FALSE
    )
    expect_close(estimate(turned, nodes[sample(n), ]), expected, 1e-6)
    y <- replace(matrix(0, n, n), as.matrix(links), 1)
    withr::local_options(linksmooth.threads = 1)
    expect_close(estimate(pmax(y, t(y)), nodes), expected, 1e-6)
  }
})

test_that("nodes with the same covariates are left out alike in any order", {
  set.seed(23)
  nodes <- data.frame(g = rep(c("a", "b", "c"), 7))
  own <- 4 * as.integer(factor(nodes$g)) + rnorm(21, 0, 0.3)
  y <- symmetric_draw(outer(own, own, "+"), "gaussian", 0.3)
  left_out <- function(at) {
    fit <- link_smooth(y[at, at] ~ g, nodes[at, , drop = FALSE], id = FALSE)
    predict(fit, pairs = matrix(match(1:12, at), 6), loo = TRUE)
  }
  expect_equal(left_out(sample(21)), left_out(1:21))
})

test_that("far outliers among new nodes get sane predictions", {
  set.seed(7)
  draw <- function(n) data.frame(x = rt(n, 1), z = rexp(n))
  nodes <- draw(100)
  u <- atan(nodes$x)
  y <- outer(u, u, "+") + rnorm(100^2)
  new <- draw(100)
  truth <- outer(atan(new$x), atan(new$x), "+")
  expect_lt(rmse(predict(link_smooth(y ~ ., nodes), new), truth), sd(truth) / 2)
})

test_that("a tuning gives its fit again, and its loss is that of new nodes", {
  skip_simulation()
  set.seed(15)
  nodes <- random_nodes(50, 2)
  u <- sin(4 * nodes$x1) + rnorm(50, 0, 0.5)
  y <- symmetric_draw(outer(u, u, "+") - as.matrix(dist(nodes$x2)), "gaussian")
  fit <- link_smooth(unname(y) ~ ., nodes)
  expect_identical(predict(update(fit, tuning = fit$tuning)), predict(fit))
  left_out <- mean(residuals(fit, loo = TRUE)^2, na.rm = TRUE)
  expect_gt(fit$loss$fit, mean(residuals(fit)^2, na.rm = TRUE))
  # Folds differ by less than the error of the loss itself, which is 8%.
  expect_between(fit$loss$fit / left_out, 0.9, 1.1)
})

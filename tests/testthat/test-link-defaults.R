# Default fits against a known truth.

test_that("idle covariates and the order of terms change next to nothing", {
  skip_simulation()
  set.seed(1)
  nodes <- random_nodes(900, 12)
  u <- sin(2 * pi * nodes$x1) + 2 * nodes$x2 - 1
  truth <- plogis(outer(u, u, "+") - 1)
  y <- symmetric_draw(truth)
  fits <- lapply(list(1:2, 1:12, 12:1), function(used) {
    fit <- link_smooth(reformulate(paste0("x", used), "y"), nodes)
    predict(fit, nodes[1:200, ])
  })
  errors <- vapply(fits, rmse, 0, truth[1:200, 1:200])
  expect_lt(errors[1], 0.005)
  expect_lt(errors[2] / errors[1], 1.5)
  expect_close(fits[[3]], fits[[2]], 1e-8)
})

test_that("a sparse network with many links has small errors that are true", {
  skip_simulation()
  set.seed(2)
  nodes <- random_nodes(20000, 6)
  weight <- exp(sin(2 * pi * nodes$x1) / 2 + nodes$x2)
  links <- dyads(draw_links(weight, 5e5), directed = FALSE)
  got <- predict(link_smooth(links ~ ., nodes), nodes[1:100, ], se.fit = TRUE)
  truth <- 1 - exp(-1e6 * tcrossprod(weight[1:100] / sum(weight)))
  expect_between(median(got$se.fit / got$fit), 0.002, 0.02)
  expect_between(rmse((got$fit - truth) / got$se.fit, 0), 0.5, 1.6)
})

test_that("eight hubs among ten thousand nodes are found", {
  skip_simulation()
  set.seed(3)
  nodes <- data.frame(x = runif(1e4), g = rep(c("hub", "other"), c(8, 9992)))
  weight <- exp(nodes$x) * ifelse(nodes$g == "hub", 100, 1)
  fit <- link_smooth(
    dyads(draw_links(weight, 2e5), directed = FALSE) ~ x + g,
    nodes
  )
  truth <- 1 - exp(-4e5 * 100 * exp(1) / sum(weight)^2)
  got <- predict(fit, data.frame(x = 0.5, g = c("hub", "other")))
  expect_between(got[1, 2] / truth, 0.9, 1.1)
})

test_that("a level of six nodes is found in every family", {
  skip_simulation()
  set.seed(4)
  nodes <- data.frame(
    x = runif(600),
    g = rep(c("rare", "a", "b"), c(6, 297, 297))
  )
  u <- nodes$x + 1.5 * (nodes$g == "rare")
  new <- data.frame(x = 0.5, g = c("rare", "a"))
  for (family in names(families)) {
    inverse <- families[[family]]$inverse
    y <- symmetric_draw(inverse(outer(u, u, "+") - 3), family)
    got <- predict(link_smooth(y ~ x + g, nodes, family = family), new)
    expect_lt(abs(families[[family]]$link(got[1, 2]) + 0.5), 0.15)
  }
})

test_that("homophily is whole beside a main effect", {
  set.seed(5)
  nodes <- data.frame(g = factor(sample(4, 200, TRUE)), x = runif(200))
  y <- symmetric_draw(plogis(
    outer(nodes$x, nodes$x, "+") + outer(nodes$g, nodes$g, "==") - 2
  ))
  beside <- term_row(link_smooth(y ~ x + g + same(g), nodes), "same(g)")
  alone <- term_row(link_smooth(y ~ x + same(g), nodes), "same(g)")
  expect_between(beside$estimate, 0.9, 1.1)
  expect_lt(abs(beside$estimate - alone$estimate), beside$std.error / 4)
  y <- symmetric_draw(plogis(
    outer(nodes$x, nodes$x, "+") - 2 * as.matrix(dist(nodes$x))
  ))
  gap <- term_row(link_smooth(unname(y) ~ x + gap(x), nodes), "gap(x)")
  expect_between(gap$estimate / (gap$to - gap$from), -2.25, -1.75)
})

test_that("a term of the pair that goes with a covariate keeps its effect", {
  set.seed(6)
  nodes <- data.frame(x = runif(200), w = runif(200))
  pairs <- every_pair_of(200)
  pairs$z <- with(
    pairs,
    rbinom(length(to), 1, plogis(6 * (nodes$x[from] + nodes$x[to] - 1)))
  )
  pairs$y <- with(
    pairs,
    2 * (nodes$w[from] + nodes$w[to]) + z + rnorm(length(z))
  )
  fit <- link_smooth(dyads(pairs, y, directed = FALSE) ~ x + w + pair(z), nodes)
  expect_between(term_row(fit, "pair(z)")$estimate, 0.94, 1.06)
})

test_that("flows have no fitted zeros, the right total, and no units", {
  set.seed(7)
  nodes <- data.frame(gdp = exp(rnorm(80, 10, 2)))
  pairs <- every_pair_of(80, TRUE)
  pairs$km <- exp(runif(nrow(pairs), 5, 9))
  size <- nodes$gdp * exp(rnorm(80, 0, 0.4))
  mean <- with(pairs, size[from] * size[to] / km / 1e5)
  pairs$flow <- rgamma(nrow(pairs), 1, 1 / mean) *
    (runif(nrow(pairs)) < mean / (1 + mean))
  flows <- function(unit) {
    fit <- link_smooth(
      dyads(pairs, flow * unit) ~ log(gdp) + pair(log(km)),
      nodes
    )
    expect_output(print(fit), "poisson")
    predict(fit, pairs = pairs) / unit
  }
  got <- flows(1)
  expect_gt(min(got), 0)
  expect_between(sum(got) / sum(pairs$flow), 0.95, 1.05)
  expect_gt(cor(log(got), log(mean)), 0.97)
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
  expect_between(
    term_row(fits[[1]], "same(g)")$std.error * sqrt(3000 * 2 / 9),
    0.9,
    1.25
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
  expect_lt(rmse(got$fit, truth), 0.12)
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

test_that("on the paper's model the default is as good as the tuned smoother", {
  skip_simulation()
  set.seed(12)
  at <- data.frame(x = ppoints(15))
  errors <- replicate(20, {
    net <- simulate_links(100)
    vapply(
      list(NULL, FALSE),
      function(trend) {
        rmse(
          predict(link_smooth(net$y ~ x, net$nodes, trend = trend), at),
          outer(at$x, at$x)
        )^2
      },
      0
    )
  })
  expect_lt(mean(errors[1, ]) / mean(errors[2, ]), 1.15)
})

test_that("the local step finds what the trend cannot", {
  set.seed(13)
  for (n in c(200, 800)) {
    x <- runif(n)
    ripple <- function(x) outer(sin(6 * pi * x), sin(6 * pi * x))
    pairs <- every_pair_of(n)
    pairs$z <- rnorm(nrow(pairs))
    pairs$y <- ripple(x)[as.matrix(pairs[1:2])] + pairs$z + rnorm(nrow(pairs))
    fit <- link_smooth(dyads(pairs, y, directed = FALSE) ~ x + linear(pair(z)))
    at <- ppoints(30)
    got <- predict(fit, list(x = at), pairs = cbind(all_pairs(30), z = 0))
    expect_lt(rmse(got, c(ripple(at))), 40 / n)
  }
})

test_that("a fit does not depend on node order, storage or threads", {
  set.seed(14)
  for (n in c(60, 1600)) {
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

test_that("far outliers among new nodes get sane predictions", {
  set.seed(7)
  draw <- function(n) data.frame(x = rt(n, 1), z = rexp(n))
  errors <- replicate(8, {
    nodes <- draw(60)
    u <- atan(nodes$x) + rnorm(60, 0, 0.3)
    y <- outer(u, u) + rnorm(3600)
    new <- draw(100)
    rmse(predict(link_smooth(y ~ x + z, nodes), new), tcrossprod(atan(new$x)))
  })
  expect_lt(max(errors), 0.45)
})

test_that("a tuning gives its fit again, and its loss is that of new nodes", {
  skip_simulation()
  set.seed(15)
  nodes <- random_nodes(100, 2)
  u <- sin(4 * nodes$x1) + rnorm(100, 0, 0.5)
  y <- symmetric_draw(outer(u, u, "+") - as.matrix(dist(nodes$x2)), "gaussian")
  fit <- link_smooth(unname(y) ~ ., nodes)
  expect_identical(predict(update(fit, tuning = fit$tuning)), predict(fit))
  left_out <- mean(residuals(fit, loo = TRUE)^2, na.rm = TRUE)
  expect_gt(fit$loss$fit, mean(residuals(fit)^2, na.rm = TRUE))
  expect_between(fit$loss$fit / left_out, 0.97, 1.03)
})

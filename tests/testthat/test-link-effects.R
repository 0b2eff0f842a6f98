# Flows that follow a gravity equation, but for a `bump` among middling nodes.
gravity_network <- function(n, bump = 0) {
  nodes <- data.frame(id = paste0("n", 1:n), x = runif(n), idle = runif(n))
  own <- nodes$x + rnorm(n, sd = 0.2)
  middling <- exp(-30 * (nodes$x - 0.5)^2)
  mean <- exp(outer(own, own, "+") + bump * outer(middling, middling))
  y <- matrix(rpois(n^2, mean), n, dimnames = list(nodes$id, nodes$id))
  list(y = y, nodes = nodes, mean = `diag<-`(mean, 0))
}

test_that("drop1() finds the term that matters, with a trend or without", {
  set.seed(1)
  net <- gravity_network(60)
  for (bandwidth in list(NULL, 0.4)) {
    fit <- link_smooth(net$y ~ x + idle, net$nodes, bandwidth, family = poisson)
    drops <- drop1(fit)
    expect_lt(drops["x", "p.value"], 0.01)
    expect_gt(drops["idle", "p.value"], rarely)
    expect_identical(drop1(fit, "idle"), drops["idle", ])
    expect_identical(drop1(fit, ~idle), drop1(fit, c("idle", "idle")))
  }
  expect_refusal(drop1(fit, "z"), "scope")
})

test_that("anova() rejects a gravity equation only where it is wrong", {
  test <- function(bump) {
    net <- gravity_network(100, bump)
    anova(link_smooth(net$y ~ linear(x) + x, net$nodes, family = poisson))
  }
  set.seed(2)
  expect_gt(test(0)$p.value, rarely)
  wrong <- test(1)
  expect_lt(wrong$p.value, 0.01)
  expect_gt(wrong$loss, 0)
  net <- gravity_network(20)
  expect_refusal(anova(link_smooth(net$y ~ linear(x), net$nodes)), "plain")
})

test_that("link_change() agrees with the coefficients, and with the truth", {
  set.seed(3)
  net <- gravity_network(60)
  fit <- link_smooth(net$y ~ linear(x), net$nodes, family = poisson)
  changed <- transform(net$nodes, x = x + 0.1 * (id == "n7"))
  exports <- link_change(fit, changed[60:1, ], "from")["n7", ]
  slope <- coef(fit)[[1]]
  expect_close(exports$change / exports$before, expm1(0.1 * slope), 1e-6)
  # The level of the exports adds to the slope's variance: less than that of a
  # Poisson count, since the node's imports tell of its effect too.
  of_slope <- (0.1 * exp(0.1 * slope) * exports$before)^2 * vcov(fit)[1, 1]
  of_level <- exports$std.error^2 - of_slope
  expect_gt(of_level, exports$change^2 / exports$before / 4)
  expect_lt(of_level, exports$change^2 / exports$before)
  total <- link_change(fit, changed)
  truth <- expm1(0.1) * sum(net$mean[7, ], net$mean[, 7])
  expect_lt(abs(total$change - truth), 4 * total$std.error)
  expect_close(sum(link_change(fit, changed, "to")$change), total$change)
  expect_identical(link_change(fit, net$nodes)$change, 0)
  expect_refusal(link_change(fit, changed[-1, ]), "n1")
})

test_that("a plot of the terms follows the true curves", {
  set.seed(4)
  nodes <- data.frame(x = runif(80), z = runif(80), g = rep(c("a", "b"), 40))
  own <- sin(5 * nodes$x) + (nodes$g == "b")
  mean <- outer(own, own, "+") - 2 * abs(outer(nodes$z, nodes$z, "-"))
  fit <- link_smooth(symmetric_draw(mean, "gaussian") ~ x + g + gap(z), nodes)
  withr::local_pdf(NULL)
  curves <- split(plot(fit, "terms"), ~panel)
  # Each of the 3,160 pairs shows the curve at two ends.
  expect_lt(with(curves$x, sd(y - sin(5 * x))), chance_error(7, 6320))
  # Wide gaps are rare, but are drawn as densely as the others.
  expect_lt(with(curves$`gap(z)`, sd(y + 2 * x)), chance_error(5, 3160 / 2))
  expect_lt(abs(diff(plot(fit, "terms", "g")$y) - 1), 4 * 2 / sqrt(6320))
  skip_if_not_installed("ggplot2")
  layers <- ggplot2::ggplot_build(ggplot2::autoplot(fit, "terms"))$data
  expect_identical(nrow(layers[[1]]), 200L)
})

test_that("average effects agree with the coefficients, and with the truth", {
  set.seed(5)
  n <- 70
  nodes <- data.frame(x = runif(n), g = sample(c("a", "b", "c"), n, TRUE))
  lift <- c(a = 0, b = 1, c = -1)
  own <- 2 * nodes$x^2 + lift[nodes$g] + rnorm(n, sd = 0.2)
  eta <- unname(outer(own, own, "+")) - 1
  apart <- row(eta) != col(eta)
  effects <- average_effects(link_smooth(
    symmetric_draw(plogis(eta)) ~ x + g,
    nodes
  ))
  at_level <- function(level) plogis(eta - lift[nodes$g] + lift[level])[apart]
  truth <- c(
    mean((dlogis(eta) * 4 * nodes$x)[apart]),
    mean(at_level("b") - at_level("a")),
    mean(at_level("c") - at_level("a"))
  )
  expect_identical(effects$contrast, c("slope", "b - a", "c - a"))
  expect_effects(effects, truth, abs(truth) / 4)

  net <- gravity_network(40)
  fit <- link_smooth(net$y ~ linear(x), net$nodes, family = poisson)
  mean <- mean(net$y[row(net$y) != col(net$y)])
  expect_close(average_effects(fit)$estimate, unname(coef(fit)) * mean, 1e-3)
  low <- subset(net$nodes, x < 0.5)
  means <- predict(fit, low)
  among <- average_effects(fit, "linear(to(x))", low)
  expected <- coef(fit)[[2]] * mean(off_diagonal(means))
  expect_lt(abs(among$estimate - expected), among$std.error / 2)
  expect_refusal(average_effects(fit, "z"), "terms")
  expect_refusal(average_effects(fit, newdata = low[1, ]), "no pair")

  lines <- update(fit, family = gaussian)
  effects <- average_effects(lines, level = 0.9)
  expect_close(unname(confint(lines, level = 0.9)[, 1]), effects$conf.low, 1e-5)
})

test_that("the plot of a misfit finds the bump that the equation lacks", {
  set.seed(6)
  net <- gravity_network(100, 1)
  fit <- link_smooth(net$y ~ linear(x) + x, net$nodes, family = poisson)
  withr::local_pdf(NULL)
  drawn <- plot(fit, "misfit")
  peak <- drawn[which.max(drawn$z), ]
  expect_lt(max(abs(c(peak$x, peak$y) - 0.5)), 0.13) # The bump's own width
  expect_gt(peak$z, 0.4)
})

test_that("a weighted sum of chi-squares has the right tail", {
  weights <- c(4, 2, 1, 0.5)
  set.seed(7)
  sums <- colSums(weights * matrix(rnorm(4e5)^2, 4))
  tail <- quadratic_test(quantile(sums, 0.95), diag(weights))[[3]]
  expect_lt(abs(tail - 0.05), 0.004)
  expect_equal(quadratic_test(14, diag(2, 3))[[3]], 1 - pchisq(7, 3))
})

test_that("one hub, or three nodes, make no effect significant", {
  set.seed(9)
  x <- c(3, rnorm(39))
  own <- c(6, numeric(39))
  y <- symmetric_draw(outer(own, own, "+"), "gaussian")
  # lm() on the pairs would give a t of about 12.
  expect_gt(summary(link_smooth(y ~ linear(x)))$terms$p.value, 0.01)
  few <- summary(link_smooth(y[1:3, 1:3] ~ linear(x[1:3])))$terms
  expect_true(is.finite(few$estimate) && is.na(few$std.error))
})

test_that("an average slope follows a curve, under a log link too", {
  set.seed(10)
  x <- runif(100)
  own <- x + x^2 / 2
  mean <- `diag<-`(exp(outer(own, own, "+")), 0)
  y <- matrix(rpois(100^2, mean), 100)
  effect <- average_effects(link_smooth(y ~ x, family = poisson), "from(x)")
  truth <- sum(mean * (1 + x)) / 9900
  expect_effects(effect, truth, truth / 10)
})

# Nodes on a map, whose outcomes fall with `decay` of their distance.
map_network <- function(n, decay) {
  nodes <- data.frame(lon = runif(n, 0, 10), lat = runif(n, 0, 10))
  km <- outer(1:n, 1:n, function(i, j) {
    with(nodes, great_circle_km(lon[i], lat[i], lon[j], lat[j]))
  })
  own <- rnorm(n, sd = 0.3)
  y <- outer(own, own, "+") + decay(km) + rnorm(n^2)
  list(y = y, km = km, nodes = nodes)
}

test_that("a distance keeps its effect beside its coordinates", {
  set.seed(11)
  net <- map_network(70, function(km) -km / 500)
  km <- net$km
  for (formula in c(
    net$y ~ lon + lat + linear(great_circle(lon, lat)),
    net$y ~ lon + lat + linear(pair(km))
  )) {
    terms <- summary(link_smooth(formula, net$nodes))$terms
    # Least squares with node effects has an error of 3%.
    expect_effects(terms[grepl("linear", terms$term), ], -1 / 500, 0.1 / 500)
  }
})

test_that("a gap that only confounds a term is still allowed for", {
  set.seed(12)
  nodes <- data.frame(x = runif(70))
  gap <- as.matrix(dist(nodes$x))
  treaty <- (gap + rnorm(70^2, sd = 0.3) < 0.3) + 0
  y <- treaty - 3 * gap + rnorm(70^2)
  fit <- link_smooth(y ~ x + pair(treaty), nodes)
  # Without the gap, the treaty would seem to be worth 1.7.
  expect_effects(term_row(fit, "pair(treaty)"), 1, 0.05)
  expect_output(print(summary(fit)), "Added by the trend.*gap\\(x\\)")
})

test_that("an average effect includes the match that the trend has added", {
  set.seed(13)
  nodes <- data.frame(g = rep(c("a", "b"), c(60, 15)))
  y <- 2 * outer(nodes$g, nodes$g, "==") + rnorm(75^2)
  effects <- average_effects(link_smooth(y ~ g, nodes))
  expect_effects(effects, 2 * (15 - 60) / 75, 0.2)
})

test_that("anova() tests the shape of a straight term of the pair", {
  set.seed(14)
  net <- map_network(60, function(km) -log1p(km))
  km <- net$km
  right <- anova(link_smooth(net$y ~ linear(pair(log1p(km))), net$nodes))
  expect_gt(right$p.value, rarely)
  wrong <- anova(link_smooth(net$y ~ lon + lat + linear(pair(km)), net$nodes))
  expect_identical(rownames(wrong), c("local step", "linear(pair(km))"))
  expect_lt(wrong$p.value[2], 0.01)
  expect_gt(wrong$loss[2], 0)
  expect_refusal(plot(wrong), "misfit")
})

test_that("an infinite value in a matrix is named by its pair", {
  net <- gravity_network(6)
  km <- replace(net$y + 1, cbind(2, 5), 0)
  expect_refusal(
    link_smooth(net$y ~ pair(log(km)), net$nodes),
    "between the nodes \"n2\" and \"n5\""
  )
})

test_that("`na.action = NULL` fits complete nodes, and refuses others", {
  set.seed(15)
  net <- gravity_network(12)
  fit <- function(...) link_smooth(net$y ~ x, net$nodes, 0.5, ...)
  expect_identical(fitted(fit(na.action = NULL)), fitted(fit()))
  net$nodes$x[3] <- NA
  expect_refusal(fit(na.action = NULL), "left missing values")
})

test_that("a change that the data do not identify is NA", {
  set.seed(17)
  net <- gravity_network(30)
  nodes <- transform(net$nodes, twice = 2 * x)
  fit <- link_smooth(net$y ~ linear(x) + linear(twice), nodes, family = poisson)
  alone <- transform(nodes, x = x + 0.1)
  expect_identical(link_change(fit, alone)$change, NA_real_)
  single <- link_smooth(net$y ~ linear(x), nodes, family = poisson)
  expect_close(
    link_change(fit, transform(alone, twice = 2 * x))$change /
      link_change(single, alone)$change,
    1,
    1e-3
  )
})

test_that("from(x) beside x takes nothing from its effects", {
  set.seed(18)
  net <- gravity_network(30)
  terms <- function(formula) summary(link_smooth(formula, net$nodes))$terms
  expect_equal(terms(net$y ~ x + from(x)), terms(net$y ~ x))
})

test_that("average effects pass over new nodes with a missing covariate", {
  set.seed(19)
  net <- gravity_network(30)
  fit <- link_smooth(net$y ~ x, net$nodes, family = poisson)
  new <- transform(net$nodes, x = replace(x, 4, NA))
  expect_equal(
    average_effects(fit, newdata = new),
    average_effects(fit, newdata = new[-4, ])
  )
})

test_that("a factor's first level is the baseline of its effects", {
  set.seed(31)
  nodes <- data.frame(g = factor(rep(c("a", "b", "c"), 12)))
  lift <- c(0, 1, 3)[nodes$g]
  y <- outer(lift, lift, "+") + random_outcomes(36)
  usual <- link_smooth(y ~ linear(g), nodes)
  turned <- link_smooth(y ~ linear(g), transform(nodes, g = relevel(g, "c")))
  expect_close(predict(turned), predict(usual))
  expect_named(coef(turned), c("linear(g)a", "linear(g)b"))
  expect_close(coef(turned), c(0, coef(usual)[1]) - coef(usual)[2], 1e-8)
  expect_equal(average_effects(turned)$contrast, c("a - c", "b - c"))
})

test_that("an undirected line gives its nodes' effects and their changes", {
  set.seed(21)
  nodes <- data.frame(x = runif(40))
  own <- rnorm(40)
  y <- symmetric_draw(outer(own + nodes$x, own + nodes$x, "+"), "gaussian", 0.1)
  fit <- link_smooth(y ~ linear(x), nodes)
  expect_gt(cor(ranef(fit)$effect, residuals(lm(own ~ nodes$x))), 0.99)
  # Each of a node's 39 pairs moves at both ends.
  moved <- link_change(fit, transform(nodes, x = x + 1), "from")
  expect_close(moved$change, rep(39 * 2 * coef(fit), 40), 1e-6)
  expect_refusal(link_change(fit, nodes[-1, , drop = FALSE]), "all 40 rows")
  nodes$x[3] <- NA
  expect_refusal(link_change(fit, nodes), "missing covariates")
})

test_that("a panel's lines average to their coefficients over any nodes", {
  net <- example_flows()
  fit <- link_smooth(
    dyads(net$pairs, y, time = year) ~ linear(x) + linear(pair(km)),
    net$nodes,
    family = gaussian
  )
  effects <- average_effects(fit, newdata = net$nodes[1:5, ])
  expect_close(effects$estimate, coef(fit), 1e-6)
})

test_that("anova() finds a bend at one end of a bipartite network or a panel", {
  set.seed(22)
  x <- runif(60)
  y <- matrix(rnorm(60 * 20, 8 * (x - 0.5)^2), 60)
  fit <- link_smooth(dyads(y, bipartite = TRUE) ~ linear(x) + x | 1)
  expect_lt(anova(fit)$p.value, 0.01)

  nodes <- expand.grid(id = 1:60, year = 1:3)
  nodes$x <- runif(180)
  pairs <- merge(every_pair_of(60), list(year = 1:3))
  at <- lapply(pairs[1:2], function(id) nodes$x[id + 60 * (pairs$year - 1)])
  test <- function(f) {
    pairs$y <- rnorm(nrow(pairs), f(at$from) + f(at$to))
    network <- dyads(pairs, y, directed = FALSE, time = year)
    anova(link_smooth(network ~ linear(x) + x, nodes))$p.value
  }
  expect_gt(test(identity), rarely)
  expect_lt(test(function(x) 8 * (x - 0.5)^2), 0.01)
})

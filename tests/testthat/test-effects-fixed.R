test_that("a term that is related to the node effects is as with dummies", {
  set.seed(1)
  d <- ordered_pairs(30)
  own <- rnorm(30)[d$from] + rnorm(30)[d$to]
  d$w <- own + 0.3 * rnorm(nrow(d))
  d$y <- 0.7 * own + rnorm(nrow(d))
  fit <- link_smooth(dyads(d, y) ~ linear(pair(w)))
  dummies <- lm(y ~ w + factor(from) + factor(to), d)
  expect_lt(abs(coef(fit) - coef(dummies)[["w"]]), 1e-4)
  expect_effects(summary(fit)$terms, 0, 0.2)
  expect_identical(summary(fit)$terms$within, "node")
  random <- update(fit, fixed = FALSE)
  expect_identical(summary(random)$terms$within, "none")
  expect_identical(predict(random), predict(fit))
  expect_refusal(update(fit, fixed = "pair"), "panel")
  expect_refusal(update(fit, fixed = "nodes"), "fixed")

  d <- d[d$from < d$to, ]
  ends <- outer(d$from, 1:30, "==") + outer(d$to, 1:30, "==")
  fit <- link_smooth(dyads(d, y, directed = FALSE) ~ linear(pair(w)))
  expect_lt(abs(coef(fit) - coef(lm(y ~ w + ends, d))[["w"]]), 1e-4)
})

test_that("a treaty's coefficient is that of three sets of dummies", {
  set.seed(2)
  d <- treaty_panel(10)
  d$weight <- runif(nrow(d), 1, 2)
  net <- dyads(d, y, time = year, weights = weight)
  for (family in c(gaussian, poisson)) {
    fit <- link_smooth(net ~ pair(treaty) + linear(pair(km)), family = family)
    expected <- coef(with_dummies(y ~ treaty, d, family))[["treaty"]]
    expect_lt(abs(coef(fit)[[1]] - expected), 0.01 * sqrt(vcov(fit)[1]))
  }
  expect_identical(
    summary(fit)$terms$within[1:3],
    c("node:time + pair", "node:time", "none")
  )
  # The distance is estimated with the treaty as an offset.
  second <- suppressWarnings(glm(
    y ~ km + paste(from, year) + paste(to, year) + offset(expected * treaty),
    poisson,
    d,
    weights = weight
  ))
  expect_lt(abs(coef(fit)[[2]] - coef(second)[["km"]]), 2e-3)
  coarse <- summary(update(fit, fixed = "node"))$terms
  expect_identical(coarse$within[1], "node + time")
})

test_that("a treaty that close pairs sign is not credited with their trade", {
  set.seed(3)
  d <- treaty_panel(30)
  row <- first_term(dyads(d, y, time = year) ~ pair(treaty))
  expect_effects(row, 0.3, 0.08)
})

test_that("a node's covariate is estimated from its changes over time", {
  set.seed(4)
  u <- rnorm(30, 0, 0.7)
  nodes <- expand.grid(id = 1:30, year = 1:6)
  nodes$x <- 2 * u[nodes$id] + rnorm(180, 0, 0.2)
  d <- merge(ordered_pairs(30), data.frame(year = 1:6))
  d$x <- nodes$x[d$from + 30 * (d$year - 1)]
  d$y <- u[d$from] + 0.3 * d$x + rnorm(nrow(d), 0, 0.5)
  row <- first_term(
    dyads(d, y, time = year) ~ linear(from(x)),
    nodes,
    id = "id"
  )
  expect_effects(row, 0.3, 0.08)
  expect_identical(row$within, "pair + time")
})

test_that("a term is not credited with an interaction of the covariates", {
  set.seed(5)
  nodes <- data.frame(x = runif(60), w = runif(60))
  d <- ordered_pairs(60)
  both <- 12 * (nodes$x[d$from] - 0.5) * (nodes$w[d$to] - 0.5)
  d <- transform(d, z = both + rnorm(3540), y = both + rnorm(3540))
  fit <- link_smooth(dyads(d, y) ~ x + w + linear(pair(z)), nodes)
  expect_effects(term_row(fit, "linear(pair(z))"), 0, 0.03)
})

test_that("a logit's coefficient is corrected for the noise in its effects", {
  set.seed(6)
  estimates <- replicate(20, {
    d <- merge(ordered_pairs(20), data.frame(year = 1:6))
    d$w <- rnorm(nrow(d))
    d$y <- rbinom(nrow(d), 1, plogis(d$w + rnorm(380)))
    coef(link_smooth(dyads(d, y, time = year) ~ linear(pair(w))))[[1]]
  })
  # With dummies the mean is 1.45.
  expect_lt(abs(mean(estimates) - 1), 0.05 + 4 * sd(estimates) / sqrt(20))
})

test_that("a sparse network does not flatten a node's coefficient", {
  set.seed(10)
  d <- ordered_pairs(200)
  d <- d[d$from < d$to, ]
  estimates <- replicate(12, {
    x <- rnorm(200)
    own <- x + 1.5 * rnorm(200)
    d$w <- rnorm(nrow(d))
    d$y <- rbinom(nrow(d), 1, plogis(-8 + d$w + own[d$from] + own[d$to]))
    net <- dyads(d, y, directed = FALSE)
    fit <- link_smooth(net ~ linear(pair(w)) + linear(x))
    c(coef(fit), mode = coef(update(fit, fixed = FALSE))[[2]])
  })
  errors <- apply(estimates, 1, sd) / sqrt(12)
  expect_lt(max(abs(rowMeans(estimates) - 1)[1:2] - 4 * errors[1:2]), 0.06)
  # The mode's mean is 0.85.
  expect_gt(mean(estimates[2, ] - estimates[3, ]), 0.05)
})

test_that("an idle curve beside a held term has an average slope", {
  set.seed(11)
  d <- treaty_panel(30)
  nodes <- transform(expand.grid(id = 1:30, year = 1:4), x = runif(120))
  fit <- link_smooth(dyads(d, y, time = year) ~ x + gap(x) + pair(km), nodes)
  model <- effects_model(fit)$fitted
  expect_lt(
    max(diag(model$posterior) * block_precision(model$blocks)),
    1 + 1e-6
  )
  expect_effects(average_effects(fit, "gap(x)"), 0, 1)
})

test_that("a ban that stops every flow is NA, and the other terms stand", {
  set.seed(7)
  d <- ordered_pairs(30)
  d <- transform(d, km = runif(870, 20, 1000), ban = rbinom(870, 1, 0.05))
  d$y <- (1 - d$ban) * rpois(870, 3000 / d$km)
  fit <- link_smooth(dyads(d, y) ~ linear(pair(log(km))) + pair(ban))
  expect_warning(estimates <- coef(fit), "`pair\\(ban\\)` separates")
  rest <- glm(y ~ log(km) + factor(from) + factor(to), poisson, d[!d$ban, ])
  expect_lt(abs(estimates[[1]] - coef(rest)[[2]]), 1e-4)
  expect_identical(estimates[[2]], NA_real_)
  averages <- suppressWarnings(average_effects(fit))
  expect_identical(is.na(averages$estimate), c(FALSE, TRUE))
})

test_that("a term that the times absorb is NA, and the times stand", {
  set.seed(8)
  d <- merge(ordered_pairs(20), data.frame(year = 1:4))
  d$post <- as.numeric(d$year > 2)
  d$y <- rpois(nrow(d), exp(2 + 0.1 * d$year + 0.5 * d$post))
  effects <- average_effects(link_smooth(dyads(d, y, time = year) ~ pair(post)))
  means <- tapply(d$y, d$year, mean)
  expect_identical(effects$estimate[1], NA_real_)
  expect_lt(max(abs(effects$estimate[-1] - (means[-1] - means[1]))), 0.01)
})

test_that("a curve runs between the quantiles of the pairs", {
  set.seed(9)
  d <- transform(ordered_pairs(25), km = runif(600, 10, 1000))
  d$y <- rpois(600, 1e6 / d$km^2)
  row <- first_term(dyads(d, y) ~ pair(km))
  expect_equal(c(row$from, row$to), sort(d$km)[c(60, 540)])
})

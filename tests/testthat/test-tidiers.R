test_that("tidy, glance and augment restate the fit", {
  skip_if_not_installed("generics")
  fits <- example_fits()
  for (fit in fits) {
    expect_equal(generics::glance(fit)$nobs, nobs(fit))
  }
  expect_equal(
    generics::tidy(fits$link_smooth)$term,
    c("x", "gb", "gap(x)", "g")
  )
  expect_equal(
    generics::tidy(fits$knn_cdf)$weight,
    unname(fits$knn_cdf$tuning$weights)
  )
  rows <- generics::augment(fits$knn_cdf, interval = "confidence")
  expect_close(rows$.resid, residuals(fits$knn_cdf))
  expect_close(rows$.upper, predict_example(fits$knn_cdf)$upr)
  expect_named(
    generics::augment(fits$kernel_smooth, cars, type = "quantile", probs = 0.5),
    c("speed", "dist", ".fitted_50%")
  )
  pairs <- generics::augment(fits$link_smooth)
  expect_equal(nrow(pairs), nobs(fits$link_smooth))
  expect_equal(pairs$.resid, residuals(fits$link_smooth)[as.matrix(pairs[1:2])])
  expect_equal(
    generics::augment(fits$link_smooth, pairs = pairs[1:2])$.fitted,
    pairs$.fitted
  )
})

test_that("each effect of a link fit has its own limits and p-value", {
  skip_if_not_installed("generics")
  set.seed(1)
  nodes <- data.frame(x = runif(24), g = c("a", "b", "c"))
  effect <- nodes$x + 3 * (nodes$g == "c")
  y <- outer(effect, effect, "+") + random_outcomes(24)
  fit <- link_smooth(y ~ linear(x) + linear(g), nodes)
  table <- generics::tidy(fit, conf.int = TRUE, conf.level = 0.9)
  expect_equal(table$term, names(coef(fit)))
  expect_close(table$statistic, coef(fit) / sqrt(diag(vcov(fit))))
  limits <- confint(fit, level = 0.9)
  expect_close(as.matrix(table[c("conf.low", "conf.high")]), limits)
  # At the level of its own p-value, an interval just reaches zero.
  expect_lt(min(abs(confint(fit, 2, 1 - table$p.value[2]))), 1e-6)
  expect_equal(table$term.p.value, summary(fit)$terms$p.value)
  ratios <- generics::tidy(fit, TRUE, 0.9, exponentiate = TRUE)
  shown <- c("estimate", "conf.low", "conf.high")
  expect_equal(ratios, replace(table, shown, exp(table[shown])))
  expect_named(generics::tidy(fit), setdiff(names(table), shown[-1]))
  expect_equal(
    generics::tidy(fit, average = TRUE)$estimate,
    average_effects(fit)$estimate
  )
  expect_refusal(generics::tidy(fit, TRUE, 95), "conf.level")
})

test_that("a fit with no other estimates is tidied to its average effects", {
  skip_if_not_installed("generics")
  fit <- knn_cdf(mpg ~ wt + factor(am), mtcars, 8)
  table <- generics::tidy(fit, conf.int = TRUE, conf.level = 0.8)
  expect_equal(table$term, c("wt", "factor(am) (1 - 0)"))
  expected <- average_effects(fit, level = 0.8)[-(1:2)]
  expect_equal(table[names(expected)], expected)
  expect_equal(generics::tidy(fit, conf.int = FALSE), table[1:5])
  expect_named(generics::tidy(fit), c("term", "type", "weight"))
  curves <- knn_survival(Surv(time, status) ~ age, survival::lung, 40)
  expect_equal(
    generics::tidy(curves, times = 300)$estimate,
    average_effects(curves, times = 300)$estimate
  )
  expect_equal(generics::tidy(curves, conf.int = FALSE), generics::tidy(curves))
  expect_refusal(generics::tidy(curves, conf.int = TRUE), "times")
  net <- example_flows()
  plain <- link_smooth(dyads(net$first, y) ~ x, net$nodes, 1)
  expect_equal(
    generics::tidy(plain, conf.int = TRUE)$conf.low,
    average_effects(plain)$conf.low
  )
})

test_that("tidy() and glance() ignore the arguments of other methods", {
  skip_if_not_installed("generics")
  fit <- knn_cdf(mpg ~ wt, mtcars, 8)
  expect_equal(generics::tidy(fit, effects = "fixed"), generics::tidy(fit))
  expect_equal(generics::glance(fit, conf.int = TRUE), generics::glance(fit))
})

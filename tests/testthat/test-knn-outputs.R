# The less usual outputs of fits on rows, against their definitions.

test_that("a weighted quantile's error matches its spread over samples", {
  set.seed(1)
  runs <- replicate(150, {
    rows <- data.frame(x = runif(300), y = rnorm(300))
    # The weights depend on the response, so they bear on each tail differently.
    fit <- knn_cdf(y ~ x, rows, 300, weights = 1 + 4 * (y > 0))
    found <- predict(fit, rows[1, ], "quantile", probs = 0.5, se.fit = TRUE)
    c(found$fit, found$se.fit)
  })
  expect_lt(abs(mean(runs[1, ]) - qnorm(0.7)), 4 * sd(runs[1, ]) / sqrt(150))
  expect_lt(abs(log(mean(runs[2, ]) / sd(runs[1, ]))), 4 / sqrt(2 * 150))
})

test_that("a tuned kernel finds the chances of classes", {
  set.seed(2)
  rows <- data.frame(x = runif(600, -2, 2))
  rows$y <- factor(runif(600) < plogis(2 * rows$x), labels = c("no", "yes"))
  at <- data.frame(x = seq(-1.5, 1.5, 0.25))
  chances <- predict(kernel_smooth(y ~ x, rows), at, "prob")
  expect_lt(
    rmse(chances[, "yes"], plogis(2 * at$x)),
    2 * chance_error(2, 600, 0.12)
  )
})

test_that("errors and intervals leave the estimates as they are", {
  at <- data.frame(age = c(55, 70))
  lung <- survival::lung
  plane <- knn_linear(time ~ age, lung, 80)
  with_errors <- predict(plane, at, se.fit = TRUE)
  expect_close(with_errors$fit, predict(plane, at))
  expect_close(
    as.data.frame(with_errors)$se.fit,
    predict(plane, at, interval = "confidence")$se.fit
  )
  curves <- knn_survival(Surv(time, status) ~ age, lung, 80)
  for (type in c("survival", "rmst")) {
    expect_close(
      predict(curves, at, type, times = 300),
      predict(curves, at, type, times = 300, se.fit = TRUE)$fit
    )
  }
})

test_that("what a fit on rows cannot give is refused by name", {
  fit <- knn_cdf(Species ~ ., iris, 10)
  for (generic in c(logLik, deviance, df.residual, anova)) {
    expect_refusal(generic(fit), "held-out loss")
  }
  expect_refusal(coef(fit), "average_effects")
  expect_refusal(model.matrix(fit), "model.frame")
  expect_refusal(residuals(fit), "numeric response")
  expect_refusal(average_effects(fit, newdata = iris[0, ]), "no complete row")
  expect_refusal(average_effects(lm(dist ~ speed, cars)), "this package")
  expect_refusal(update(fit, . ~ ., 5), "Name each argument")
  expect_refusal(drop1(knn_cdf(dist ~ speed, cars[2:3, ], 1)), "3 rows")
  expect_refusal(knn_survival(Surv(speed - 5) ~ dist, cars), "negative time")
})

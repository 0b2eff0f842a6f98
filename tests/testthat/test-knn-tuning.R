test_that("tuned fits beat a constant, in any order of rows and any units", {
  set.seed(3)
  data <- random_nodes(600, 3)
  data$y <- sin(6 * data$x1) + rnorm(600, sd = 0.2)
  data$time <- rexp(600, exp(4 * data$x1))
  noise <- data$y - sin(6 * data$x1)
  data$other <- data$x1 + (2 * data$x1 - 1) * noise + rnorm(600, sd = 0.1)
  fits <- list(
    knn_cdf(y ~ x1 + x2 + x3, data),
    knn_linear(y ~ x1 + x2 + x3, data),
    knn_survival(Surv(time, y < 0.9) ~ x1 + x2 + x3, data),
    knn_copula(cbind(y, other) ~ x1 + x2 + x3, data),
    kernel_smooth(y ~ x1 + x2 + x3, data)
  )
  shuffled <- within(data[sample(600), ], x2 <- 1e6 * x2)
  for (fit in fits) {
    expect_lt(fit$loss$fit, fit$loss$constant)
    stream <- .Random.seed
    expect_close(update(fit, data = shuffled)$tuning, fit$tuning, 1e-7)
    expect_identical(.Random.seed, stream)
    expect_identical(update(fit, tuning = fit$tuning)$index, fit$index)
    expect_output(print(fit), "for a constant")
  }
  middle <- list(x1 = 0.5, x2 = 0.5, x3 = 0.5)
  slopes <- predict(fits[[2]], middle, "gradient")
  # A line through a tenth of the rows would have an error of 0.9.
  expect_lt(max(abs(slopes - c(6 * cos(3), 0, 0))), 4 * 0.9)
})

test_that("tiny and flat data need no search", {
  for (fit in list(knn_cdf, knn_linear, kernel_smooth)) {
    expect_close(
      predict(fit(y ~ x, list(x = 1:20, y = rep(2, 20)))),
      rep(2, 20)
    )
    expect_close(
      predict(fit(y ~ 1, list(y = 1:20)), cars[1:2, ]),
      c(10.5, 10.5)
    )
    expect_close(
      predict(fit(y ~ x, list(x = 1:2, y = 1:2)), list(x = 1.5)),
      1.5
    )
  }
})

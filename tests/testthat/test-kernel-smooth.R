test_that("kernel_smooth is equation (3)", {
  set.seed(1)
  for (digits in c(8, 1)) {
    for (d in 1:3) {
      x <- round(random_nodes(400, d), digits)
      y <- rnorm(400)
      for (kernel in kernel_names) {
        fit <- kernel_smooth(y ~ ., x, 0.35, kernel, lambda = 0.2)
        w <- reference_kernel(x, x[5, ], 0.35, kernel) + 0.2
        at <- x[5, , drop = FALSE]
        expect_close(predict(fit, at), weighted.mean(y, w))
        expect_close(predict(fit, loo = TRUE)[5], weighted.mean(y[-5], w[-5]))
        expect_close(knn_weights(fit, at)[1, ], w / sum(w))
        expect_close(predict(fit, at, se.fit = TRUE)$n_eff, sum(w)^2 / sum(w^2))
        expect_close(
          c(predict(fit, at, "cdf", at = 0)),
          weighted.mean(y <= 0, w)
        )
        expect_close(
          c(quantile(fit, 0.3, at)),
          reference_quantile(y, w / sum(w), 0.3)
        )
        expect_close(
          quantile(fit, 0.3, loo = TRUE)[5],
          reference_quantile(y[-5], w[-5] / sum(w[-5]), 0.3)
        )
      }
    }
  }
})

test_that("the default lambda is one pseudo-row", {
  fit <- kernel_smooth(y ~ x, list(x = c(0, 1, 9), y = c(1, 2, 9)), 1, "boxcar")
  expect_equal(predict(fit, list(x = 0)), (1 + 2 + 4) / 3)
  expect_caution(far <- predict(fit, list(x = c(5, 0))), "1 query of 2")
  expect_equal(far[1], 4)
  expect_caution(far <- predict(update(fit, lambda = 0), list(x = 5)), "NA")
  expect_true(is.na(far) && !is.nan(far))
})

test_that("degree 1 is weighted least squares", {
  fit <- kernel_smooth(dist ~ speed, cars, 6, degree = 1, lambda = 0)
  w <- reference_kernel(cars$speed, 12, 6, "epanechnikov")
  expect_close(
    predict(fit, list(speed = 12)),
    coef(lm(dist ~ I(speed - 12), cars, weights = w))[1]
  )
})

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
  expect_close(predict(fit, list(x = 0)), (1 + 2 + 4) / 3)
  expect_caution(far <- predict(fit, list(x = c(5, 0))), "1 query of 2")
  expect_close(far[1], 4)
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

test_that("quantiles, moments and weights all describe one measure", {
  set.seed(5)
  probs <- c(0, 0.01, 0.3, 0.5, 0.98)
  for (round in 1:24) {
    data <- data.frame(x = round(rexp(40), sample(c(0, 1, 5), 1)))
    data$y <- round(data$x + rnorm(40), sample(c(0, 5), 1))
    lambda <- sample(c(1e-9, 0.01, 3), 1)
    fit <- kernel_smooth(y ~ x, data, 0.4, lambda = lambda)
    weights <- function(at, without = NULL) {
      w <- reference_kernel(data$x, at, 0.4, "epanechnikov") + lambda
      proportions(replace(w, without, 0))
    }
    quantiles <- function(w) {
      vapply(
        probs,
        function(p) reference_quantile(data$y, w, p * (1 - 9e-12)),
        0
      )
    }
    new <- data.frame(x = c(0.1, 1, 50))
    w <- t(vapply(new$x, weights, data$y))
    suppressWarnings({
      expect_close(as.matrix(knn_weights(fit, new)), w)
      expect_close(quantile(fit, probs, new), t(apply(w, 1, quantiles)))
      expect_close(
        quantile(fit, probs, loo = TRUE),
        t(sapply(1:40, function(i) quantiles(weights(data$x[i], i))))
      )
      moments <- knn_expect(fit, new, function(y) cbind(y, y^2))
    })
    for (i in 1:3) {
      expected <- cov.wt(cbind(data$y, data$y^2), w[i, ])
      expect_close(moments$fit[i, ], expected$center)
      expect_close(
        asplit(moments$vcov, 3)[[i]],
        expected$cov * sum(w[i, ]^2),
        1e-6
      )
    }
  }
})

test_that("a quantile at degree 1 inverts the distribution function", {
  set.seed(6)
  data <- data.frame(x = runif(80))
  data$y <- 3 * data$x + rnorm(80)
  fit <- kernel_smooth(y ~ x, data, 0.2, degree = 1, lambda = 0.1)
  new <- data.frame(x = 0.3)
  at <- c(quantile(fit, 1:9 / 10, new))
  expect_gte(min(predict(fit, new, "cdf", at) - 1:9 / 10), 0)
  expect_lt(max(predict(fit, new, "cdf", at - 1e-9) - 1:9 / 10), 0)
})

# Tuned fits on rows among idle covariates, against known truths.

uniform_rows <- function(n, p) data.frame(matrix(runif(n * p), n))

root_mean_square <- function(x) sqrt(mean(x^2))

test_that("a Bayes factor is the ratio of two normal densities", {
  set.seed(1)
  x <- cbind(rnorm(30))
  y <- 0.4 * x[, 1] + rnorm(30)
  density <- function(variance) {
    covariance <- diag(30) + variance * tcrossprod(x)
    exp(-sum(y * solve(covariance, y)) / 2) / sqrt(det(covariance))
  }
  expect_equal(
    log_bayes_factors(
      c(0, sum(x^2)),
      c(0, sum(x * y)),
      list(block = 1:2, covariate = 1:2)
    ),
    log(mean(vapply(evidence_control$variances, density, 0)) / density(0))
  )
})

test_that("chances are sums over all the sets of covariates", {
  factors <- c(40, 0.3, 2)
  shares <- evidence_control$shares
  sets <- as.matrix(expand.grid(0:1, 0:1, 0:1))
  weights <- apply(sets, 1, function(set) {
    prior <- shares^(sum(set) - evidence_control$sparsity) *
      (1 - shares)^sum(1 - set)
    sum(prior) * prod(factors^set)
  })
  expect_equal(
    chances_of_factors(log(factors)),
    unname(colSums(sets * weights)) / sum(weights)
  )
})

test_that("pure noise nearly always gives the mean", {
  set.seed(1)
  for (fitter in list(knn_cdf, knn_linear, kernel_smooth)) {
    flat <- replicate(12, {
      rows <- cbind(uniform_rows(80, 8), y = rnorm(80))
      fitted <- predict(fitter(y ~ ., rows), uniform_rows(20, 8))
      max(abs(fitted - mean(rows$y))) < 1e-8
    })
    expect_gte(sum(flat), 9)
  }
})

test_that("twenty idle covariates cost little", {
  skip_simulation()
  set.seed(2)
  truth <- function(rows) sin(2 * pi * rows$X1)
  new <- uniform_rows(300, 21)
  for (fitter in list(knn_cdf, knn_linear, kernel_smooth)) {
    errors <- replicate(5, {
      rows <- uniform_rows(250, 21)
      rows$y <- truth(rows) + rnorm(250)
      error <- function(fit) root_mean_square(predict(fit, new) - truth(new))
      c(error(fitter(y ~ ., rows)), error(fitter(y ~ X1, rows)))
    })
    expect_lt(sum(errors[1, ]) / sum(errors[2, ]), 1.3)
  }
})

test_that("covariates that matter only together are kept", {
  set.seed(3)
  rows <- uniform_rows(1300, 6)
  near <- rows$X1 + rows$X2 / 20
  truths <- list(
    product = 12 * (rows$X1 - 0.5) * (rows$X3 - 0.5),
    difference = 60 * (near - rows$X1)
  )
  rows$X2 <- near
  for (truth in truths) {
    rows$y <- truth + rnorm(1300)
    fitted <- predict(knn_cdf(y ~ ., rows[1:1000, ]), rows[-(1:1000), ])
    expect_lt(root_mean_square(fitted - truth[-(1:1000)]), 0.3 * sd(truth))
  }
})

test_that("quantiles follow a covariate that changes only the spread", {
  set.seed(4)
  rows <- uniform_rows(3000, 10)
  new <- uniform_rows(2, 10)
  new[c("X1", "X2")] <- list(c(0.15, 0.85), 0.5)
  for (slope in c(0, 3)) {
    rows$y <- slope * rows$X2 + (0.3 + 2 * rows$X1) * rnorm(3000)
    limits <- quantile(knn_cdf(y ~ ., rows), c(0.1, 0.9), new)
    widths <- (limits[, 2] - limits[, 1]) / (2 * qnorm(0.9))
    expect_lt(max(abs(log(widths / (0.3 + 2 * new$X1)))), log(1.3))
  }
})

test_that("a tuned plane stops a short way beyond the data", {
  set.seed(5)
  rows <- data.frame(x = runif(300))
  rows$y <- 3 * rows$x + rnorm(300, 0, 0.3)
  new <- data.frame(x = c(1.1, 2, 1e6))
  medians <- quantile(knn_cdf(y ~ x, rows, scale = "sd"), 0.5, new)[, 1]
  expect_equal(medians[[1]], 3.3, tolerance = 0.05)
  expect_identical(medians[[2]], medians[[3]])
})

test_that("a tuned knn_linear() has the means of knn_cdf()", {
  set.seed(6)
  rows <- uniform_rows(200, 3)
  rows$y <- rows$X1^2 + rnorm(200, 0, 0.2)
  fit <- knn_linear(y ~ ., rows)
  expect_equal(
    predict(fit, interval = "confidence", loo = TRUE),
    predict(knn_cdf(y ~ ., rows), interval = "confidence", loo = TRUE)
  )
  again <- knn_linear(y ~ ., rows, tuning = fit$tuning)
  expect_equal(fitted(again), fitted(fit))
  known <- predict(update(fit, sigma = 5), rows[1:3, ], se.fit = TRUE)
  expect_equal(known$se.fit, 5 / sqrt(known$n_eff))
})

test_that("tuned intervals widen beyond the data, for what matters", {
  set.seed(7)
  rows <- uniform_rows(1000, 2)
  rows$y <- 2 * rows$X1 + rnorm(1000)
  rows$high <- factor(rows$y > 1)
  new <- data.frame(X1 = c(0.9, 1.6, 0.9), X2 = c(0.5, 0.5, 3))
  fit <- knn_cdf(y ~ X1 + X2, rows)
  mean <- predict(fit, new, interval = "confidence")
  expect_true(all(mean$lwr < 2 * new$X1 & 2 * new$X1 < mean$upr))
  classes <- predict(knn_cdf(high ~ X1 + X2, rows), new, se.fit = TRUE)
  for (n_eff in list(mean$n_eff, classes$n_eff[, 1])) {
    expect_lt(n_eff[[2]], 1)
    expect_gt(min(n_eff[-2]), 50)
  }
})

test_that("means follow a covariate that shows only in a far tail", {
  set.seed(8)
  rows <- uniform_rows(4000, 4)
  new <- uniform_rows(300, 4)
  designs <- list(
    list(
      y = exp(rnorm(4000) * (0.2 + rows$X1)),
      truth = exp((0.2 + new$X1)^2 / 2)
    ),
    list(
      y = rbinom(4000, 1, 0.1) * rexp(4000) * (0.2 + 2 * rows$X1),
      truth = 0.1 * (0.2 + 2 * new$X1)
    )
  )
  for (design in designs) {
    rows$y <- design$y
    for (fitter in list(knn_cdf, kernel_smooth)) {
      miss <- predict(fitter(y ~ ., rows), new) - design$truth
      expect_lt(root_mean_square(miss), 0.7 * sd(design$truth))
    }
  }
})

test_that("quantiles follow a covariate that changes only the shape", {
  set.seed(9)
  rows <- uniform_rows(4000, 4)
  rows$y <- 2 * rows$X2 + ifelse(rows$X1 > 0.5, rexp(4000) - 1, rnorm(4000))
  new <- data.frame(X1 = c(0.2, 0.8), X2 = 0.5, X3 = 0.5, X4 = 0.5)
  lowest <- quantile(knn_cdf(y ~ ., rows), 0.02, new)[, 1]
  expect_lt(max(abs(lowest - c(1 + qnorm(0.02), qexp(0.02)))), 0.3)
})

test_that("survival follows an arm whose hazard crosses the other's", {
  set.seed(10)
  rows <- cbind(uniform_rows(1000, 4), arm = 0:1)
  shape <- c(1.8, 0.7)
  scale <- c(1, 0.85)
  time <- rweibull(1000, shape, scale * exp(0.5 - rows$X1))
  censored <- rexp(1000, 0.2)
  rows$y <- survival::Surv(pmin(time, censored), time < censored)
  new <- data.frame(X1 = 0.5, X2 = 0.5, X3 = 0.5, X4 = 0.5, arm = 0:1)
  times <- c(0.25, 1.6)
  truth <- sapply(times, pweibull, shape, scale, lower.tail = FALSE)
  fitted <- predict(knn_survival(y ~ ., rows), new, times = times)
  expect_lt(max(abs(fitted - truth)), 0.06)
})

test_that("settings that found nothing are tuned anew on other data", {
  set.seed(11)
  rows <- uniform_rows(600, 2)
  rows$y <- rows$X1 + rnorm(600, 0, 0.5)
  pilot <- transform(rows[1:60, ], y = rnorm(60))
  for (fitter in list(knn_cdf, kernel_smooth)) {
    flat <- fitter(y ~ ., pilot)
    expect_lt(sd(fitted(flat)), 1e-8)
    expect_equal(
      fitted(fitter(y ~ ., rows, tuning = flat$tuning)),
      fitted(fitter(y ~ ., rows))
    )
  }
})

test_that("a plane without noise is followed to rounding", {
  set.seed(12)
  rows <- uniform_rows(300, 2)
  rows$y <- 1 + 2 * rows$X1 - rows$X2
  expect_lt(max(abs(residuals(knn_linear(y ~ ., rows)))), 1e-6)
})

test_that("tuned prediction intervals cover, however few the neighbours", {
  set.seed(13)
  truth <- function(rows) sin(6 * rows$X1) + 2 * rows$X2 * rows$X3
  for (fitter in list(knn_cdf, kernel_smooth)) {
    covered <- replicate(6, {
      rows <- uniform_rows(420, 3)
      rows$y <- truth(rows) + rnorm(420, 0, 0.05)
      new <- rows[-(1:120), ]
      limits <- suppressWarnings(predict(
        fitter(y ~ ., rows[1:120, ]),
        new,
        interval = "prediction"
      ))
      mean(limits$lwr <= new$y & new$y <= limits$upr)
    })
    expect_gt(mean(covered), 0.92)
  }
  fit <- knn_cdf(dist ~ speed, cars)
  expect_warning(predict(fit, interval = "prediction"), NA)
  expect_warning(predict(fit, interval = "prediction", level = 0.99), "rows")
})

test_that("a tuned kernel takes a plane where its windows are uneven", {
  set.seed(1)
  rows <- uniform_rows(700, 3)
  truth <- sin(6 * rows$X1) + 2 * rows$X2 * rows$X3
  rows$y <- truth + rnorm(700, 0, 0.05)
  fit <- kernel_smooth(y ~ ., rows[1:400, ])
  miss <- suppressWarnings(predict(fit, rows[-(1:400), ])) - truth[-(1:400)]
  expect_lt(median(abs(miss)), 0.03)
})

test_that("zeros do not flatten the quantiles of the other responses", {
  set.seed(14)
  rows <- uniform_rows(2200, 3)
  centre <- 10 + 30 * rows$X1 + 10 * rows$X2
  rows$y <- rbinom(2200, 1, 0.7) * (centre + rnorm(2200))
  new <- 2001:2200
  upper <- quantile(knn_cdf(y ~ ., rows[-new, ]), 0.95, rows[new, ])
  expect_lt(root_mean_square(upper - centre[new] - qnorm(0.65 / 0.7)), 0.3)
})

test_that("intervals for far quantiles reach beyond a few neighbours", {
  set.seed(15)
  covered <- replicate(8, {
    rows <- uniform_rows(1100, 2)
    rows$y <- sin(6 * rows$X1) + rnorm(1100, 0, 0.02)
    new <- rows[1001:1100, ]
    fit <- knn_cdf(y ~ ., rows[1:1000, ])
    limits <- quantile(fit, c(0.01, 0.99), new, interval = "confidence")
    truth <- outer(sin(6 * new$X1), qnorm(c(0.01, 0.99), 0, 0.02), "+")
    mean(limits$lwr <= truth & truth <= limits$upr)
  })
  expect_gt(mean(covered), 0.9)
})

test_that("survival is tuned where most events share the last time", {
  set.seed(16)
  rows <- uniform_rows(1100, 3)
  early <- 0.02 + 0.25 * rows$X1
  rows$y <- survival::Surv(ifelse(runif(1100) < early, 1, 5))
  new <- 1001:1100
  alive <- predict(knn_survival(y ~ ., rows[-new, ]), rows[new, ], times = 3)
  expect_lt(root_mean_square(alive - (1 - early[new])), 0.6 * sd(early))
})

test_that("intervals for the slopes of a product allow for its flattening", {
  set.seed(17)
  covered <- replicate(6, {
    rows <- uniform_rows(2000, 3)
    rows$y <- 4 * (rows$X1 - 0.5) * (rows$X2 - 0.5) + rnorm(2000, 0, 0.5)
    new <- uniform_rows(200, 3)
    fit <- knn_linear(y ~ ., rows)
    limits <- predict(fit, new, "gradient", interval = "confidence")
    truth <- 4 * (new$X2 - 0.5)
    mean(limits$lwr[, 1] <= truth & truth <= limits$upr[, 1])
  })
  expect_gt(mean(covered), 0.88)
})

test_that("chances are sure where nearly all the neighbours are at a cap", {
  set.seed(18)
  rows <- data.frame(x = rnorm(600), z = rnorm(600))
  rows$y <- pmin(0.7, rows$x + rnorm(600, 0, 0.2))
  new <- data.frame(x = c(1.3, 1.6), z = 0)
  fit <- knn_cdf(y ~ x + z, rows)
  expect_lt(max(predict(fit, new, "cdf", 0, interval = "confidence")$upr), 0.3)
})

test_that("many related covariates are kept, though none is needed alone", {
  set.seed(19)
  losses <- replicate(4, {
    waves <- outer(1:60, 1:12, function(at, k) cospi(k * at / 60))
    hidden <- matrix(rnorm(460 * 12), 460)
    rows <- data.frame(tcrossprod(hidden, waves) + rnorm(460 * 60, 0, 0.3))
    rows$y <- factor(runif(460) < plogis(5 * hidden %*% (-1)^(1:12 %/% 2)))
    chances <- predict(knn_cdf(y ~ ., rows[1:160, ]), rows[-(1:160), ])
    -mean(log(chances[cbind(1:300, rows$y[-(1:160)])]))
  })
  expect_lt(max(losses), 0.3)
})

test_that("the least and greatest response have limits among tied neighbours", {
  set.seed(20)
  rows <- data.frame(x = runif(400))
  rows$y <- (rows$x > 0.6) * rpois(400, 20)
  fit <- knn_cdf(y ~ x, rows)
  limits <- quantile(fit, 0:1, data.frame(x = 0.05), interval = "confidence")
  expect_equal(c(limits$lwr[1], limits$upr[2]), range(rows$y))
})

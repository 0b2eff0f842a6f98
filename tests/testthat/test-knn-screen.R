# Tuned fits on rows among idle covariates, against known truths.

uniform_rows <- function(n, p) data.frame(matrix(runif(n * p), n))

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

test_that("pure noise gives flatter fits than least squares does", {
  set.seed(1)
  for (fitter in list(knn_cdf, kernel_smooth)) {
    spreads <- replicate(6, {
      rows <- cbind(uniform_rows(80, 8), y = rnorm(80))
      sd(predict(fitter(y ~ ., rows), uniform_rows(20, 8)))
    })
    expect_lt(mean(spreads), sqrt(8 / 80))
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
    expect_lt(rmse(fitted, truth[-(1:1000)]), 2 * chance_error(4, 1000))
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
    # The log of such a width from m rows has an error of 0.9 / sqrt(m).
    expect_lt(max(abs(log(widths / (0.3 + 2 * new$X1)))), 4 * 0.9 / sqrt(100))
  }
})

test_that("a tuned plane stops a short way beyond the data", {
  set.seed(5)
  rows <- data.frame(x = runif(300))
  rows$y <- 3 * rows$x + rnorm(300, 0, 0.3)
  new <- data.frame(x = c(1.1, 2, 1e6))
  medians <- quantile(knn_cdf(y ~ x, rows, scale = "sd"), 0.5, new)[, 1]
  # A line through a quarter of the rows has an error of 0.12 there.
  expect_lt(abs(medians[[1]] - 3.3), 4 * 0.12)
  expect_gt(medians[[2]], medians[[1]])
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

test_that("tuned intervals widen beyond the data", {
  set.seed(7)
  rows <- uniform_rows(1000, 2)
  rows$y <- 2 * rows$X1 + rnorm(1000)
  rows$high <- factor(rows$y > 1)
  new <- data.frame(X1 = c(0.9, 1.6), X2 = 0.5)
  fit <- knn_cdf(y ~ X1 + X2, rows)
  mean <- predict(fit, new, interval = "confidence", level = 1 - rarely)
  expect_true(all(mean$lwr < 2 * new$X1 & 2 * new$X1 < mean$upr))
  classes <- predict(knn_cdf(high ~ X1 + X2, rows), new, se.fit = TRUE)
  for (n_eff in list(mean$n_eff, classes$n_eff[, 1])) {
    expect_lt(n_eff[[2]], 1)
    expect_gt(n_eff[[1]], 20)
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
    fitted <- predict(knn_cdf(y ~ ., rows), new)
    variance <- var(design$y)
    expect_lt(rmse(fitted, design$truth), 2 * chance_error(2, 4000, variance))
  }
})

test_that("quantiles follow a covariate that changes only the shape", {
  set.seed(9)
  rows <- uniform_rows(4000, 4)
  rows$y <- 2 * rows$X2 + ifelse(rows$X1 > 0.5, rexp(4000) - 1, rnorm(4000))
  new <- data.frame(X1 = c(0.2, 0.8), X2 = 0.5, X3 = 0.5, X4 = 0.5)
  lowest <- quantile(knn_cdf(y ~ ., rows), 0.02, new)[, 1]
  # These are 1.07 apart, and the first has an error of 0.13 from 500 rows.
  expect_lt(max(abs(lowest - c(1 + qnorm(0.02), qexp(0.02)))), 4 * 0.13)
})

test_that("survival follows an arm whose hazard crosses the other's", {
  set.seed(10)
  rows <- cbind(uniform_rows(4000, 4), arm = 0:1)
  shape <- c(1.8, 0.7)
  scale <- c(1, 0.85)
  time <- rweibull(4000, shape, scale * exp(0.5 - rows$X1))
  censored <- rexp(4000, 0.2)
  rows$y <- survival::Surv(pmin(time, censored), time < censored)
  new <- data.frame(X1 = 0.5, X2 = 0.5, X3 = 0.5, X4 = 0.5, arm = 0:1)
  times <- c(0.25, 1.6)
  truth <- sapply(times, pweibull, shape, scale, lower.tail = FALSE)
  fitted <- predict(knn_survival(y ~ ., rows), new, times = times)
  # Four errors from 400 rows. The arms are 0.27 apart, and then -0.11.
  expect_lt(max(abs(fitted - truth)), 4 * sqrt(0.23 / 400))
})

test_that("settings that found nothing are tuned anew on other data", {
  set.seed(11)
  rows <- uniform_rows(600, 2)
  rows$y <- rows$X1 + rnorm(600, 0, 0.5)
  for (fitter in list(knn_cdf, kernel_smooth)) {
    # Most pilots of noise find nothing, but not all.
    for (pilot in 1:10) {
      flat <- fitter(y ~ ., transform(rows[1:60, ], y = rnorm(60)))
      if (sd(fitted(flat)) < 1e-8) break
    }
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
    # 120 rows fix a coverage to 0.02, and 300 new ones measure it to 0.013.
    expect_gt(mean(covered), 0.95 - 4 * 0.024 / sqrt(6))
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
  expect_lt(median(abs(miss)), 0.05) # The noise in one row
})

test_that("zeros do not flatten the quantiles of the other responses", {
  set.seed(14)
  rows <- uniform_rows(2200, 3)
  centre <- 10 + 30 * rows$X1 + 10 * rows$X2
  rows$y <- rbinom(2200, 1, 0.7) * (centre + rnorm(2200))
  new <- 2001:2200
  upper <- quantile(knn_cdf(y ~ ., rows[-new, ]), 0.95, rows[new, ])
  # That quantile has the variance 3.6 / m, from m rows that are not zero.
  expect_lt(
    rmse(upper, centre[new] + qnorm(0.65 / 0.7)),
    2 * chance_error(3, 1400, 3.6)
  )
})

test_that("intervals for far quantiles reach beyond a few neighbours", {
  set.seed(15)
  covered <- replicate(4, {
    rows <- uniform_rows(1100, 2)
    rows$y <- sin(6 * rows$X1) + rnorm(1100, 0, 0.02)
    new <- rows[1001:1100, ]
    fit <- knn_cdf(y ~ ., rows[1:1000, ])
    limits <- quantile(fit, c(0.01, 0.99), new, interval = "confidence")
    truth <- outer(sin(6 * new$X1), qnorm(c(0.01, 0.99), 0, 0.02), "+")
    mean(limits$lwr <= truth & truth <= limits$upr)
  })
  # A draw has two tails in each of about twenty neighbourhoods.
  expect_gte(mean(covered), qbinom(rarely, 160, 0.95) / 160)
})

test_that("survival is tuned where most events share the last time", {
  set.seed(16)
  rows <- uniform_rows(4100, 3)
  early <- 0.02 + 0.25 * rows$X1
  rows$y <- survival::Surv(ifelse(runif(4100) < early, 1, 5))
  new <- 4001:4100
  alive <- predict(knn_survival(y ~ ., rows[-new, ]), rows[new, ], times = 3)
  expect_lt(rmse(alive, 1 - early[new]), 2 * chance_error(2, 4000, 0.12))
})

test_that("the slopes of a product are found, and lie within their limits", {
  set.seed(17)
  rows <- uniform_rows(2000, 3)
  rows$y <- 4 * (rows$X1 - 0.5) * (rows$X2 - 0.5) + rnorm(2000, 0, 0.5)
  new <- uniform_rows(200, 3)
  fit <- knn_linear(y ~ ., rows)
  got <- predict(
    fit,
    new,
    "gradient",
    interval = "confidence",
    level = 1 - rarely
  )
  truth <- 4 * (new$X2 - 0.5)
  expect_lt(rmse(got$fit[, 1], truth), sd(truth) / 2)
  expect_gt(mean(got$lwr[, 1] <= truth & truth <= got$upr[, 1]), 0.9)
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
  expect_lt(mean(losses), log(2) / 2) # Half that of a coin
})

test_that("the least and greatest response have limits among tied neighbours", {
  set.seed(20)
  rows <- data.frame(x = runif(400))
  rows$y <- (rows$x > 0.6) * rpois(400, 20)
  fit <- knn_cdf(y ~ x, rows)
  limits <- quantile(fit, 0:1, data.frame(x = 0.05), interval = "confidence")
  expect_equal(c(limits$lwr[1], limits$upr[2]), range(rows$y))
})

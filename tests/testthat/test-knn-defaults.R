# Default fits on rows, against known truths. Neighbours do not know the truth's
# form, so they may err up to twice as much as the model that does.

test_that("counts and zeros keep their masses", {
  set.seed(1)
  data <- random_nodes(2000, 3)
  rate <- exp(1.5 * data$x1 + data$x2 - 0.8)
  data$count <- rpois(2000, rate)
  data$spent <- (data$count > 0) * rlnorm(2000, data$x1)
  # A mean chance follows the observed share, to within two of its errors.
  error <- 2 * sqrt(0.25 / 2000)
  for (make in list(knn_cdf, kernel_smooth)) {
    fit <- make(count ~ x1 + x2 + x3, data, degree = 1)
    chances <- predict(fit, type = "prob", at = c(0:3, 2.5), loo = TRUE)
    expect_lt(
      max(abs(colMeans(chances[, 1:4]) - tabulate(data$count + 1, 4) / 2000)),
      error
    )
    # A kernel is tuned for its mean, and may be too wide for these chances.
    if (inherits(fit, "knn_cdf")) {
      miss <- rmse(chances[, 1], dpois(0, rate))
      expect_lt(miss, 2 * chance_error(3, 2000, 0.18))
    }
    expect_true(all(chances[, 5] == 0))
    expect_true(all(quantile(fit, c(0.3, 0.99)) %in% data$count))
    fit <- make(spent ~ x1 + x2 + x3, data, degree = 1)
    expect_lt(
      abs(mean(predict(fit, type = "cdf", at = 0)) - mean(data$count == 0)),
      error
    )
  }
})

test_that("a tuned fit's quantiles invert its distribution function", {
  set.seed(2)
  data <- random_nodes(400, 2)
  data$y <- rpois(400, 40 * exp(data$x1))
  fit <- knn_cdf(y ~ ., data, degree = 1)
  for (i in 1:5) {
    at <- c(quantile(fit, 0.4, data[i, ])) - 1:0
    cdf <- predict(fit, data[i, ], "cdf", at)
    expect_true(cdf[1] < 0.4 && cdf[2] >= 0.4)
  }
})

test_that("forty rows of a rare level are found among many", {
  set.seed(3)
  n <- 20000
  data <- data.frame(
    x = runif(n),
    g = c(rep("rare", 40), rep_len(c("a", "b"), n - 40))
  )
  data$y <- data$x + 10 * (data$g == "rare") + rnorm(n)
  for (make in list(knn_cdf, kernel_smooth)) {
    mean <- predict(
      make(y ~ x + g, data),
      data.frame(x = 0.5, g = c("rare", "a"))
    )
    # A window may hold half of the rare rows, and a tenth of the others.
    expect_lt(max(abs(mean - c(10.5, 0.5)) * sqrt(c(20, 1000))), 4)
  }
})

test_that("a tuned fit identifies the slope of a coarse covariate", {
  set.seed(4)
  data <- data.frame(years = sample(8:16, 6000, TRUE), x = runif(6000))
  data$y <- sin(data$years / 2) + data$x + rnorm(6000, sd = 0.05)
  fit <- knn_linear(y ~ years + x, data)
  expect_silent(slopes <- predict(fit, data[1:500, ], "gradient"))
  truth <- cos(data$years[1:500] / 2) / 2
  expect_lt(rmse(slopes[, 1], truth), sd(truth) / 3)
  expect_equal(predict(fit, data[7, ], "gradient"), slopes[7, , drop = FALSE])
  limits <- predict(
    fit,
    data[1:500, ],
    "gradient",
    interval = "confidence",
    level = 0.999
  )
  tests <- summary(fit, data[1:500, ])$slopes
  expect_equal(tests$p.value < 0.001, c(t(limits$lwr > 0 | limits$upr < 0)))
})

test_that("classes get the right chances, and none gets zero", {
  set.seed(6)
  data <- random_nodes(3000, 6)
  odds <- with(data, exp(cbind(0, 8 * x1 - 5, 40 * (x2 - 0.5) * (x3 - 0.5))))
  truth <- odds / rowSums(odds)
  class <- 1 + rowSums(runif(3000) > t(apply(truth, 1, cumsum)))
  data$y <- factor(c("u", "v", "w")[class], c("u", "v", "w", "unseen"))
  fit <- knn_cdf(y ~ ., data[1:2500, ])
  p <- predict(fit, data[-(1:2500), ])
  expect_gt(min(p), 0)
  expect_close(rowSums(p), rep(1, 500))
  expect_lt(rmse(p[, 1:3], truth[-(1:2500), ]), sd(truth) / 3)
  expect_equal(
    unname(predict(fit, data[-(1:2500), ], "class")),
    factor(levels(data$y)[max.col(p)], levels(data$y))
  )
  expect_refusal(predict(fit, type = "class", se.fit = TRUE), "prob")
})

test_that("a response with two values is the same however it is coded", {
  set.seed(7)
  data <- random_nodes(300, 2)
  data$y <- runif(300) < plogis(12 * data$x1 - 6)
  p <- predict(knn_cdf(factor(y) ~ ., data), interval = "confidence")
  coded <- knn_cdf(I(3 + 2 * y) ~ ., data)
  expect_close(predict(coded, interval = "confidence")$lwr, 3 + 2 * p$lwr[, 2])
  expect_close(c(predict(coded, type = "cdf", at = 3.5)), p$fit[, 1])
  expect_close(predict(knn_cdf(y ~ ., data)), p$fit[, 2])
  expect_gt(min(p$fit), 0)
})

test_that("many covariates count through the trend, and idle ones do not", {
  set.seed(8)
  data <- random_nodes(2300, 40)
  truth <- rowSums(data[1:30]) / 2 + sin(6 * data$x40)
  data$y <- truth + rnorm(2300, sd = 0.5)
  new <- 2001:2300
  fit <- knn_cdf(y ~ ., data[-new, ])
  expect_lt(
    rmse(predict(fit, data[new, ]), truth[new]),
    2 * chance_error(37, 2000, 0.25)
  )
  data$y <- sin(6 * data$x40) + rnorm(2300, sd = 0.5)
  for (make in list(knn_cdf, kernel_smooth)) {
    fit <- make(y ~ ., data[-new, ])
    expect_lt(
      rmse(predict(fit, data[new, ]), sin(6 * data$x40[new])),
      2 * chance_error(7, 2000, 0.25)
    )
  }
})

test_that("a straight trend agrees with lm, glm and coxph", {
  set.seed(9)
  data <- data.frame(a = rnorm(4000), b = rexp(4000), g = gl(2, 2000))
  eta <- with(data, a - b / 2 + (g == 2))
  data$y <- eta + rnorm(4000)
  data$class <- runif(4000) < plogis(eta)
  data$time <- rexp(4000, exp(eta))
  pairs <- list(
    list(
      knn_cdf(y ~ a + b + g, data),
      fitted(lm(y ~ a + b + g, data)) / sd(data$y)
    ),
    list(
      knn_cdf(class ~ a + b + g, data),
      predict(glm(class ~ a + b + g, binomial, data))
    ),
    list(
      knn_survival(
        Surv(time, time < 2) ~ a + b + g,
        transform(data, time = pmin(time, 2))
      ),
      predict(survival::coxph(
        survival::Surv(pmin(time, 2), time < 2) ~ a + b + g,
        data
      ))
    )
  )
  # By chance, the trend may bend a little. These are a row's variances.
  variances <- c(1 / var(data$y), 1 / 0.2, 1 / mean(data$time < 2))
  for (i in 1:3) {
    fit <- pairs[[i]][[1]]
    trend <- fit_row_trend(fit, fit$tuning$estimator)
    expect_lt(
      sd(trend$scores - pairs[[i]][[2]]),
      chance_error(2, 4000, variances[i])
    )
  }
})

test_that("the C code's products and forms are those of R", {
  set.seed(10)
  z <- matrix(rnorm(2701 * 15), 2701)
  weight <- runif(2701)
  a <- crossprod(z * weight, z)
  for (result in on_every_machine(function() {
    list(weighted_products(z, weight), quadratic_forms(z, a))
  })) {
    expect_close(result, list(a, rowSums(z %*% a * z)))
  }
})

test_that("the gradient in the weights points as finite differences do", {
  set.seed(11)
  data <- random_nodes(1500, 3)
  data$y <- sin(7 * data$x1) + data$x2^2 + rnorm(1500, sd = 0.1)
  fit <- check_row_fit(knn_cdf(y ~ ., data, 200))
  sorted <- sample_order(fit)
  trial <- new_trial(fit, sorted, NULL, 1500, 1500)
  scorer <- new_scorer(fit, "knn_linear", trial, NULL)
  for (degree in 0:1) {
    settings <- modifyList(
      fit$tuning,
      list(degree = degree, ridge = 3 * degree, taper = 0.99)
    )
    loss <- function(logs) {
      settings$weights <- setNames(exp(logs), fit$coding$names)
      mean(scorer$losses(trial$fit(settings, scorer$y), 200))
    }
    differences <- apply(diag(0.02, 3), 1, function(step) {
      (loss(step) - loss(-step)) / 0.04
    })
    expect_close(
      2 * colSums(loss_gradient(settings, trial, scorer, trial$held)),
      differences * 1,
      0.1
    )
  }
})

test_that("tuned intervals are as wide as the errors that they allow for", {
  set.seed(12)
  f <- function(x) sin(4 * x$x1) + x$x2 - 1
  query <- random_nodes(50, 2)
  miss <- function(fit, truth, ...) {
    got <- predict(fit, query, ..., interval = "confidence")
    mean((2 * qnorm(0.975) * (got$fit - truth) / (got$upr - got$lwr))^2)
  }
  misses <- replicate(4, {
    data <- random_nodes(600, 2)
    time <- rexp(600, exp(f(data)))
    counts <- knn_cdf(rpois(600, exp(f(data))) ~ ., data)
    curves <- knn_survival(Surv(pmin(time, 2), time < 2) ~ ., data)
    c(
      miss(knn_cdf(f(data) + rnorm(600) ~ ., data), f(query)),
      miss(counts, dpois(0, exp(f(query))), "cdf", 0),
      miss(curves, exp(-exp(f(query))), times = 1)
    )
  })
  # The misses of one fit go together, and count as about three.
  limits <- qchisq(c(rarely, 1 - rarely), 12) / 12
  expect_between(rowMeans(misses), limits[1], limits[2])
})

test_that("one wild response does not move the medians", {
  set.seed(13)
  data <- data.frame(a = rnorm(1000), b = rnorm(1000))
  data$y <- replace(2 * data$a + rnorm(1000), 1, 99999)
  medians <- quantile(knn_cdf(y ~ ., data, degree = 1), 0.5, data[1:200, ])
  expect_lt(rmse(medians, 2 * data$a[1:200]), 2 * chance_error(2, 1000, pi / 2))
})

test_that("counts that share only a trend are not called dependent", {
  set.seed(1)
  data <- data.frame(a = rnorm(1000), b = rnorm(1000))
  rate <- exp(2 + data$a + data$b / 2)
  fit <- knn_copula(cbind(rpois(1000, rate), rpois(1000, rate)) ~ a + b, data)
  # Their own tau is 0.75, and one from 1,000 rows has an error of 0.02.
  expect_lt(abs(mean(predict(fit), na.rm = TRUE)), 0.75 / 10 + 4 * 0.02)
})

test_that("a tuned fit does not depend on the order of its terms", {
  set.seed(14)
  data <- cbind(random_nodes(700, 3), g = sample(c("u", "v"), 700, TRUE))
  data$y <- sin(4 * data$x1) * data$x2 + (data$g == "u") + rnorm(700, sd = 0.3)
  data$z <- data$y + rnorm(700)
  cases <- list(
    list(knn_cdf, y ~ .),
    list(knn_cdf, y > 1 ~ .),
    list(knn_linear, y ~ .),
    list(knn_copula, cbind(y, z) ~ .),
    list(kernel_smooth, y ~ .)
  )
  for (case in cases) {
    fits <- lapply(
      c(. ~ x1 + x2 + x3 + g, . ~ g + x3 + x1 + x2),
      function(right) {
        case[[1]](`[[<-`(case[[2]], 3, right[[3]]), data)
      }
    )
    expect_close(predict(fits[[1]]), predict(fits[[2]]), 1e-7)
  }
})

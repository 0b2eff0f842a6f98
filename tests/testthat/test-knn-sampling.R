# Sampling weights, strata, missing covariates and new levels.

weighted_rows <- function(n = 300) {
  data <- random_nodes(n, 2)
  data$y <- data$x1 + rnorm(n) * (0.2 + data$x2)
  data$w <- rexp(n) + 0.1
  data$g <- sample(c("a", "b", "c"), n, TRUE, c(0.6, 0.37, 0.03))
  data
}

middle <- data.frame(x1 = 0.5, x2 = 0.4, g = "b")

test_that("weights multiply the measure, and k still counts rows", {
  set.seed(1)
  data <- weighted_rows()
  fit <- knn_cdf(y ~ x1 + x2, data, 40, scale = "none", weights = w)
  near <- data[nearest(data[1:2], middle[1:2], 40), ]
  w <- near$w / sum(near$w)
  mean <- predict(fit, middle, se.fit = TRUE)
  expect_close(mean$fit, weighted.mean(near$y, w))
  expect_close(mean$n_eff, 1 / sum(w^2))
  expect_close(mean$se.fit^2, sum((w * (near$y - mean$fit))^2) / (1 - sum(w^2)))
  cdf <- predict(fit, middle, "cdf", 0.5, se.fit = TRUE)
  expect_close(c(cdf$fit), sum(w[near$y <= 0.5]))
  expect_close(c(cdf$se.fit^2), sum((w * ((near$y <= 0.5) - c(cdf$fit)))^2))
  expect_close(
    c(quantile(fit, 0.3, middle)),
    reference_quantile(near$y, w, 0.3)
  )
  expect_close(sort(knn_weights(fit, middle)@x), sort(w))
  expect_close(predict(update(fit, weights = 1e6 * w)), predict(fit))
})

test_that("a kernel's weights and its lambda are both weighted", {
  set.seed(2)
  data <- weighted_rows(60)
  fit <- kernel_smooth(y ~ x1, data, 0.2, lambda = 0.3, weights = w)
  w <- (reference_kernel(data$x1, 0.5, 0.2, "epanechnikov") + 0.3) * data$w
  expect_close(predict(fit, middle), weighted.mean(data$y, w))
  expect_close(knn_weights(fit, middle)[1, ], w / sum(w))
  for (p in c(0.02, 0.4, 0.97)) {
    expect_close(
      c(quantile(fit, p, middle)),
      reference_quantile(data$y, w / sum(w), p)
    )
  }
  expect_close(
    predict(fit, loo = TRUE)[7],
    predict(update(fit, data = data[-7, ]), data[7, ])
  )
})

test_that("robust slopes are HC3, with and without weights", {
  skip_if_not_installed("sandwich")
  set.seed(3)
  data <- weighted_rows()
  near <- data[nearest(data[1:2], middle[1:2], 50), ]
  plain <- knn_linear(y ~ x1 + x2, data, 50, scale = "none")
  local <- lm(y ~ I(x1 - 0.5) + I(x2 - 0.4), near)
  expect_close(drop(vcov(plain, middle)), sandwich::vcovHC(local))
  fit <- update(plain, weights = w)
  local <- update(local, weights = w)
  expect_close(
    c(predict(fit, middle), predict(fit, middle, "gradient")),
    coef(local)
  )
  expect_close(drop(vcov(fit, middle)), sandwich::vcovHC(local))
})

test_that("a tuned fit undoes sampling that depends on the response", {
  set.seed(4)
  data <- random_nodes(12000, 2)
  data$case <- runif(12000) < plogis(-3 + 2 * data$x1)
  data$w <- ifelse(data$case, 1, 5)
  data <- data[runif(12000) < 1 / data$w, ]
  query <- data.frame(x1 = 1:4 / 5, x2 = 0.5)
  for (make in list(knn_cdf, knn_linear, kernel_smooth)) {
    fit <- make(case ~ x1 + x2, data, weights = w)
    # A weighted row has a variance near 0.06. Unweighted, the error is 0.27.
    truth <- plogis(-3 + 2 * query$x1)
    expect_lt(
      rmse(predict(fit, query), truth),
      2 * chance_error(2, nobs(fit), 0.06)
    )
  }
})

test_that("rows of no weight are left out, and bad weights refused", {
  set.seed(5)
  data <- weighted_rows(50)
  data$w[1:5] <- c(0, 0, NA, 0, 0)
  fit <- knn_cdf(y ~ x1, data, 9, weights = w)
  expect_equal(predict(fit), predict(update(fit, data = data[-(1:5), ])))
  expect_equal(weights(fit), data$w[-(1:5)])
  expect_refusal(update(fit, weights = -w), "negative")
  expect_refusal(update(fit, weights = 1:3), "each of the 50 rows")
  expect_refusal(update(fit, weights = g), "numbers")
})

test_that("strata are matched exactly, however few rows they have", {
  set.seed(6)
  data <- weighted_rows()
  data$z <- data$y + rnorm(300)
  data$time <- rexp(300)
  fit <- knn_cdf(y ~ x1 + strata(g), data, 30, scale = "none")
  for (level in c("a", "c")) {
    own <- data[data$g == level, ]
    alone <- knn_cdf(y ~ x1, own, min(30, nrow(own)), scale = "none")
    expect_close(
      predict(fit, own, se.fit = TRUE),
      predict(alone, own, se.fit = TRUE)
    )
  }
  rare <- data$y[data$g == "c"]
  expect_close(
    predict(fit, loo = TRUE)[data$g == "c"],
    (sum(rare) - rare) / (length(rare) - 1)
  )
  right <- . ~ x1 + x2 + survival::strata(g)
  tuned <- list(
    knn_cdf(update(y ~ 1, right), data),
    knn_linear(update(y ~ 1, right), data),
    knn_survival(update(Surv(time) ~ 1, right), data),
    knn_copula(update(cbind(y, z) ~ 1, right), data),
    kernel_smooth(update(y ~ 1, right), data)
  )
  for (fit in tuned) {
    weights <- as.matrix(knn_weights(fit))
    expect_equal(sum(weights[outer(data$g, data$g, "!=")]), 0)
    expect_close(rowSums(weights), rep(1, 300))
  }
  expect_caution(
    new <- predict(tuned[[1]], transform(middle, g = "z")),
    "new level"
  )
  expect_true(is.na(new))
  expect_refusal(knn_cdf(y ~ x1 + cluster(g), data), "special")
  expect_refusal(kernel_smooth(y ~ x1 + strata(g), data, lambda = 1), "strata")
})

test_that("with na.pass, being missing can itself be informative", {
  set.seed(7)
  data <- weighted_rows(1500)
  lost <- runif(1500) < 0.2
  data$y <- data$x1 + 2 * lost + rnorm(1500, sd = 0.3)
  data$x2[lost] <- NA
  data$g[1:100] <- NA
  data$y[1:3] <- NA
  new <- data.frame(
    x1 = c(0.5, 0.5, NA),
    x2 = c(0.5, NA, 0.5),
    g = c("a", NA, "b")
  )
  for (make in list(knn_cdf, knn_linear, kernel_smooth)) {
    fit <- make(y ~ x1 + x2 + g, data, na.action = na.pass)
    expect_equal(nobs(fit), 1497)
    expect_lt(max(abs(predict(fit, new) - c(0.5, 2.5, 0.5))), 0.2)
  }
  expect_true(is.na(predict(knn_cdf(y ~ x1 + x2, data), new)[2]))
  expect_refusal(knn_cdf(y ~ x2, data, na.action = NULL), "missing values")
  expect_equal(nobs(knn_cdf(w ~ x1, data, 5, na.action = NULL)), 1500)
})

test_that("a new level differs from all, and a misspelt one is an error", {
  data <- data.frame(
    g = rep(c("Lyon", "New York"), 3),
    h = rep(c("u", "v"), each = 3),
    y = 1:6
  )
  fit <- knn_cdf(y ~ g + h, data, 2)
  warnings <- capture_warnings(new <- predict(fit, list(g = "Oslo", h = "w")))
  expect_length(warnings, 1)
  expect_match(warnings, "Oslo.*\"w\"")
  expect_close(new, 3.5)
  expect_refusal(predict(fit, list(g = "lyon", h = "u")), "lyon.*Lyon")
  expect_refusal(predict(fit, list(g = "new_york", h = "u")), "New York")
  expect_refusal(predict(fit, list(g = 1, h = "u")), "new level")
})

test_that("results are named by row, and fits give their frame and terms", {
  data <- mtcars
  data$wt[2] <- NA
  fit <- knn_cdf(mpg ~ wt + log(hp), data, 8, na.action = na.exclude)
  expect_named(fitted(fit), row.names(data))
  expect_named(residuals(update(fit, na.action = na.omit)), row.names(data)[-2])
  limits <- quantile(fit, c(0.2, 0.8), data[3:4, ], interval = "confidence")
  expect_equal(rownames(limits$lwr), row.names(data)[3:4])
  table <- as.data.frame(limits)
  expect_named(table, c("row", "at", "fit", "se.fit", "n_eff", "lwr", "upr"))
  expect_equal(table$upr[table$at == "80%"], unname(limits$upr[, 2]))
  model <- lm(mpg ~ wt + log(hp), data)
  expect_close(model.frame(fit), model.frame(model))
  expect_equal(labels(terms(fit)), labels(terms(model)))
  expect_equal(formula(fit), formula(model), ignore_attr = TRUE)
  for (generic in list(coef, AIC, deviance, df.residual, confint, anova)) {
    expect_refusal(generic(fit), "has no")
  }
})

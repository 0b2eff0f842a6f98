confounded_rows <- function(n) {
  data <- data.frame(a = rnorm(n), idle = runif(n))
  data$b <- 0.6 * data$a + 0.8 * rnorm(n)
  data$g <- factor(
    ifelse(runif(n) < plogis(data$a), "new", "usual"),
    c("usual", "new")
  )
  data$mean <- sin(1.5 * data$a) + 0.5 * data$b + 0.4 * (data$g == "new")
  data
}

test_that("average effects are right for every kind of mean", {
  set.seed(1)
  data <- confounded_rows(3000)
  data$y <- data$mean + rnorm(3000, sd = 0.5)
  truth <- c(mean(1.5 * cos(1.5 * data$a)), 0.5, 0.4, 0)
  formula <- y ~ a + b + g + idle
  fits <- list(
    knn_cdf(formula, data),
    knn_linear(formula, data),
    kernel_smooth(formula, data),
    knn_cdf(formula, data, 200)
  )
  for (fit in fits) {
    table <- average_effects(fit)
    expect_equal(table$contrast, c("slope", "slope", "new - usual", "slope"))
    expect_effects(table, truth, 0.07)
  }
  low <- data[abs(data$a) < 0.7, ]
  expect_effects(
    average_effects(fits[[1]], "a", low),
    mean(1.5 * cos(1.5 * low$a)),
    0.08
  )
  expect_refusal(average_effects(fits[[1]], "y"), "terms")
  expect_refusal(average_effects(fits[[1]], times = 1), "knn_survival")
})

test_that("effects on a chance and on survival are right", {
  set.seed(2)
  data <- confounded_rows(3000)
  usual <- data$mean - 0.4 * (data$g == "new")
  data$y <- factor(runif(3000) < plogis(data$mean))
  expect_effects(
    average_effects(knn_cdf(y ~ a + b + g, data), c("b", "g")),
    c(mean(dlogis(data$mean)) / 2, mean(plogis(usual + 0.4) - plogis(usual))),
    0.025
  )
  ends <- cbind(rexp(3000, exp(data$mean)), rexp(3000, 0.3))
  fit <- knn_survival(
    Surv(apply(ends, 1, min), ends[, 1] < ends[, 2]) ~ a + b + g,
    data
  )
  gain <- function(time) {
    mean(exp(-time * exp(usual + 0.4)) - exp(-time * exp(usual)))
  }
  table <- average_effects(fit, "g", times = 1:2)
  expect_equal(table$time, 1:2)
  expect_effects(table, c(gain(1), gain(2)), 0.025)
})

test_that("a randomised treatment keeps Kaplan and Meier's gain", {
  trial <- subset(survival::colon, etype == 2 & !is.na(nodes))
  arms <- summary(
    survival::survfit(survival::Surv(time, status) ~ rx, trial),
    1825
  )$surv
  fit <- knn_survival(Surv(time, status) ~ rx + nodes + age + extent, trial)
  table <- average_effects(fit, "rx", times = 1825)
  expect_equal(table$contrast, c("Lev - Obs", "Lev+5FU - Obs"))
  expect_lt(max(abs(table$estimate - (arms[-1] - arms[1]))), 0.03)
  fit <- update(fit, . ~ . - rx + strata(rx))
  in_arm <- function(arm) {
    mean(predict(fit, transform(trial, rx = arm), times = 1825))
  }
  expect_lt(abs(in_arm("Lev+5FU") - in_arm("Obs") - (arms[3] - arms[1])), 0.03)
})

test_that("a covariate that others determine has no effect of its own", {
  set.seed(3)
  data <- random_nodes(200, 2)
  data$y <- data$x1 + rnorm(200)
  table <- average_effects(knn_cdf(y ~ x1 + x2 + I(2 * x1), data))
  expect_equal(is.na(table$estimate), c(TRUE, FALSE, TRUE))
})

test_that("drop1() finds the terms that matter", {
  set.seed(4)
  data <- confounded_rows(1000)
  data$y <- data$mean + rnorm(1000, sd = 0.5)
  data$time <- rexp(1000, exp(1.5 * data$mean))
  data$z <- data$y + rnorm(1000)
  right <- . ~ a + b + idle
  fits <- list(
    knn_cdf(update(y ~ 1, right), data),
    knn_cdf(update(time < 1 ~ 1, right), data),
    knn_linear(update(y ~ 1, right), data),
    knn_survival(update(Surv(time) ~ 1, right), data),
    kernel_smooth(update(y ~ 1, right), data)
  )
  for (fit in fits) {
    table <- drop1(fit)
    expect_equal(row.names(table), c("a", "b", "idle"))
    expect_lt(max(table$p.value[1:2]), 0.05)
    expect_gt(table$p.value[3], rarely)
  }
  given <- knn_linear(y ~ a + b, data, 80)
  squares <- function(fit) residuals(fit, loo = TRUE)^2
  rise <- squares(update(given, . ~ a)) - squares(given)
  expect_close(drop1(given, "b")$loss, mean(rise))
  expect_close(drop1(given, "b")$std.error, sd(rise) * sqrt(999) / 1000)
  expect_lt(drop1(knn_cdf(y ~ a, data))$p.value, 1e-6)
})

test_that("a slope is right where values are missing, skewed or mistyped", {
  set.seed(5)
  data <- data.frame(a = rnorm(1500), b = rlnorm(1500, 0, 1.5))
  data$y <- log1p(data$b) + data$a + rnorm(1500, sd = 0.5)
  expect_effects(
    average_effects(knn_cdf(y ~ ., data)),
    c(1, mean(1 / (1 + data$b))),
    0.06
  )
  data$y <- 3 * tanh(2 * data$a) + rnorm(1500, sd = 0.5)
  data$a[1:600] <- NA
  expect_effects(
    average_effects(knn_cdf(y ~ ., data, na.action = na.pass), "a"),
    mean(6 / cosh(2 * data$a)^2, na.rm = TRUE),
    0.1
  )
  data <- data.frame(a = rnorm(1000), b = rnorm(1000))
  data$y <- data$a + data$b + rnorm(1000)
  data$a[1] <- 999
  expect_effects(average_effects(knn_cdf(y ~ ., data)), 1, 0.07)
})

test_that("among matched pairs an effect is found within the pairs", {
  set.seed(6)
  pair <- rep(1:300, 2)
  shared <- rnorm(300)[pair]
  data <- data.frame(g = factor(pair), x = shared + rnorm(600))
  data$y <- data$x + 2 * shared + rnorm(600)
  within <- coef(summary(lm(y ~ x + g, data)))["x", ]
  for (formula in c(y ~ x + strata(g), y ~ x + g)) {
    table <- average_effects(knn_cdf(formula, data), "x")
    expect_lt(abs(table$estimate - within[[1]]), within[[2]])
    expect_between(table$std.error / within[[2]], 0.8, 1.4)
  }
})

test_that("a small group with no events is not significant", {
  set.seed(7)
  data <- data.frame(x = runif(300), g = rep(c("a", "b"), c(290, 10)))
  data$y <- runif(300) < 0.1 & data$g == "a"
  expect_gt(average_effects(knn_cdf(y ~ ., data), "g")$p.value, 0.05)
})

test_that("censoring may depend on the arm, and end at the time asked for", {
  set.seed(8)
  data <- data.frame(x = rnorm(3000), arm = runif(3000) < 0.5)
  end <- rexp(3000, exp(data$x) / 2)
  data$time <- pmin(end, rexp(3000, 0.1 + data$arm), 1)
  fit <- knn_survival(Surv(time, time == end) ~ x + arm, data)
  risk <- exp(data$x) / 2
  expect_effects(
    average_effects(fit, times = 1),
    c(-mean(risk * exp(-risk)), 0),
    0.03
  )
})

test_that("drop1() takes a k whose product with the rows is no integer", {
  set.seed(40)
  rows <- data.frame(x = sample(0:1, 50000, TRUE))
  rows$y <- rows$x + rnorm(50000, 0, 0.1)
  rise <- drop1(knn_linear(y ~ x, rows, k = 49999))[1, 1]
  expect_equal(rise, var(rows$x), tolerance = 0.05)
})

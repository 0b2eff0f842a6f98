test_that("knn_linear is lm on the neighbours, whatever the scale", {
  set.seed(1)
  data <- data.frame(a = rnorm(300, 1e6), b = rexp(300) * 1e-3, c = runif(300))
  data$y <- data$a + 2000 * data$b + rnorm(300)
  for (scale in c("sd", "range", "rank")) {
    fit <- knn_linear(y ~ a + b + c, data, 35, "pooled", scale)
    at <- data[7, 1:3]
    rows <- which(knn_weights(fit, at)[1, ] > 0)
    local <- lm(data$y[rows] ~ scale(data[rows, 1:3], at, FALSE))
    table <- coef(summary(local))
    expect_close(
      c(predict(fit, at), predict(fit, at, "gradient")),
      table[, 1],
      1e-8
    )
    expect_close(drop(vcov(fit, at)) / vcov(local), matrix(1, 4, 4), 1e-7)
    tests <- summary(fit, at)
    expect_close(as.matrix(tests$slopes[3:6]), table[-1, ], 1e-7)
    expect_close(unlist(tests$joint[2:4]), summary(local)$fstatistic, 1e-7)
    limits <- predict(fit, at, "gradient", interval = "confidence")
    expect_close(c(limits$lwr, limits$upr), c(confint(local)[-1, ]), 1e-7)
    known <- drop(vcov(update(fit, sigma = 2), at))
    expect_close(known, 4 * summary(local)$cov.unscaled, 1e-7)
  }
  expect_output(print(tests), "all slopes")
})

test_that("shared ties give the sandwich", {
  set.seed(2)
  data <- data.frame(x = sample(6, 400, TRUE), y = rnorm(400))
  fit <- knn_linear(y ~ x, data, 150, sigma = 1)
  w <- knn_weights(fit, list(x = 3.2))[1, ]
  a <- cbind(1, data$x - 3.2)
  bread <- solve(crossprod(a * w, a))
  expect_close(
    drop(vcov(fit, list(x = 3.2))),
    bread %*% crossprod(a * w) %*% bread
  )
  expect_close(
    predict(fit, list(x = 3.2)),
    lm.wfit(a, data$y, w)$coefficients[1]
  )
})

test_that("a slope that is not identified is NA", {
  fit <- knn_linear(y ~ x, list(x = c(1, 1, 1, 5), y = c(10, 11, 12, 0)), 3)
  expect_silent(level <- predict(fit, list(x = 2)))
  expect_close(level, 11)
  expect_caution(slope <- predict(fit, list(x = 2), "gradient"), "`x`")
  expect_true(is.na(slope))

  set.seed(3)
  data <- data.frame(a = runif(50), c = runif(50), y = rnorm(50), one = 1)
  data$b <- 2 * data$a
  fit <- knn_linear(y ~ a + b + one + c, data, 50, scale = "none")
  off <- data.frame(a = 0.9, b = 0.1, c = 0.5, one = 1)
  expect_caution(slopes <- predict(fit, off, "gradient"), "`a`, `b`")
  expect_close(c(slopes), c(NA, NA, NA, coef(lm(y ~ a + c, data))[3]))
  z <- scale(data[c("a", "b", "c")], scale = FALSE)
  parts <- svd(z, 2, 2)
  shortest <- parts$v %*% (crossprod(parts$u, data$y) / parts$d[1:2])
  expect_close(
    suppressWarnings(predict(fit, off)),
    mean(data$y) + sum(shortest * (unlist(off[1:3]) - attr(z, "scaled:center")))
  )
})

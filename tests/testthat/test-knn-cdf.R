test_that("means, errors, CDFs and quantiles equal the obvious R", {
  set.seed(1)
  probs <- c(0, 0.07, 0.5, 0.9, 1)
  for (digits in c(8, 1, 0)) {
    data <- data.frame(
      a = round(rnorm(300), digits),
      b = round(rnorm(300), digits),
      g = runif(300) < 0.5
    )
    y <- round(rnorm(300), 1)
    z <- cbind(scale(data[1:2]), data$g)
    for (ties in c("share", "first")) {
      for (k in c(1, 9, 140)) {
        fit <- knn_cdf(y ~ a + b + g, data, k, ties = ties)
        for (loo in c(FALSE, TRUE)) {
          w <- t(vapply(
            1:15,
            function(i) {
              distance <- squared_distances(z, z[i, ])
              reference_weights(replace(distance, i[loo], Inf), k, ties)
            },
            y
          ))
          mean <- drop(w %*% y)
          n_eff <- 1 / rowSums(w^2)
          se <- sqrt(rowSums(w * outer(mean, y, "-")^2) / (n_eff - 1))
          got <- lapply(predict(fit, se.fit = TRUE, loo = loo), head, 15)
          expect_close(
            got,
            list(mean, replace(se, n_eff < 1 + 1e-9, NA), n_eff),
            1e-7
          )
          for (at in list(c(0.3, -1), seq(3, -3, -0.1))) {
            cdf <- predict(fit, type = "cdf", at = at, loo = loo)
            expect_close(cdf[1:15, ], w %*% outer(y, at, "<="))
          }
          for (p in list(probs, runif(20))) {
            expected <- t(apply(w, 1, function(w) {
              vapply(p, reference_quantile, 0, y = y, weight = w)
            }))
            expect_close(quantile(fit, p, loo = loo)[1:15, ], expected)
          }
        }
      }
    }
  }
})

test_that("ties as worked by hand", {
  halves <- data.frame(x = rep(0:1, each = 1500), y = sqrt(1:3000))
  for (k in c(5, 1200)) {
    fit <- knn_cdf(y ~ x, halves, k)
    expect_close(predict(fit, list(x = 0)), mean(halves$y[1:1500]))
    expect_equal(c(quantile(fit, 0.5, list(x = 0:1))), sqrt(c(750, 2250)))
  }
  expect_close(
    predict(knn_cdf(y ~ x, list(x = c(0.1, 0.3), y = 0:1), 1), list(x = 0.2)),
    0.5
  )
  three <- data.frame(x = c(0, 0, 5), y = c(1, 9, 4))
  expect_close(predict(knn_cdf(y ~ x, three, 1), loo = TRUE), c(9, 1, 5))
  expect_equal(
    c(quantile(
      knn_cdf(y ~ x, list(x = 1:100, y = 1:100), 100),
      0.07,
      list(x = 1)
    )),
    7
  )
})

test_that("k must be a whole number of rows", {
  data <- data.frame(x = 1:3, y = c(1, 2, 6))
  fit <- knn_cdf(y ~ x, data, 3)
  expect_close(predict(fit, list(x = c(-50, 2))), c(3, 3))
  expect_refusal(predict(fit, loo = TRUE), "smaller `k`")
  for (k in list(4, 0, 2.5, NA)) {
    expect_refusal(knn_cdf(y ~ x, data, k), "`k`")
  }
  expect_equal(k_schedule()(1000, 1), 100)
  expect_equal(k_schedule(2, TRUE)(1e4, 4), round(100 / log(1e4)))
  expect_equal(k_schedule()(c(5, 30), 6), c(5, 14))
})

test_that("results keep their shape", {
  fit <- knn_cdf(dist ~ speed, cars, 20)
  for (speed in list(numeric(), 5, c(5, NA, 9))) {
    new <- data.frame(speed = speed)
    results <- c(
      predict(fit, new, "quantile", probs = 1:2 / 3, interval = "confidence"),
      predict(fit, new, "cdf", at = 1:2, interval = "band")
    )
    expect_equal(unique(lapply(results, dim)), list(c(length(speed), 2)))
    expect_close(is.na(results$lwr[, 1]), is.na(speed))
    expect_equal(
      unique(lengths(predict(fit, new, interval = "prediction", level = 0.5))),
      length(speed)
    )
  }
  gaps <- within(cars, speed[2] <- NA)
  expect_length(fitted(knn_cdf(dist ~ speed, gaps, 5)), 49)
  padded <- knn_cdf(dist ~ speed, gaps, 5, na.action = na.exclude)
  expect_equal(residuals(padded), gaps$dist - predict(padded, gaps))
  expect_equal(nobs(knn_cdf(dist ~ speed, cars, 5, subset = speed > 10)), 41)
  expect_output(print(padded), "1 more dropped")
  expect_refusal(predict(fit, probs = 0.5), "`probs`")
})

test_that("intervals are t, Wilson's and order statistics", {
  data <- data.frame(x = 1:39, y = (1:39)^2)
  fit <- knn_cdf(y ~ x, data, 39)
  limits <- function(...) {
    unlist(predict(fit, list(x = 1), ...)[c("lwr", "upr")])
  }
  expect_close(limits(interval = "confidence"), c(t.test(data$y)$conf.int))
  expect_close(limits(interval = "prediction", level = 0.9), c(2, 38)^2)
  expect_caution(
    limits(interval = "prediction", level = 0.99),
    "199 neighbours"
  )
  for (count in c(0, 10)) {
    expect_close(
      limits("cdf", at = count^2, interval = "confidence"),
      c(prop.test(count, 39, correct = FALSE)$conf.int)
    )
  }
  expect_close(
    limits("quantile", probs = 0.5, interval = "confidence"),
    c(13, 27)^2
  )
})

test_that("a factor response gives probabilities", {
  fit <- knn_cdf(Species ~ ., iris, 10)
  p <- predict(fit, iris)
  expect_equal(colnames(p), levels(iris$Species))
  expect_close(
    p,
    as.matrix(knn_weights(fit, iris) %*% model.matrix(~ Species - 1, iris))
  )
  expect_gt(
    mean(
      max.col(predict(knn_cdf(Species ~ ., iris), loo = TRUE)) ==
        as.integer(iris$Species)
    ),
    0.9
  )
  expect_refusal(knn_cdf(Species ~ ., iris, 10, degree = 1), "category")
})

test_that("degree 1 moves leave-one-out residuals to the query", {
  set.seed(2)
  data <- data.frame(a = rnorm(200), b = rnorm(200))
  data$y <- data$a + rnorm(200, sd = 0.3)
  at <- data.frame(a = 0.4, b = -0.2)
  local <- lm(y ~ a + b, data[nearest(data[1:2], at, 40), ])
  expected <- predict(local, at, se.fit = TRUE)
  fit <- knn_cdf(y ~ a + b, data, 40, degree = 1, scale = "none")
  expect_close(predict(fit, at, se.fit = TRUE)[1:2], expected[1:2])
  moved <- expected$fit + rstandard(local, type = "predictive")
  expect_close(c(quantile(fit, 1:40 / 40, at)), sort(moved))
  expect_lte(predict(fit, list(a = 50, b = 0)), max(data$y))
})

test_that("intervals and bands cover at an interior point", {
  skip_simulation()
  set.seed(3)
  at <- list(x = 0.5)
  covers <- function(result, truth) {
    all(result$lwr <= truth & truth <= result$upr)
  }
  grid <- seq(-2.5, 3.5, 0.05)
  covered <- replicate(300, {
    data <- list(x = runif(2000))
    data$y <- data$x + rnorm(2000)
    fit <- knn_cdf(y ~ x, data, 80)
    c(
      covers(predict(fit, at, interval = "confidence"), 0.5),
      covers(
        predict(fit, at, "cdf", at = 1, interval = "confidence"),
        pnorm(0.5)
      ),
      covers(
        predict(fit, at, "quantile", probs = 0.5, interval = "confidence"),
        0.5
      ),
      covers(
        predict(
          knn_linear(y ~ x, data, 80),
          at,
          "gradient",
          interval = "confidence"
        ),
        1
      ),
      covers(
        predict(fit, at, "cdf", at = grid, interval = "band"),
        pnorm(grid, 0.5)
      )
    )
  })
  expect_coverage(rowMeans(covered)[c(1, 2, 4)], 300)
  # Order statistics and bands may cover more than they promise.
  expect_gte(min(rowSums(covered)[c(3, 5)]), qbinom(rarely, 300, 0.95))
})

test_that("a row left out of a large group of twins leaves just the others", {
  set.seed(4)
  data <- data.frame(
    x = sample(c(rep(0:1, 300), 2:9)),
    y = round(rnorm(608), 1)
  )
  fit <- knn_cdf(y ~ x, data, 5)
  for (i in c(1:10, which(data$x == 2))) {
    refit <- knn_cdf(y ~ x, data[-i, ], 5)
    expect_close(
      quantile(fit, 0:299 / 299, loo = TRUE)[i, ],
      c(quantile(refit, 0:299 / 299, data[i, ]))
    )
    expect_close(
      lapply(predict(fit, NULL, "cdf", 0, se.fit = TRUE, loo = TRUE), `[`, i),
      lapply(predict(refit, data[i, ], "cdf", 0, se.fit = TRUE), c)
    )
  }
})

test_that("a far quantile of thousands of neighbours lies within its limits", {
  rows <- data.frame(x = 1:4235, y = 1:4235)
  fit <- knn_cdf(y ~ x, rows, k = 4235)
  limits <- quantile(fit, 0.99, rows[1, ], interval = "confidence")
  below <- pbinom(0:4235, 4235, 0.99)
  expect_equal(c(limits$lwr), sum(below < 0.025))
  expect_equal(c(limits$upr), sum(below < 0.975) + 1)
})

test_that("curves, errors and quantiles equal survfit on the neighbours", {
  lung <- with(survival::lung, data.frame(time, status, age, other = sex))
  flchain <- with(
    survival::flchain,
    data.frame(time = futime, status = death, age, other = kappa)
  )
  for (data in list(lung, flchain)) {
    fit <- knn_survival(
      Surv(time, status) ~ age + other,
      data,
      60,
      ties = "first"
    )
    times <- unname(quantile(data$time, c(0.5, 0.1, 0.7)))
    for (i in c(1, 20, 150)) {
      at <- data[i, ]
      rows <- data[knn_weights(fit, at)[1, ] > 0, ]
      local <- survival::survfit(survival::Surv(time, status) ~ 1, rows)
      table <- summary(local, sort(times), extend = TRUE)
      got <- function(...) {
        lapply(predict(fit, at, ..., interval = "confidence"), c)
      }
      curve <- lapply(got(times = times), `[`, order(times))
      expect_close(
        curve[-3],
        unclass(table)[c("surv", "std.err", "lower", "upper")]
      )
      expect_close(
        got("cumhaz", sort(times))[1:2],
        list(table$cumhaz, table$std.chaz)
      )
      area <- summary(local, rmean = times[1])$table[c("rmean", "se(rmean)")]
      expect_close(unlist(got("rmst", times[1])[1:2]), area)
      probs <- c(0.05, 0.1, 0.25, 0.5, 0.9)
      expect_close(
        got("quantile", probs = probs)[c(1, 4, 5)],
        quantile(local, probs)
      )
      curves <- survival::survfit(fit, at)
      fields <- c("time", "surv", "n.risk", "std.err", "lower", "upper")
      expect_close(unclass(curves)[fields], unclass(local)[fields])
    }
  }
})

test_that("shared ties make the order of the rows irrelevant", {
  data <- survival::flchain
  ten_years <- function(data) {
    fit <- knn_survival(Surv(futime, death) ~ age, data, 100)
    predict(fit, list(age = c(60, 70.5)), times = 3652, se.fit = TRUE)
  }
  expect_equal(ten_years(data), ten_years(data[rev(seq_len(nrow(data))), ]))
  fit <- knn_survival(Surv(futime, death) ~ age, data, 500)
  curves <- survival::survfit(fit, data.frame(age = c(60, 70.2)))
  expect_close(
    summary(curves, 3652)[c("surv", "std.err")],
    lapply(
      predict(fit, list(age = c(60, 70.2)), times = 3652, se.fit = TRUE)[1:2],
      c
    )
  )
  expect_equal(dim(quantile(curves, 0.1)$quantile), c(2, 1))
})

test_that("a curve worked by hand is not forced to zero", {
  for (status in list(c(1, 1, 0, 0), c(2, 2, 1, 1))) {
    fit <- knn_survival(Surv(c(1, 2, 2, 3), status) ~ x, list(x = 1:4), 4)
    expect_equal(
      c(predict(fit, list(x = 0), times = c(0.5, 1, 1.5, 2, 3, 9))),
      c(1, 0.75, 0.75, 0.5, 0.5, 0.5)
    )
  }
  expect_refusal(
    knn_survival(Surv(x, x + 1, type = "interval2") ~ x, list(x = 1:4), 2),
    "interval"
  )
  expect_refusal(knn_survival(x ~ status, list(x = 1:4), 2), "right-censored")
  expect_refusal(predict(fit), "`times`")
})

test_that("intervals cover under 30% censoring", {
  skip_simulation()
  set.seed(1)
  covered <- replicate(300, {
    x <- runif(1500)
    event <- rexp(1500, 0.5 + x)
    censored <- rexp(1500, 0.4)
    fit <- knn_survival(
      Surv(pmin(event, censored), event <= censored) ~ x,
      k = 120
    )
    got <- predict(fit, list(x = 0.5), times = 0.7, interval = "confidence")
    got$lwr <= exp(-0.7) && exp(-0.7) <= got$upr
  })
  expect_coverage(mean(covered), 300)
})

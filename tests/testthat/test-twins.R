# Rows with the same covariates, which the engine answers together.

twin_rows <- function(digits, events = 0.7) {
  x <- sample(rep(c(0, 1, 2, 2.5), c(40, 25, 18, 3)))
  y <- round(rnorm(length(x), x), digits)
  data.frame(
    x = x,
    y = y,
    z = round(y + rnorm(length(x)), digits),
    time = round(rexp(length(x)) * 3, digits),
    status = rbinom(length(x), 1, events)
  )
}

# Compares `loo = TRUE` with a refit for each row.
expect_refits <- function(data, make, type, ...) {
  flat <- function(result) {
    do.call(cbind, if (is.list(result)) result else list(result))
  }
  refits <- lapply(seq_len(nrow(data)), function(i) {
    flat(predict(make(data[-i, ]), data[i, ], type, ...))
  })
  expect_close(
    flat(predict(make(data), NULL, type, loo = TRUE, ...)),
    do.call(rbind, refits),
    1e-8
  )
}

test_that("a distribution among twins is that of a refit without the row", {
  set.seed(1)
  for (round in 1:3) {
    degree <- c(0, 1, 1)[round]
    # The range that degree 1 is held to must not depend on the row.
    data <- twin_rows(digits = c(1, 0, 6)[round])
    data$y[data$x == 2.5] <- data$y[data$x == 2][1:3] <- c(-9, 9, 0)
    make <- function(data) knn_cdf(y ~ x, data, 2, degree)
    expect_refits(
      data,
      make,
      "cdf",
      at = c(-20, -1:2 + 0.01, 20),
      se.fit = TRUE
    )
    expect_refits(
      data,
      make,
      "quantile",
      probs = c(0, 0.3, 0.5, 1),
      interval = "confidence"
    )
    expect_refits(data, make, "mean", interval = "prediction", level = 0.3)
  }
})

test_that("a curve among twins is that of a refit without the row", {
  set.seed(2)
  make <- function(data) knn_survival(Surv(time, status) ~ x, data, 2)
  for (data in list(twin_rows(0, 1), twin_rows(1, 0.1), twin_rows(6))) {
    for (type in c("survival", "cumhaz", "rmst")) {
      expect_refits(data, make, type, times = c(0, 1, 2.5, 50), se.fit = TRUE)
    }
    expect_refits(
      data,
      make,
      "quantile",
      probs = 0:4 / 4,
      interval = "confidence"
    )
  }
})

test_that("dependence among twins is that of a refit without the row", {
  set.seed(3)
  make <- function(data) knn_copula(cbind(y, z) ~ x, data, 2)
  for (data in lapply(c(0, 1, 6), twin_rows)) {
    data$z[data$x == 2] <- c(1, rep(0, 17))
    expect_refits(data, make, "tau")
    expect_refits(data, make, "rho")
    expect_refits(
      data,
      make,
      "copula",
      at = cbind(c(0, 1 / 3, 0.5, 1), c(0.5, 0.25, 0.9, 1))
    )
  }
  expect_refits(data, make, "tau", se.fit = TRUE)
})

test_that("repeated queries get the answers that they would get alone", {
  set.seed(4)
  data <- twin_rows(1)
  new <- data.frame(x = c(2, 0.4, 2, NA, 1.7, 0.4, 0.3))
  alone <- function(compute) {
    rows <- lapply(seq_len(nrow(new)), function(i) {
      compute(new[i, , drop = FALSE])
    })
    expect_equal(compute(new), do.call(rbind, rows))
  }
  for (fit in list(knn_cdf(y ~ x, data, 30), kernel_smooth(y ~ x, data, 1))) {
    alone(function(new) {
      do.call(cbind, quantile(fit, 0.5, new, interval = "confidence"))
    })
  }
  alone(function(new) do.call(cbind, knn_search(data["x"], new, 3)))
})

# Late entry, competing risks and weights, against survfit() on the neighbours.

risky_rows <- function(n = 150) {
  data <- data.frame(
    x = runif(n),
    start = round(rexp(n, 2), 1),
    w = rexp(n) + 0.2
  )
  data$stop <- round(data$start + rexp(n, 0.7) + 0.1, 1)
  data$state <- factor(
    sample(c("none", "relapse", "death"), n, TRUE),
    c("none", "relapse", "death")
  )
  data$event <- data$state != "none"
  data$id <- seq_len(n)
  data
}

Surv <- survival::Surv # nolint: object_name_linter.

times <- c(0.3, 0.8, 1.5, 2)

test_that("late entry and weights give survfit's curves and errors", {
  set.seed(1)
  responses <- c(Surv(stop, event) ~ x, Surv(start, stop, event) ~ x)
  for (formula in c(responses, responses)) {
    data <- risky_rows()
    near <- data[nearest(data["x"], 0.4, 70), ]
    for (weighted in c(FALSE, TRUE)) {
      data$u <- data$w^weighted
      near$u <- near$w^weighted
      fit <- knn_survival(formula, data, 70, weights = u)
      curve <- survival::survfit(
        update(formula, . ~ 1),
        near,
        weights = u,
        id = id,
        robust = weighted
      )
      truth <- summary(curve, times)
      ours <- predict(fit, list(x = 0.4), times = times, se.fit = TRUE)
      expect_close(c(ours$fit), truth$surv)
      expect_close(c(ours$se.fit), truth$std.err)
      hazard <- predict(fit, list(x = 0.4), "cumhaz", times, se.fit = TRUE)
      at <- findInterval(times, curve$time) + 1
      expect_close(c(hazard$fit), c(0, curve$cumhaz)[at])
      expect_close(c(hazard$se.fit), c(0, curve$std.chaz)[at])
      again <- summary(survival::survfit(fit, list(x = 0.4)), times)
      expect_close(again[c("surv", "std.err")], truth[c("surv", "std.err")])
    }
  }
})

test_that("cumulative incidence is Aalen and Johansen's, with its error", {
  set.seed(2)
  for (formula in c(Surv(stop, state) ~ x, Surv(start, stop, state) ~ x)) {
    for (weighted in c(FALSE, TRUE)) {
      data <- risky_rows()
      data$u <- data$w^weighted
      near <- data[nearest(data["x"], 0.4, 70), ]
      fit <- knn_survival(formula, data, 70, weights = u)
      truth <- summary(
        survival::survfit(
          update(formula, . ~ 1),
          near,
          weights = u,
          id = id,
          conf.type = "none"
        ),
        times
      )
      for (k in 1:2) {
        cause <- levels(data$state)[k + 1]
        ours <- predict(
          fit,
          list(x = 0.4),
          "incidence",
          times,
          se.fit = TRUE,
          cause = cause
        )
        expect_close(c(ours$fit), truth$pstate[, k + 1])
        expect_close(c(ours$se.fit), truth$std.err[, k + 1])
      }
      expect_close(
        c(predict(fit, list(x = 0.4), times = times)),
        truth$pstate[, 1]
      )
      expect_close(
        summary(survival::survfit(fit, list(x = 0.4)), times)$pstate,
        truth$pstate
      )
    }
  }
  expect_refusal(predict(fit, type = "incidence", times = 1), "relapse")
  expect_refusal(predict(fit, times = 1, cause = "death"), "no use")
})

test_that("a weighted restricted mean has the jackknife's error", {
  set.seed(3)
  data <- risky_rows(40)
  area <- function(w) {
    fit <- knn_survival(Surv(stop, event) ~ x, data, 40, weights = w)
    predict(fit, list(x = 0), "rmst", 2, se.fit = TRUE)
  }
  data$w <- NULL
  w <- rexp(40) + 0.5
  influence <- vapply(
    1:40,
    function(i) {
      (area(replace(w, i, w[i] * (1 + 1e-6)))$fit - area(w)$fit) / 1e-6
    },
    0
  )
  expect_close(c(area(w)$se.fit), sqrt(sum(influence^2)), 1e-5)
})

test_that("tuned fits find the truth under late entry and competing risks", {
  set.seed(4)
  data <- random_nodes(4000, 4)
  # x1 changes which cause strikes, and not when.
  data$stop <- rexp(4000, exp(data$x2 - 0.5))
  data$state <- factor(2 - (runif(4000) < data$x1), 0:2)
  data$start <- runif(4000, 0, 0.6) * (runif(4000) < 0.7)
  query <- random_nodes(100, 4)
  gone <- 1 - exp(-exp(query$x2 - 0.5))
  fits <- list(
    knn_survival(Surv(stop, state) ~ x1 + x2 + x3 + x4, data),
    knn_survival(
      Surv(start, stop, state) ~ x1 + x2 + x3 + x4,
      data[data$stop > data$start, ]
    )
  )
  for (fit in fits) {
    incidence <- predict(
      fit,
      query,
      "incidence",
      1,
      cause = "1",
      interval = "confidence"
    )
    # Twice the error of a model that knows the form of the truth.
    error <- 2 * chance_error(3, nobs(fit), 0.2)
    expect_lt(rmse(incidence$fit, gone * query$x1), error)
    expect_lt(rmse(predict(fit, query, times = 1), 1 - gone), error)
    curves <- summary(survival::survfit(fit, query[1:2, ]), 1)
    expect_close(curves$pstate[, 2], incidence$fit[1:2])
    expect_close(curves$lower[, 2], incidence$lwr[1:2], 1e-8)
  }
})

test_that("the time axis is named however Surv() is called", {
  data <- risky_rows(20)
  label <- function(formula) knn_survival(formula, data, 5)$response$time
  expect_equal(label(Surv(event = event, time = stop) ~ x), "stop")
  expect_equal(label(survival::Surv(start, stop, event) ~ x), "stop")
})

test_that("curves that are tallied on a grid of times are survfit()'s", {
  set.seed(31)
  rows <- data.frame(x = runif(300), entry = sample(0:1, 300, TRUE))
  rows$time <- rows$entry + sample(6, 300, TRUE)
  rows$cause <- factor(sample(0:2, 300, TRUE))
  # Each time has enough events for a span of its own, so nothing is rounded.
  model <- survival::Surv(entry, time, cause) ~ x
  fit <- knn_survival(model, rows, k = 300)
  ends <- rows$time[rows$cause != 0]
  grid <- time_grid(fit$y, ends, c(3, 5))
  fit$index <- with_responses(fit$index, grid$y)
  tallied <- measure(
    fit,
    read_queries(fit, rows[1, ]),
    "incidence",
    at = grid$at,
    grid = max(grid$at),
    cause = 2
  )
  whole <- survival::survfit(update(model, . ~ 1), rows, id = seq_len(300))
  expect_equal(tallied$value[1, ], summary(whole, c(3, 5))$pstate[, 3])
})

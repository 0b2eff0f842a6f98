test_that("a tuned link fit finds the covariate that matters", {
  set.seed(1)
  net <- simulate_links(
    150,
    function(x, y) sin(6 * x[, 1]) * sin(6 * y[, 1]),
    2,
    family = "gaussian"
  )
  stream <- .Random.seed
  fit <- link_smooth(net$y ~ ., net$nodes, trend = FALSE)
  expect_identical(.Random.seed, stream)
  expect_gt(fit$bandwidth[["x2"]], 5 * fit$bandwidth[["x1"]])
  expect_close(fit$loss$fit, mean(residuals(fit, loo = TRUE)^2, na.rm = TRUE))
  expect_lt(fit$loss$fit, 0.85 * fit$loss$constant)
  again <- link_smooth(net$y ~ ., net$nodes, tuning = fit$tuning)
  expect_identical(predict(again), predict(fit))
  expect_null(again$cv)
  expect_refusal(
    link_smooth(net$y ~ ., net$nodes, 0.5, tuning = fit$tuning),
    "bandwidth"
  )
  expect_refusal(
    link_smooth(net$y ~ log(x1), net$nodes, tuning = fit$tuning),
    "log\\(x1\\)"
  )
  expect_refusal(knn_cdf(x1 ~ x2, net$nodes, tuning = fit$tuning), "knn_cdf")
  expect_equal(
    link_smooth(net$y ~ ., net$nodes, degree = 1, scale = "range")$tuning[c(
      "degree",
      "scale"
    )],
    list(degree = 1, scale = "range")
  )
})

test_that("a network tuned on bins does not depend on node order or form", {
  skip_simulation()
  set.seed(2)
  n <- 900
  nodes <- data.frame(x = sample(12, n, TRUE), g = sample(c("a", "b"), n, TRUE))
  mean <- outer(nodes$x, nodes$x) / 3000 * (1 + outer(nodes$g, nodes$g, "=="))
  for (weighted in c(FALSE, TRUE)) {
    y <- (runif(n^2) < mean) * if (weighted) replace(rexp(n^2), 1:50, NA) else 1
    fit <- link_smooth(y ~ x + g, nodes)
    order <- sample(n)
    sparse <- Matrix::Matrix(y[order, order], sparse = TRUE)
    shuffled <- link_smooth(sparse ~ x + g, nodes[order, ])
    expect_close(shuffled$tuning, fit$tuning)
    expect_close(shuffled$loss, fit$loss)
    expect_lt(sqrt(mean((predict(fit) - mean)^2)), 0.25 * sd(mean))
  }
})

test_that("tuned fits on rows drop what is irrelevant, in any order of rows", {
  set.seed(3)
  data <- random_nodes(600, 3)
  data$y <- sin(6 * data$x1) + rnorm(600, sd = 0.2)
  data$time <- rexp(600, exp(4 * data$x1))
  noise <- data$y - sin(6 * data$x1)
  data$other <- data$x1 + (2 * data$x1 - 1) * noise + rnorm(600, sd = 0.1)
  fits <- list(
    knn_cdf(y ~ x1 + x2 + x3, data),
    knn_linear(y ~ x1 + x2 + x3, data),
    knn_survival(Surv(time, y < 0.9) ~ x1 + x2 + x3, data),
    knn_copula(cbind(y, other) ~ x1 + x2 + x3, data),
    kernel_smooth(y ~ x1 + x2 + x3, data)
  )
  shuffled <- within(data[sample(600), ], x2 <- 1e6 * x2)
  for (fit in fits) {
    weight <- if (is.null(fit$k)) 1 / fit$bandwidth else fit$tuning$weights
    expect_gt(max(weight[["x1"]], fit$tuning$trend / 4), 2 * max(weight[-1]))
    expect_lt(fit$loss$fit, fit$loss$constant)
    stream <- .Random.seed
    expect_close(update(fit, data = shuffled)$tuning, fit$tuning, 1e-7)
    expect_identical(.Random.seed, stream)
    expect_identical(update(fit, tuning = fit$tuning)$index, fit$index)
    expect_output(print(fit), "for a constant")
  }
  expect_close(
    c(predict(fits[[2]], list(x1 = 0.5, x2 = 0.5, x3 = 0.5), "gradient")),
    c(6 * cos(3), 0, 0),
    0.25
  )
})

test_that("tiny and flat data need no search", {
  for (fit in list(knn_cdf, knn_linear, kernel_smooth)) {
    expect_close(
      predict(fit(y ~ x, list(x = 1:20, y = rep(2, 20)))),
      rep(2, 20)
    )
    expect_close(
      predict(fit(y ~ 1, list(y = 1:20)), cars[1:2, ]),
      c(10.5, 10.5)
    )
    expect_close(
      predict(fit(y ~ x, list(x = 1:2, y = 1:2)), list(x = 1.5)),
      1.5
    )
  }
})

test_that("a bias of b errors widens the critical value", {
  critical <- critical_value(0.9, 0.8)
  expect_close(pnorm(critical, 0.8) - pnorm(-critical, 0.8), 0.9, 1e-8)
  expect_equal(critical_value(0.9, 0, c(3, 0, NA)), c(qt(0.95, 3), NA, NA))
})

test_that("the reported loss is that of the left-out predictions", {
  set.seed(9)
  data <- data.frame(x = rt(60, 1), z = rexp(60))
  data$y <- atan(data$x) + rnorm(60, 0, 0.3)
  y <- outer(data$y, data$y) + random_outcomes(60, TRUE, missing = 0.1)
  for (lambda in list(NULL, 0)) {
    rows <- kernel_smooth(y ~ x + z, data, lambda = lambda, scale = "sd")
    links <- link_smooth(
      y ~ x + z,
      data,
      lambda = lambda,
      scale = "sd",
      trend = FALSE
    )
    for (case in list(list(rows, data$y), list(links, `diag<-`(y, NA)))) {
      left_out <- suppressWarnings(fitted(case[[1]], loo = TRUE))
      left_out[is.na(left_out)] <- mean(case[[2]], na.rm = TRUE)
      expect_close(
        case[[1]]$loss$fit,
        mean((left_out - case[[2]])^2, na.rm = TRUE)
      )
    }
  }
  linked <- y > 1
  fit <- link_smooth(linked ~ x + z, data, trend = FALSE)
  chance <- dbinom(linked, 1, suppressWarnings(fitted(fit, loo = TRUE)), TRUE)
  expect_close(fit$loss$fit, -mean(chance, na.rm = TRUE))
})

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
  expect_gt(fit$bandwidth[["x2"]], 2 * fit$bandwidth[["x1"]])
  expect_close(fit$loss$fit, mean(residuals(fit, loo = TRUE)^2, na.rm = TRUE))
  # The truth itself has 0.8 of the constant's loss, give or take 0.02.
  expect_lt(fit$loss$fit, 0.9 * fit$loss$constant)
  expect_named(rev(fit$cv)[2:1], c("h_x1", "h_x2"))
  expect_named(rev(update(fit, . ~ x2 + x1)$cv)[2:1], c("h_x2", "h_x1"))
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

test_that("a tuning does not depend on node order or form", {
  set.seed(2)
  n <- 200
  nodes <- data.frame(x = sample(12, n, TRUE), g = sample(c("a", "b"), n, TRUE))
  mean <- outer(nodes$x, nodes$x) / 300 * (1 + outer(nodes$g, nodes$g, "=="))
  for (weighted in c(FALSE, TRUE)) {
    y <- (runif(n^2) < mean) * if (weighted) replace(rexp(n^2), 1:50, NA) else 1
    fit <- link_smooth(y ~ x + g, nodes)
    order <- sample(n)
    sparse <- Matrix::Matrix(y[order, order], sparse = TRUE)
    shuffled <- link_smooth(sparse ~ x + g, nodes[order, ])
    expect_close(shuffled$tuning, fit$tuning)
    expect_close(shuffled$loss, fit$loss)
    expect_lt(
      rmse(predict(fit), mean),
      chance_error(40, n^2, var(c(y - mean), na.rm = TRUE))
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

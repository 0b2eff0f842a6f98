test_that("tau, rho and the copula equal their values on the neighbours", {
  set.seed(1)
  for (digits in c(8, 0)) {
    data <- data.frame(x = runif(900), u = rnorm(900))
    data$v <- round(data$u + rnorm(900), digits)
    data$u <- round(data$u, digits)
    for (k in c(7, 40, 600)) {
      fit <- knn_copula(cbind(u, v) ~ x, data, k)
      rows <- data[nearest(data$x, 0.4, k), ]
      at <- list(x = 0.4)
      for (errors in c(FALSE, TRUE)) {
        got <- function(...) unlist(predict(fit, at, ..., se.fit = errors))[[1]]
        expect_close(got(), cor(rows$u, rows$v, method = "kendall"))
        expect_close(got("rho"), cor(rows$u, rows$v, method = "spearman"))
        expect_close(
          got("copula", at = cbind(0.5, 0.8)),
          mean(ecdf(rows$u)(rows$u) <= 0.5 & ecdf(rows$v)(rows$v) <= 0.8)
        )
      }
    }
  }
  flat <- knn_copula(cbind(x, 1) ~ x, data, 10)
  expect_close(predict(flat, at), NA_real_)
  expect_refusal(knn_copula(u ~ x, data, 10), "two columns")
  expect_refusal(predict(fit, at, "copula", at = 1:3), "two columns")
})

test_that("intervals cover under a Gaussian copula that varies with x", {
  skip_simulation()
  set.seed(2)
  truth <- c(
    2 * asin(0.5) / pi,
    6 * asin(0.25) / pi,
    1 / 4 + asin(0.5) / (2 * pi)
  )
  covered <- replicate(300, {
    x <- runif(1500)
    u <- rnorm(1500)
    fit <- knn_copula(
      cbind(u, x * u + sqrt(1 - x^2) * rnorm(1500)) ~ x,
      k = 150
    )
    got <- function(...) {
      vapply(predict(fit, list(x = 0.5), ..., interval = "confidence"), c, 0)
    }
    limits <- cbind(got(), got("rho"), got("copula", at = c(0.5, 0.5)))
    limits["lwr", ] <= truth & truth <= limits["upr", ]
  })
  expect_coverage(rowMeans(covered), 300)
})

test_that("a shared trend is not taken for dependence by default", {
  set.seed(3)
  data <- random_nodes(1500, 4)
  trend <- 2 * rowSums(data) + sin(3 * data$x1)
  y <- trend + matrix(rnorm(3000, sd = 0.5), 1500)
  expect_lt(
    abs(mean(predict(knn_copula(y ~ ., data), random_nodes(200, 4)))),
    4 * sqrt(4 / 9 / 1000) # Queries reach about 1,000 of the rows
  )
  expect_gt(
    mean(predict(knn_copula(y ~ ., data, k = 200), random_nodes(200, 4))),
    0.2
  )
})

test_that("a tuned fit follows a dependence that changes sign", {
  set.seed(4)
  data <- random_nodes(2000, 2)
  rho <- 1.8 * (data$x1 - 0.5)
  u <- rnorm(2000)
  fit <- knn_copula(cbind(u, rho * u + sqrt(1 - rho^2) * rnorm(2000)) ~ ., data)
  # Twice the error of a cubic. A tau from m rows has the variance 4 / (9 m).
  expect_lt(
    rmse(predict(fit, data[1:200, ]), 2 * asin(rho[1:200]) / pi),
    2 * chance_error(4, 2000, 4 / 9)
  )
})

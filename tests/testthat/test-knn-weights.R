test_that("the weights, expectations and applied functions agree", {
  set.seed(1)
  data <- data.frame(x = round(runif(120), 2), y = rexp(120))
  fit <- knn_cdf(y ~ x, data, 25)
  at <- data.frame(x = c(0.2, NA, 0.7))
  w <- as.matrix(knn_weights(fit, at))
  expect_close(w[3, ], reference_weights((data$x - 0.7)^2, 25))
  expect_equal(rowSums(w), c(1, NA, 1))

  g <- function(y) cbind(a = y, b = y > 1)
  moments <- knn_expect(fit, at, g)
  expect_close(moments$fit, w %*% g(data$y))
  spread <- cov.wt(g(data$y), w[1, ], method = "ML")$cov
  expect_close(matrix(moments$vcov[1:4], 2), spread / (1 / sum(w[1, ]^2) - 1))

  mean_of <- function(y, w) sum(w * y)
  expect_close(knn_apply(fit, at, mean_of), predict(fit, at))
  expect_equal(dim(knn_apply(fit, at, function(y, w) range(y))), c(3, 2))
  expect_close(
    knn_apply(fit, at, mean_of, replicates = 2000)$se.fit,
    predict(fit, at, se.fit = TRUE)$se.fit,
    0.08
  )
  expect_refusal(knn_expect(fit, at, mean), "`g`")
  expect_refusal(knn_apply(fit, at, function(y, w) y[y > 1]), "same number")
  expect_refusal(knn_apply(fit, at, function(y, w) stop("mine")), "mine")
})

test_that("the response reaches a function as the user gave it", {
  kind <- function(fit, test) knn_apply(fit, FUN = function(y, w) test(y))[1]
  expect_equal(kind(knn_cdf(Species ~ ., iris, 5), is.factor), 1)
  expect_equal(kind(knn_copula(cbind(mpg, hp) ~ wt, mtcars, 5), ncol), 2)
  expect_equal(
    kind(knn_survival(Surv(mpg, am) ~ wt, mtcars, 5), survival::is.Surv),
    1
  )
})

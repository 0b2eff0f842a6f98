test_that("a setting beside `tuning` must agree with it", {
  k <- 5
  tuned <- knn_cdf(dist ~ speed, cars)
  expect_refusal(knn_cdf(dist ~ speed, cars, k, tuning = tuned$tuning), "`k`")
  k <- tuned$k
  expect_equal(knn_cdf(dist ~ speed, cars, k, tuning = tuned$tuning)$k, k)
  fit <- kernel_smooth(dist ~ speed, cars, 5, "gaussian")
  again <- function(...) {
    kernel_smooth(dist ~ speed, cars, ..., tuning = fit$tuning)
  }
  expect_equal(predict(again()), predict(fit))
  expect_refusal(again(kernel = "epanechnikov"), "`kernel`")
  expect_refusal(again(bandwidth = 2 + 2), "`bandwidth`")
  expect_refusal(again(lambda = k), "`lambda`")
})

test_that("an argument that would have no effect is refused", {
  wide <- c(1, `poly(speed, 2)` = 2)
  expect_refusal(kernel_smooth(dist ~ poly(speed, 2), cars, wide), "poly")
  fit <- knn_cdf(dist ~ speed, cars)
  expect_refusal(plot(fit, type = "tuning", along = "speed"), "`along`")
})

test_that("survival's special terms are not covariates", {
  for (term in expression(
    cluster(inst),
    survival::cluster(sex),
    frailty(inst)
  )) {
    formula <- eval(bquote(Surv(time, status) ~ age + .(term)))
    expect_refusal(knn_survival(formula, survival::lung, 40), "special term")
  }
})

test_that("update() keeps what the formula found in its environment", {
  power <- 1
  shift <- 0
  formula <- local({
    power <- 2
    shift <- 5
    log(mpg + shift) ~ I(wt^power)
  })
  fit <- knn_linear(formula, mtcars, 15)
  expect_equal(
    fitted(update(fit, . ~ . + hp)),
    fitted(knn_linear(log(mpg + 5) ~ I(wt^2) + hp, mtcars, 15))
  )
  y <- abs(outer(mtcars$mpg, mtcars$mpg, "-"))
  formula <- local({
    power <- 2
    shift <- 5
    y > shift ~ I(wt^power)
  })
  fit <- link_smooth(formula, mtcars, 500)
  expect_equal(
    fitted(update(fit, . ~ . + hp)),
    fitted(link_smooth(y > 5 ~ I(wt^2) + hp, mtcars, 500))
  )
})

test_that("tidy, glance and augment restate the fit", {
  skip_if_not_installed("generics")
  fits <- example_fits()
  for (fit in fits) {
    expect_equal(generics::glance(fit)$nobs, nobs(fit))
  }
  expect_equal(
    generics::tidy(fits$link_smooth)$term,
    c("x", "gb", "gap(x)", "g")
  )
  expect_equal(
    generics::tidy(fits$knn_cdf)$weight,
    unname(fits$knn_cdf$tuning$weights)
  )
  rows <- generics::augment(fits$knn_cdf, interval = "confidence")
  expect_close(rows$.resid, residuals(fits$knn_cdf))
  expect_close(rows$.upper, predict_example(fits$knn_cdf)$upr)
  expect_named(
    generics::augment(fits$kernel_smooth, cars, type = "quantile", probs = 0.5),
    c("speed", "dist", ".fitted_50%")
  )
  pairs <- generics::augment(fits$link_smooth)
  expect_equal(nrow(pairs), nobs(fits$link_smooth))
  expect_equal(pairs$.resid, residuals(fits$link_smooth)[as.matrix(pairs[1:2])])
  expect_equal(
    generics::augment(fits$link_smooth, pairs = pairs[1:2])$.fitted,
    pairs$.fitted
  )
})

test_that("every plot type draws, and ggplot2 shows the same data", {
  withr::local_pdf(NULL)
  fits <- c(example_fits(), list(knn_cdf(Species ~ ., iris, 10)))
  for (fit in fits) {
    lacking <- c(
      if (is.null(fit$cv)) "tuning",
      if (is.null(fit$trend)) "misfit"
    )
    for (type in setdiff(figure_types(fit), lacking)) {
      drawn <- plot(fit, type)
      expect_true(any(is.finite(drawn$y)))
      if (requireNamespace("ggplot2", quietly = TRUE)) {
        figure <- ggplot2::autoplot(fit, type)
        expect_setequal(figure$data$y, drawn$y)
        expect_silent(print(figure))
      }
    }
  }
  expect_refusal(plot(fits$knn_linear, "tuning"), "not tuned")
  expect_refusal(plot(fits$knn_linear, at = list(age = 1)), "`at`")
})

test_that("plots show the fit's predictions at the stated values", {
  withr::local_pdf(NULL)
  fit <- knn_cdf(mpg ~ wt + factor(am), mtcars, 10)
  drawn <- plot(fit, "mean", at = list(`factor(am)` = "1"))
  expect_close(drawn$y, predict(fit, data.frame(wt = drawn$x, am = 1)))
  drawn <- plot(fit, "mean", along = "factor(am)")
  expect_close(
    drawn$y,
    predict(fit, data.frame(wt = median(mtcars$wt), am = 0:1))
  )
  links <- example_fits()$link_sparse
  drawn <- plot(links)
  expect_equal(drawn$z, c(predict(links, list(x = unique(drawn$x)))))

  runs <- with_seed(1, link_experiment(n = 30, s = 1:2, replicates = 50))
  bars <- plot(runs)
  for (bar in split(bars, bars[c("group", "panel")])) {
    expect_equal(sum(bar$y) * diff(bar$x[1:2]), 1)
  }
  skip_if_not_installed("ggplot2")
  expect_silent(print(ggplot2::autoplot(runs)))
})

test_that("the bins of estimates on a lattice hold whole steps of it", {
  set.seed(1)
  runs <- data.frame(estimate = rbinom(2000, 400, 0.5) / 400, design = "fixed")
  breaks <- histogram_breaks(runs)
  points <- tabulate(findInterval(0:400 / 400, breaks), length(breaks) - 1)
  expect_length(unique(points), 1)
  expect_true(all(findInterval(runs$estimate, breaks) %in% seq_along(points)))
  runs$estimate <- rnorm(2000)
  expect_close(diff(histogram_breaks(runs))[1], diff(range(runs$estimate)) / 40)
})

test_that("a fan along a category draws its inner band wider", {
  skip_if_not_installed("ggplot2")
  figure <- ggplot2::autoplot(knn_cdf(Sepal.Length ~ Species, iris, 50))
  bands <- ggplot2::layer_data(figure)
  inner <- bands[bands$linewidth == max(bands$linewidth), ]
  lower <- tapply(iris$Sepal.Length, iris$Species, quantile, 0.25, type = 1)
  expect_close(inner$ymin, c(lower))
})

test_that("a panel's surface is at the time that `at` names", {
  withr::local_pdf(NULL)
  net <- example_flows()
  fit <- link_smooth(dyads(net$pairs, y, time = year) ~ x, net$nodes)
  drawn <- plot(fit, at = c(year = 2002))
  means <- predict(fit, data.frame(x = unique(drawn$x), year = 2002))
  shown <- !is.na(drawn$z)
  expect_close(drawn$z[shown], log(means[shown]))
})

test_that("a surface holds or follows each term as predict() would", {
  withr::local_pdf(NULL)
  net <- example_flows()
  net$nodes$size <- c(1, 1, 1, 2)
  net$nodes$kind <- c("p", "q", "q")
  fit <- link_smooth(
    dyads(net$first, y) ~ g + same(g) + linear(size) + linear(kind),
    net$nodes,
    family = poisson
  )
  drawn <- plot(fit)
  held <- data.frame(g = c("u", "v"), size = 1, kind = "q")
  expect_close(drawn$z, log(c(predict(fit, held))))
  expect_identical(
    levels(plot(fit, "terms", "linear(from(size))")$x),
    c("1", "2")
  )
  expect_identical(nrow(plot(fit, "misfit")), 4L)
  expect_refusal(plot(knn_cdf(size ~ 1, net$nodes, 3)), "nothing to plot")
})

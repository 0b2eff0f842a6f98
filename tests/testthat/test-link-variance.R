test_that("total and n_eff equal their pair-by-pair formulas", {
  set.seed(1)
  nodes <- random_nodes(120)
  at <- data.frame(x1 = c(0.2, 0.75))
  effect <- 2 * rnorm(120)
  for (directed in c(FALSE, TRUE)) {
    for (missing in c(0, 0.3)) {
      y <- random_outcomes(120, directed, missing = missing) +
        outer(effect, effect, "+")
      for (kernel in c("boxcar", "epanechnikov")) {
        fit <- link_smooth(y ~ x1, nodes, 0.2, kernel, lambda = 0)
        got <- predict(fit, at, se.fit = TRUE)
        window <- lapply(
          at$x1,
          reference_kernel,
          x = nodes,
          h = 0.2,
          kernel = kernel
        )
        for (to in 1:2) {
          expected <- reference_variance(y, window[[1]], window[[to]], directed)
          expect_close(got$n_eff[1, to], expected$n_eff)
          # A boxcar weights the local variance just as the formula does.
          exact <- kernel == "boxcar" && (to == 2 || !directed || missing == 0)
          expect_close(
            got$se.fit[1, to]^2,
            expected$total,
            if (exact) 1e-10 else 0.02
          )
        }
      }
    }
  }
})

test_that("pair and total find the fixed and the random design's variance", {
  set.seed(2)
  estimate <- function(design) {
    net <- simulate_links(500, design = design)
    fit <- link_smooth(
      net$y ~ x,
      net$nodes,
      500^-0.25,
      "boxcar",
      lambda = 1 / 2000
    )
    unlist(link_variance(fit, list(x = 0.5))[c("pair", "node", "total")])
  }
  fixed <- rowMeans(replicate(20, estimate("fixed")))
  expect_between(fixed[["pair"]] / 0.00283^2, 0.9, 1.1)
  expect_equal(fixed[["pair"]] + fixed[["node"]], fixed[["total"]])
  expect_between(
    mean(replicate(40, estimate("random"))["total", ]) / 0.00887^2,
    0.85,
    1.15
  )
})

test_that("the trend is taken out of the pair variance", {
  set.seed(3)
  net <- simulate_links(200, `+`, family = "gaussian", sd = 0.02)
  fit <- link_smooth(net$y ~ x, net$nodes, 0.2, lambda = 0)
  got <- predict(fit, list(x = c(0.3, 0.7)), se.fit = TRUE, variance = "pair")
  expect_between(got$se.fit * sqrt(got$n_eff) / 0.02, 0.9, 1.1)
})

test_that("thin windows have no error, and zeros claim no certainty", {
  x <- c(seq(0, 0.3, length.out = 20), 0.9, 0.91)
  y <- outer(x > 0.5, x > 0.5)
  fit <- link_smooth(y ~ x, bandwidth = 0.2, lambda = 0)
  got <- predict(fit, list(x = c(0.15, 0.9)), interval = "confidence")
  expect_equal(is.na(c(got$se.fit)), c(FALSE, TRUE, TRUE, TRUE))
  z2 <- qnorm(0.975)^2
  expect_equal(c(got$lwr[1], got$upr[1]), c(0, z2 / (got$n_eff[1] + z2)))
  heavy <- predict(update(fit, lambda = 100), list(x = 0.15), se.fit = TRUE)
  expect_true(is.na(heavy$se.fit))
  expect_named(
    link_variance(fit, pairs = cbind(1, 2)),
    c("from", "to", "fit", "pair", "node", "total")
  )
})

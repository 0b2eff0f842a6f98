# The generator of problems, and what must hold of the default fit of each.
# bench/scorecard.R judges how near those fits come to the truth.

test_that("a seed rebuilds its problem", {
  for (seed in 1:6) {
    parts <- c("about", "data", "queries", "truth")
    expect_identical(audit_problem(seed)[parts], audit_problem(seed)[parts])
  }
})

test_that("the truth for links is the mean over node effects", {
  set.seed(1)
  n <- 1e5
  for (effects in audit_node_effects) {
    own <- draw_node_effects(effects, n) + draw_node_effects(effects, n)
    for (outcome in audit_outcomes) {
      y <- outcome$draw(n, outcome$mean(own - 1))
      truth <- over_node_effects(outcome$mean, -1, effects, c(n, n))
      expect_lt(abs(mean(y) - truth), 4.5 * sd(y) / sqrt(n))
    }
  }
})

test_that("the truth for rows is what a large sample gives", {
  skip_if_not_installed("survival")
  set.seed(1)
  for (response in audit_responses) {
    estimates <- rbind(replicate(
      100,
      as.vector(response$constant(response$draw(rep(-0.7, 500))))
    ))
    miss <- rowMeans(estimates) - as.vector(response$truth(-0.7))
    expect_lt(max(abs(miss) / apply(estimates, 1, sd)), 4.5 / sqrt(100))
  }
})

test_that("each surface has about mean 0 and variance 1", {
  at <- expand.grid(u = ppoints(200), v = ppoints(200))
  for (surface in audit_surfaces) {
    values <- surface(at$u, at$v)
    expect_lt(abs(mean(values)), 0.1)
    expect_equal(var(values), 1, tolerance = 0.02)
  }
})

# Some queries may have an empty window, which warns.
audit_limits <- function(problem, data = problem$data, terms = problem$terms) {
  limits <- suppressWarnings(problem$predict(problem$fit(data, terms)))
  sapply(limits, as.vector)
}

test_that("default fits answer every query, whatever the order of the data", {
  skip_simulation()
  skip_if_not_installed("survival")
  skip_if_not_installed("Matrix")
  gains <- vapply(1:24, FUN.VALUE = 0, function(seed) {
    problem <- audit_problem(100 * seed)
    limits <- audit_limits(problem)
    shuffled <- problem$shuffle(problem$data)
    reordered <- audit_limits(problem, shuffled, rev(problem$terms))
    truth <- as.vector(problem$truth)
    constant <- rmse(problem$constant, truth)
    expect_false(anyNA(limits), info = seed)
    # There is room for rounding, and for where an iteration stops.
    expect_lt(max(abs(reordered - limits)[, "fit"]), 1e-4 * constant)
    constant - rmse(limits[, "fit"], truth)
  })
  expect_gt(sum(gains > 0), sum(gains < 0))
})

test_that("a tuned window that rests on one row has a finite interval", {
  # Few tables have such a window, so this seed takes no offset.
  base::set.seed(10236)
  runif(3)
  problem <- audit_rows(196 / 30)
  limits <- audit_limits(problem)
  expect_lt(max(limits[, "upr"] - limits[, "lwr"]), 20 * sd(problem$data$y))
})

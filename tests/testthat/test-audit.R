# A slice of the audit, which bench/scorecard.R runs at length.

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
      expect_lt(abs(mean(y) - truth), 4 * sd(y) / sqrt(n))
    }
  }
})

test_that("the truth for rows is what a large sample gives", {
  skip_if_not_installed("survival")
  set.seed(1)
  for (response in audit_responses) {
    estimate <- response$constant(response$draw(rep(-0.7, 5e4)))
    truth <- response$truth(-0.7)
    expect_equal(as.vector(estimate), as.vector(truth), tolerance = 0.03)
  }
})

test_that("default fits of generated problems are near the truth", {
  skip_simulation()
  skip_if_not_installed("survival")
  skip_if_not_installed("Matrix")
  cases <- do.call(rbind, lapply(1:60, audit_case, largest = 10))
  expect_identical(cases$seed[nzchar(cases$failure)], integer())
  expect_identical(cases$seed[!is.finite(cases$error)], integer())
  expect_identical(cases$seed[cases$over_oracle > 3], integer())
  expect_identical(cases$seed[cases$moved > audit_rounding], integer())
  expect_identical(cases$seed[cases$unanswered > 0], integer())
  expect_lt(median(cases$over_constant), 1)
  expect_lt(mean(cases$over_constant > 1.25), 0.1)
  expect_gt(mean(cases$coverage), 0.92)
})

test_that("a tuned window that rests on one row has a finite interval", {
  problem <- audit_problem(10236)
  limits <- audit_attempt(problem, problem$data, problem$terms)
  expect_lt(max(limits$upr - limits$lwr), 20 * sd(problem$data$y))
})

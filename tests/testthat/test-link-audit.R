# Problems of the audit, for faults that ordinary networks do not show.

audit_estimates <- function(
  problem,
  data = problem$data,
  terms = problem$terms
) {
  problem$predict(problem$fit(data, terms))
}

error_over_constant <- function(seed) {
  problem <- audit_problem(seed)
  rmse(audit_estimates(problem)$fit, problem$truth) /
    rmse(problem$constant, problem$truth)
}

test_that("the search for bandwidths does not follow the formula's order", {
  for (seed in c(325, 475, 391, 135, 613)) {
    problem <- audit_problem(seed)
    terms <- rev(problem$terms)
    expect_close(
      audit_estimates(problem, terms = terms),
      audit_estimates(problem),
      1e-6
    )
  }
})

test_that("the record of a search lists the covariates as the formula does", {
  set.seed(1)
  nodes <- data.frame(z = runif(40), x = runif(40))
  u <- nodes$z + 2 * nodes$x
  y <- outer(u, u, "+") + rnorm(1600)
  expect_named(rev(link_smooth(y ~ z + x, nodes)$cv)[2:1], c("h_z", "h_x"))
  expect_named(rev(link_smooth(y ~ x + z, nodes)$cv)[2:1], c("h_x", "h_z"))
})

test_that("a complete bipartite network's fit does not follow its node order", {
  for (seed in c(517, 293, 328, 466)) {
    problem <- audit_problem(seed)
    shuffled <- problem$shuffle(problem$data)
    expect_close(
      audit_estimates(problem, shuffled),
      audit_estimates(problem),
      1e-6
    )
  }
})

test_that("a few wild outcomes do not make an interaction", {
  skip_if_not_installed("Matrix")
  for (seed in c(154, 231, 526, 57)) {
    expect_lt(error_over_constant(seed), 1.5)
  }
})

test_that("bandwidths are not refined to fit noise", {
  skip_if_not_installed("Matrix")
  for (seed in c(202, 95, 290)) {
    expect_lt(error_over_constant(seed), 1.5)
  }
})

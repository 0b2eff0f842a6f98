# A test must hold at any seed, so each bound on a random number leaves it about
# one chance in ten thousand of failing: four standard errors, for an estimate.
# LINKSMOOTH_TEST_SEED adds an offset to every seed.

offset_seed <- function(seed) {
  seed + as.integer(Sys.getenv("LINKSMOOTH_TEST_SEED", "0"))
}

set.seed <- function(seed, ...) base::set.seed(offset_seed(seed), ...)

with_seed <- function(seed, code) withr::with_seed(offset_seed(seed), code)

rarely <- 1e-4

rmse <- function(fit, truth) sqrt(mean((fit - truth)^2))

# The root mean square error that least squares rarely exceeds, where a model of
# `df` parameters holds the truth, on `count` observations of that `variance`.
chance_error <- function(df, count, variance = 1) {
  sqrt(qchisq(1 - rarely, df) * variance / count)
}

# Estimates are within four of their errors of the truth, and those are small.
expect_effects <- function(table, truth, most_error) {
  expect_lt(max(abs(table$estimate - truth) / table$std.error), 4)
  expect_lt(max(table$std.error / most_error), 1)
}

# The share of `draws` independent intervals that covered is as `level` allows.
expect_coverage <- function(share, draws, level = 0.95) {
  counts <- qbinom(c(rarely, 1 - rarely), draws, level)
  expect_between(round(share * draws), counts[1], counts[2])
}

# A simulation tests the statistics and not the build, so it runs on one build.
skip_simulation <- function() {
  skip_on_cran()
  skip_if(nzchar(Sys.getenv("LINKSMOOTH_OTHER_BUILD")), "a simulation")
}

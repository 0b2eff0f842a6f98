# Tests the installed package. An argument selects test files by name.

Sys.setenv(NOT_CRAN = Sys.getenv("NOT_CRAN", "true"))
filter <- commandArgs(trailingOnly = TRUE)
results <- as.data.frame(testthat::test_dir(
  "tests/testthat",
  filter = if (length(filter) > 0) filter[1],
  reporter = "check",
  package = "linksmooth",
  load_package = "installed",
  stop_on_failure = FALSE
))
failed <- sum(results$failed) + sum(results$error)
cat(sum(results$passed), "passed,", failed, "failed\n")
quit(status = failed > 0)

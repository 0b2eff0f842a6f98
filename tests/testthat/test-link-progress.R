progress_lines <- function(call) {
  withr::local_options(linksmooth.progress = TRUE)
  lines <- capture.output(invisible(call), type = "message")
  trimws(unlist(strsplit(lines, "\r")))
}

# Makes the call that is watched seem long, and returns `value`.
after_a_minute <- function(value) {
  watched$began <- watched$began - 60
  value
}

test_that("a link fit and its first known prediction show their progress", {
  set.seed(1)
  net <- simulate_links(30)
  lines <- progress_lines(
    fit <- link_smooth(net$y ~ x, after_a_minute(net$nodes))
  )
  expect_match(lines[nzchar(lines)], "^link_smooth[(][)], [0-9]+ s: ")
  expect_match(lines, "fitting the trend", all = FALSE)
  expect_identical(lines[length(lines)], "")
  long <- function() {
    watch_progress("long")
    predict(after_a_minute(fit), known = TRUE)
  }
  lines <- progress_lines(long())
  expect_match(lines, "the known nodes", all = FALSE)
  expect_length(progress_lines(long()), 0)
})

test_that("a cluster gives the same result, and a dead worker an error", {
  skip_if_not_installed("future")
  skip_on_cran()
  fit <- knn_cdf(dist ~ speed, cars, 10)
  many <- data.frame(speed = seq(4, 25, length.out = 140000))
  assign("height", 0.5, globalenv())
  withr::defer(rm("height", envir = globalenv()))
  f <- evalq(function(x, y) height * x * y, globalenv())
  long_work <- function() {
    set.seed(1)
    list(
      link_experiment(n = 30, replicates = 300, f = f),
      knn_apply(fit, cars, weighted.mean, replicates = 400),
      predict(fit, many),
      runif(1)
    )
  }
  here <- long_work()
  withr::defer(future::plan("sequential"))
  future::plan("multisession", workers = 2)
  expect_identical(long_work(), here)
  die <- function(x, y) quit("no")
  expect_refusal(
    link_experiment(n = 30, replicates = 2, f = die),
    "worker failed"
  )
})

test_that("a worker uses one thread, unless the caller asked for more", {
  skip_if_not_installed("future")
  skip_on_cran()
  withr::local_options(linksmooth.threads = NULL)
  withr::defer(future::plan("sequential"))
  future::plan("multisession", workers = 2)
  ask <- function(chunk) wanted_threads()
  environment(ask) <- asNamespace("linksmooth")
  in_own_future <- function() {
    future::value(future::future(ask(), globals = list(ask = ask)))
  }
  expect_equal(map_chunks(1:2, ask), list(1, 1))
  withr::with_options(
    list(linksmooth.threads = 3),
    expect_equal(map_chunks(1:2, ask), list(3, 3))
  )
  expect_equal(in_own_future(), 1)
  expect_false(is_future_worker())
})

test_that("progress is shown when asked for", {
  withr::local_options(linksmooth.progress = TRUE)
  shown <- capture.output(
    runs <- link_experiment(n = 20, replicates = 3),
    type = "message"
  )
  expect_match(paste(shown, collapse = ""), "100%")
  expect_equal(nrow(runs), 24)
})

test_that("a long fit says what it is doing, and then clears the line", {
  withr::local_options(linksmooth.progress = TRUE)
  shown <- function(call) {
    lines <- capture.output(invisible(call), type = "message")
    trimws(unlist(strsplit(lines, "\r")))
  }
  expect_length(shown(knn_cdf(mpg ~ wt, mtcars, k = 5)), 0)
  long <- function() {
    watch_progress("long")
    watched$began <- watched$began - 60
    knn_linear(mpg ~ wt + hp, mtcars)
  }
  lines <- shown(long())
  expect_match(lines[nzchar(lines)], "^long[(][)], [0-9]+ s: ")
  expect_identical(lines[length(lines)], "")
  expect_error(knn_cdf(mpg ~ wt, mtcars, k = 0), class = "linksmooth_error")
  expect_null(watched$call)
})

test_that("a prediction in chunks is the same to the last bit", {
  set.seed(1)
  fit <- knn_cdf(y ~ ., cbind(random_nodes(500, 2), y = rnorm(500)), 20)
  many <- random_nodes(140000, 2)
  whole <- predict(fit, many, se.fit = TRUE)
  withr::local_options(linksmooth.progress = TRUE)
  capture.output(parts <- predict(fit, many, se.fit = TRUE), type = "message")
  expect_identical(parts, whole)
})

fits <- example_fits()

# A link fit with a trend is fitted again, unless it has today's format.
is_refitted <- function(fit) {
  has_trend <- !is.null(fit$network) && is.list(c(fit$stage, fit$trend))
  has_trend && fit$format < 3
}

test_that("fits saved in every released format predict as they did", {
  for (file in list.files(test_path("fixtures"), full.names = TRUE)) {
    saved <- readRDS(file)
    kept <- !vapply(saved$fits, is_refitted, NA)
    expect_close(
      lapply(saved$fits[kept], predict_example),
      saved$predictions[kept]
    )
    for (fit in saved$fits[kept]) {
      expect_output(print(summary(fit)), "Call")
    }
  }
})

test_that("a saved fit answers every question that a fresh one does", {
  fresh <- lapply(c(fits, further_fits()), answer_classes)
  expect_identical(foreign_answers(fresh), "")
  for (file in list.files(test_path("fixtures"), full.names = TRUE)) {
    saved <- readRDS(file)$fits
    answers <- suppressMessages(lapply(saved, answer_classes))
    expect_identical(foreign_answers(answers), "")
    # One network of format 1 has no link, and so rightly refuses most.
    linked <- Filter(
      function(fit) !identical(fit$network$outcome$high, 0),
      saved
    )
    expect_identical(answers[names(linked)], fresh[names(linked)])
  }
})

test_that("a link fit with an earlier trend is fitted again, once", {
  fresh <- c(fits, further_fits())
  for (format in c("format-1.rds", "format-2.rds")) {
    saved <- Filter(is_refitted, readRDS(test_path("fixtures", format))$fits)
    expect_gt(length(saved), 0)
    for (name in names(saved)) {
      last_migration$migration <- NULL
      expect_message(got <- predict_example(saved[[name]]), "fitted again")
      expect_close(got, predict_example(fresh[[name]]), 1e-6)
      expect_message(expect_output(print(saved[[name]]), "Call"), NA)
    }
  }
})

test_that("what a fit remembers is not saved, and goes when the fit does", {
  set.seed(1)
  net <- simulate_links(30)
  fit <- link_smooth(net$y ~ x, net$nodes)
  before <- serialize(fit, NULL)
  found <- summary(fit)
  expect_lt(length(serialize(fit, NULL)), length(before) + 100)
  expect_identical(
    summary(unserialize(serialize(fit, NULL)))$terms,
    found$terms
  )
  gone <- FALSE
  remembered("test", unclass(fit), {
    work <- new.env()
    reg.finalizer(work, function(work) gone <<- TRUE)
    work
  })
  rm(work)
  gc()
  expect_false(gone)
  rm(fit)
  replicate(2, gc())
  expect_true(gone)
})

test_that("a new process and a forked child give the same results", {
  skip_on_cran()
  skip_if_not_installed("callr")
  expected <- lapply(fits, predict_example)
  expect_identical(
    callr::r(
      function(fits, predict_example) {
        loadNamespace("linksmooth")
        lapply(fits, predict_example)
      },
      list(fits, `environment<-`(predict_example, globalenv()))
    ),
    expected
  )

  skip_on_os("windows")
  withr::local_options(linksmooth.threads = 2)
  x <- matrix(sin(1:40000), ncol = 2)
  threaded <- function(i) {
    list(
      knn_search(x, k = 20),
      predict(link_smooth(dist(x[1:300, ]) ~ x[1:300, ], bandwidth = 1))
    )
  }
  here <- threaded()
  expect_identical(
    parallel::mclapply(1:2, threaded, mc.cores = 2),
    list(here, here)
  )
})

test_that("long calls stop at a time limit, leak nothing and can be rerun", {
  skip_on_cran()
  skip_if(
    nzchar(Sys.getenv("LINKSMOOTH_SANITIZED")),
    "the sanitizer holds freed memory"
  )
  skip_if_not(file.exists("/proc/self/statm"))
  set.seed(1)
  rows <- cbind(random_nodes(1e5, 12), y = rnorm(1e5), z = rnorm(1e5))
  links <- dyads(data.frame(sample(1e5), sample(1e5)), directed = TRUE)
  wide <- link_smooth(links ~ x1, rows, 1, "gaussian")
  cdf <- knn_cdf(y ~ ., rows, 5e4)
  linear <- knn_linear(y ~ ., rows, 5e4)
  copula <- knn_copula(cbind(y, z) ~ x1, rows, 5e4)
  curves <- knn_survival(Surv(x2, y > 0) ~ x1, rows, 5e4)
  kernel <- kernel_smooth(y ~ ., rows, 5)
  long <- list(
    function() predict(wide, rows[1:5000, ]),
    function() {
      predict(wide, pairs = cbind(1:1e5, 1e5:1), se.fit = TRUE, loo = TRUE)
    },
    function() knn_search(rows, k = 200),
    function() quantile(cdf),
    function() predict(linear),
    function() predict(copula),
    function() predict(curves, times = 1),
    function() predict(kernel),
    function() link_experiment(replicates = 1e6)
  )
  megabytes <- function() {
    gc()
    scan("/proc/self/statm", quiet = TRUE)[2] / 256
  }
  interrupt <- function(call) {
    on.exit(setTimeLimit())
    setTimeLimit(elapsed = 0.15, transient = TRUE)
    call()
  }
  used <- replicate(2, {
    for (call in long) {
      expect_error(interrupt(call), "time limit")
    }
    megabytes()
  })
  expect_lt(diff(used), 50)
  expect_equal(
    predict_example(fits$knn_cdf),
    predict_example(example_fits()$knn_cdf)
  )
})

test_that("an index that is missing or out of date is rebuilt", {
  fit <- fits$knn_linear
  expected <- predict(fit)
  fit$index$layout <- 0L
  expect_identical(predict(fit), expected)
  fit$index <- NULL
  expect_identical(predict(fit), expected)
  fit$index <- fits$knn_linear$index
  fit$index$box <- 0
  expect_refusal(predict(fit), "damaged")
  fit$format <- 99L
  expect_refusal(predict(fit), "format 99")
})

test_that("a damaged fit works or raises an error, and never crashes", {
  # A damaged size can ask R for more memory than the machine has.
  limit <- mem.maxVSize()
  withr::defer(mem.maxVSize(limit))
  mem.maxVSize(2000)
  numbers <- function(change, otherwise) {
    function(x) if (is.numeric(x)) change(x) else otherwise
  }
  damages <- list(
    function(x) NULL,
    function(x) utils::head(x, -1),
    function(x) "text",
    numbers(function(x) replace(x, length(x), NA), NA),
    numbers(function(x) replace(x, TRUE, -5L), list()),
    numbers(function(x) replace(x, 1, .Machine$integer.max), 1e300),
    numbers(function(x) replace(x, TRUE, rev(x) + 1L), TRUE),
    numbers(function(x) x * 0L, FALSE),
    numbers(function(x) x * Inf, 2)
  )
  nodes <- data.frame(x = sin(1:70))
  ring <- data.frame(from = 1:70, to = c(2:70, 1), y = cos(1:70))
  ring <- dyads(ring, y, directed = TRUE, absent = "zero")
  tied <- data.frame(x = rep(1:3, 40), y = sin(1:120), z = cos(1:120))
  more <- list(
    link_smooth(ring ~ x, nodes, 0.5, degree = 1),
    further_fits()$panel,
    knn_cdf(y ~ x, tied, 10),
    knn_copula(cbind(y, z) ~ x, tied, 10),
    knn_survival(Surv(y + 1, z > 0) ~ x, tied, 10)
  )
  fails <- function(code) {
    result <- try(suppressWarnings(suppressMessages(code)), silent = TRUE)
    inherits(result, "try-error")
  }
  # A read out of bounds seldom crashes, so most is tried under the sanitizers.
  each <- if (nzchar(Sys.getenv("LINKSMOOTH_SANITIZED"))) 3 else 1
  set.seed(1)
  for (fit in c(fits, more)) {
    expected <- predict_example(fit)
    failed <- NULL
    for (path in list_paths(unclass(fit))) {
      # A trend has hundreds of fields that are alike, so each gets fewer.
      for (damage in sample(damages, each * if (is.null(fit$trend)) 3 else 1)) {
        broken <- unclass(fit)
        if (fails(broken[[path]] <- damage(broken[[path]]))) {
          next
        }
        class(broken) <- class(fit)
        failed <- c(
          failed,
          fails(predict_example(broken, loo = is.null(fit$trend))),
          if (is.null(fit$trend)) fails(predict(broken)),
          if (inherits(fit, c("knn_cdf", "kernel_smooth"))) {
            fails(predict(broken, type = "quantile", loo = TRUE))
          }
        )
      }
    }
    expect_setequal(failed, c(FALSE, TRUE))
    expect_identical(predict_example(fit), expected)
  }
})

test_that("the user's objects are never modified", {
  y <- matrix(c(9, 1, 2, NA, 9, 6, NA, NA, 9), 3)
  data <- data.frame(x = c(3, 1, 2), z = 1:3)
  before <- serialize(list(y, data), NULL)
  fitted(link_smooth(y ~ x, data, 5))
  predict(knn_cdf(z ~ x, data, 2), data)
  knn_search(data, data, 1)
  expect_identical(serialize(list(y, data), NULL), before)
})

test_that("requests beyond the limits are refused before any work", {
  many <- data.frame(speed = numeric(2e5))
  expect_refusal(predict(fits$kernel_smooth, many, "cdf", at = 1:1e4), "limit")
  expect_refusal(knn_search(many, k = 1e5), "limit")
  expect_refusal(simulate_links(1e6), "`n`")
  withr::local_options(linksmooth.threads = 0)
  expect_refusal(predict(fits$knn_cdf), "linksmooth.threads")
})

test_that("every method is registered", {
  generics <- "^(predict|print|summary|plot|fitted|residuals|nobs|quantile)[.]"
  registered <- getNamespaceInfo("linksmooth", "S3methods")
  expect_setequal(
    grep(generics, ls(asNamespace("linksmooth")), value = TRUE),
    grep(generics, paste0(registered[, 1], ".", registered[, 2]), value = TRUE)
  )
})

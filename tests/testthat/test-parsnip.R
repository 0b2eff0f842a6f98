engine_model <- function(mode, ...) {
  parsnip::nearest_neighbor(mode, engine = "linksmooth", ...)
}

# The rows nearest to each query, on covariates scaled by their deviations.
nearest_rows <- function(x, queries, k) {
  lapply(seq_len(nrow(queries)), function(i) {
    gaps <- scale(x, unlist(queries[i, ]), vapply(x, sd, 0))
    order(rowSums(gaps^2))[seq_len(k)]
  })
}

engine_rows <- withr::with_seed(1, {
  rows <- data.frame(a = runif(80), b = 100 * runif(80), w = rexp(80))
  rows$y <- rows$a + rnorm(80, sd = 0.2)
  # Not in alphabetical order, with stray spaces, and with an unused level.
  rows$class <- factor(
    ifelse(rows$y > 0.5, " high", "low"),
    c("low", "none", " high")
  )
  rows
})
engine_queries <- data.frame(a = c(0.1, 0.5, 0.9), b = c(20, 50, 70))
engine_nearest <- nearest_rows(engine_rows[1:2], engine_queries, 7)

test_that("the engine averages the neighbours, with any case weights", {
  skip_if_not_installed("parsnip")
  model <- engine_model("regression", neighbors = 7)
  for (w in list(NULL, engine_rows$w)) {
    weights <- if (!is.null(w)) parsnip::importance_weights(w)
    expected <- vapply(
      engine_nearest,
      function(i) weighted.mean(engine_rows$y[i], c(w[i], rep(1, 7))[1:7]),
      0
    )
    fits <- list(
      parsnip::fit(model, y ~ a + b, engine_rows, case_weights = weights),
      parsnip::fit_xy(model, engine_rows[1:2], engine_rows$y, weights)
    )
    for (fit in fits) {
      expect_equal(predict(fit, engine_queries)$.pred, expected)
    }
  }
})

test_that("the engine's classes keep the outcome's own levels", {
  skip_if_not_installed("parsnip")
  model <- engine_model("classification", neighbors = 7)
  fit <- parsnip::fit(model, class ~ a + b, engine_rows)
  levels <- levels(engine_rows$class)
  shares <- t(sapply(engine_nearest, function(i) table(engine_rows$class[i])))
  chances <- predict(fit, engine_queries, type = "prob")
  expect_named(chances, paste0(".pred_", levels))
  expect_equal(as.matrix(chances), shares / 7, ignore_attr = TRUE)
  expect_equal(
    predict(fit, engine_queries)$.pred_class,
    factor(levels[max.col(shares)], levels)
  )
  expect_equal(nrow(predict(fit, engine_queries[1, ], type = "prob")), 1)
})

test_that("with no `neighbors` the engine is the tuned fit", {
  skip_if_not_installed("parsnip")
  fit <- parsnip::fit(engine_model("regression"), y ~ a + b, engine_rows)
  direct <- knn_cdf(y ~ a + b, engine_rows)
  kinds <- c(conf_int = "confidence", pred_int = "prediction")
  for (type in names(kinds)) {
    got <- predict(fit, engine_queries, type = type, level = 0.7)
    own <- predict(direct, engine_queries, interval = kinds[type], level = 0.7)
    expect_equal(got$.pred_lower, unname(own$lwr))
    expect_equal(got$.pred_upper, unname(own$upr))
  }
})

test_that("the engine is registered whichever package is loaded first", {
  skip_if_not_installed("parsnip")
  skip_if_not_installed("callr")
  skip_on_cran()
  engines <- function(packages) {
    lapply(packages, loadNamespace)
    sum(parsnip::show_engines("nearest_neighbor")$engine == "linksmooth")
  }
  packages <- c("parsnip", "linksmooth")
  expect_equal(callr::r(engines, list(packages)), 2)
  expect_equal(callr::r(engines, list(rev(packages))), 2)
  expect_error(register_engine(), NA)
})

test_that("`neighbors` is lowered to the rows that can be used", {
  skip_if_not_installed("parsnip")
  rows <- engine_rows
  rows$a[1:5] <- NA
  model <- engine_model("regression", neighbors = 78)
  expect_caution(fit <- parsnip::fit(model, y ~ a + b, rows), "only 75 rows")
  expect_equal(predict(fit, engine_queries)$.pred, rep(mean(rows$y[-(1:5)]), 3))
})

test_that("the function behind the engine is knn_cdf() with a capped `k`", {
  expect_caution(
    fit <- knn_engine(y ~ a, engine_rows, weights = w, k = 99),
    "only 80 rows"
  )
  expected <- weighted.mean(engine_rows$y, engine_rows$w)
  expect_close(predict(fit, engine_queries), rep(expected, 3))
  expect_equal(fitted(update(fit)), fitted(fit))
  expect_refusal(knn_engine(y ~ a, engine_rows, k = 2.5), "neighbors")
})

test_that("every type of prediction is a tibble", {
  skip_if_not_installed("parsnip")
  cases <- list(
    regression = list(y ~ a, c("numeric", "conf_int", "pred_int")),
    classification = list(class ~ a, c("class", "prob"))
  )
  for (mode in names(cases)) {
    model <- engine_model(mode, neighbors = 50)
    fit <- parsnip::fit(model, cases[[mode]][[1]], engine_rows)
    for (type in cases[[mode]][[2]]) {
      expect_s3_class(predict(fit, engine_queries, type = type), "tbl_df")
    }
  }
})

#' Nearest neighbours in tidymodels
#'
#' With the package parsnip, `nearest_neighbor()` gains the engine
#' `"linksmooth"`, for regression and classification. It fits [knn_cdf()], and
#' so works in workflows, `tune_grid()` and `fit_resamples()`. The engine is
#' there as soon as both packages are loaded, in either order.
#'
#' `neighbors` is the `k` of [knn_cdf()]. Name it, or mark it with `tune()`, and
#' you get the plain average of that many neighbours, on covariates scaled by
#' their standard deviations. Leave it out and each fit tunes itself, with a
#' weight for each covariate.
#'
#' **Leaving `neighbors` out usually predicts much better than tuning it**, and
#' needs no grid. On `modeldata::deliveries`, with 2,000 random rows held out,
#' the root mean squared error is 1.9 minutes without `neighbors`, and 5.3 with
#' the best number from 1 to 50.
#'
#' A `neighbors` above the number of rows is lowered to it, with a warning.
#' `knn_engine()` is the function that parsnip calls to do so.
#'
#' `weight_func` and `dist_power` belong to the engine kknn, and have no effect
#' here. `set_engine()` passes on `degree`, `scale` and `ties`. Factors need no
#' dummy variables, and numbers need no step to normalise them. Case weights of
#' either kind become the `weights` of [knn_cdf()], so `neighbors` still counts
#' rows.
#'
#' A regression predicts the types `"numeric"`, `"conf_int"` and `"pred_int"`,
#' and a classification `"class"` and `"prob"`. For quantiles or anything else,
#' call [predict()][predict.knn_cdf] on `extract_fit_engine()`.
#'
#' @param ... Passed to [knn_cdf()].
#' @param k The number of neighbours, or `NULL` for a tuned fit.
#' @return `knn_engine()` returns a fit as [knn_cdf()] does.
#' @examplesIf requireNamespace("parsnip", quietly = TRUE)
#' model <- parsnip::nearest_neighbor("regression", engine = "linksmooth")
#' fit <- parsnip::fit(model, mpg ~ wt + hp, data = mtcars)
#' predict(fit, head(mtcars))
#' @name nearest_neighbor_linksmooth
NULL

#' @rdname nearest_neighbor_linksmooth
#' @export
knn_engine <- function(..., k = NULL) {
  call <- match.call()
  call[[1]] <- quote(linksmooth::knn_cdf)
  call$k <- k
  if (is.numeric(k)) {
    # Only the fit knows how many rows are complete and have weight.
    call$k <- function(rows, d) {
      if (check_count(k, "neighbors") > rows) {
        warn("`neighbors` is ", k, ", but only ", rows, " rows can be used.")
      }
      min(k, rows)
    }
  }
  fit <- eval.parent(call)
  fit$call$k <- if (!is.null(k)) fit$k
  fit
}

# Loading parsnip takes seconds, so the engine waits for the user to do it.
.onLoad <- function(libname, pkgname) {
  setHook(packageEvent("parsnip", "onLoad"), register_engine)
  if (isNamespaceLoaded("parsnip")) {
    register_engine()
  }
}

# This may run more than once, which parsnip allows.
register_engine <- function(...) {
  model <- "nearest_neighbor"
  engine <- "linksmooth"
  predictions <- engine_predictions()
  for (mode in names(predictions)) {
    parsnip::set_model_engine(model, mode, engine)
    parsnip::set_dependency(model, engine, "linksmooth", mode)
    fit <- list(
      interface = "formula",
      protect = c("formula", "data", "weights"),
      func = c(pkg = "linksmooth", fun = "knn_engine"),
      defaults = list()
    )
    parsnip::set_fit(model, mode, engine, fit)
    encoding <- list(
      predictor_indicators = "none",
      compute_intercept = FALSE,
      remove_intercept = FALSE,
      allow_sparse_x = FALSE
    )
    parsnip::set_encoding(model, mode, engine, encoding)
    for (type in names(predictions[[mode]])) {
      parsnip::set_pred(model, mode, engine, type, predictions[[mode]][[type]])
    }
  }
  parsnip::set_model_arg(
    model,
    engine,
    parsnip = "neighbors",
    original = "k",
    func = list(pkg = "dials", fun = "neighbors", range = engine_neighbours),
    has_submodel = FALSE
  )
}

# The range of a default grid. An unweighted average is seldom best with as few
# as the 10 neighbours at which dials would stop.
engine_neighbours <- c(1L, 50L)

# For each mode and type, how parsnip calls predict() and tidies its result.
engine_predictions <- function() {
  ask <- function(post, ...) {
    list(
      pre = NULL,
      post = post,
      func = c(fun = "predict"),
      args = list(object = quote(object$fit), newdata = quote(new_data), ...)
    )
  }
  level <- quote(level)
  list(
    regression = list(
      numeric = ask(NULL, type = "mean"),
      conf_int = ask(engine_limits, interval = "confidence", level = level),
      pred_int = ask(engine_limits, interval = "prediction", level = level)
    ),
    classification = list(
      class = ask(engine_classes, type = "class"),
      prob = ask(engine_chances, type = "prob")
    )
  )
}

engine_limits <- function(result, object) {
  limits <- list(.pred_lower = result$lwr, .pred_upper = result$upr)
  if (isTRUE(object$spec$method$pred$conf_int$extras$std_error)) {
    limits$.std_error <- result$se.fit
  }
  tibble::as_tibble(lapply(limits, unname))
}

# A fit trims the spaces around its levels, and parsnip expects them as given.
engine_classes <- function(result, object) {
  object$lvl[match_text(as.character(result), trim_text(object$lvl))]
}

engine_chances <- function(result, object) {
  columns <- match_text(trim_text(object$lvl), colnames(result))
  chances <- as.data.frame(unname(result[, columns, drop = FALSE]))
  tibble::as_tibble(stats::setNames(chances, object$lvl))
}

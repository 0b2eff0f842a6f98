# The methods that all fits on rows share.

#' @export
nobs.knn_fit <- function(object, ...) nrow(check_fit(object)$x)

#' @export
fitted.knn_fit <- function(object, ...) predict(object, ...)

#' @export
residuals.knn_fit <- function(object, loo = FALSE, ..., type = "response") {
  check_dots(...)
  check_choice(type, "type", "response")
  if (ncol(check_fit(object)$y) > 1 || !is.null(object$response$levels)) {
    abort("Residuals are defined only for a single numeric response.")
  }
  stats::naresid(object$na.action, object$y[, 1]) - predict(object, loo = loo)
}

#' @export
print.knn_prediction <- function(x, ...) {
  print(unclass(x), ...)
  invisible(x)
}

# A row for each cell, where the parts are matrices.
#' @export
as.data.frame.knn_prediction <- function(x, ...) {
  fit <- x$fit
  if (!is.matrix(fit)) {
    return(as.data.frame(unclass(x), ...))
  }
  at <- utils::type.convert(as.character(colnames(fit)), as.is = TRUE)
  data.frame(
    row = as.character(rownames(fit))[row(fit)],
    at = at[col(fit)],
    lapply(unclass(x), c)
  )
}

fit_titles <- c(
  knn_cdf = "Nearest-neighbour conditional distribution",
  knn_linear = "Nearest-neighbour local-linear regression",
  knn_survival = "Nearest-neighbour conditional survival",
  knn_copula = "Nearest-neighbour conditional copula",
  kernel_smooth = "Kernel regression"
)

#' @export
summary.knn_fit <- function(object, ...) {
  check_dots(...)
  structure(
    list(
      call = check_fit(object)$call,
      rows = nobs(object),
      dropped = length(object$na.action),
      tuning = object$tuning,
      covariates = settings_table(object$tuning, list(object$coding)),
      loss = object$loss
    ),
    class = "summary.knn_fit"
  )
}

#' @export
print.knn_fit <- function(x, ...) {
  print(summary.knn_fit(x))
  invisible(x)
}

#' @export
print.summary.knn_fit <- function(x, ...) {
  cat(fit_titles[[x$tuning$estimator]], "\n", sep = "")
  print_call(x$call)
  cat(
    "Data: ", count_of(x$rows, "row"),
    if (x$dropped > 0) {
      paste0(" (", x$dropped, " more dropped for missing values)")
    },
    "\n", sep = ""
  )
  print_settings(x$tuning, x$covariates)
  if (!is.null(x$tuning$trend)) {
    cat("An additive trend in the covariates also chooses the neighbours.\n")
  }
  print_loss(x$loss)
  if (!is.null(x$slopes)) {
    cat("\nLocal slopes:\n")
    print(x$slopes, digits = 3, row.names = FALSE)
    cat("\nTests that all slopes are zero:\n")
    print(x$joint, digits = 3, row.names = FALSE)
  }
  invisible(x)
}

#' @rdname model.frame.link_smooth
#' @export
model.frame.knn_fit <- function(formula, ...) {
  check_dots(...)
  fit <- check_fit(formula)
  table <- training_table(fit)
  table[["(weights)"]] <- given_weights(fit)
  structure(
    table,
    row.names = fit$row_names,
    terms = terms.knn_fit(formula),
    na.action = fit$na.action
  )
}

#' @rdname model.frame.link_smooth
#' @export
terms.knn_fit <- function(x, ...) {
  check_dots(...)
  fit <- check_fit(x)
  # The frame has no column for a variable that the formula takes out again.
  simple <- stats::formula(stats::terms(fit$formula, simplify = TRUE))
  terms <- stats::terms(simple)
  code <- attr(terms, "variables")
  own <- fit$recipe$terms
  at <- match(as.list(attr(own, "variables")), as.list(code))
  code[at[!is.na(at)]] <- as.list(attr(own, "predvars"))[!is.na(at)]
  code[[2]] <- c(fit$response$code, code[[2]])[[1]]
  structure(terms, predvars = code)
}

#' @rdname model.frame.link_smooth
#' @export
weights.knn_fit <- function(object, ...) {
  check_dots(...)
  fit <- check_fit(object)
  stats::naresid(fit$na.action, given_weights(fit))
}

# A fit saved before format 3 has only the weights that average 1.
given_weights <- function(fit) {
  owned(fit[[if (is.null(fit$given_weights)) "weights" else "given_weights"]])
}

# These would otherwise return NULL, or fail with a message that says nothing.

#' @export
coef.knn_fit <- function(object, ...) {
  abort(
    "A fit on rows has no coefficients. See average_effects(), or the slopes ",
    "of knn_linear()."
  )
}

#' @export
confint.knn_fit <- function(object, parm, level, ...) coef.knn_fit(object)

#' @export
vcov.knn_fit <- coef.knn_fit

#' @export
anova.knn_fit <- function(object, ...) refuse_likelihood("analysis of variance")

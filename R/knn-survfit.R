# The curves of knn_survival() as an object of the survival package.

# nolint start: object_name_linter.

#' @rdname knn_survival
#' @exportS3Method survival::survfit
survfit.knn_survival <- function(formula, newdata, conf.int = 0.95, ...) {
  check_dots(...)
  fit <- check_row_fit(formula)
  queries <- if (!missing(newdata)) {
    read_queries(fit, check_table(newdata, "newdata"))
  }
  if (length(queries$place) == 0 || anyNA(queries$place)) {
    abort(
      "`newdata` must have a row for each curve, with no missing covariate."
    )
  }
  level <- check_number(conf.int, "conf.int", 0, 1, open = TRUE)
  rows <- neighbour_entries(fit, queries)
  curve <- rep.int(seq_along(rows$n_eff), diff(rows$offset))
  neighbours <- data.frame(row = curve, id = seq_along(curve))
  neighbours$y <- as_surv(fit$y[rows$row, , drop = FALSE], fit$response$causes)
  neighbours$subjects <- signif(rows$weight * rows$n_eff[curve], 14)
  robust <- !is.null(fit[["weights"]]) || !is.null(fit$response$causes)
  # survfit() warns when rounding leaves a state a chance just below zero.
  curves <- suppressWarnings(do.call(
    survival::survfit,
    c(
      list(y ~ row, neighbours, weights = as.name("subjects"), robust = robust),
      if (robust) list(id = as.name("id")),
      list(conf.int = level, timefix = FALSE)
    )
  ))
  if (fit$tuning$tuned) {
    curves <- with_tuned_limits(curves, fit, queries, rows$n_eff, level)
  }
  curves$call <- match.call()
  curves
}

# nolint end

# Gives survfit()'s curves the errors and limits that predict() would.
with_tuned_limits <- function(curves, fit, queries, n_eff, level) {
  steps <- if (is.null(curves$strata)) length(curves$time) else curves$strata
  inflation <- rep(variance_inflation(fit, queries, n_eff), steps)
  curves$std.err <- curves$std.err * sqrt(inflation)
  p <- if (is.null(curves$pstate)) curves$surv else curves$pstate
  se <- curves$std.err * if (isTRUE(curves$logse)) p else 1
  curves[c("lower", "upper")] <- with_curve_wilson(
    with_errors(p, se, rep(n_eff, steps) / inflation),
    critical_value(level, sum(fit$tuning$bias))
  )[c("lwr", "upr")]
  curves$conf.type <- "wilson"
  `class<-`(curves, c("knn_survfit", class(curves)))
}

# survival computes limits of its own to draw a cumulative hazard, or another
# level, and does not know Wilson's.
for_drawing <- function(curves) {
  curves$conf.type <- "log"
  `class<-`(curves, setdiff(class(curves), "knn_survfit"))
}

#' @export
plot.knn_survfit <- function(x, ...) plot(for_drawing(x), ...)

#' @importFrom graphics lines
#' @export
lines.knn_survfit <- function(x, ...) lines(for_drawing(x), ...)

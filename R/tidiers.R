#' Fits as data frames
#'
#' `tidy()` describes a fit's terms, and `glance()` sums up the whole fit in one
#' row. They are methods for the generics that the packages generics and broom
#' export. Use them to collect several fits in a table; `summary()` is easier to
#' read for one. For a table of effects with confidence intervals, use
#' [average_effects()].
#'
#' @param x A fit.
#' @param ... Must be empty.
#' @return `tidy()` has a row for each covariate, with the bandwidth or weight
#'   that the fit gave it. A larger weight or a smaller bandwidth means that
#'   neighbours must agree more closely in that covariate. These are settings
#'   and not effects. A covariate of weight 0 can still count through the trend,
#'   and a `strata()` has the weight `Inf`.
#'
#'   For a link fit there is also a row for each term of the trend, with its
#'   effect and standard error, as in [summary()][summary.link_smooth]. The
#'   `p.value` is that of the whole term, so the levels of a category share one.
#'
#'   `glance()` has the number of observations and the settings. For a tuned
#'   fit, `loss` is the held-out loss, and `null.loss` is that of a fit with no
#'   covariates. The further the first is below the second, the more the
#'   covariates tell.
#' @seealso [augment()][augment.knn_fit] adds predictions to a table.
#' @examplesIf requireNamespace("generics", quietly = TRUE)
#' fit <- knn_cdf(dist ~ speed, cars)
#' generics::tidy(fit)
#' generics::glance(fit)
#' @name tidiers
NULL

# nolint start: object_name_linter.

#' @rdname tidiers
#' @exportS3Method generics::tidy
tidy.linksmooth_fit <- function(x, ...) {
  summary <- summary(x, ...)
  table <- summary$covariates
  names(table)[1] <- "term"
  if (is.null(summary$terms)) {
    return(table)
  }
  table <- merge(summary$terms, table, all = TRUE, sort = FALSE)
  table <- table[order(match(table$term, summary$terms$term)), ]
  terms <- which(is.na(table$type))
  table$type[terms] <- ifelse(summary$of_pairs[terms], "pair", "node")
  `row.names<-`(table, NULL)
}

#' @rdname tidiers
#' @exportS3Method generics::glance
glance.linksmooth_fit <- function(x, ...) {
  check_dots(...)
  tuning <- check_fit(x)$tuning
  settings <- tuning[intersect(
    c("k", "kernel", "degree", "scale", "tuned"),
    names(tuning)
  )]
  data.frame(
    nobs = nobs(x),
    settings,
    loss = c(x$loss$fit, NA_real_)[1],
    null.loss = c(x$loss$constant, NA_real_)[1]
  )
}

# nolint end

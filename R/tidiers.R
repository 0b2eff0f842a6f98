#' Fits as data frames
#'
#' `tidy()` describes a fit's terms, and `glance()` sums up the whole fit in one
#' row. They are methods for the generics that the packages generics and broom
#' export. Use them to collect several fits in a table; `summary()` is easier to
#' read for one.
#'
#' # Other packages
#' `modelsummary::modelsummary(fit)` tabulates the estimates of `tidy()`, and
#' passes on further arguments such as `average` and `times`.
#'
#' For marginaleffects, first run
#' `options(marginaleffects_model_classes = "knn_fit")`. Its functions, such as
#' `avg_predictions(fit, vcov = FALSE)`, then take a fit on rows. They average
#' the fit's own predictions and give no errors, whereas [average_effects()]
#' corrects for the smoothing and has errors.
#'
#' @param x A fit.
#' @param conf.int Add the limits `conf.low` and `conf.high`?
#' @param conf.level The confidence level.
#' @param ... Ignored, since table makers pass arguments for other methods.
#' @param exponentiate Turn the effects of a link fit's trend, and their limits,
#'   into ratios? The errors stay on the scale of the link.
#' @param average Give the [average_effects()] instead? A fit on rows and a link
#'   fit with no trend have no other estimates. So for them this is the default
#'   as soon as you give `conf.int`, even as `FALSE`, as table makers do. A
#'   survival fit also needs `times`, and a copula has no effects.
#' @param times,cause For a survival fit, as in [average_effects()].
#' @return `tidy()` has a row for each covariate, with the bandwidth or weight
#'   that the fit gave it. A larger weight or a smaller bandwidth means that
#'   neighbours must agree more closely in that covariate. These are settings
#'   and not effects. A covariate of weight 0 can still count through the trend,
#'   and a `strata()` has the weight `Inf`.
#'
#'   For a link fit there is also a row for each effect of the trend, as in
#'   [summary()][summary.link_smooth]. Its `estimate`, `std.error`, `statistic`
#'   and `p.value` are those of that level or change alone. The `df` and
#'   `term.p.value` test the whole term, so the levels of a category share them.
#'
#'   With `average`, there is a row for each average effect and none for the
#'   settings. A category's `term` includes its contrast, as in `g (b - a)`.
#'
#'   `glance()` has the number of observations and the settings. For a tuned
#'   fit, `loss` is the held-out loss, and `null.loss` is that of a fit with no
#'   covariates. The further the first is below the second, the more the
#'   covariates tell.
#' @seealso [augment()][augment.knn_fit] adds predictions to a table.
#' @examplesIf requireNamespace("generics", quietly = TRUE)
#' fit <- knn_cdf(dist ~ speed, cars)
#' generics::tidy(fit)
#' generics::tidy(fit, conf.int = TRUE)
#' generics::glance(fit)
#' @name tidiers
NULL

# nolint start: object_name_linter.

#' @rdname tidiers
#' @exportS3Method generics::tidy
tidy.linksmooth_fit <- function(
  x,
  conf.int = FALSE,
  conf.level = 0.95,
  ...,
  exponentiate = FALSE,
  average = NULL,
  times = NULL,
  cause = NULL
) {
  fit <- check_fit(x)
  limits <- check_flag(conf.int, "conf.int")
  level <- if (limits) conf.level else 0.95
  level <- check_number(level, "conf.level", 0, 1, open = TRUE)
  if (is.null(average)) {
    has_mean <- NCOL(fit[["y"]]) < 2
    asked <- limits || !is.null(times) || (!missing(conf.int) && has_mean)
    average <- asked && is.null(fit[["trend"]])
  }
  table <- if (check_flag(average, "average")) {
    tidy_averages(x, level = level, times = times, cause = cause)
  } else {
    tidy_terms(summary(x), level, check_flag(exponentiate, "exponentiate"))
  }
  table[limits | !names(table) %in% c("conf.low", "conf.high")]
}

tidy_averages <- function(fit, ...) {
  table <- do.call(average_effects, c(list(fit), Filter(length, list(...))))
  level <- table$contrast != "slope"
  table$term[level] <- sprintf("%s (%s)", table$term, table$contrast)[level]
  with_statistic(table)
}

tidy_terms <- function(summary, level, exponentiate) {
  table <- summary$covariates
  names(table)[1] <- "term"
  terms <- summary$terms
  if (is.null(terms)) {
    return(table)
  }
  terms$term.p.value <- terms$p.value
  shown <- c("estimate", "conf.low", "conf.high")
  terms[c(shown, "p.value")] <- effects_table(
    terms$term,
    NA,
    terms$estimate,
    terms$std.error,
    level,
    summary$freedom
  )[c(shown, "p.value")]
  terms <- with_statistic(terms)
  if (exponentiate) {
    terms[shown] <- exp(terms[shown])
  }
  table <- merge(terms, table, all = TRUE, sort = FALSE)
  table <- table[order(match(table$term, terms$term)), ]
  own <- which(is.na(table$type))
  table$type[own] <- ifelse(summary$of_pairs[own], "pair", "node")
  `row.names<-`(table, NULL)
}

# Adds the column `statistic` after the errors, and drops any `contrast`.
with_statistic <- function(table) {
  statistic <- list(statistic = table$estimate / table$std.error)
  table$contrast <- NULL
  list2DF(append(table, statistic, match("std.error", names(table))))
}

#' @rdname tidiers
#' @exportS3Method generics::glance
glance.linksmooth_fit <- function(x, ...) {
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

# Average effects for fits on rows.
#
# A smoother shrinks every effect, so the mean change in its predictions is too
# small. What it missed is still in its left-out residuals, and is added back.
# See knn-effects-weights.R for the weights that those get.

effect_control <- list(
  # Changes in the predictions are averaged over at most this many rows.
  rows = 2000,
  # An error that rests on few rows borrows the variance of all the residuals,
  # as if from this many more rows.
  pooled = 20
)

# nolint start: object_name_linter.

#' @rdname average_effects
#' @param times For a survival fit, the times at which to compare the chances of
#'   survival. The result then has a column `time`.
#' @param cause For competing risks, compare the cumulative incidence of this
#'   cause instead.
#' @section Rows:
#' A smoother shrinks every effect, so the mean change in its predictions would
#' be too small. `average_effects()` adds back what the fit missed, from its
#' left-out residuals, with weights that balance the other covariates. This is
#' the debiased estimate of Chernozhukov, Newey and Singh (2022), and its error
#' comes from each row's influence. Censoring may depend on the covariates, as
#' in a Cox model.
#'
#' The effects are on a mean or a chance. For the effect on a quantile, compare
#' [quantile()][predict.knn_cdf] at two values of the covariate.
#'
#' A slope is averaged over the rows that have a value of that covariate. If a
#' category has many small groups, as matched pairs do, other effects are found
#' within those groups. For a response of several classes the result has a
#' column `class`, and for two it is the effect on the chance of the second.
#' @export
average_effects.knn_fit <- function(
  fit,
  terms = NULL,
  newdata = NULL,
  level = 0.95,
  times = NULL,
  cause = NULL,
  ...
) {
  check_dots(...)
  watch_progress("average_effects")
  fit <- mean_fit(check_row_fit(fit))
  level <- check_level(level)
  x <- if (!is.null(newdata)) read_queries(fit, newdata)$x
  if (identical(nrow(x), 0L)) {
    abort("`newdata` has no complete row to average over.")
  }
  columns <- term_columns(fit, terms)
  check_level_counts(fit, columns)
  small <- small_groups(fit)
  tables <- vector("list", length(columns))
  for (own in split(seq_along(columns), columns %in% small)) {
    study <- effect_study(fit, setdiff(small, columns[own]), x, times, cause)
    tables[own] <- lapply(columns[own], column_effects, fit, study, level)
  }
  none <- effects_table(character(), character(), numeric(), numeric(), level)
  table <- do.call(rbind, tables)
  if (is.null(table)) none else table
}

# nolint end

# A category makes small groups if it has this many levels, and fewer than this
# many rows for each.
small_group <- c(levels = 12, rows = 20)

small_groups <- function(fit) {
  levels <- summarise_columns(fit$x)$high
  which(
    !is_number(fit$coding) &
      levels >=
        max(small_group[["levels"]], nrow(fit$x) / small_group[["rows"]])
  )
}

# What all effects share: the `fit`, its `outcome` and `residuals`, the rows `x`
# to average over with their `weight`s, and a function that makes `queries` of
# them. In small `groups`, a row's left-out prediction is mostly the noise of
# the other members. So the fit is made again without those columns, and
# `within()` takes the groups' means out of its residuals.
effect_study <- function(fit, groups, x, times, cause) {
  within <- within_groups(fit$x[, groups, drop = FALSE], row_weights(fit))
  if (length(groups) > 0) {
    x <- x[, -groups, drop = FALSE]
    fit <- fit_without(fit, groups)
  }
  outcome <- effect_outcome(fit, times, cause)
  # A few rows may find an empty window, which the correction makes up for.
  predict <- outcome$predict
  outcome$predict <- function(queries) {
    suppressWarnings(predict(queries), classes = "linksmooth_warning")
  }
  residuals <- outcome$residuals(outcome$predict(left_out_queries(fit)))
  residuals <- within(replace(residuals, is.na(residuals), 0))
  study <- list(
    fit = fit,
    outcome = outcome,
    residuals = residuals,
    within = within
  )
  if (!is.null(x)) {
    x <- spread_rows(x, effect_control$rows)
    queries <- function(x) new_queries(fit, x)
    return(c(study, list(x = x, weight = rep(1, nrow(x)), queries = queries)))
  }
  sorted <- sample_order(fit)
  rows <- utils::head(sorted$rows, effect_control$rows)
  c(
    study,
    list(
      x = fit$x[rows, , drop = FALSE],
      rows = rows,
      weight = sample_weights(fit, sorted, length(rows)),
      queries = function(x) left_out_queries(fit, rows, x)
    )
  )
}

# The table for one of the `whole` fit's columns.
column_effects <- function(column, whole, study, level) {
  name <- whole$coding$names[column]
  note_progress(name)
  fit <- study$fit
  column <- match(name, fit$coding$names)
  flag <- match(sprintf("is.na(%s)", name), fit$coding$names)
  weight <- study$weight * if (is.na(flag)) 1 else study$x[, flag] == 1
  study$weight <- weight / sum(weight)
  balance <- balancing_weights(fit, column, study$within, study$residuals)
  contrasts <- if (column <= fit$coding$d) slope_contrast else level_contrasts
  tables <- lapply(
    contrasts(fit, column, study$x[, column]),
    function(contrast) {
      ends <- lapply(contrast[c("high", "low")], function(at) {
        `[<-`(study$x, , column, at)
      })
      effect <- corrected_effect(ends, contrast$span, balance, study)
      table <- effects_table(
        name,
        contrast$label,
        effect$estimate,
        effect$error,
        level,
        effect$freedom
      )
      key <- study$outcome$key
      if (is.null(key)) table else cbind(table[1:2], key, table[-(1:2)])
    }
  )
  do.call(rbind, tables)
}

# The mean change from the `low` to the `high` of some `ends`, over their
# `span`.
corrected_effect <- function(ends, span, balance, study) {
  means <- lapply(ends, function(x) study$outcome$predict(study$queries(x)))
  change <- (means$high - means$low) / span
  change[is.na(change)] <- 0
  mean <- colSums(study$weight * change)
  pull <- balance$pull(ends, study$weight / span)
  estimate <- mean + colSums(pull * study$residuals)
  parts <- pull * balance$noise
  pooled <- sum(pull^2) * colMeans(balance$noise^2)
  if (!is.null(study$rows)) {
    parts[study$rows, ] <- parts[study$rows, ] +
      study$weight * (change - rep(mean, each = nrow(change)))
  }
  # A few rows with no event among them must not look certain.
  own <- colSums(parts^2)
  count <- sum(pull^2)^2 / sum(pull^4)
  freedom <- count + effect_control$pooled
  variance <- pmax(
    own,
    (count * own + effect_control$pooled * pooled) / freedom
  )
  list(
    estimate = unname(estimate),
    error = unname(sqrt(variance)),
    freedom = freedom
  )
}

# A slope is taken over this share of a standard deviation to either side, or
# less if that would pass this share of the rows.
slope_step <- c(sd = 0.25, rows = 0.1)

# A contrast has a `label`, and the `high` and `low` values of its column for
# the rows that are `at` some values, with the `span` to divide by.
slope_contrast <- function(fit, column, at) {
  x <- fit$x[, column]
  typical <- typical_values(x)
  place <- findInterval(at, typical)
  reach <- function(by) {
    typical[clamp(place + round(by * length(typical)), 1, length(typical))]
  }
  near <- (reach(slope_step[["rows"]]) - reach(-slope_step[["rows"]])) / 2
  # A coarse covariate goes at least as far as its next value.
  step <- pmax(
    pmin(near, slope_step[["sd"]] * stats::sd(fenced(x))),
    stats::median(diff(unique(typical)))
  )
  high <- pmin(pmax(at, min(x)) + step, max(x))
  low <- pmax(pmin(at, max(x)) - step, min(x))
  list(list(label = "slope", high = high, low = low, span = high - low))
}

level_contrasts <- function(fit, column, at) {
  name <- fit$coding$names[column]
  levels <- c(fit$coding$kinds[[name]]$levels, "(missing)")
  codes <- shown_values(fit$x[, column], fit$coding$kinds[[name]])
  lapply(codes[-1], function(code) {
    list(
      label = paste(levels[code], "-", levels[codes[1]]),
      high = code,
      low = codes[1],
      span = 1
    )
  })
}

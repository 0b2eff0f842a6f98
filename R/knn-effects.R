# Average effects for fits on rows.
#
# A smoother shrinks every effect, so the mean change in its predictions is too
# small. What it missed is still in its left-out residuals, and is added back
# with weights from a model of the covariate given the others (Robins, Rotnitzky
# and Zhao, 1994; Chernozhukov, Newey and Singh, 2022).

effect_control <- list(
  # Changes in the predictions are averaged over at most this many rows.
  rows = 2000,
  # A slope is taken over this many standard deviations to either side.
  step = 0.25,
  # No row's chance of its level is taken to be below this share of the level's
  # overall chance, nor are its odds of being in `newdata` trusted beyond that.
  least_chance = 0.05
)

#' @rdname average_effects
#' @param times For a survival fit, the times at which to compare the chances of
#'   survival. The result then has a column `time`.
#' @param cause For competing risks, compare the cumulative incidence of this
#'   cause instead.
#' @section Rows:
#' A smoother shrinks every effect, so the mean change in its predictions would
#' be too small. `average_effects()` adds back what the fit missed, from its
#' left-out residuals and an additive model of each covariate given the others.
#' This is the doubly robust estimate, and its error comes from each row's
#' influence. Censoring is taken to be independent of the covariates. For a
#' response of several classes the result has a column `class`, and for two it
#' is the effect on the chance of the second.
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
  fit <- check_row_fit(fit)
  level <- check_level(level)
  outcome <- effect_outcome(fit, times, cause)
  sorted <- sample_order(fit)
  residuals <- outcome$residuals(outcome$predict(left_out_queries(fit)))
  target <- effect_target(fit, newdata, sorted)
  tables <- lapply(term_columns(fit, terms), function(column) {
    contrasts <- if (column <= fit$coding$d) slope_contrast else level_contrasts
    lapply(contrasts(fit, column, sorted), function(contrast) {
      effect <- corrected_effect(contrast, outcome$predict, residuals, target)
      table <- effects_table(
        fit$coding$names[column],
        contrast$label,
        effect$estimate,
        effect$error,
        level
      )
      if (is.null(outcome$key)) {
        table
      } else {
        cbind(table[1:2], outcome$key, table[-(1:2)])
      }
    })
  })
  none <- effects_table(character(), character(), numeric(), numeric(), level)
  table <- do.call(rbind, unlist(tables, recursive = FALSE))
  if (is.null(table)) none else table
}

# The columns of the coded covariates that belong to some `terms`, in the order
# of the formula.
term_columns <- function(fit, terms = NULL) {
  owner <- column_terms(fit$coding)
  known <- intersect(names(fit$coding$kinds), owner)
  terms <- if (is.null(terms)) {
    known
  } else {
    vapply(terms, check_choice, "", "terms", known)
  }
  own <- fit$coding$kept <= sum(vapply(fit$coding$kinds, `[[`, 0, "width"))
  unlist(
    lapply(terms, function(term) which(owner == term & own)),
    use.names = FALSE
  )
}

# The term that each coded column comes from. A flag for missing values belongs
# to its number.
column_terms <- function(coding) {
  terms <- rep(names(coding$kinds), vapply(coding$kinds, `[[`, 0, "width"))
  c(terms, terms[coding$gaps$flagged])[coding$kept]
}

# `predict(queries)` gives a matrix of means, `residuals()` turns those of the
# training rows into residuals, and the `key` says what the columns are.
effect_outcome <- function(fit, times, cause) {
  if (fit$tuning$estimator == "knn_copula") {
    abort("A copula has no mean, and so no average effects.")
  }
  if (fit$tuning$estimator == "knn_survival") {
    return(survival_outcome(fit, times, cause))
  }
  if (!is.null(times) || !is.null(cause)) {
    abort("`times` and `cause` are for a fit by knn_survival().")
  }
  plain <- list(errors = FALSE)
  levels <- fit$response$levels
  if (is.null(levels)) {
    mean <- function(queries) {
      if (fit$tuning$estimator == "knn_linear") {
        return(cbind(predict_plane(fit, queries, plain, "response")))
      }
      cbind(predict_mean(fit, queries, plain))
    }
    return(list(predict = mean, residuals = function(means) fit$y - means))
  }
  shown <- if (length(levels) == 2) 2 else seq_along(levels)
  list(
    predict = function(queries) {
      predict_prob(fit, queries, plain)[, shown, drop = FALSE]
    },
    residuals = function(means) outer(fit$y[, 1], shown, "==") - means,
    key = if (length(shown) > 1) data.frame(class = levels)
  )
}

survival_outcome <- function(fit, times, cause) {
  if (ncol(fit$y) > 2) {
    abort("Average effects need every row to be followed from time 0.")
  }
  times <- check_numbers(times, "times", 0, max(fit$y[, 1]))
  type <- if (is.null(cause)) "survival" else "incidence"
  cause <- read_cause(fit, cause, type)
  alive <- outer(fit$y[, 1], times, ">")
  state <- if (cause == 0) alive else !alive & fit$y[, 2] == cause
  list(
    predict = function(queries) {
      predict_curve(fit, queries, list(errors = FALSE), type, times, cause)
    },
    residuals = function(means) {
      censoring_weights(fit$y, times, row_weights(fit)) * (state - means)
    },
    key = data.frame(time = times)
  )
}

# The rows `x` to average over, with their `weight`s and a function that makes
# `queries` of them; and the weight that each training row has on their
# `behalf`.
effect_target <- function(fit, newdata, sorted) {
  weight <- row_weights(fit)
  if (is.null(newdata)) {
    rows <- utils::head(sorted$rows, effect_control$rows)
    return(list(
      x = fit$x[rows, , drop = FALSE],
      rows = rows,
      weight = sample_weights(fit, sorted, length(rows)),
      queries = function(x) left_out_queries(fit, rows, x),
      behalf = weight / sum(weight)
    ))
  }
  x <- read_queries(fit, newdata)$x
  if (nrow(x) == 0) {
    abort("`newdata` has no complete row to average over.")
  }
  both <- list(
    x = rbind(fit$x, x),
    y = cbind(rep(0:1, c(nrow(fit$x), nrow(x)))),
    coding = fit$coding
  )
  both$weights <- c(weight, rep(1, nrow(x)))
  odds <- exp(trend_scores(fit_row_trend(both, "knn_cdf"), fit$x)[, 1])
  weight <- weight *
    pmin(odds, stats::weighted.mean(odds, weight) / effect_control$least_chance)
  x <- spread_rows(x, effect_control$rows)
  list(
    x = x,
    weight = rep(1 / nrow(x), nrow(x)),
    queries = function(x) new_queries(fit, x),
    behalf = weight / sum(weight)
  )
}

# A contrast has a `label`; `ends(x)`, the two values of its `column` for each
# row and the `span` to divide by; and `pull(behalf)`, each residual's weight.
corrected_effect <- function(contrast, predict, residuals, target) {
  ends <- contrast$ends(target$x[, contrast$column])
  at <- function(values) {
    target$x[, contrast$column] <- values
    # A few moved rows may find an empty window, which the residuals make up
    # for.
    suppressWarnings(predict(target$queries(target$x)), "linksmooth_warning")
  }
  change <- (at(ends$high) - at(ends$low)) / ends$span
  change[is.na(change)] <- 0
  mean <- colSums(target$weight * change)
  own <- target$weight * (change - rep(mean, each = nrow(change)))
  missed <- contrast$pull(target$behalf) *
    replace(residuals, is.na(residuals), 0)
  estimate <- mean + colSums(missed)
  if (!is.null(target$rows)) {
    missed[target$rows, ] <- missed[target$rows, ] + own
  }
  list(estimate = unname(estimate), error = unname(sqrt(colSums(missed^2))))
}

# A model in which one covariate is the response to the others.
covariate_model <- function(fit, column, levels = NULL) {
  model <- without_columns(fit, column)
  model[c("y", "response")] <- list(
    fit$x[, column, drop = FALSE],
    list(levels = levels)
  )
  model
}

without_columns <- function(model, columns) {
  kept <- !seq_len(ncol(model$x)) %in% columns
  model$x <- model$x[, kept, drop = FALSE]
  model$coding$d <- sum(kept & is_number(model$coding))
  model$coding$names <- model$coding$names[kept]
  model
}

# A covariate of which the others leave less than this share of the variance has
# no effect of its own.
least_own_variance <- 1e-4

slope_contrast <- function(fit, column, sorted) {
  x <- fit$x[, column]
  model <- covariate_model(fit, column)
  trend <- fit_row_trend(model, "plain", sorted)
  own <- standardised(x) - left_out_scores(trend, model$x)[, 1]
  step <- effect_control$step * stats::sd(x)
  pull <- function(behalf) {
    own <- own - sum(behalf * own)
    behalf *
      own /
      sum(behalf * own * x) *
      if (mean(own^2) < least_own_variance) NA else 1
  }
  ends <- function(at) {
    # Within the data, and for a coarse covariate as far as its next value.
    step <- max(step, stats::median(diff(unique(typical_values(x)))))
    high <- clamp(at + step, min(min(x) + step, max(x)), max(x))
    low <- clamp(at - step, min(x), max(max(x) - step, min(x)))
    list(high = high, low = low, span = high - low)
  }
  list(list(label = "slope", column = column, ends = ends, pull = pull))
}

level_contrasts <- function(fit, column, sorted) {
  name <- fit$coding$names[column]
  x <- fit$x[, column]
  levels <- c(fit$coding$kinds[[name]]$levels, "(missing)")[seq_len(max(x))]
  model <- covariate_model(fit, column, levels)
  trend <- fit_row_trend(model, "knn_cdf", sorted)
  chances <- trend_chances(trend, left_out_scores(trend, model$x))
  given <- match(levels, trim_text(as.character(fit$level_order[[name]])))
  codes <- intersect(order(given), x)
  share <- function(code, behalf) {
    chance <- pmax(
      chances[, code],
      effect_control$least_chance * mean(x == code)
    )
    weight <- behalf * (x == code) / chance
    weight / sum(weight)
  }
  lapply(codes[-1], function(code) {
    list(
      label = paste(levels[code], "-", levels[codes[1]]),
      column = column,
      ends = function(at) list(high = code, low = codes[1], span = 1),
      pull = function(behalf) share(code, behalf) - share(codes[1], behalf)
    )
  })
}

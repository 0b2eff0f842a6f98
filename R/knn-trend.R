# The trend of a tuned fit on rows.
#
# Neighbours can follow only a few covariates at once. An additive model sums up
# all of them in a score, which is then one more coordinate of the distance and
# of the plane. Classes have a score for each split of a tree of them, survival
# one for each cause, and a copula one for each margin and for their dependence.

# More rows would make the trend little better beside the neighbours' noise.
most_trend_rows <- 4e4

# A response is replaced by its normal scores if its tails are heavier than
# this kurtosis, or it is more skewed than this.
plain_shape <- c(skewness = 1.5, kurtosis = 8)

# The `bases`, and for each score its `coefficients`, their `covariances`, the
# mean `information` in a row, whether it is `flat`, the `scores` of all rows,
# and the `shift` of each of the `rows` on leaving it out. Each covariate has
# its `chances` of mattering to some score, and for `screening` the size of its
# effects that the scores have `missed`. Rows are sampled in the order `sorted`.
fit_row_trend <- function(
  model,
  estimator,
  sorted = sample_order(model),
  screening = FALSE
) {
  rows <- utils::head(sorted$rows, most_trend_rows)
  x <- model$x[rows, , drop = FALSE]
  y <- model$y[rows, , drop = FALSE]
  weight <- row_weights(model)[rows]
  # Unequal weights say no more than this many equal ones would.
  weight <- weight * sum(weight) / sum(weight^2)
  trend <- list(bases = additive_bases(x, model$coding$d), rows = rows)
  z <- additive_columns(trend$bases, x)
  layout <- additive_layout(trend$bases)
  signs <- NULL
  if (estimator == "knn_survival") {
    trend$fits <- lapply(survival_causes(model), function(cause) {
      fit_additive_hazard(z, layout, y, has_cause(y, cause), weight)
    })
    if (screening) {
      signs <- timing_signs(y, survival_causes(model), trend$fits, z, weight)
    }
  } else if (is_classified(model, estimator)) {
    trend$values <- class_values(model)
    class <- match(y, trend$values)
    trend$splits <- class_splits(z, class, length(trend$values))
    trend$fits <- lapply(asplit(trend$splits, 2), function(side) {
      fit_split(z, layout, side[class], weight)
    })
  } else {
    trend <- fit_numeric_trend(trend, model, z, layout, weight)
    if (screening && ncol(y) == 1) {
      signs <- shape_signs(model$y, rows, trend$fits[[1]], z, estimator)
    }
  }
  if (!is.null(signs)) {
    trend$missed <- missed_effects(signs, trend, z, weight, ncol(x))
  }
  fits <- trend$fits
  part <- function(name) lapply(fits, `[[`, name)
  trend$fits <- NULL
  trend$coefficients <- as_columns(part("coefficients"), ncol(z))
  c(
    trend,
    list(
      chances = by_covariate(do.call(pmax, part("chances")), layout, ncol(x)),
      flat = vapply(part("chances"), function(chances) all(chances == 0), NA),
      covariances = part("covariance"),
      information = unlist(part("information")),
      scores = trend_scores(trend, model$x),
      shift = as_columns(part("shift"), length(rows))
    )
  )
}

# Adds the `fits` of numeric responses. A copula gets what is `left` of its
# margins, and a third fit to their product.
fit_numeric_trend <- function(trend, model, z, layout, weight) {
  rows <- trend$rows
  fit_mean <- function(y) fit_additive_mean(z, layout, y[rows], weight)
  y <- apply(model$y, 2, tame_response)
  trend$fits <- fits <- apply(y, 2, fit_mean, simplify = FALSE)
  if (ncol(y) == 2) {
    margins <- as_columns(lapply(fits, `[[`, "coefficients"), ncol(z))
    left <- y - additive_predict(trend$bases, margins, model$x)
    trend$left <- left <- apply(left, 2, standardised)
    trend$fits[[3]] <- fit_mean(standardised(left[, 1] * left[, 2]))
  }
  trend
}

# `values` for the covariates that have a basis, among all `count`.
by_covariate <- function(values, layout, count) {
  replace(numeric(count), unique(layout$column)[-1], values)
}

# The trend for settings that were tuned before, or NULL if they have none.
retrace_trend <- function(model, tuning) {
  if (is.null(tuning$trend)) {
    return(NULL)
  }
  trend <- fit_row_trend(model, tuning$estimator)
  if (
    ncol(trend$coefficients) != length(tuning$trend) ||
      is.null(trend$splits) != is.null(tuning$trust)
  ) {
    abort("`tuning` was found for a response with other classes or causes.")
  }
  trend
}

standardised <- function(x) {
  spread <- summarise_columns(x, TRUE)$sd
  (x - mean(x)) / if (spread > 0) spread else 1
}

# As (rank(x) - 1 / 2) / length(x), but quicker on many rows.
uniform_scores <- function(x) {
  apply_scale(learn_scale(cbind(x), 1, "rank"), cbind(x))[, 1]
}

tame_response <- function(y) {
  standardised(if (is_plain(y)) y else stats::qnorm(uniform_scores(y)))
}

is_plain <- function(y) {
  y <- standardised(y)
  squares <- y * y
  all(c(abs(mean(squares * y)), mean(squares * squares)) <= plain_shape)
}

trend_scores <- function(trend, x) {
  additive_predict(trend$bases, trend$coefficients, x)
}

with_scores <- function(trend, x, shift = 0) {
  if (is.null(trend)) x else cbind(trend_scores(trend, x) + shift, x)
}

left_out_shift <- function(trend, rows) {
  if (is.null(trend)) {
    return(0)
  }
  shift <- trend$shift[match(rows, trend$rows), , drop = FALSE]
  replace(shift, is.na(shift), 0)
}

# The posterior variance of each score, for each row of `x`.
score_variances <- function(trend, x) {
  parts <- lapply(chunk_ranges(nrow(x), most_trend_rows), function(rows) {
    z <- additive_columns(trend$bases, x[rows, , drop = FALSE])
    as_columns(lapply(trend$covariances, quadratic_forms, z = z), length(rows))
  })
  do.call(rbind, c(list(trend$shift[0, , drop = FALSE]), parts))
}

# A score is never ranked, since a plane must be straight in it. It is level
# beyond this many times its range.
score_reach <- 1

# The scale of `count` scores that stand before `d` numbers in `x`.
scale_with_scores <- function(x, d, count, method) {
  scale <- learn_scale(x, d + count, method)
  for (k in seq_len(count)) {
    ends <- range(x[, k])
    ends[2] <- max(ends[2], ends[1] + sqrt(least_dispersion))
    scale$centre[k] <- if (method == "rank") 0 else ends[1]
    scale$spread[k] <- if (method == "rank") 1 else ends[2] - ends[1]
    if (method == "rank") {
      scale$ranks[[k]] <- list(
        knots = widened(ends, score_reach),
        ranks = widened(0:1, score_reach)
      )
    }
  }
  scale
}

# How much the scores vary with each covariate.
trend_importance <- function(trend, count) {
  column <- additive_layout(trend$bases)$column
  sqrt(sum_by(rowSums(trend$coefficients^2), column + 1, count + 1)[-1])
}

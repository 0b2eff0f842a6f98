# Which covariates a tuned fit on rows uses, and on what scales.
#
# A search among the weights of many covariates always finds some that lower the
# held-out loss by luck. So it starts from those for which an additive model
# finds evidence. The rest may act only together, and get in if a fit with all
# of them is clearly better.

screen_control <- list(
  # A covariate is evident if its chance of mattering is above this.
  evident = 0.5,
  # The fit with all must gain this many standard errors, and for each further
  # covariate this share of the loss over the number of rows, as in AIC.
  errors = 2,
  each = 1.5,
  # The covariate with most effects that the trend missed is tried with these
  # weights in turn, and with it those that have at least this share as much.
  missed = c(0.7, 2.5),
  least_missed = 0.5
)

# The `trend`, if the fit is to have one; each covariate's `importance` to it
# and the effects that it `missed`; which covariates are `evident`; and which of
# the trend's scores are `of_use` in the distance.
screen_covariates <- function(model, estimator, sorted) {
  p <- ncol(model$x)
  wanted <- switch(
    estimator,
    knn_copula = TRUE,
    knn_cdf = p > 1 || is_classified(model, estimator),
    knn_survival = p > 1,
    FALSE
  )
  kind <- if (is.null(model$response$levels)) estimator else "knn_cdf"
  check_scalable(model)
  trend <- fit_row_trend(model, kind, sorted, screening = TRUE)
  evident <- trend$chances > screen_control$evident
  # The neighbours follow a single covariate as well as a curve in it does.
  alone <- sum(evident) == 1 && ncol(trend$scores) == 1 && is.null(trend$splits)
  missed <- if (any(trend$missed > 0)) trend$missed / max(trend$missed)
  if (!any(evident) && !is.null(missed)) {
    evident <- missed > 0
  }
  list(
    trend = if (wanted) trend,
    missed = missed,
    importance = trend_importance(trend, p),
    evident = evident,
    of_use = !trend$flat & !alone
  )
}

# Placing the ends of each number raises the error for one with no usable scale.
check_scalable <- function(model) {
  ends <- summarise_columns(model$x)
  ends <- rbind(ends$low, ends$high)
  apply_scale(learn_scale(ends, model$coding$d, "range"), ends)
}

# The `settings` with first weights for the covariates that are `allowed`, as
# many of them as the distance has room for.
starting_among <- function(allowed, settings, screen, search) {
  trial <- search$trial
  kept <- allowed &
    is_leading(screen$importance, trial$coding$names, metric_control$covariates)
  weights <- first_weights(settings, trial, search$scorer, kept)
  trend <- search$scorer[["trend"]]
  if (is.null(trend)) {
    trend <- tuning_starts[[settings$estimator]]$trend
  }
  weights[seq_len(ncol(trial$scores))] <- screen$of_use * as.double(trend)
  with_weights(settings, weights / max(weights, 1), trial)
}

# The `best` settings on the evident covariates, or a rival on all of them.
admit_others <- function(best, settings, screen, search) {
  others <- sum(!screen$evident)
  if (others == 0) {
    return(best)
  }
  rival <- search$try(starting_among(TRUE, settings, screen, search))
  charge <- abs(rival$loss) *
    screen_control$each *
    others /
    search$size +
    screen_control$errors * gain_error(best, rival, search$trial$weight)
  if (improves(rival$loss + charge, best$loss)) rival else best
}

# The weights follow the centre, and so pass over a covariate whose effects the
# trend has `missed`. It is tried with more weight.
weigh_missed <- function(best, missed, search) {
  if (is.null(missed)) {
    return(best)
  }
  missed <- c(numeric(ncol(search$trial$scores)), missed)
  for (level in screen_control$missed) {
    least <- level * missed * (missed >= screen_control$least_missed)
    if (all(least <= 2 * best$relative)) {
      next
    }
    weights <- pmax(best$relative, least)
    raised <- with_weights(best, weights / max(weights), search$trial)
    raised <- search$try(raised, c(1, 1 / k_stride))
    if (!improves(raised$loss, best$loss)) {
      break
    }
    best <- raised
  }
  best
}

# A plane would be carried far off by a new value of a covariate with heavy
# tails, and the few rows that are left out may not show it. The kurtosis of a
# sample cannot exceed its size, so the limit is this share of the rows, between
# these ends.
wild_kurtosis <- c(share = 0.1, least = 8, most = 60)

fair_scales <- function(trial) {
  numbers <- ncol(trial$scores) + seq_len(trial$coding$d)
  kurtosis <- vapply(
    numbers,
    function(k) {
      x <- trial$scaled("sd")[, k]
      # The ranks of a rare dummy are no tamer than it is.
      if (is_two_valued(x)) 0 else mean(standardised(x)^4)
    },
    0
  )
  limit <- clamp(
    wild_kurtosis[["share"]] * length(trial$rows),
    wild_kurtosis[["least"]],
    wild_kurtosis[["most"]]
  )
  c(if (all(kurtosis < limit)) "sd", "rank")
}

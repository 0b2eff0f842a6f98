# The scorers for survival. See knn-scores.R.

# Curves are judged when these shares of the events have happened.
scored_times <- c(0.15, 0.4, 0.65, 0.9)

# No one time counts for more of the events, or ties could leave only that time.
most_tied <- 0.1

# No row stands in for more than one over this many that were censored.
least_uncensored <- 0.05

survival_scorer <- function(trial, causes) {
  y <- trial$y
  ends <- if (any(y[, 2] > 0)) y[y[, 2] > 0, 1] else y[, 1]
  times <- judged_times(y, ends)
  scorer <- if (ncol(y) > 2) {
    hazard_scorer(y, trial$held, times, causes)
  } else {
    brier_scorer(y, trial$held, times, causes)
  }
  grid <- time_grid(y, ends, times)
  scorer$y <- grid$y
  each <- scorer$losses
  scorer$losses <- function(fit, ks) {
    parts <- lapply(causes, function(cause) {
      each(fit, ks, cause, at = grid$at, grid = max(grid$at))
    })
    Reduce(`+`, parts)
  }
  scorer
}

# `ends` are the times of the events. One that nobody outlives tells nothing.
judged_times <- function(y, ends) {
  runs <- rle(sort(ends))
  weight <- pmin(runs$lengths, max(most_tied * length(ends), 1))
  last <- length(weight)
  weight[last] <- weight[last] * any(known_alive(y, runs$values[last]))
  unique(weighted_quantiles(runs$values, weight, scored_times))
}

# Trial fits see only which of this many spans, with equally many events, holds
# each time. Their curves then need no sorting.
grid_spans <- 20

# Returns `y` and the `times`, as `at`, in whole numbers of spans. A row that
# enters or is censored is at risk in a span if it is so at the median event.
time_grid <- function(y, ends, times) {
  ends <- sort(ends[ends <= max(times)])
  edges <- ends[ceiling(length(ends) * seq_len(grid_spans) / grid_spans)]
  edges <- sort(unique(c(edges, times)))
  through <- findInterval(edges, ends)
  medians <- ends[(c(0, through[-length(edges)]) + 1 + through) %/% 2]
  span <- findInterval(y[, 1], edges, left.open = TRUE) + 1
  y[, 2] <- y[, 2] * (span <= length(edges))
  y[, -2] <- findInterval(y[, -2], medians)
  struck <- y[, 2] > 0
  y[struck, 1] <- span[struck]
  y[struck, -(1:2)] <- pmin(y[struck, -(1:2)], span[struck] - 1)
  list(y = y, at = as.double(match(times, edges)))
}

# Is each row known to be alive at each of the `times`?
known_alive <- function(y, times) {
  outer(y[, 1], times, ">") | outer(y[, 1], times, "==") & y[, 2] == 0
}

# A column for each of the `times`. A row whose state is then known stands in
# for those like it that were censored before, at a rate in proportion to
# `risk`.
censoring_weights <- function(y, times, weight = rep(1, nrow(y)), risk = 1) {
  ends <- sort(unique(y[, 1]))
  at <- match(y[, 1], ends)
  censored <- sum_by(weight * (y[, 2] == 0), at, length(ends))
  # A row with an event at some time is not there to be censored then.
  own <- sum_by(weight * risk * (y[, 2] > 0), at, length(ends))
  at_risk <- rev(cumsum(rev(sum_by(weight * risk, at, length(ends))))) - own
  curve <- c(1, cumprod(clamp(1 - censored / pmax(at_risk, 1e-300), 0)))
  before <- findInterval(outer(y[, 1], times, pmin), ends, left.open = TRUE)
  (known_alive(y, times) | y[, 2] > 0) /
    pmax(curve[before + 1]^risk, least_uncensored)
}

brier_scorer <- function(y, held, times, causes) {
  weight <- censoring_weights(y, times)
  struck <- function(cause) outer(y[, 1], times, "<=") & has_cause(y, cause)
  targets <- lapply(causes, function(cause) {
    overall <- colSums(weight * struck(cause)) / colSums(weight)
    weight * (struck(cause) - rep(overall, each = nrow(y)))
  })
  list(
    name = "Brier score",
    targets = do.call(cbind, targets),
    losses = function(fit, ks, cause, ...) {
      truth <- struck(cause)[held, ]
      losses_by_k(
        fit,
        ks,
        "incidence",
        ...,
        cause = cause,
        loss = function(p, n_eff) {
          weight[held, ] * (truth - p)^2
        }
      )
    }
  )
}

# Rows that enter late have no Brier score from the start. Between each two of
# the times they have a Poisson deviance, for their share of the hazard there.
# A rate is drawn toward the overall one by this many events, so none is zero.
prior_events <- 1 / 2

hazard_scorer <- function(y, held, times, causes) {
  events <- sort(unique(y[y[, 2] > 0, 1]))
  at_risk <- findInterval(events, sort(y[, 3]), left.open = TRUE) -
    findInterval(events, sort(y[, 1]), left.open = TRUE)
  hazard <- c(
    0,
    cumsum(tabulate(match(y[y[, 2] > 0, 1], events), length(events)) / at_risk)
  )
  clock <- function(time) hazard[findInterval(time, events) + 1]
  steps <- function(x) x - cbind(0, x[, -ncol(x), drop = FALSE])
  overall <- rep(pmax(diff(c(0, clock(times))), 1e-300), each = nrow(y))
  passed <- function(time) steps(outer(clock(time), clock(times), pmin))
  expected <- passed(y[, 1]) - passed(y[, 3])
  struck <- function(cause) {
    steps(outer(y[, 1], times, "<=") * has_cause(y, cause))
  }
  targets <- lapply(causes, function(cause) {
    rowSums(
      struck(cause) -
        expected * sum(has_cause(y, cause)) / max(sum(y[, 2] > 0), 1)
    )
  })
  list(
    name = "Poisson deviance",
    targets = do.call(cbind, targets),
    losses = function(fit, ks, cause, ...) {
      count <- struck(cause)[held, ]
      usual <- matrix(overall, nrow(y))[held, ]
      losses_by_k(
        fit,
        ks,
        "cumhaz",
        ...,
        cause = cause,
        loss = function(hazard, n_eff) {
          worth <- outer(n_eff, colMeans(expected))
          ratio <- (worth * steps(hazard) / usual + prior_events) /
            (worth + prior_events)
          2 * rowSums(expected[held, ] * ratio - count * log(ratio))
        }
      )
    }
  )
}

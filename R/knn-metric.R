# How much each covariate counts in a tuned fit's distance.
#
# A covariate starts with the root mean square of its local slopes, less what
# noise alone would give. All the weights then follow the gradient of the
# held-out loss together, which costs little more than one trial fit a step.
#
# Here the scores of a trend are covariates like the others, and `weights` are
# per standard deviation.

metric_control <- list(
  # The distance has at most this many covariates, and the plane this many. The
  # rest count through the trend.
  covariates = 20,
  plane = 10,
  # Slopes are found at this many rows, and again under the weights they give.
  slope_rows = 250,
  slope_rounds = 2,
  # Beside the greatest weight, none starts below the first share, and one that
  # ends below the second is dropped if that does no harm.
  least = c(start = 0.03, end = 0.12),
  # A trend whose weight ends below this share is tried without.
  weak_trend = 0.4,
  # The most that a step can change the log of a weight.
  steps = c(0.9, 0.8, 0.7, 0.6, 0.45, 0.3),
  # A derivative of this many standard errors gets most of that step.
  sure = 1.5,
  # It is found among at most this many times the root of the rows, as
  # neighbours. Wider ones are slower, and cannot see fine structure.
  k = 1.2
)

# Turns `weights` into the fields that a fit's settings have, and keeps them as
# they are in `relative`.
with_weights <- function(settings, weights, trial) {
  settings$relative <- weights
  count <- length(weights) - length(trial$coding$names)
  scaled <- weights * trial$unit(settings$scale)
  if (count > 0) {
    settings$trend <- scaled[seq_len(count)]
  }
  settings$weights <- scaled[count + seq_along(trial$coding$names)]
  leading <- is_leading(weights, names(weights), metric_control$plane)
  settings$flat <- names(weights)[
    weights > 0 & !leading & seq_along(weights) > count
  ]
  settings
}

# The first weights, without the trend's, for the covariates that are `kept`.
first_weights <- function(settings, trial, scorer, kept) {
  count <- ncol(trial$scores)
  weights <- c(
    numeric(count),
    kept & !trial$coding$names %in% trial$coding$strata
  )
  names(weights) <- c(sprintf("(trend %d)", seq_len(count)), trial$coding$names)
  plane <- list(estimator = "knn_cdf", degree = 1, ridge = 0, taper = 0)
  settings[names(plane)] <- plane
  for (round in seq_len(metric_control$slope_rounds * (sum(weights) > 1))) {
    settings <- with_weights(settings, weights, trial)
    settings$flat <- NULL
    used <- weights > 0
    slopes <- slope_sizes(settings, trial, scorer$targets) * weights[used]
    if (max(slopes) > 0) {
      weights[used] <- pmax(
        slopes / max(slopes),
        metric_control$least[["start"]]
      )
    }
  }
  weights
}

# A slope that noise explains keeps this share of its mean square.
least_signal <- 1 / 50

# Each coordinate's typical slope.
slope_sizes <- function(settings, trial, targets) {
  fit <- trial$fit(settings, targets)
  columns <- length(fit$space$plane)
  n <- nrow(targets)
  k <- as.integer(min(n - 1, max(4 * columns + 10, 2 * sqrt(n))))
  queries <- take_rows(
    fit$queries,
    utils::head(trial$held, metric_control$slope_rows)
  )
  local <- run_request(
    queries,
    new_request(fit, "slopes", k = k, own_ridge = 1)
  )
  means <- matrix(colMeans(local$value, na.rm = TRUE), columns)
  sizes <- sqrt(pmax(means[, 1] - means[, 2], means[, 1] * least_signal))
  # A covariate that is constant in every neighbourhood keeps its standing.
  replace(sizes, !is.finite(sizes), max(sizes, 0, na.rm = TRUE) / 2)
}

# Takes steps downhill, each on a batch of the held rows.
follow_gradient <- function(settings, trial, scorer) {
  steps <- metric_control$steps
  weights <- settings$relative
  if (sum(weights > 0) < 2) {
    return(settings)
  }
  for (step in seq_along(steps)) {
    held <- unique(
      ((step - 1) * trial$batch + seq_len(trial$batch) - 1) %%
        length(trial$held) +
        1
    )
    slopes <- loss_gradient(settings, trial, scorer, held)
    total <- colSums(slopes)
    noise <- colSums(slopes^2) * metric_control$sure^2
    move <- -steps[step] * total / sqrt(total^2 + noise)
    move[!is.finite(move) | noise < 1e-18 * max(noise)] <- 0
    used <- row_space(trial$coding, settings)$used
    weights[used] <- weights[used] * exp(move[seq_len(sum(used))])
    weights <- weights / max(weights)
    settings <- with_weights(settings, weights, trial)
  }
  settings
}

# The derivative of each `held` row's loss by the log of each weight in use.
loss_gradient <- function(settings, trial, scorer, held) {
  fit <- trial$fit(scorer$guided(settings), scorer$guides)
  # Without a ridge, a plane needs enough rows for all its slopes.
  least <- if (settings$ridge == 0) least_k(fit)
  k <- min(settings$k, max(metric_control$k * sqrt(length(trial$rows)), least))
  request <- new_request(fit, "gradient", k = as.integer(k))
  local <- run_request(take_rows(fit$queries, held), request)
  means <- seq_len(ncol(scorer$guides))
  pulls <- trial$weight[held] *
    scorer$pulls(
      local$value[, means, drop = FALSE],
      c(local$n_eff),
      held,
      settings
    )
  parts <- local$value[, -means, drop = FALSE] * c(pulls)
  parts[is.na(parts)] <- 0
  t(rowsum(t(parts), (seq_len(ncol(parts)) - 1) %/% length(means)))
}

pruned <- function(weights) {
  replace(weights, weights < metric_control$least[["end"]] * max(weights), 0)
}

leading_count <- function(weights) sum(weights > 0.1 * max(weights, 0))

# Which are the `most` greatest? Ties go by name, not by the order of the terms.
is_leading <- function(sizes, names, most) {
  order(steady_order(-signif(sizes, 6), as.character(names))) <= most
}

# Trial fits for tuning.

worth_tuning <- function(model) {
  nrow(model$x) >= 5 && ncol(model$x) > 0 && any(t(model$y) != model$y[1, ])
}

# A sample of at most `most` rows, of which `most_held` are predicted, each
# without itself. Both depend only on the rows' values, not on their order.
new_trial <- function(model, most, most_held) {
  sorted <- value_order(model$x, model$y)
  rows <- utils::head(sorted[order(scramble(seq_along(sorted)))], most)
  held <- seq_len(min(length(rows), most_held))
  scaled <- list()
  scaled_by <- function(method) {
    if (is.null(scaled[[method]])) {
      x <- model$x[rows, , drop = FALSE]
      scaled[[method]] <<- apply_scale(
        learn_scale(model$x, model$coding$d, method),
        x
      )
    }
    scaled[[method]]
  }
  fit <- function(settings, y) {
    x <- scaled_by(settings$scale)
    space <- row_space(
      list(coding = model$coding, x = x),
      settings,
      no_scale(model$coding$d)
    )
    points <- place_in(space, x)
    if (isTRUE(space$carried)) {
      points <- cbind(
        points,
        scaled_by("sd")[, seq_len(model$coding$d), drop = FALSE]
      )
    }
    index <- build_index(space, points, y)
    list(
      tuning = settings,
      space = space,
      index = index,
      y = y,
      queries = list(
        points = points[held, , drop = FALSE],
        place = held,
        omitted = row_places(index)[held]
      )
    )
  }
  list(
    y = model$y[rows, , drop = FALSE],
    held = held,
    scaled = scaled_by,
    fit = fit
  )
}

# A numeric response itself, or a category's indicators.
response_targets <- function(model, y) {
  if (is.null(model$response$levels)) {
    y
  } else {
    outer(y[, 1], sort(unique(y[, 1])), "==") + 0
  }
}

# The root mean square bias of the local mean, in standard errors. Going from k
# to k / 4 removes a known share of the bias, and the same step on pure noise
# shows how much of the change is chance.
measure_bias <- function(settings, trial) {
  n <- nrow(trial$y)
  ks <- as.integer(settings$k %/% c(1, 4))
  d <- leading_count(settings$weights)
  if (ks[2] < 2 * (1 + d) || d == 0) {
    return(0)
  }
  noise <- matrix(
    stats::qnorm((scramble(seq_len(8 * n)) + 1e-8) / (1 + 2e-8)),
    n
  )
  fit <- trial$fit(settings, cbind(trial$y, noise))
  queries <- take_rows(fit$queries, utils::head(trial$held, 500))
  means <- run_request(queries, new_request(fit, "mean", k = ks))$value
  change <- colMeans((means[, 1:9] - means[, 10:18])^2)
  variance <- mean((means[, 1] - trial$y[seq_len(nrow(means))])^2)
  excess <- max(change[1] / max(variance, 1e-300) - mean(change[-1]), 0)
  min(sqrt(excess / mean(means[, 2:9]^2)) / (1 - 4^(-2 / d)), 4)
}

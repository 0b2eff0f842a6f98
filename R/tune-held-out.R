# Each observed pair's mean with both its nodes held out, as tuning finds it. It
# costs less than one fit, which is what tests and plots of a fit need.

# `first` has the trend, held out, if the fit has one.
held_out_means <- function(fit, first) {
  pairs <- first$pairs
  tuning <- unclass(fit$tuning)
  left_out <- function(part, engine, otherwise) {
    left_out_matrix(engine, otherwise)[attr(
      cell_summer(pairs, part$bins),
      "cell"
    )]
  }
  mean <- if (is.null(fit$trend)) 0 else first$held_out
  if (!is.null(fit$local)) {
    local <- local_smoother(fit, first)
    change <- left_out(local, local_engine(local), 0)
    mean <- pairs$family$correct(mean, tuning$local$share * change)
  }
  if (plain_share(fit) > 0) {
    fit$bins <- plain_bins(fit, first)
    plain <- left_out(fit$bins, plain_engine(fit), fit$network$outcome$mean)
    mean <- mean + plain_share(fit) * (standardise(plain, fit$family) - mean)
  }
  mean
}

# The observed pairs, with the trend held out if the fit has one.
held_out_stage <- function(fit, first = training_pairs(fit)) {
  if (is.null(fit$trend)) first else first_stage(fit, TRUE, first)
}

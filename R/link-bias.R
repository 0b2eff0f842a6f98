# The bias that a tuned link fit's intervals allow for, in standard errors.
#
# No fit can see its own bias, but it shows how much there is likely to be. Each
# sign below is measured on the data, and their weights were set by simulation.

bias_weights <- list(
  # A signal that is weak beside its noise is shrunk, or missed in part.
  weak_signal = 2,
  # Where the trend needed interactions, more of them lie below the noise.
  interactions = 0.6,
  # The smoother's variance is judged on this many nodes at each end.
  judged_on = 24,
  most = 4
)

# `blend` is the plain smoother's share, and `missed` the squared bias that the
# trend shows in a smoother that stands alone.
measure_link_bias <- function(trend, blend, missed = 0) {
  squared <- bias_weights$weak_signal *
    sqrt(trend$noise_share) +
    bias_weights$interactions * (1 - blend) * trend$interaction_share +
    missed
  min(sqrt(squared), bias_weights$most)
}

# The mean square of what a blend with the trend would add to the smoother's
# `held_out` means, over the variance of the smoother in the `engine`.
missed_by_smoother <- function(first, held_out, engine) {
  pairs <- first$pairs
  share <- 1 - blend_share(pairs, first$held_out, held_out)
  missed <- share^2 * weighted_mean((first$held_out - held_out)^2, pairs)
  queries <- lapply(engine[c("from_nodes", "to_nodes")], function(end) {
    list(x = spread_rows(end$x, bias_weights$judged_on))
  })
  variance <- smooth_pairs(
    engine,
    queries[[1]],
    queries[[2]],
    errors = TRUE
  )$total
  ratio_or_zero(
    missed * pairs$family$scale^2,
    sum(variance, na.rm = TRUE) / max(sum(!is.na(variance)), 1)
  )
}

# At most `count` rows from all over `x`, whatever the order of rows and
# columns.
spread_rows <- function(x, count) {
  # Scaled columns can have equal sums and squares, but seldom these.
  sorted <- value_order(
    x[, order(signif(colSums((x * rowSums(x))^2), 9)), drop = FALSE],
    numeric(nrow(x))
  )
  x[
    sorted[round(seq.int(1, nrow(x), length.out = min(nrow(x), count)))],
    ,
    drop = FALSE
  ]
}

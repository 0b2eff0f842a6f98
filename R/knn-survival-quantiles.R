# Quantiles of survival. Their limits are the times at which the limits of the
# curve cross them.

survival_quantiles <- function(fit, queries, options, probs) {
  local <- measure(
    fit,
    queries,
    "survival_quantile",
    at = probs,
    errors = options$errors,
    critical = sum(options$critical),
    width = length(probs)
  )
  block <- function(which) value_block(local$value, which, percent_names(probs))
  if (!options$errors) {
    return(block(1))
  }
  limits <- list(lwr = block(2), upr = block(3))
  # The C code knows only the limits on the log scale.
  if (fit$tuning$tuned) {
    times <- sort(unique(c(0, fit$y[fit$y[, 2] > 0, 1])))
    band <- replace(options, "interval", "confidence")
    for (side in names(limits)) {
      limit <- function(rows, times) {
        own <- take_rows(queries, rows)
        predict_curve(fit, own, band, "survival", times)[[side]]
      }
      for (k in seq_along(probs)) {
        found <- first_fallen(limit, seq_len(nrow(queries$x)), times, probs[k])
        limits[[side]][, k] <- found[queries$place]
      }
    }
  }
  se <- (limits$upr - limits$lwr) / (2 * options$critical)
  n_eff <- local$n_eff / variance_inflation(fit, queries, local$n_eff)
  c(with_errors(block(1), se, n_eff), if (options$interval != "none") limits)
}

# A search evaluates the curves at this many times at once.
searched_times <- 64

# For each of `rows`, the first of `times` at which `curve(rows, times)` has
# fallen by `p`, or NA. A grid of the times is tried, and then the times within
# the cell where it fell.
first_fallen <- function(curve, rows, times, p) {
  grid <- unique(ceiling(1:searched_times * length(times) / searched_times))
  fallen <- curve(rows, times[grid]) <= 1 - p
  cells <- replace(max.col(fallen, "first"), which(rowSums(fallen) == 0), NA)
  found <- times[grid[cells]]
  for (cell in intersect(cells, which(diff(c(0, grid)) > 1))) {
    own <- which(cells == cell)
    within <- times[(c(0, grid)[cell] + 1):grid[cell]]
    found[own] <- first_fallen(curve, rows[own], within, p)
  }
  found
}

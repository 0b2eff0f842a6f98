# The figure of where a trend fails: what it leaves of the outcomes, smoothed
# over one covariate at each end.

# The Gaussian windows have this standard deviation, as a share of an axis.
misfit_window <- 0.07

misfit_figure <- function(fit, along) {
  first <- tested_stage(fit)
  pairs <- first$pairs
  fitted <- first$fitted
  slices <- surface_slices(fit, along, NULL)
  slices$ends <- lapply(slices$ends, replace, "held", list(NULL))
  axes <- Map(misfit_axis, slices$ends, observed_ends(fit))
  smooth <- window_summer(axes, pairs)
  prior <- constants$local_prior * fitted$dispersion
  within <- smooth(fitted$residual) / (smooth(fitted$weight) + prior)
  # Node effects take up whatever is wrong at one end, so they are put back.
  between <- Map(
    smoothed_effects,
    axes,
    effects_by_end(fitted$effects, pairs$size),
    effects_by_end(level_field(fitted, "weight"), pairs$size)
  )
  z <- link_unit(fit$family) *
    c(within + outer(between[[1]], between[[2]], "+"))
  blank <- c(smooth(pair_counts(pairs)) < 1) |
    beyond_nodes(slices, grid_rows(seq_along(z), slices$size))
  link <- pairs$family$link_name
  label <- paste0(
    "Outcome\nless trend",
    if (link != "identity") paste0("\n(", link, ")")
  )
  c(tile_figure(fit, slices, replace(z, blank, NA), label), centred = TRUE)
}

# A function that sums a value for each of the `pairs` in every window.
window_summer <- function(axes, pairs) {
  rows <- pair_visits(pairs)
  if (!pairs$apart) {
    rows <- Map(c, rows, rev(rows))
  }
  size <- vapply(axes, function(axis) nrow(axis$kernel), 0)
  cell <- pair_key(
    axes[[1]]$step[rows[[1]]],
    axes[[2]]$step[rows[[2]]],
    size[1]
  )
  function(x) {
    sums <- matrix(sum_by(rep_len(x, length(cell)), cell, prod(size)), size[1])
    axes[[1]]$kernel %*% sums %*% axes[[2]]$kernel
  }
}

# The weighted mean of the node `effects` in each window, less that of all.
smoothed_effects <- function(axis, effects, weight) {
  sums <- function(x) {
    x <- rep_len(x, length(axis$step)) * axis$complete
    drop(axis$kernel %*% sum_by(x, axis$step, nrow(axis$kernel)))
  }
  effects <- effects - stats::weighted.mean(effects, weight)
  ratio_or_zero(sums(weight * effects), sums(weight))
}

# The `step` along a slice that each row of an `end` is nearest to, and the
# `kernel` between steps.
misfit_axis <- function(slice, end) {
  values <- slice$x[, slice$at]
  middles <- (values[-1] + values[-length(values)]) / 2
  apart <- outer(values, values, "-") / diff(range(values))
  list(
    step = findInterval(end$x[, slice$at], middles) + 1,
    complete = end$complete,
    kernel = if (is.factor(slice$values)) {
      diag(length(values))
    } else {
      exp(-(apart / misfit_window)^2 / 2)
    }
  )
}

# The figure of where a trend fails: what it leaves of the outcomes, smoothed
# over one covariate at each end.

# The Gaussian windows have this standard deviation, as a share of an axis.
misfit_window <- 0.07

misfit_figure <- function(fit, along) {
  first <- tested_stage(fit)
  pairs <- first$pairs
  fitted <- first$fitted
  slices <- surface_slices(fit, along, NULL)
  axes <- Map(misfit_axis, slices$ends, observed_ends(fit))
  steps <- Map(function(axis, rows) axis$step[rows], axes, pair_visits(pairs))
  cell <- pair_key(steps[[1]], steps[[2]], slices$size[1])
  mirror <- if (!pairs$apart) {
    rows <- rev(pair_visits(pairs))
    pair_key(
      axes[[1]]$step[rows[[1]]],
      axes[[2]]$step[rows[[2]]],
      slices$size[1]
    )
  }
  smooth <- function(x) {
    sums <- sum_by(
      rep_len(x, length(c(cell, mirror))),
      c(cell, mirror),
      prod(slices$size)
    )
    axes[[1]]$kernel %*% matrix(sums, slices$size[1]) %*% axes[[2]]$kernel
  }
  prior <- link_search$local_prior * fitted$state$dispersion
  within <- smooth(fitted$score$residual) /
    (smooth(fitted$score$variance) + prior)
  between <- Map(
    function(axis, effects, weight) {
      sums <- function(x) {
        x <- rep_len(x, length(axis$step)) * axis$complete
        drop(axis$kernel %*% sum_by(x, axis$step, nrow(axis$kernel)))
      }
      ratio_or_zero(sums(weight * effects), sums(weight))
    },
    axes,
    effects_by_end(fitted$state$effects, pairs$size),
    effects_by_end(fitted$curvature$nodes$weight$own, pairs$size)
  )
  z <- link_unit(fit$family) * (within + outer(between[[1]], between[[2]], "+"))
  link <- pairs$family$link_name
  label <- paste0(
    "Outcome\nless trend",
    if (link != "identity") paste0("\n(", link, ")")
  )
  slices$ends <- lapply(slices$ends, replace, "held", list(NULL))
  blank <- smooth(pair_counts(pairs)) < 1
  c(tile_figure(fit, slices, replace(c(z), blank, NA), label), centred = TRUE)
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

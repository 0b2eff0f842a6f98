# How average_effects() moves one term of a link fit, and the mean change that
# follows. `over` is the set of pairs that effects-average.R makes.

# The moves of a part. Each has a `contrast`, and sides(), which for the term's
# `own` values gives the two states to compare. A state adds to the predictor
# the part's curve `at` some values, each times its `weight`. The difference
# between the states is divided by `span`.
part_moves <- function(model, part) {
  own <- part_values(model, part)$value
  names <- part_levels(model, part)
  if (is.null(names)) {
    return(list(slope_move(typical_values(own))))
  }
  values <- shown_values(own, model$variables[[part$variable]])
  # A term that does not vary still gets a row, with no estimate.
  lapply(seq.int(min(length(values), 2), length(values)), function(k) {
    sides <- function(own) {
      lapply(values[c(1, k)], function(value) {
        list(at = list(own, rep(value, length(own))), weight = list(-1, 1))
      })
    }
    list(contrast = paste(names[k], "-", names[1]), sides = sides, span = 1)
  })
}

slope_move <- function(typical) {
  runs <- rle(typical)
  ranks <- cumsum(runs$lengths) - runs$lengths / 2
  reach <- max(
    constants$slopes$reach * length(typical),
    constants$slopes$values
  )
  reach <- min(reach, diff(range(ranks)) / 2)
  step <- constants$slopes$step * diff(range(typical))
  sides <- function(own) {
    rank <- line_through(runs$values, ranks, own)
    middle <- clamp(rank, min(ranks) + reach, max(ranks) - reach)
    at <- lapply(c(-reach, 0, reach), function(shift) {
      line_through(ranks, runs$values, middle + shift)
    })
    slope <- parabola_slope(at, clamp(own, min(typical), max(typical)))
    lapply(c(-step, step), function(step) {
      list(at = at, weight = lapply(slope, `*`, step))
    })
  }
  list(contrast = "slope", sides = sides, span = 2 * step)
}

# The slope at `x` of a parabola, as weights on its heights `at` three points.
parabola_slope <- function(at, x) {
  lapply(1:3, function(k) {
    others <- at[-k]
    ((x - others[[1]]) + (x - others[[2]])) /
      (at[[k]] - others[[1]]) /
      (at[[k]] - others[[2]])
  })
}

# One row of the table, with its gradient in the coefficients: the `direct`
# part from the moved term, and the part from the `level` of the means.
average_move <- function(move, part, model, over) {
  coefficients <- model$fitted$coefficients
  blocks <- c(part$blocks, added_blocks(model, part))
  columns <- unlist(model$fitted$model$columns[blocks])
  rows <- list(count = length(over$eta))
  # The sum of pass(blocks, weight) over the points of a side.
  over_points <- function(side, partners, pass) {
    blocks <- lapply(
      side$at,
      moved_blocks,
      model = model,
      part = part,
      partners
    )
    Reduce(`+`, Map(pass, blocks, side$weight))
  }
  values <- values_at_pairs(part, over, model$pairs$apart)
  estimate <- slopes <- 0
  direct <- 0 * coefficients
  for (at in values) {
    sides <- move$sides(at$own)
    for (k in 1:2) {
      side <- sides[[k]]
      eta <- over$eta +
        over_points(side, at$partners, function(blocks, weight) {
          weight * design_times(rows, blocks, coefficients[columns])
        })
      weight <- c(-1, 1)[k] * over$weight / move$span / length(values)
      slope <- weight * over$slope(eta)
      estimate <- estimate + sum(weight * over$mean(eta))
      slopes <- slopes + slope
      direct[columns] <- direct[columns] +
        over_points(side, at$partners, function(blocks, weight) {
          design_totals(rows, blocks, weight * slope)
        })
    }
  }
  spread <- over$spread(slopes)
  gradient <- direct + spread$gradient
  freed <- free_first_bends(model, part, gradient)
  list(
    term = part$label,
    contrast = move$contrast,
    estimate = estimate + freed[1],
    direct = direct,
    level = spread$gradient,
    noise = spread$noise + freed[2]
  )
}

# A covariate moves with it any gap or match that the trend has added, since
# that has no row of its own.
moved_blocks <- function(model, part, own, partners) {
  added <- replace(part, "blocks", list(added_blocks(model, part)))
  same <- tried_source(model$variables[[part$variable]]) == "same"
  compared <- if (same) own == partners else abs(own - partners)
  c(part_blocks(model, part, own), part_blocks(model, added, compared))
}

# Under a log link an average rests mostly on the high end of a curve, so even a
# slight bend biases it if it is shrunk away. Returns what the estimate and its
# variance gain if the curve's first bend is not shrunk. That is done at both
# ends of the pair, whose curves may be estimated together.
free_first_bends <- function(model, part, gradient) {
  fitted <- model$fitted
  parts <- Filter(function(x) x$variable == part$variable, model$parts)
  blocks <- block_field(parts, "blocks")
  curves <- blocks[block_field(fitted$blocks[blocks], "kind") != "fixed"]
  # A curve's first column is its rank, and its bends follow.
  at <- vapply(fitted$model$columns[curves], `[`, 0, 2)
  lifted <- block_precision(fitted$blocks)[at] -
    1 / constants$slopes$bend_variance
  at <- at[lifted > 0]
  if (length(at) == 0) {
    return(c(0, 0))
  }
  covariance <- fitted$posterior[at, , drop = FALSE]
  pull <- covariance %*% gradient
  gain <- solve_steadily(
    with_ridge(-covariance[, at, drop = FALSE], 1 / lifted[lifted > 0]),
    pull
  )
  c(sum(gain * fitted$coefficients[at]), sum(gain * pull))
}

# A list of a part's `own` values at the pairs, and those of their `partners`.
# In an undirected network it has two entries, one for moving each end.
values_at_pairs <- function(part, over, apart) {
  variable <- over$variables[[part$variable]]
  if (!part$of_nodes) {
    return(list(list(own = pair_values(variable, over$rows))))
  }
  ends <- if (apart) part$end else 1:2
  values <- Map(`[`, variable$values, pair_visits(over$rows))
  lapply(ends, function(end) {
    list(own = values[[end]], partners = values[[3 - end]])
  })
}

# Putting numeric covariates on a common scale, learned from training rows.

scale_methods <- c("auto", "none", "sd", "range", "rank")

# One element for each of the first `d` columns of `x`.
learn_scale <- function(x, d, method) {
  lapply(seq_len(d), function(k) {
    values <- x[, k]
    if (method == "rank") {
      runs <- rle(sort(values, method = "radix"))
      middle <- cumsum(as.double(runs$lengths)) - runs$lengths / 2
      return(list(knots = runs$values, ranks = middle / length(values)))
    }
    width <- max(values) - min(values)
    centre <- if (method == "none") 0 else min(values) + width / 2
    list(centre = centre, spread = switch(method,
      none = 1,
      range = width,
      sd = width * stats::sd((values - centre) / width)
    ))
  })
}

scale_column <- function(scale, values, factor = 1) {
  if (is.null(scale$knots)) {
    return((values - scale$centre) * (factor / scale$spread))
  }
  # In increasing order, each search starts where the last one ended.
  order <- order(values, method = "radix")
  values <- pmin(pmax(values[order], scale$knots[1]), max(scale$knots))
  at <- findInterval(values, scale$knots, all.inside = TRUE)
  along <- (values - scale$knots[at]) / (scale$knots[at + 1] - scale$knots[at])
  values[order] <- (1 - along) * scale$ranks[at] + along * scale$ranks[at + 1]
  values * factor
}

apply_scale <- function(scale, x) {
  for (k in seq_along(scale)) {
    x[, k] <- scale_column(scale[[k]], x[, k])
  }
  x
}

# The points that the C code sees: scaled numbers times `factor`, then the
# categories, without the columns that `used` leaves out.
place_points <- function(x, scale, factor, used) {
  bind_columns(lapply(which(used), function(k) {
    if (k > length(scale)) {
      return(x[, k])
    }
    values <- scale_column(scale[[k]], x[, k], factor[[k]])
    if (max(values, -min(values, 0)) > largest_value) {
      abort("A covariate is too large for its bandwidth. Rescale it.")
    }
    values
  }), nrow(x))
}

# Leaves columns as they are, for covariates that were scaled beforehand.
no_scale <- function(d) rep(list(list(centre = 0, spread = 1)), d)

# Putting numeric covariates on a common scale, learned from training rows.

scale_methods <- c("auto", "none", "sd", "range", "rank")

# list(low, high, sd), with a value for each column of doubles.
summarise_columns <- function(x, sd = FALSE) .Call(C_column_summary, x, sd)

# For the first `d` columns of `x`: a `centre` and a `spread`, and for ranks the
# tables that give them.
learn_scale <- function(x, d, method) {
  scale <- no_scale(d)
  if (method == "rank") {
    scale$ranks <- lapply(seq_len(d), function(k) {
      runs <- rle(sort(x[, k], method = "radix"))
      middle <- cumsum(as.double(runs$lengths)) - runs$lengths / 2
      list(knots = runs$values, ranks = middle / nrow(x))
    })
  } else if (method != "none") {
    ends <- summarise_columns(x, method == "sd")
    spread <- if (method == "sd") ends$sd else ends$high - ends$low
    scale$centre <- (ends$low / 2 + ends$high / 2)[seq_len(d)]
    scale$spread <- spread[seq_len(d)]
  }
  scale
}

# The points that the C code sees: the columns of `x` that a space has `used`,
# with numbers on its `scale` and multiplied by their `factor`.
place_in <- function(space, x) {
  points <- .Call(C_place_points, space, x, largest_value)
  if (is.null(points)) {
    abort("A covariate is too large for its spread or bandwidth. Rescale it.")
  }
  points
}

apply_scale <- function(scale, x) {
  ones <- rep(1, ncol(x))
  place_in(list(scale = scale, factor = ones, used = ones > 0), x)
}

# Leaves columns as they are, for covariates that were scaled beforehand.
no_scale <- function(d) list(centre = rep(0, d), spread = rep(1, d))

# pmin(pmax(x, low), high), in the shape of `x`.
clamp <- function(x, low = -Inf, high = Inf) {
  x[] <- pmin.int(pmax.int(x, low), high)
  x
}

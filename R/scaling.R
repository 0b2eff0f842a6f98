# Putting numeric covariates on a common scale, learned from training rows.

scale_methods <- c("auto", "none", "sd", "range", "rank")

# list(low, high, sd), with a value for each column of doubles.
summarise_columns <- function(x, sd = FALSE) {
  .Call(C_column_summary, list(threads = 1, x = x, sd = sd))
}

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
    columns <- lapply(summarise_columns(x, method == "sd"), `[`, seq_len(d))
    scale$centre <- columns$low / 2 + columns$high / 2
    scale$spread <- if (method == "sd") {
      columns$sd
    } else {
      columns$high - columns$low
    }
  }
  scale
}

as_ranks <- function(table, values) {
  knots <- table$knots
  # In increasing order, each search starts where the last one ended.
  order <- order(values, method = "radix")
  values <- pmin(pmax(values[order], knots[1]), knots[length(knots)])
  at <- findInterval(values, knots, all.inside = TRUE)
  along <- (values - knots[at]) / (knots[at + 1] - knots[at])
  values[order] <- (1 - along) * table$ranks[at] + along * table$ranks[at + 1]
  values
}

# The `used` columns of `x`, with numbers scaled and multiplied by `factor`.
apply_scale <- function(scale, x, factor = 1, used = TRUE) {
  columns <- which(rep_len(used, ncol(x)))
  for (k in columns[columns <= length(scale$ranks)]) {
    x[, k] <- as_ranks(scale$ranks[[k]], x[, k])
  }
  d <- length(scale$centre)
  categories <- ncol(x) - d
  x <- .Call(
    C_rescale_columns,
    list(
      threads = 1,
      x = x,
      columns = columns,
      centre = c(scale$centre, numeric(categories))[columns],
      factor = c(rep_len(factor, d) / scale$spread, rep(1, categories))[columns]
    )
  )$x
  if (largest_size(x) > largest_value) {
    abort("A covariate is too large for its scale or bandwidth. Rescale it.")
  }
  x
}

# The points that the C code sees.
place_in <- function(space, x) {
  apply_scale(space$scale, x, space$factor, space$used)
}

# Leaves columns as they are, for covariates that were scaled beforehand.
no_scale <- function(d) list(centre = numeric(d), spread = rep(1, d))

# What a tuned fit on rows does beyond the range of its data.
#
# A plane goes on for a short way, as the trend does, and is then level. Errors
# grow with the distance, until an estimate is no surer than a single response.

# That point is reached this share of a covariate's range beyond it.
unknown_beyond <- 0.5

# The `columns` of the numbers that matter, their `low` and `high` ends, and
# whether queries are `held` within reach of those.
learn_extent <- function(model, space, tuning) {
  numbers <- seq_len(model$coding$d)
  used <- space$used[length(tuning$trend) + numbers]
  if (!is.null(space$trend)) {
    used <- used | space$trend$chances[numbers] > screen_control$evident
  }
  ends <- summarise_columns(model$x[, numbers, drop = FALSE])
  columns <- which(used & ends$high > ends$low)
  list(
    columns = columns,
    low = ends$low[columns],
    high = ends$high[columns],
    held = tuning$estimator == "knn_cdf" && tuning$degree == 1
  )
}

within_reach <- function(x, extent) {
  for (k in seq_len(length(extent$columns) * isTRUE(extent$held))) {
    reach <- widened(c(extent$low[k], extent$high[k]))
    x[, extent$columns[k]] <- clamp(x[, extent$columns[k]], reach[1], reach[2])
  }
  x
}

# What each query's distance beyond the data adds to its variance, as a share of
# that of a single response.
variance_beyond <- function(fit, queries) {
  extent <- fit$space[["extent"]]
  squares <- numeric(nrow(queries$x))
  for (k in seq_along(extent$columns)) {
    x <- queries$x[, extent$columns[k]]
    beyond <- x - clamp(x, extent$low[k], extent$high[k])
    squares <- squares + (beyond / (extent$high[k] - extent$low[k]))^2
  }
  pmin(squares / unknown_beyond^2, 1)
}

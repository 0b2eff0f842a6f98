# The points that a fit on rows searches among, and its index of them.

index_layout <- 1L

column_weights <- function(tuning, coding) {
  if (is.null(tuning$weights)) {
    return(rep(1, length(coding$names)))
  }
  as.double(tuning$weights[coding$names])
}

# How a fit's covariates become points, and which columns its plane uses.
row_space <- function(model, tuning, scale) {
  coding <- model$coding
  if (!is.null(tuning$bandwidth)) {
    space <- kernel_space(tuning, coding)
    return(c(space, list(scale = scale, columns = space$d)))
  }
  weight <- column_weights(tuning, coding)
  numeric <- is_number(coding)
  used <- weight > 0
  space <- list(
    used = used,
    factor = weight,
    scale = scale,
    d = sum(used & numeric),
    penalty = weight[used & !numeric]^2,
    columns = sum(used & (numeric | tuning$tuned))
  )
  if (identical(tuning$estimator, "knn_linear")) {
    space$columns <- coding$d
    space$slope_scale <- scale
    if (tuning$tuned || tuning$scale == "rank") {
      space$slope_scale <- learn_scale(model$x, coding$d, "sd")
      space$carried <- TRUE
      space$penalty <- c(space$penalty, numeric(coding$d))
    }
  }
  space
}

place_rows <- function(space, x) {
  points <- place_in(space, x)
  if (isTRUE(space$carried)) {
    numbers <- seq_along(space$slope_scale$centre)
    points <- cbind(
      points,
      apply_scale(space$slope_scale, x[, numbers, drop = FALSE])
    )
  }
  points
}

build_index <- function(space, points, y) {
  metric <- space[names(space) %in% c("d", "penalty", "shape", "mismatch")]
  index <- .Call(
    C_knn_index,
    c(list(threads = wanted_threads(), x = points), metric)
  )
  dim(index$row) <- NULL
  with_responses(c(index, metric, layout = index_layout), y)
}

with_responses <- function(index, y) {
  index$y <- y[index$row, , drop = FALSE]
  index[c("low", "high")] <- summarise_columns(y)[1:2]
  index
}

# Where each row stands in an index's list.
row_places <- function(index) order(index$row, method = "radix")

fit_index <- function(fit) {
  build_index(fit$space, place_rows(fit$space, fit$x), fit$y)
}

# Checks a fit, and rebuilds its index if that is missing or out of date.
check_row_fit <- function(fit) {
  fit <- check_fit(fit, "knn_fit", "a knn_ function or kernel_smooth()")
  if (!is.list(fit$index) || !identical(fit$index[["layout"]], index_layout)) {
    fit$index <- fit_index(fit)
  }
  fit
}

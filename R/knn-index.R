# The points that a fit on rows searches among, and its index of them.

index_layout <- 1L

column_weights <- function(tuning, coding) {
  if (is.null(tuning$weights)) {
    return(rep(1, length(coding$names)))
  }
  as.double(tuning$weights[coding$names])
}

# The space of a fit, whose first coordinates are the scores of any `trend`.
learn_space <- function(model, tuning, trend = NULL) {
  x <- cbind(trend$scores, model$x)
  scale <- scale_with_scores(
    x,
    model$coding$d,
    ncol(x) - ncol(model$x),
    tuning$scale
  )
  space <- c(row_space(model$coding, tuning), list(scale = scale))
  space$trend <- trend
  if (tuning$tuned) {
    space$extent <- learn_extent(model, space, tuning)
  }
  if (tuning$estimator == "knn_linear") {
    space$slope_scale <- if (space$carried > 0) {
      learn_scale(model$x, model$coding$d, "sd")
    } else {
      scale
    }
  }
  space
}

# Which columns are `used`, and how much each counts. The `plane` names some
# columns of the points. Slopes are wanted in the covariates' own units, so if
# the distance distorts those, they are `carried` along as further columns.
row_space <- function(coding, tuning) {
  if (!is.null(tuning$bandwidth)) {
    space <- kernel_space(tuning, coding)
    return(c(space, list(plane = seq_len(space$d), carried = 0)))
  }
  names <- c(names(tuning$trend), coding$names)
  weight <- c(as.double(tuning$trend), column_weights(tuning, coding))
  numeric <- c(rep(TRUE, length(tuning$trend)), is_number(coding))
  exact <- names %in% coding$strata
  used <- weight > 0 | exact
  sloped <- (numeric | tuning$tuned) & !exact & !names %in% tuning$flat
  space <- list(
    used = used,
    factor = weight,
    d = sum(used & numeric),
    penalty = replace(weight^2, exact, Inf)[used & !numeric],
    plane = which(sloped[used]),
    carried = 0
  )
  if (
    tuning$estimator == "knn_linear" && (tuning$tuned || tuning$scale == "rank")
  ) {
    space$carried <- coding$d
    space$penalty <- c(space$penalty, numeric(coding$d))
    space$plane <- c(
      sum(used) + seq_len(coding$d),
      which((sloped & !numeric)[used])
    )
  }
  space
}

# `shift` moves the scores of a trend.
place_rows <- function(space, x, shift = 0) {
  x <- within_reach(x, space[["extent"]])
  points <- place_in(space, with_scores(space[["trend"]], x, shift))
  if (space$carried == 0) {
    return(points)
  }
  cbind(
    points,
    apply_scale(space$slope_scale, x[, seq_len(space$carried), drop = FALSE])
  )
}

build_index <- function(space, points, y, weights = NULL) {
  metric <- space[names(space) %in% c("d", "penalty", "shape", "mismatch")]
  index <- .Call(
    C_knn_index,
    c(list(threads = wanted_threads(), x = points), metric)
  )
  dim(index$row) <- NULL
  index$weight <- weights[index$row]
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
  trend <- fit$space[["trend"]]
  y <- if (has_classes(fit)) {
    class_responses(trend, fit)
  } else if (!is.null(trend$left)) {
    copula_responses(trend, fit)
  } else {
    fit$y
  }
  build_index(fit$space, place_rows(fit$space, fit$x), y, fit[["weights"]])
}

# Checks a fit, and rebuilds its index if that is missing or out of date.
check_row_fit <- function(fit) {
  with_current_index(check_fit(
    fit,
    "knn_fit",
    "a knn_ function or kernel_smooth()"
  ))
}

with_current_index <- function(fit) {
  if (!is.list(fit$index) || !identical(fit$index[["layout"]], index_layout)) {
    fit$index <- fit_index(fit)
  }
  fit
}

# The fields that a fit on rows did not have in format 1.
rows_from_format_1 <- function(fit) {
  tuning <- unclass(fit$tuning)
  if (tuning$estimator == "knn_linear") {
    fit$sigma <- if (is.null(fit$sigma)) "pooled" else fit$sigma
    tuning$flat <- fit$coding$names[!is_number(fit$coding)]
  }
  if (tuning$tuned) {
    # Its intervals allowed for a least bias, by the covariates that counted.
    kept <- if (is.null(fit$bandwidth)) {
      leading_count(fit$space$factor)
    } else {
      fit$space$d
    }
    least <- min(max(sqrt((kept + 1) / 3), 0.6 * kept), 5)
    tuning$bias <- max(least, tuning$bias)
    tuning$slope_bias <- vapply(
      fit$coding$numbers,
      function(name) tuning$bias,
      0
    )
  }
  fit$tuning <- tuning
  fit$row_names <- setdiff(
    seq_len(nrow(fit$x) + length(fit$na.action)),
    fit$na.action
  )
  fit$space[c("plane", "carried")] <- row_space(fit$coding, tuning)[c(
    "plane",
    "carried"
  )]
  fit
}

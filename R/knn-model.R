# What the fits on rows share: reading the data, and the search index.

index_layout <- 1L

# Returns the fields of a fit that do not depend on tuning. `read_response`
# turns the left side into list(y, ...), with `y` a numeric matrix.
row_model <- function(formula, data, read_response, caller) {
  formula <- check_formula(formula)
  env <- environment(formula)
  table <- if (!is.null(data)) check_table(data, "data")
  terms <- read_terms(formula, table)
  frame <- evaluate_variables(
    used_variables(terms),
    table,
    env,
    list(formula[[2]])
  )
  rows <- apply_subset(caller$subset, row_count(frame), table, env)
  kept <- select_rows(frame, rows, caller$na_action)
  if (length(kept$rows) == 0) {
    abort("No rows are left to fit. Check `data`, `subset` and any NA.")
  }
  name <- names(kept$variables)[1]
  response <- read_response(kept$variables[[1]], name, kept$rows)
  c(
    list(
      call = caller$call,
      formula = bare_formula(terms),
      recipe = frame_recipe(frame, table),
      y = response$y,
      response = c(list(name = name), response[-1]),
      na.action = kept$omitted
    ),
    encode_covariates(kept$variables[-1], kept$rows)
  )
}

numeric_response <- function(y, name, rows, columns = 1) {
  if (is.character(y) || is.factor(y)) {
    check_not_numbers(unique(as.character(y)), name, is.factor(y))
  }
  if (
    !(is.numeric(y) || is.logical(y)) ||
      NCOL(y) != columns ||
      inherits(y, "Surv")
  ) {
    abort(
      "The response `", name, "` must be ",
      if (columns == 1) {
        "one column of numbers"
      } else {
        "two columns of numbers, as from cbind(y1, y2)"
      },
      ", not ", describe(y), "."
    )
  }
  check_finite(y, name, rows)
  list(y = as_columns(list(y), length(rows)))
}

# Numbers, or a category as its codes.
any_response <- function(y, name, rows) {
  if (!is.character(y) && !is.factor(y)) {
    return(numeric_response(y, name, rows))
  }
  present <- read_levels(y, name)
  levels <- if (is.factor(y)) levels(y) else present
  list(y = cbind(level_codes(y, levels, name)), levels = levels)
}

# The settings of a nearest-neighbour fit, as far as the arguments fix them.
knn_settings <- function(model, k, degree, scale) {
  settings <- list(
    degree = check_degree(degree),
    scale = check_choice(scale, "scale", scale_methods),
    ridge = 0
  )
  if (is.null(k)) {
    return(settings)
  }
  if (is.function(k)) {
    k <- evaluating("`k`", k(nrow(model$x), model$coding$d))
  }
  settings$k <- as.integer(check_count(k, "k", 1, nrow(model$x)))
  as_given(settings, "sd")
}

fit_neighbours <- function(model, estimator, k, degree, scale, ties, tuning) {
  model$ties <- check_choice(ties, "ties", c("share", "first"))
  search <- NULL
  if (is.null(tuning)) {
    settings <- knn_settings(model, k, degree, scale)
    check_plane(model, settings$degree)
    if (is.null(settings[["k"]])) {
      search <- tune_neighbours(model, estimator, settings)
      settings <- search$settings
    }
    tuning <- new_tuning(settings, estimator)
  } else {
    tuning <- read_tuning(tuning, estimator, model$call, model$coding$names)
    check_count(tuning[["k"]], "tuning$k", 1, nrow(model$x))
    check_numbers(c(tuning$bias, 0), "tuning$bias", 0, 10)
    check_numbers(c(tuning$taper, 0), "tuning$taper", 0, 0.99)
    check_numbers(c(tuning$weights, 0), "tuning$weights", 0, 1e50)
  }
  model$k <- tuning[["k"]]
  finish_row_fit(model, tuning, search)
}

check_plane <- function(model, degree) {
  if (identical(degree, 1) && !is.null(model$response$levels)) {
    abort(
      "`degree = 1` is for a numeric response, and `", model$response$name,
      "` is a category."
    )
  }
}

finish_row_fit <- function(fit, tuning, search) {
  fit$tuning <- tuning
  tuning <- unclass(tuning)
  check_plane(fit, tuning$degree)
  fit$degree <- tuning$degree
  fit$cv <- search$path
  fit$loss <- search$loss
  fit$space <- row_space(
    fit,
    tuning,
    learn_scale(fit$x, fit$coding$d, tuning$scale)
  )
  fit$index <- fit_index(fit)
  new_fit(fit, c(tuning$estimator, "knn_fit"))
}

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
  numeric <- seq_along(weight) <= coding$d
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
  with_seal(build_index(fit$space, place_rows(fit$space, fit$x), fit$y))
}

# Checks a fit, and rebuilds its index if that is missing or out of date.
check_row_fit <- function(fit) {
  fit <- check_fit(fit, "knn_fit", "a knn_ function or kernel_smooth()")
  if (!is.list(fit$index) || !identical(fit$index[["layout"]], index_layout)) {
    fit$index <- fit_index(fit)
  }
  .Call(C_check_seal, fit$index)
  fit
}

# What the fits on rows share: reading the data and the settings.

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
  rows <- apply_subset(caller$subset, nrow(frame), table, env)
  kept <- select_rows(frame, rows, caller$na_action)
  if (length(kept$rows) == 0) {
    abort("No rows are left to fit. Check `data`, `subset` and any NA.")
  }
  name <- names(kept$variables)[1]
  response <- read_response(kept$variables[[1]], name, kept$rows)
  recipe <- frame_recipe(frame, table)
  c(
    list(
      call = caller$call,
      formula = recorded_formula(unclass(terms), env, list(recipe)),
      recipe = recipe,
      y = response$y,
      response = c(list(name = name), response[-1]),
      na.action = kept$omitted
    ),
    encode_covariates(kept$variables[-1], kept$rows)
  )
}

numeric_response <- function(y, name, rows, columns = 1) {
  list(y = as_columns(read_numbers(y, name, rows, columns), length(rows)))
}

# Numbers, or a category as its codes.
any_response <- function(y, name, rows) {
  if (!is_text(y)) {
    return(numeric_response(y, name, rows))
  }
  levels <- if (is.factor(y)) {
    distinct_text(name_levels(levels(y)))
  } else {
    read_levels(y, name)
  }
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
    given <- list(k = k, degree = degree, scale = scale)
    tuning <- read_tuning(tuning, estimator, given, model$coding$names)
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

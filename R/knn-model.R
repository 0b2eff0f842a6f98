# What the fits on rows share: reading the data and the settings.

# Returns the fields of a fit that do not depend on tuning. `read_response`
# turns the left side into list(y, ...), with `y` a numeric matrix.
row_model <- function(formula, data, read_response, caller) {
  formula <- check_formula(formula)
  env <- environment(formula)
  table <- if (!is.null(data)) check_table(data, "data")
  terms <- read_terms(formula, table, strata = TRUE)
  variables <- used_variables(terms)
  exact <- vapply(variables, is_strata, NA)
  variables[exact] <- lapply(variables[exact], `[[<-`, 1, quote(strata))
  frame <- evaluate_variables(
    variables,
    table,
    if (any(exact)) list2env(list(strata = stratum), parent = env) else env,
    list(formula[[2]])
  )
  recipe <- frame_recipe(frame, table)
  kept <- owned(usable_frame(frame, table, env, caller))
  name <- names(frame)[1]
  response <- read_response(kept$variables[[1]], name, kept$rows)
  model <- encode_covariates(kept$variables[-1], kept$rows, kept$gaps)
  model$coding$strata <- vapply(variables[exact], deparse1, "")
  c(
    list(
      call = caller$call,
      formula = recorded_formula(unclass(terms), env, list(recipe)),
      recipe = recipe,
      y = response$y,
      response = c(name = name, response[-1], response_code(frame, table)),
      weights = kept$weights,
      given_weights = kept$given_weights,
      row_names = attr(frame[kept$rows, 0], "row.names"),
      prototypes = lapply(kept$variables, take_cells, 0),
      na.action = kept$omitted
    ),
    model
  )
}

# The `code` that evaluates the response on new rows, and the `columns` that it
# needs there.
response_code <- function(frame, table) {
  terms <- attr(frame, "terms")
  code <- attr(terms, "predvars")[[2]]
  is_column <- function(name) {
    name %in% names(table) || length(get0(name, environment(terms))) > 1
  }
  list(code = code, columns = Filter(is_column, all.vars(code)))
}

# What strata() means here: one category for the values of all its arguments.
# The last two arguments of survival's version only shape its labels.
stratum <- function(..., na.group = FALSE, shortlabel, sep) {
  values <- lapply(list(...), function(x) column_text(column_ids(x)))
  labels <- do.call(paste, c(unname(values), sep = ", "))
  first <- if (...length() == 1) trim_text(as.character(levels(..1)))
  if (!check_flag(na.group, "na.group")) {
    is.na(labels) <- Reduce(`|`, lapply(values, is.na))
  }
  factor(labels, union(first, steady_sort(unique(labels))))
}

# The result of select_rows(), with the rows' `weights` and whether covariates
# may have `gaps`. A row of no weight is left out, as one outside the subset is.
usable_frame <- function(frame, table, env, caller) {
  rows <- apply_subset(caller$subset, nrow(frame), table, env)
  columns <- seq_along(frame)
  weights <- read_row_weights(caller$weights, nrow(frame), table, env)
  if (!is.null(weights)) {
    frame[["(weights)"]] <- weights
    rows <- rows[!weights[rows] %in% 0]
  }
  gaps <- identical(caller$na_action, stats::na.pass) ||
    identical(caller$na_action, "na.pass")
  kept <- if (gaps) {
    select_rows(
      frame,
      rows,
      stats::na.omit,
      setdiff(seq_along(frame), columns[-1])
    )
  } else {
    select_rows(frame, rows, caller$na_action)
  }
  if (length(kept$rows) == 0) {
    abort("No rows are left to fit. Check `data`, `subset` and any NA.")
  }
  kept$variables <- kept$variables[columns]
  kept$given_weights <- weights <- weights[kept$rows]
  if (any(weights != weights[1])) {
    kept$weights <- weights / mean(weights)
  }
  c(kept, gaps = gaps)
}

# The squares of weights that differ by more than this would underflow.
widest_weights <- 1e50

read_row_weights <- function(code, n, table, env) {
  weights <- evaluating(
    "`weights`",
    eval(code, settle_columns(table, code), env)
  )
  if (is.null(weights)) {
    return(NULL)
  }
  if (NROW(weights) != n) {
    abort(
      "`weights` must have a number for each of the ", n, " rows, not ",
      describe(weights), "."
    )
  }
  weights <- read_numbers(weights, "weights")
  top <- max(weights, 0, na.rm = TRUE)
  wrong <- which(weights != 0 & weights < top / widest_weights | weights < 0)
  if (length(wrong) > 0) {
    abort(
      "`weights` is ", weights[wrong[1]], " in row ", wrong[1], ". Weights ",
      "must not be negative, nor vanishingly small beside the others."
    )
  }
  weights
}

# Each row's sampling weight. They average 1.
row_weights <- function(model) {
  if (is.null(model[["weights"]])) rep(1, nrow(model$y)) else model$weights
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
  watch_progress(estimator)
  model$ties <- check_choice(ties, "ties", c("share", "first"))
  search <- NULL
  if (!is.null(tuning)) {
    given <- list(k = k, degree = degree, scale = scale)
    tuning <- read_knn_tuning(tuning, estimator, given, model)
    k <- NULL
  }
  if (is.null(tuning)) {
    settings <- knn_settings(model, k, degree, scale)
    check_plane(model, settings$degree)
    if (is.null(settings[["k"]])) {
      search <- tune_neighbours(model, estimator, settings)
      settings <- search$settings
    }
    tuning <- new_tuning(settings, estimator)
  } else {
    search$trend <- retrace_trend(model, tuning)
  }
  model$k <- tuning[["k"]]
  finish_row_fit(model, tuning, search)
}

# NULL if the settings are to be tuned anew.
read_knn_tuning <- function(tuning, estimator, given, model) {
  tuning <- read_tuning(tuning, estimator, given, model$coding$names)
  check_numbers(c(tuning$bias, tuning$slope_bias, 0), "tuning$bias", 0, 10)
  check_numbers(c(tuning$taper, 0), "tuning$taper", 0, 0.99)
  check_numbers(c(tuning$weights, tuning$trend, 0), "tuning$weights", 0, 1e50)
  check_numbers(c(tuning$trust, 1), "tuning$trust", 1e-9)
  if (found_nothing(tuning, model$coding)) {
    return(NULL)
  }
  k <- check_count(tuning[["k"]], "tuning$k", 1, nrow(model$x))
  replace(tuning, "k", as.integer(k))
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
  if (tuning$tuned && tuning$degree == 1 && tuning$estimator != "knn_linear") {
    fit$masses <- find_masses(fit$y)
  }
  fit$space <- learn_space(fit, tuning, search$trend)
  fit$index <- fit_index(fit)
  new_fit(fit, c(tuning$estimator, "knn_fit"))
}

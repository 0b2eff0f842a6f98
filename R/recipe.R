# A recipe evaluates a frame's variables again on new data. It holds their
# `terms`, and the `columns` that they read with any `units`. Of the caller's
# other objects, it keeps only those that the terms use.

frame_recipe <- function(frame, data) {
  terms <- stats::delete.response(attr(frame, "terms"))
  env <- environment(terms)
  code <- attr(terms, "predvars")
  names <- all.vars(code)
  n <- nrow(frame)
  is_column <- names %in% c(names(data), names(frame))
  for (k in which(!is_column & n > 1)) {
    is_column[k] <- NROW(get0(names[k], env)) == n
  }
  environment(terms) <- capture(code, env, names[is_column])
  columns <- names[is_column]
  units <- lapply(stats::setNames(nm = columns), function(name) {
    column_units(if (name %in% names(data)) data[[name]] else get0(name, env))
  })
  list(terms = terms, columns = columns, units = Filter(length, units))
}

# A fit's formula. It keeps for update() the constants and functions that it
# found in a local environment, but none of the data there.
recorded_formula <- function(formula, env, recipes) {
  if (identical(env, globalenv())) {
    return(bare_formula(formula))
  }
  is_setting <- function(name) {
    value <- tryCatch(get0(name, env), error = function(error) NULL)
    is_local_function(value) || (is.atomic(value) && length(value) == 1)
  }
  left <- formula[[2]]
  kept <- capture(left, env, Filter(Negate(is_setting), all.names(left)))
  parent.env(kept) <- globalenv()
  for (recipe in Filter(length, recipes)) {
    list2env(as.list(environment(recipe$terms), all.names = TRUE), kept)
  }
  as_formula(formula, kept)
}

# A fresh environment holding what `code` uses from `env`. The user's functions
# are trimmed in the same way, so no other data of theirs is kept alive.
capture <- function(code, env, except = NULL, seen = NULL) {
  kept <- new.env(parent = baseenv())
  names <- all.names(code, unique = TRUE)
  for (name in names[!names %in% except]) {
    mode <- if (name %in% all.vars(code)) "any" else "function"
    value <- evaluating(backtick(name), get0(name, env, mode))
    if (is.null(value) || identical(value, baseenv()[[name]])) {
      next
    }
    if (is_local_function(value) && !name %in% seen) {
      environment(value) <- capture(
        as.call(c(as.name("{"), formals(value), body(value))),
        environment(value),
        names(formals(value)),
        c(seen, name)
      )
      value <- utils::removeSource(value)
    }
    kept[[name]] <- owned(value)
  }
  kept
}

is_local_function <- function(x) {
  typeof(x) == "closure" && !isNamespace(environment(x))
}

# The variables in the table `newdata`, as a list in the order of the frame.
new_variables <- function(recipe, newdata, name = "newdata") {
  at <- match(recipe$columns, names(newdata))
  if (anyNA(at)) {
    abort(
      "`", name, "` has no column ", backtick(recipe$columns[is.na(at)]),
      ", which the fit uses."
    )
  }
  code <- attr(recipe$terms, "predvars")
  n <- nrow(newdata)
  # Some bases, such as splines, cannot be evaluated on no rows.
  if (n == 0) {
    return(rep(list(numeric()), length(code) - 1))
  }
  columns <- settle_columns(.subset(newdata, at), code)
  measured <- names(recipe$units)
  columns[measured] <- Map(in_units, columns[measured], recipe$units, measured)
  variables <- evaluating(
    paste0("the formula in `", name, "`"),
    eval(code, columns, environment(recipe$terms))
  )
  for (k in seq_along(variables)) {
    if (NROW(variables[[k]]) != n) {
      abort(
        backtick(deparse1(code[[k + 1]])), " has ",
        count_of(NROW(variables[[k]]), "value"), " for the ",
        count_of(n, "row"), " of `", name, "`. It must have one for each."
      )
    }
  }
  variables
}

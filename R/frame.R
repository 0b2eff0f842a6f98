# From a formula and a table to a model frame, and again for new data.

check_formula <- function(formula) {
  if (!inherits(formula, "formula") || length(formula) != 3) {
    abort(
      "`formula` must be a formula with two sides, such as `y ~ x`, not ",
      describe(formula), "."
    )
  }
  if (is.null(environment(formula))) {
    environment(formula) <- globalenv()
  }
  formula
}

read_terms <- function(formula, data) {
  terms <- evaluating("the formula", stats::terms(formula, data = data))
  if (!is.null(attr(terms, "offset"))) {
    abort("`formula` has an offset. Subtract it from the outcome instead.")
  }
  terms
}

# The variables that some term uses. A smoother needs no interaction terms.
used_variables <- function(terms) {
  factors <- attr(terms, "factors")
  used <- if (length(factors) > 0) rowSums(factors) > 0
  as.list(attr(terms, "variables"))[-1][used]
}

sum_of <- function(variables) {
  if (length(variables) == 0) {
    1
  } else {
    Reduce(function(a, b) call("+", a, b), variables)
  }
}

formula_of <- function(variables, env, response = NULL) {
  stats::as.formula(as.call(c(as.name("~"), response, sum_of(variables))), env)
}

# The frame of `variables`, with every row of `data`.
evaluate_variables <- function(variables, data, env, response = NULL) {
  repeated <- names(data)[duplicated(names(data))]
  repeated <- intersect(repeated, unlist(lapply(variables, all.vars)))
  if (length(repeated) > 0) {
    abort("`data` has more than one column named ", backtick(repeated), ".")
  }
  evaluating(
    "the formula",
    stats::model.frame(
      formula_of(variables, env, response),
      data,
      na.action = NULL
    )
  )
}

# The frame at those of `rows` that `na.action` keeps.
select_rows <- function(frame, rows, na_action) {
  blank <- vapply(frame, function(x) is.character(x) || is.factor(x), NA)
  frame[blank] <- lapply(frame[blank], blank_to_na)
  if (!identical(rows, seq_len(nrow(frame)))) {
    frame <- frame[rows, , drop = FALSE]
  }
  omitted <- NULL
  if (anyNA(frame, recursive = TRUE)) {
    frame <- evaluating("`na.action`", match.fun(na_action)(frame))
    if (!is.data.frame(frame) || anyNA(frame, recursive = TRUE)) {
      abort("`na.action` left missing values in the data. Use `na.omit`.")
    }
    omitted <- attr(frame, "na.action")
  }
  list(
    frame = frame,
    omitted = omitted,
    rows = if (is.null(omitted)) rows else rows[-omitted]
  )
}

apply_subset <- function(subset, n) {
  if (is.null(subset)) {
    return(seq_len(n))
  }
  if (is.logical(subset) && length(subset) %in% c(1, n)) {
    return(which(rep_len(subset, n)))
  }
  if (
    !is.numeric(subset) ||
      anyNA(subset) ||
      any(abs(subset) > n) ||
      (any(subset < 0) && any(subset > 0))
  ) {
    abort(
      "`subset` must be a logical for each of the ", n,
      " rows, or row numbers, not ", describe(subset), "."
    )
  }
  seq_len(n)[subset]
}

# read.csv() leaves an empty text cell as "".
blank_to_na <- function(x) {
  values <- if (is.factor(x)) levels(x) else unique(x)
  blank <- values[grepl("^\\s*$", values, useBytes = TRUE)]
  if (length(blank) > 0) {
    x[x %in% blank] <- NA
  }
  x
}

# What is needed to evaluate a frame's variables on new data: their terms, the
# columns they read, and of the caller's objects only the rest that they use.
frame_recipe <- function(frame, data) {
  terms <- stats::delete.response(attr(frame, "terms"))
  env <- environment(terms)
  names <- all.vars(attr(terms, "predvars"))
  is_column <- vapply(
    names,
    function(name) {
      name %in%
        names(data) ||
        (nrow(frame) > 1 && NROW(get0(name, env)) == nrow(frame))
    },
    NA
  )
  is_column <- is_column | names %in% names(frame)
  environment(terms) <- capture(attr(terms, "predvars"), env, names[is_column])
  list(terms = terms, columns = names[is_column])
}

# A fresh environment holding what `code` uses from `env`. The user's functions
# are trimmed in the same way, so no other data of theirs is kept alive.
capture <- function(code, env, except = NULL, seen = NULL) {
  kept <- new.env(parent = baseenv())
  variables <- all.vars(code)
  for (name in setdiff(all.names(code), except)) {
    mode <- if (name %in% variables) "any" else "function"
    value <- evaluating(backtick(name), get0(name, env, mode))
    if (is.null(value) || identical(value, get0(name, baseenv()))) {
      next
    }
    if (is_local_function(value) && !name %in% seen) {
      own <- names(formals(value))
      environment(value) <- capture(
        as.call(c(as.name("{"), formals(value), body(value))),
        environment(value),
        own,
        c(seen, name)
      )
      value <- utils::removeSource(value)
    }
    kept[[name]] <- value
  }
  kept
}

is_local_function <- function(x) {
  typeof(x) == "closure" && !isNamespace(environment(x))
}

new_frame <- function(recipe, newdata, name = "newdata") {
  absent <- setdiff(recipe$columns, names(newdata))
  if (length(absent) > 0) {
    abort(
      "`", name, "` has no column ", backtick(absent), ", which the fit uses."
    )
  }
  # Some bases, such as splines, cannot be evaluated on no rows.
  if (nrow(newdata) == 0) {
    return(newdata)
  }
  evaluating(
    paste0("the formula in `", name, "`"),
    stats::model.frame(recipe$terms, newdata[recipe$columns], na.action = NULL)
  )
}

# The arguments that a fitting function cannot simply pass on.
caller_arguments <- function(call, env) {
  given <- function(name) !eval(call("missing", as.name(name)), env)
  usual <- getOption("na.action", "na.omit")
  list(
    call = call,
    subset = if (given("subset")) substitute(subset, env),
    na_action = if (given("na.action")) env$na.action else usual
  )
}

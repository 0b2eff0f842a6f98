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

# Links can have `offsets`, and rows `strata`.
read_terms <- function(formula, data, offsets = FALSE, strata = FALSE) {
  terms <- evaluating("the formula", stats::terms(formula, data = data))
  if (!offsets && !is.null(attr(terms, "offset"))) {
    abort("`formula` has an offset. Subtract it from the outcome instead.")
  }
  for (variable in Filter(is.call, used_variables(terms))) {
    special <- grepl(survival_specials, deparse1(variable[[1]]))
    if (special && !(strata && is_strata(variable))) {
      abort(
        backtick(deparse1(variable)), " is a special term of survival's ",
        "models, not a covariate. Leave it out, or use the variable itself."
      )
    }
  }
  terms
}

survival_specials <- "^(survival::)?(cluster|strata|pspline|frailty([.].+)?)$"

is_strata <- function(variable) {
  is.call(variable) &&
    deparse1(variable[[1]]) %in% c("strata", "survival::strata")
}

# The variables that some term uses. A smoother needs no interaction terms.
used_variables <- function(terms) {
  factors <- attr(terms, "factors")
  used <- if (length(factors) > 0) which(rowSums(factors) > 0)
  as.list(attr(terms, "variables"))[-1][sort(c(used, attr(terms, "offset")))]
}

# `response ~ a + b + ...`, built from calls so that no name is parsed.
formula_of <- function(variables, env, response = NULL) {
  right <- Reduce(function(a, b) call("+", a, b), variables)
  right <- if (is.null(right)) 1 else right
  as_formula(as.call(c(quote(`~`), response, right)), env)
}

# stats::as.formula() would keep the environment and the terms that `x` has.
as_formula <- function(x, env) {
  structure(as.call(as.list(x)), class = "formula", .Environment = env)
}

# The frame of `variables`, with every row of `data`.
evaluate_variables <- function(variables, data, env, response = NULL) {
  formula <- formula_of(variables, env, response)
  if (anyDuplicated(names(data))) {
    repeated <- intersect(
      names(data)[duplicated(names(data))],
      all.vars(formula)
    )
    if (length(repeated) > 0) {
      abort("`data` has more than one column named ", backtick(repeated), ".")
    }
  }
  evaluating(
    "the formula",
    stats::model.frame(
      formula,
      settle_columns(data, formula),
      na.action = NULL
    ),
    data
  )
}

# Returns list(variables, rows, omitted): a frame's columns at those of `rows`
# that `na.action` keeps. It sees only the columns that are `needed`.
select_rows <- function(frame, rows, na_action, needed = seq_along(frame)) {
  frame[] <- lapply(frame, function(x) {
    if (is_text(x)) `is.na<-`(x, which(is_blank(x))) else settle_column(x)
  })
  if (!identical(rows, seq_len(nrow(frame)))) {
    frame <- frame[rows, , drop = FALSE]
  }
  omitted <- NULL
  if (anyNA(unclass(frame), recursive = TRUE)) {
    for (name in names(Filter(function(x) all(is.na(x)), frame))) {
      abort("`", name, "` is missing in every row, so no rows are left to fit.")
    }
    kept <- frame[needed]
    if (!is.null(na_action)) {
      kept <- evaluating("`na.action`", match.fun(na_action)(kept))
    }
    if (!is.data.frame(kept) || anyNA(kept, recursive = TRUE)) {
      abort("`na.action` left missing values in the data. Use `na.omit`.")
    }
    omitted <- attr(kept, "na.action")
    if (length(needed) == length(frame)) {
      frame <- kept
    } else if (!is.null(omitted)) {
      frame <- frame[-omitted, , drop = FALSE]
    }
  }
  list(
    variables = c(unclass(frame)),
    rows = if (is.null(omitted)) rows else rows[-omitted],
    omitted = omitted
  )
}

# The row numbers that the expression `subset` picks among `n`.
apply_subset <- function(subset, n, data, env) {
  if (!is.null(subset)) {
    data <- settle_columns(data, subset)
    subset <- settle_column(evaluating("`subset`", eval(subset, data, env)))
  }
  if (is.null(subset)) {
    return(seq_len(n))
  }
  if (is.logical(subset) && length(subset) %in% c(1, n)) {
    return(which(rep_len(subset, n)))
  }
  if (is.character(subset) && all(subset %in% rownames(data))) {
    return(match(subset, rownames(data)))
  }
  if (
    !is.numeric(subset) ||
      anyNA(subset) ||
      any(abs(subset) > n) ||
      (any(subset < 0) && any(subset > 0))
  ) {
    abort(
      "`subset` must be a logical for each of the ", n,
      " rows, or row numbers or names, not ", describe(subset), "."
    )
  }
  seq_len(n)[subset]
}

# The arguments that a fitting function cannot simply pass on.
caller_arguments <- function(call, env) {
  given <- function(name) {
    name %in% names(call) && !eval(call("missing", as.name(name)), env)
  }
  usual <- getOption("na.action", "na.omit")
  list(
    call = call,
    subset = if (given("subset")) substitute(subset, env),
    weights = if (given("weights")) eval(quote(substitute(weights)), env),
    na_action = if (given("na.action")) env$na.action else usual
  )
}

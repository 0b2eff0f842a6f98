# Covariates as one matrix: the numbers that vary, then the categories' codes.

most_covariates <- 1000

# Returns list(x, coding) for a list of variables. `rows` are their row numbers,
# for messages.
encode_covariates <- function(variables, rows) {
  kinds <- variables
  names <- character()
  category <- logical()
  for (k in seq_along(variables)) {
    name <- names(variables)[k]
    kinds[[k]] <- kind <- variable_kind(variables[[k]], name)
    names <- c(names, column_names(variables[[k]], name, kind$width))
    category <- c(category, rep(kind$type == "category", kind$width))
    if (length(names) > most_covariates) {
      abort(
        "The formula has more than ", most_covariates, " covariates, which is ",
        "the limit."
      )
    }
  }
  x <- encode_variables(kinds, variables, rows)
  ends <- summarise_columns(x)
  varies <- ends$low < ends$high
  kept <- c(which(varies & !category), which(varies & category))
  coding <- list(
    kinds = kinds,
    kept = kept,
    names = names[kept],
    d = sum(varies & !category),
    numbers = names[!category]
  )
  list(x = keep_columns(x, kept), coding = coding)
}

# Returns list(x, complete) for `n` new rows.
encode_new <- function(coding, variables, n) {
  if (n == 0) {
    return(list(x = matrix(0, 0, length(coding$kept)), complete = logical()))
  }
  x <- encode_variables(coding$kinds, variables, seq_len(n))
  list(
    x = keep_columns(x, coding$kept),
    complete = if (anyNA(x)) stats::complete.cases(x) else rep(TRUE, n)
  )
}

# Which of a coding's columns are numbers, and not categories.
is_number <- function(coding) seq_along(coding$names) <= coding$d

keep_columns <- function(x, kept) {
  if (identical(kept, seq_len(ncol(x)))) x else x[, kept, drop = FALSE]
}

column_names <- function(x, name, width) {
  if (width == 1) {
    return(name)
  }
  labels <- if (is.null(colnames(x))) seq_len(width) else colnames(x)
  make.unique(paste0(name, labels, recycle0 = TRUE))
}

# Each row's number among those that are `kept`, and NA for the others.
places_among <- function(kept) replace(cumsum(kept), !kept, NA)

# Values, or a list of them, as a bare matrix with `n` rows.
as_columns <- function(values, n) {
  x <- as.double(unlist(values, use.names = FALSE))
  dim(x) <- c(n, length(x) / n)
  x
}

variable_type <- function(x) {
  if (is.numeric(x)) {
    "number"
  } else if (is.ordered(x)) {
    "ordered"
  } else if (is.character(x) || is.factor(x) || is.logical(x)) {
    "category"
  } else {
    c(intersect(class(x), c("Date", "POSIXct", "difftime")), "other")[1]
  }
}

variable_kind <- function(x, name) {
  type <- variable_type(x)
  width <- NCOL(x)
  if (
    type == "other" || (width != 1 && type != "number") || length(dim(x)) > 2
  ) {
    abort(
      "`", name, "` is ", describe(x), ". A covariate must be numbers, dates ",
      "or categories."
    )
  }
  levels <- switch(
    type,
    ordered = name_levels(levels(x)),
    category = read_levels(x, name)
  )
  list(type = type, levels = levels, width = width)
}

# The first of the `variables`, one for each of the `kinds`, as a matrix.
encode_variables <- function(kinds, variables, rows) {
  names <- names(kinds)
  columns <- kinds
  for (k in seq_along(kinds)) {
    kind <- kinds[[k]]
    columns[[k]] <- if (is.null(kind$levels)) {
      as_numbers(variables[[k]], kind, names[k])
    } else {
      level_codes(variables[[k]], kind$levels, names[k])
    }
  }
  x <- as_columns(columns, length(rows))
  if (largest_size(x) > largest_value) {
    Map(check_finite, columns, names, list(rows))
  }
  x
}

as_numbers <- function(x, kind, name) {
  if (is.logical(x) && all(is.na(x))) {
    return(rep(NA_real_, NROW(x) * kind$width))
  }
  if (variable_type(x) != kind$type || NCOL(x) != kind$width) {
    abort(
      "`", name, "` was of type ", kind$type, " in the fit, but is now ",
      describe(x), ". Convert it."
    )
  }
  if (kind$type == "difftime") as.double(x, "secs") else as.double(x)
}

# Squares of larger numbers would overflow.
largest_value <- 1e150

largest_size <- function(x) {
  ends <- summarise_columns(x)
  max(-ends$low, ends$high, 0)
}

check_finite <- function(values, name, rows = seq_len(NROW(values))) {
  if (is.double(values) && largest_size(values) > largest_value) {
    at <- which(abs(values) > largest_value)[1]
    abort(
      "`", name, "` is ", values[at], " in row ",
      rows[(at - 1) %% length(rows) + 1], ". Drop that row, or use a ",
      "transformation that stays finite, such as log1p()."
    )
  }
}

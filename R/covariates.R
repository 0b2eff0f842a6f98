# Covariates as one matrix: the numbers that vary, then the categories' codes.

most_covariates <- 1000

# Returns list(x, coding) for a list of variables. `rows` are their row numbers,
# for messages.
encode_covariates <- function(variables, rows) {
  kinds <- Map(column_kind, variables, names(variables))
  widths <- vapply(kinds, `[[`, 0, "width")
  if (sum(widths) > most_covariates) {
    abort(
      "The formula has more than ", most_covariates, " covariates, which is ",
      "the limit."
    )
  }
  names <- Map(column_names, variables, names(variables), widths)
  names <- as.character(unlist(names))
  category <- unname(rep(vapply(kinds, `[[`, "", "type") == "category", widths))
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

# The first of the `variables`, one for each of the `kinds`, as a matrix.
encode_variables <- function(kinds, variables, rows) {
  columns <- Map(
    function(x, kind, name) column_values(x, kind, name, rows),
    variables[seq_along(kinds)],
    kinds,
    names(kinds)
  )
  as_columns(columns, length(rows))
}

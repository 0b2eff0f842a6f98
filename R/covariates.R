# Covariates as one matrix: the numbers that vary, then the categories' codes.

most_covariates <- 1000

# Returns list(x, coding) for a list of variables. `rows` are their row numbers,
# for messages. With `gaps`, values may be missing, now or in new rows.
encode_covariates <- function(variables, rows, gaps = FALSE) {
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
  gaps <- if (gaps) learn_gaps(x, category, rep(kinds, widths))
  x <- fill_gaps(x, gaps)
  names <- c(names, sprintf("is.na(%s)", names[gaps$flagged]))
  category <- c(category, rep(TRUE, length(gaps$flagged)))
  ends <- summarise_columns(x)
  varies <- ends$low < ends$high
  kept <- c(which(varies & !category), which(varies & category))
  coding <- list(
    kinds = kinds,
    kept = kept,
    names = names[kept],
    d = sum(varies & !category),
    numbers = names[!category],
    constants = replace(ends$low, varies, NA)
  )
  coding$gaps <- gaps
  list(x = keep_columns(x, kept), coding = coding)
}

# A missing category is a level of its own. A missing number is the median, and
# if training rows lack it, a further category says which.
learn_gaps <- function(x, category, kinds) {
  fill <- vapply(
    seq_along(category),
    function(k) {
      if (category[k]) {
        length(kinds[[k]]$levels) + 1
      } else {
        stats::median(x[, k], na.rm = TRUE)
      }
    },
    0
  )
  list(fill = fill, flagged = which(colSums(is.na(x)) > 0 & !category))
}

fill_gaps <- function(x, gaps) {
  if (is.null(gaps)) {
    return(x)
  }
  missing <- is.na(x)
  x[missing] <- gaps$fill[col(x)[missing]]
  cbind(x, 1 + missing[, gaps$flagged, drop = FALSE])
}

# Returns list(x, complete) for `n` new rows.
encode_new <- function(coding, variables, n) {
  with_new_levels(encode_rows(coding, variables, n))
}

# The same, for a caller that decides what to do about new levels.
encode_rows <- function(coding, variables, n) {
  if (n == 0) {
    return(list(x = matrix(0, 0, length(coding$kept)), complete = logical()))
  }
  x <- encode_variables(coding$kinds, variables, seq_len(n))
  x <- fill_gaps(x, coding$gaps)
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

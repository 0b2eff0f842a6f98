# Each check returns its argument, stripped of anything that it did not check.

check_numbers <- function(
  x,
  name,
  low = -Inf,
  high = Inf,
  open = FALSE,
  whole = FALSE,
  single = FALSE,
  finite = TRUE
) {
  x <- settle_column(x)
  ok <- is.numeric(x) &&
    is.null(column_units(x)) &&
    length(x) > 0 &&
    !(single && length(x) > 1)
  if (ok) {
    inside <- if (open) x > low & (x < high | !finite) else x >= low & x <= high
    ok <- !anyNA(x) &&
      all(inside, !finite | is.finite(x), !whole || all(x == round(x)))
  }
  if (!ok) {
    abort(
      "`", name, "` must be ", if (single) "a ", if (whole) "whole ",
      if (single) "number" else "numbers", describe_limits(low, high, open),
      ", not ", describe(x), "."
    )
  }
  as.double(x)
}

describe_limits <- function(low, high, open) {
  if (is.finite(high)) {
    paste0(if (open) " strictly", " between ", low, " and ", describe(high))
  } else if (is.finite(low)) {
    paste(if (open) " above" else " of at least", low)
  }
}

check_number <- function(x, name, ...) {
  check_numbers(x, name, ..., single = TRUE)
}

check_count <- function(x, name, low = 1, high = .Machine$integer.max) {
  check_numbers(x, name, low, high, whole = TRUE, single = TRUE)
}

check_level <- function(level) check_number(level, "level", 0, 1, open = TRUE)

check_flag <- function(x, name) {
  if (!is.logical(x) || length(x) != 1 || is.na(x)) {
    abort("`", name, "` must be TRUE or FALSE, not ", describe(x), ".")
  }
  x[[1]]
}

check_choice <- function(x, name, choices) {
  if (identical(x, choices)) {
    return(choices[1])
  }
  at <- if (is.character(x) && length(x) == 1) pmatch(x, choices) else NA
  if (is.na(at)) {
    abort(
      "`", name, "` must be one of ", describe(choices, Inf), ", not ",
      describe(x), "."
    )
  }
  choices[at]
}

# One or more of the `choices`, each once.
check_choices <- function(x, name, choices) {
  each <- if (is.character(x) && length(x) > 0) x else list(x)
  unique(vapply(each, check_choice, "", name, choices, USE.NAMES = FALSE))
}

check_function <- function(x, name) {
  if (!is.function(x)) {
    abort("`", name, "` must be a function, not ", describe(x), ".")
  }
  x
}

check_dots <- function(...) {
  if (...length() > 0) {
    names <- setdiff(...names(), c("", NA))
    abort(
      "Unknown argument", if (length(names)) paste0(" ", backtick(names)),
      ". Check its spelling against the help page."
    )
  }
}

# A table as a plain data frame. A list or a named matrix will do.
check_table <- function(x, name) {
  if (is.matrix(x) && !is.null(colnames(x))) {
    return(as.data.frame(x))
  }
  if (is.data.frame(x)) {
    # A data.table's pointer to itself would keep the original's names alive.
    attr(x, ".internal.selfref") <- NULL
    return(`class<-`(x, "data.frame"))
  }
  if (!is.list(x) || is.object(x) || is.null(names(x))) {
    abort(
      "`", name, "` must be a data frame with named columns, not ", describe(x),
      "."
    )
  }
  rows <- max(0L, vapply(x, NROW, 0L))
  structure(x, class = "data.frame", row.names = .set_row_names(rows))
}

# No result, and no dense matrix made on the way, may hold more numbers.
most_cells <- 2^30

# Work that goes through every pair at once holds about this many for each.
numbers_per_pair <- 8

check_size <- function(cells, what, remedy) {
  if (cells > most_cells) {
    abort(
      what, " would hold ", count_of(cells, "number"), ", and the limit is ",
      count_of(most_cells, "number"), ". ", remedy
    )
  }
}

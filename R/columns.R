# The one place where a column of any class becomes numbers, ids or categories.
#
# A column's `kind` is what a fit remembers of it: its `type` and `width`, and
# its `units` or `levels`. column_kind() and number_kind() learn one, and
# column_values() applies it, to that column or to a new one.

# A saved table can hold these classes before their methods are loaded.
class_packages <- c(
  integer64 = "bit64",
  haven_labelled = "haven",
  units = "units"
)

# A double holds every whole number below this.
largest_exact <- 2^53

# A column that is safe to compute with: what its class calls missing is NA, and
# a 64-bit integer is a double unless it would lose digits.
settle_column <- function(x) {
  if (!is.object(x) || !is.atomic(x) || inherits(x, c("factor", "Surv"))) {
    return(x)
  }
  for (package in class_packages[names(class_packages) %in% class(x)]) {
    evaluating(paste("a column of class", class(x)[1]), loadNamespace(package))
  }
  if (inherits(x, "integer64")) {
    numbers <- bare_numbers(x)
    return(if (largest_size(numbers) < largest_exact) numbers else x)
  }
  if (anyNA(x)) {
    is.na(x) <- which(is.na(x))
  }
  x
}

# Settles the columns that `code` reads, since log() or cbind() would not.
settle_columns <- function(table, code) {
  for (k in which(names(table) %in% all.vars(code))) {
    if (is.object(table[[k]])) {
      table[[k]] <- settle_column(table[[k]])
    }
  }
  table
}

# A deep copy, which an empty subscript makes of a list. data.table sorts and
# edits columns in place, so whatever outlives a call must not share them.
owned <- function(x) list(x)[][[1]]

# Doubles in the shape of `x`. The only warning is bit64's, about rounding.
bare_numbers <- function(x) {
  numbers <- suppressWarnings(as.double(x))
  structure(numbers, dim = dim(x), dimnames = dimnames(x))
}

is_text <- function(x) is.character(x) || is.factor(x)

column_type <- function(x) {
  if (is.numeric(x) && !inherits(x, "Surv")) {
    "number"
  } else if (is.ordered(x)) {
    "ordered"
  } else if (is_text(x) || is.logical(x)) {
    "category"
  } else {
    c(intersect(class(x), c("Date", "POSIXct", "difftime")), "other")[1]
  }
}

column_units <- function(x) {
  if (inherits(x, c("difftime", "units"))) attr(x, "units")
}

# The kind of a covariate: numbers, dates or categories.
column_kind <- function(x, name) {
  type <- column_type(x)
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
    ordered = distinct_text(name_levels(levels(x))),
    category = read_levels(x, name)
  )
  kind <- list(
    type = type,
    levels = levels,
    width = width,
    units = column_units(x)
  )
  # Codes do not depend on a factor's order of levels, but tables and plots do.
  if (is.factor(x)) {
    kind$shown <- match_text(levels, trim_text(name_levels(levels(x))))
  }
  kind
}

# The distinct `values` of a column of some `kind`, in the order to show them.
shown_values <- function(values, kind) {
  values <- sort(unique(values))
  if (is.null(kind[["shown"]])) values else values[order(kind$shown[values])]
}

# The kind of a column that must be amounts, as an outcome or a weight must.
number_kind <- function(x, name, width = 1) {
  if (is.character(x)) {
    check_not_numbers(distinct_text(column_text(x)), name)
  }
  type <- if (is.logical(x)) "number" else column_type(x)
  if (
    !type %in% c("number", "difftime") || NCOL(x) != width || length(dim(x)) > 2
  ) {
    abort(
      "`", name, "` must be ", count_of(width, "column"), " of numbers, not ",
      describe(x), "."
    )
  }
  list(type = type, width = width, units = column_units(x))
}

# A column as finite doubles or NA: numbers in the units of its `kind`, or the
# codes of its levels. `rows` are its row numbers, for messages.
column_values <- function(x, kind, name, rows = seq_len(NROW(x))) {
  x <- settle_column(x)
  if (is.logical(x) && all(is.na(x))) {
    return(rep(NA_real_, NROW(x) * kind$width))
  }
  if (!is.null(kind$levels)) {
    return(level_codes(x, kind$levels, name, kind$type == "ordered"))
  }
  type <- if (is.logical(x)) "number" else column_type(x)
  if (type != kind$type || NCOL(x) != kind$width) {
    abort(
      "`", name, "` was of type ", kind$type, " in the fit, but is now ",
      describe(x), ". Convert it."
    )
  }
  # A time difference with no recorded units is in seconds.
  units <- if (type == "difftime") c(kind$units, "secs")[1] else kind$units
  values <- suppressWarnings(as.double(in_units(x, units, name)))
  check_finite(values, name, rows)
  values
}

# For amounts that are read once, so that their kind need not be kept.
read_numbers <- function(x, name, rows = seq_len(NROW(x)), width = 1) {
  column_values(x, number_kind(x, name, width), name, rows)
}

in_units <- function(x, units, name) {
  if (is.null(units) || identical(column_units(x), units) || all(is.na(x))) {
    return(x)
  }
  if (!inherits(x, if (is.character(units)) "difftime" else "units")) {
    abort(
      "`", name, "` had the units ", as.character(units), " in the fit, but ",
      "is now ", describe(x), ". Give it units."
    )
  }
  if (is.character(units)) {
    # A subclass, such as hms, may decline to change its units.
    class(x) <- "difftime"
  }
  evaluating(
    paste0("`", name, "` in the fit's units, ", as.character(units)),
    `units<-`(x, units)
  )
}

# A column as text without stray spaces. Blank text is missing.
column_text <- function(x) {
  if (is.factor(x)) {
    return(trim_text(name_levels(levels(x)))[x])
  }
  text <- as.character(settle_column(x))
  values <- unique(text)
  trimmed <- trim_text(values)
  if (identical(trimmed, values)) text else trimmed[match(text, values)]
}

# A column as ids, which are bare numbers or text, and NA where blank.
column_ids <- function(x) {
  x <- if (inherits(x, "Date")) format(x) else settle_column(x)
  text <- is_text(x) || is.logical(x) || inherits(x, "integer64")
  if (text) {
    column_text(x)
  } else if (is.object(x)) {
    as.double(x)
  } else {
    as.vector(x)
  }
}

is_blank <- function(x) is.na(if (is_text(x)) column_text(x) else x)

# Which rows of a table hold nothing, as a spreadsheet's spare rows do.
empty_rows <- function(table) {
  rows <- if (length(table) > 0) seq_len(nrow(table))
  # Numbers are the quickest to check, and usually leave no row to look at.
  for (x in table[order(vapply(table, is_text, NA))]) {
    if (length(rows) == 0 || !is.atomic(x) || length(x) != nrow(table)) {
      return(integer())
    }
    rows <- rows[is_blank(if (length(rows) < length(x)) x[rows] else x)]
  }
  as.integer(rows)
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

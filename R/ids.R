# Comparing ids by value, so that 1e5, 100000L and " 100000" are one id.

can_hold_ids <- function(x) {
  is.atomic(x) &&
    !is.array(x) &&
    (is.numeric(x) || is_text(x) || inherits(x, "Date") || all(is.na(x)))
}

# A column of ids, with one in every row that is not `empty`.
read_ids <- function(x, name, empty = NULL) {
  if (!can_hold_ids(x)) {
    abort("`", name, "` must hold node ids, not ", describe(x), ".")
  }
  ids <- column_ids(x)
  blank <- setdiff(which(is.na(ids)), empty)
  if (length(blank) > 0) {
    abort(
      "`", name, "` has no id in row ", blank[1], ". If \"NA\" is an id, read ",
      "the file with `na.strings = \"\"`."
    )
  }
  ids
}

check_unique_ids <- function(ids, where) {
  at <- anyDuplicated(ids, incomparables = NA)
  if (at > 0) {
    abort("The id ", describe(ids[at]), " is repeated in ", where, ".")
  }
}

id_text <- function(ids) {
  text <- if (is.double(ids)) sprintf("%.16g", ids + 0) else as.character(ids)
  replace(text, is.na(ids), NA)
}

# Ids as numbers. Text gives NA if it is no number, or if it would merge with
# another id, as "01" would with "1". read.csv() puts an X before a number in a
# `header`.
id_numbers <- function(ids, header = FALSE) {
  if (is.numeric(ids)) {
    return(ids)
  }
  numbers <- as_number(if (header) sub("^X", "", ids, useBytes = TRUE) else ids)
  merged <- numbers %in% numbers[duplicated(numbers) & !duplicated(ids)]
  replace(numbers, which(merged | abs(numbers) >= largest_exact), NA)
}

match_ids <- function(ids, table, header = FALSE) {
  at <- if (!is.numeric(ids) && !is.numeric(table)) match_text(ids, table)
  if (is.null(at) || (anyNA(at) && !anyNA(id_numbers(ids, header)))) {
    at <- match(id_numbers(ids, header), id_numbers(table), incomparables = NA)
  } else if (anyNA(at) && header) {
    names <- make.names(legible(table))
    named <- match(legible(ids), names, NA, names[duplicated(names)])
    at <- if (sum(is.na(named)) < sum(is.na(at))) named else at
  }
  at
}

# Where each of `ids` is in `table`, or an error that shows any near match.
find_ids <- function(ids, table, where, header = FALSE, remedy = NULL) {
  check_unique_ids(table, where)
  rows <- match_ids(ids, table, header)
  if (anyNA(rows)) {
    text <- legible(c(id_text(ids[is.na(rows)][1]), id_text(table)))
    near <- text[-1][match(fold_text(text[1]), fold_text(text[-1]))]
    # Two ids that look the same are shown by their code points.
    spelt <- iconv(c(text[1], near), "UTF-8", "ASCII", sub = "Unicode")
    abort(
      "The id ", describe(if (is.na(near)) text[1] else spelt[1]), " is not ",
      "in ", where, if (!is.na(near)) paste(", which has", describe(spelt[2])),
      ". Make the ids agree.", remedy
    )
  }
  rows
}

# The distinct ids in some columns, and each column as positions among them.
code_ids <- function(columns) {
  # Small whole numbers are counted, which is quicker than hashing them.
  if (all(vapply(columns, is_small_count, NA))) {
    most <- max(vapply(columns, max, 0))
    seen <- Reduce(`|`, lapply(columns, function(x) tabulate(x, most) > 0))
    codes <- lapply(columns, function(x) cumsum(seen)[x])
    return(list(ids = which(seen), codes = codes))
  }
  values <- distinct <- lapply(columns, unique)
  if (any(vapply(columns, is.numeric, NA))) {
    numbers <- lapply(distinct, id_numbers)
    values <- if (anyNA(numbers, TRUE)) lapply(distinct, id_text) else numbers
  }
  ids <- unique(unlist(values, use.names = FALSE))
  code <- function(x, distinct, values) match(values, ids)[match(x, distinct)]
  list(ids = ids, codes = Map(code, columns, distinct, values))
}

is_small_count <- function(x) {
  small <- is.numeric(x) && min(x, 1) == 1 && max(x, 1) <= 4 * length(x)
  small && (is.integer(x) || all(x == trunc(x)))
}

text_row_names <- function(data) {
  if (is.character(.row_names_info(data, 0L))) trim_text(rownames(data))
}

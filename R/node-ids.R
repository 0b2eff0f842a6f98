# Which row of the node table is which node, by the rule in ?link_smooth.
# `end` is list(ids, size, closed) for one end of the network.

# Returns the `rows` of the nodes, `how` they were found, the `empty` rows, and
# the `ids` of all rows, with their `column`, if there are any.
match_nodes <- function(end, data, id, covariates = NULL) {
  # Empty rows are ignored, unless the network has a node for every row, or the
  # table has one column and they may be missing values.
  spare <- if (end$closed) nrow(data) != end$size else ncol(data) > 1
  empty <- if (spare) empty_rows(data)
  columns <- c(list(row.names = attr(data, "row.names")), data)
  ids <- if (is.null(end$ids)) seq_len(end$size) else end$ids
  id <- if (is.null(id)) choose_id(end, ids, columns, covariates, empty) else id
  if (isFALSE(id)) {
    return(by_position(end, data, empty))
  }
  check_unique_ids(if (end$closed) ids, "the network")
  how <- backtick(id[1])
  where <- paste(how, "of `data`")
  table <- read_ids(columns[[id[1]]], id[1], empty)
  if (is.null(end$ids) && anyNA(match_ids(ids, table))) {
    ids <- table[by_position(end, data, empty)$rows]
    how <- "position"
  }
  remedy <- paste(" Or name another column with `id`.", describe_columns(data))
  rows <- find_ids(ids, table, where, end$closed, remedy)
  list(rows = rows, how = how, empty = empty, ids = table, column = id)
}

# The columns that hold the ids, or FALSE for the order of the rows.
choose_id <- function(end, ids, columns, covariates, empty) {
  filled <- setdiff(seq_along(columns$row.names), empty)
  columns <- lapply(Filter(can_hold_ids, columns), column_ids)
  locate <- function(x) match_ids(ids, x[filled], end$closed)
  default <- tolower(legible(names(columns))) == "id"
  found <- Filter(Negate(anyNA), lapply(columns[default], locate))
  if (length(found) > 0 && !is.null(end$ids)) {
    return(agreed(found))
  }
  if (length(end$ids) == 0) {
    return(agreed(c(list(position = seq_along(filled)), found), FALSE))
  }
  search_ids(end, columns, lapply(columns, locate), default, covariates, filled)
}

# Looks for the ids when no column called "id" has them all. The first of the
# `columns` is the row names, and `places` are the ids' places among the
# `filled` rows of each. `default` marks any column called "id". Below,
#   held       is the share of the ids that each column has
#   counted    says that the ids could all be row numbers
#   labelled   says that the row names are text, and have every id
#   mistyped   says that the column "id" has most ids, but not all
search_ids <- function(end, columns, places, default, covariates, filled) {
  held <- vapply(places, function(rows) mean(!is.na(rows)), 0)
  distinct <- vapply(columns, anyDuplicated, 0, incomparables = NA) == 0
  text <- vapply(columns, is.character, NA)
  outside <- !names(columns) %in% covariates
  found <- places[held == 1 & outside]
  verbatim <- end$ids[1] %in% unlist(columns[text], use.names = FALSE)
  numbers <- id_numbers(end$ids, end$closed && !verbatim)
  counted <- all(numbers %in% seq_along(filled))
  labelled <- text[1] && held[1] == 1
  mistyped <- any(default & held > 0.5 & held < 1) && !labelled
  if (length(found) > 0 && !mistyped && (labelled || !counted)) {
    overruled <- labelled && anyNA(numbers)
    return(agreed(found[!overruled | vapply(found, identical, NA, found[[1]])]))
  }
  # If a column seems meant as the ids but lacks some, choose it anyway, so that
  # the error names an id that it lacks.
  meant <- default | held > 0 | (text & distinct & outside)
  nearly <- (default & held > 0) |
    (distinct & held > 0.5 & (outside | !end$closed))
  lacking <- held < 1 & (if (counted) nearly & seq_along(held) > 1 else meant)
  if (any(lacking)) {
    return(names(which.max((held + default)[lacking])))
  }
  readings <- list(position = seq_along(filled))
  if (!counted || !identical(columns$row.names[filled], filled)) {
    free <- all(end$closed, !meant, !is.unsorted(columns$row.names))
    return(agreed(readings[free & anyNA(numbers)], FALSE))
  }
  # The ids could be row numbers, so any other way to read them must give the
  # same rows. For a matrix, position is one such way, unless its names pick
  # `some` of the rows and leave out others.
  named <- setdiff(names(found), "row.names")
  some <- all(end$closed, end$size < max(filled), filled == seq_along(filled))
  some <- some && any(numbers != seq_along(numbers))
  readings <- c(
    readings[all(end$closed, !some, length(named) == 0)],
    list(`row number` = as.integer(numbers)),
    places[-1][(held == 1 & (outside | distinct))[-1]]
  )
  agreed(readings, if (length(named) || some) c(named, "row.names") else FALSE)
}

# Returns `choice` if there are `readings` and all give the same rows.
agreed <- function(readings, choice = names(readings)) {
  if (length(unique(readings)) != 1) {
    abort(
      "It is not clear which row of `data` is which node",
      if (length(readings) > 0) paste(":", backtick(names(readings)), "differ"),
      ". Name the column of ids with `id`, or use `id = FALSE` if the rows ",
      "are in the network's order."
    )
  }
  choice
}

# A table of pairs has no order of its own, so its ids must be row numbers.
by_position <- function(end, data, empty) {
  n <- nrow(data)
  rows <- setdiff(seq_len(n), empty)
  if (!end$closed) {
    rows <- match(id_numbers(end$ids), seq_len(min(n, empty - 1)))
  }
  if (length(rows) != end$size || anyNA(rows)) {
    abort(
      "The network has ", count_of(end$size, "node"), " and `data` has ",
      count_of(n, "row"), if (length(empty) > 0) ", some empty", ". Give it ",
      "a column of the network's ids, and name that with `id`."
    )
  }
  ids <- if (is.null(end$ids)) text_row_names(data)
  if (end$closed && !isTRUE(all(id_numbers(c(end$ids, numeric())) == rows))) {
    ids <- end$ids[match(seq_len(n), rows)]
  }
  how <- if (end$closed) "position" else "row number"
  list(rows = rows, how = how, empty = empty, ids = ids)
}

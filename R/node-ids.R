# Which row of the node table is which node of the network.

check_ids <- function(ids, name) {
  if (
    !(is.numeric(ids) || is.character(ids) || is.factor(ids)) ||
      !is.null(dim(ids))
  ) {
    if (length(ids) == 0) {
      return(character())
    }
    abort("`", name, "` must hold node ids, not ", describe(ids), ".")
  }
  if (anyNA(ids)) {
    abort("`", name, "` has no id in row ", which(is.na(ids))[1], ".")
  }
  ids
}

check_unique_ids <- function(ids, where) {
  if (anyDuplicated(ids)) {
    abort(
      "The id ", describe(ids[anyDuplicated(ids)]), " is repeated in ", where,
      ". Each node needs an id of its own."
    )
  }
}

id_text <- function(ids) {
  if (is.double(ids)) sprintf("%.15g", ids + 0) else as.character(ids)
}

# match() by value, so that 1e5, 100000L and "100000" are one id.
match_ids <- function(ids, table) {
  if (is.numeric(ids) && is.numeric(table)) {
    return(match(ids, table))
  }
  at <- match(id_text(ids), id_text(table))
  if (anyNA(at)) {
    numbers <- as_number(id_text(table))
    if (!anyNA(numbers) && !anyDuplicated(numbers)) {
      at <- match(as_number(id_text(ids)), numbers)
    }
  }
  at
}

# The distinct ids in some columns, and each column as positions among them.
code_ids <- function(columns) {
  if (!all(vapply(columns, is.numeric, NA))) {
    columns <- lapply(columns, id_text)
  } else if (all(vapply(columns, is_small_count, NA))) {
    most <- max(vapply(columns, max, 0))
    seen <- Reduce(`|`, lapply(columns, function(x) tabulate(x, most) > 0))
    position <- cumsum(seen)
    return(list(
      ids = which(seen),
      codes = lapply(columns, function(x) {
        if (all(seen)) as.integer(x) else position[x]
      })
    ))
  }
  ids <- unique(unlist(lapply(columns, unique), use.names = FALSE))
  list(ids = ids, codes = lapply(columns, match, ids))
}

is_small_count <- function(x) {
  length(x) > 0 &&
    min(x) >= 1 &&
    max(x) <= 4 * length(x) &&
    (is.integer(x) || all(x == trunc(x)))
}

text_row_names <- function(data) {
  if (is.character(.row_names_info(data, 0L))) rownames(data)
}

# Returns list(rows, ids, column): the row of `data` for each of the network's
# nodes, and the ids of all the rows, with their column, if it has any.
match_nodes <- function(ids, size, closed, data, id, covariates) {
  if (closed && !is.null(ids)) {
    check_unique_ids(ids, "the network")
  }
  if (!is.null(id)) {
    if (!is.character(id) || length(id) != 1 || !id %in% names(data)) {
      abort("`id` must name a column of `data`, not ", describe(id), ".")
    }
    found <- list(ids = check_ids(data[[id]], id), column = id)
    check_unique_ids(found$ids, backtick(id))
    rows <- if (is.null(ids)) by_size(size, data) else find_ids(ids, found)
    return(c(list(rows = rows), found))
  }
  if (is.null(ids)) {
    return(list(rows = by_size(size, data), ids = text_row_names(data)))
  }
  candidates <- id_candidates(ids, data, covariates)
  found <- complete_candidate(candidates)
  if (is.null(found)) by_position(ids, closed, data, candidates) else found
}

id_candidates <- function(ids, data, covariates) {
  columns <- Filter(
    function(x) {
      is.null(dim(x)) &&
        (is.character(x) ||
          is.factor(x) ||
          (is.numeric(x) && all(x == trunc(x), na.rm = TRUE)))
    },
    as.list(data)[!names(data) %in% covariates]
  )
  candidates <- c(
    if (!is.null(text_row_names(data))) list(list(ids = rownames(data))),
    unname(Map(
      function(x, name) list(ids = x, column = name),
      columns,
      names(columns)
    ))
  )
  lapply(candidates, function(found) {
    c(list(rows = match_ids(ids, found$ids)), found)
  })
}

complete_candidate <- function(candidates) {
  complete <- Filter(
    function(found) {
      !anyNA(found$rows) && !anyDuplicated(found$ids) && !anyNA(found$ids)
    },
    candidates
  )
  if (length(complete) == 0) {
    return(NULL)
  }
  agree <- vapply(
    complete,
    function(x) identical(x$rows, complete[[1]]$rows),
    NA
  )
  columns <- unlist(lapply(complete, `[[`, "column"))
  if (!all(agree) && !is.null(complete[[1]]$column)) {
    abort(
      "The columns ", backtick(columns), " of `data` each hold all the ",
      "network's ids. Say which is meant with `id`."
    )
  }
  best <- complete[[1]]
  best$column <- unlist(lapply(complete[agree], `[[`, "column"))
  best
}

# Matches by position, unless some column looks as if it were meant as ids.
by_position <- function(ids, closed, data, candidates) {
  numbers <- as_number(id_text(ids))
  counted <- closed && identical(numbers, as.double(seq_along(ids)))
  hints <- vapply(candidates, id_likeness, 0, ids)
  if (!counted && any(hints > 0)) {
    found <- candidates[[which.max(hints)]]
    check_unique_ids(check_ids(found$ids, found$column), id_source(found))
    find_ids(ids, found)
  }
  row_names <- attr(data, "row.names")
  if (closed) {
    named <- match(numbers, row_names)
    rows <- if (!counted && !anyNA(named)) named else by_size(length(ids), data)
    return(list(
      rows = rows,
      ids = if (!counted) ids[match(seq_len(nrow(data)), rows)]
    ))
  }
  if (
    !identical(row_names, seq_len(nrow(data))) || !all(numbers %in% row_names)
  ) {
    abort(
      "No column of `data` holds the network's ids (",
      describe(ids[order(numbers %in% seq_len(nrow(data)))]),
      "), and they are not the numbers of rows in their original order. Name ",
      "the column of ids with `id`. ", describe_columns(data)
    )
  }
  list(rows = as.integer(numbers))
}

# The share of the ids that a column nearly holds, or 0 if that could be chance.
id_likeness <- function(found, ids) {
  if (length(unique(found$ids)) <= length(found$ids) / 2) {
    return(0)
  }
  if (is.numeric(found$ids)) {
    share <- mean(!is.na(found$rows))
    return(share * (share >= 0.5))
  }
  mean(fold_text(id_text(ids)) %in% fold_text(id_text(found$ids)))
}

id_source <- function(found) {
  if (is.null(found$column)) {
    "the row names of `data`"
  } else {
    paste("the column", backtick(found$column))
  }
}

find_ids <- function(ids, found, where = id_source(found)) {
  rows <- match_ids(ids, found$ids)
  if (anyNA(rows)) {
    absent <- unique(ids[is.na(rows)])
    near <- match(fold_text(id_text(absent[1])), fold_text(id_text(found$ids)))
    abort(
      "The id ", describe(absent[1]), " is not in ", where,
      if (!is.na(near)) paste(", which has", describe(found$ids[near])),
      if (length(absent) > 1) paste("; nor are", length(absent) - 1, "more"),
      ". Make the ids agree."
    )
  }
  rows
}

by_size <- function(size, data) {
  if (size != nrow(data)) {
    abort(
      "The network has ", count_of(size, "node"), " and `data` has ",
      count_of(nrow(data), "row"), ", with no ids to match them by. Name the ",
      "nodes in both, or give one row for each."
    )
  }
  seq_len(size)
}

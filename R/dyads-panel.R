# Reading a panel: a table of pairs with a column of times, and a table of nodes
# that may have a row for each node and time.
#
# A `visit` is a node at one time. Those of `n` nodes are numbered node by node
# within each time, so a panel's pairs can be checked as one network of visits.

visit_number <- function(node, time, n) as.integer(node + n * (time - 1))

# Returns list(name, times, time): the column's name, its distinct values in
# order, and the place among those of each row that is not `empty`.
read_panel <- function(x, rules, empty) {
  name <- if (is.name(rules$time)) as.character(rules$time)
  if (!isTRUE(name %in% names(x))) {
    name <- evaluating("`time`", eval(rules$time, rules$env), x)
  }
  if (is.null(name)) {
    return(NULL)
  }
  name <- names(x)[end_column(x, name, "time")]
  filled <- setdiff(seq_len(nrow(x)), empty)
  values <- time_values(x[[name]], name)[filled]
  if (anyNA(values)) {
    abort(backtick(name), " has no time in row ", filled[is.na(values)][1], ".")
  }
  first <- which(!duplicated(values))
  numbers <- id_numbers(values[first])
  sorted <- if (is.factor(x[[name]])) {
    order(x[[name]][filled[first]])
  } else {
    if (anyNA(numbers)) numbered_order(values[first]) else order(numbers)
  }
  times <- values[first[sorted]]
  if (length(times) > most_levels) {
    abort(
      backtick(name), " has ", count_of(length(times), "time"), ", and the ",
      "limit is ", with_commas(most_levels), ". Group them into periods."
    )
  }
  list(name = name, times = times, time = match(values, times))
}

# The order of text in which "wave 9" comes before "wave 10".
numbered_order <- function(text) {
  padded <- text
  runs <- gregexpr("[0-9]+", text, useBytes = TRUE)
  regmatches(padded, runs) <- lapply(regmatches(text, runs), function(digits) {
    paste0(strrep("0", max(nchar(text, "bytes")) - nchar(digits)), digits)
  })
  steady_order(padded, text)
}

# Times compare by value, as ids do.
time_values <- function(x, name) {
  if (inherits(x, "POSIXt")) {
    x <- format(as.POSIXct(x), "%F %T", tz = "UTC")
  }
  if (is.logical(x) && !is.array(x)) {
    x <- as.character(x)
  }
  if (!can_hold_ids(x)) {
    abort(backtick(name), " must hold times, not ", describe(x), ".")
  }
  column_ids(x)
}

# The place of each row's time among the `panel`'s, or NA.
match_times <- function(table, panel) {
  match_ids(time_values(table[[panel$name]], panel$name), panel$times)
}

# A `network` of nodes as one of visits. Its `ids` stay those of the nodes.
as_visits <- function(network, panel) {
  if (is.null(panel)) {
    return(network)
  }
  check_size(
    as.double(max(network$size)) * length(panel$times),
    "The nodes at all times",
    "Group the times into periods."
  )
  network$size <- network$size * length(panel$times)
  c(network, list(panel = panel))
}

# The reverse. The pairs in the network's `table` stay numbered as visits.
from_visits <- function(network) {
  if (!is_panel(network)) {
    return(network)
  }
  network$size <- lengths(network$ids)
  network$panel$time <- (network$from - 1L) %/% network$size[1] + 1L
  network[c("from", "to")] <- Map(
    function(visit, n) (visit - 1L) %% n + 1L,
    network[c("from", "to")],
    network$size
  )
  network
}

is_by_time <- function(table, panel) isTRUE(panel$name %in% names(table))

# As match_nodes(), for a table by node and time. `rows` has each node's first
# row, and `time` is that of every row.
match_visits <- function(end, data, id, covariates, dyads, side) {
  panel <- dyads$panel
  empty <- empty_rows(data)
  if (is.null(id)) {
    others <- data[names(data) != panel$name]
    columns <- c(list(row.names = attr(data, "row.names")), others)
    id <- choose_id(end, end$ids, columns, covariates, empty)
  }
  id <- setdiff(id, "row.names")[1]
  if (!is.character(id) || is.na(id)) {
    abort(
      "`data` has the column ", backtick(panel$name), ", so it has a row for ",
      "each node and time. Name its column of ids with `id`."
    )
  }
  ids <- read_ids(data[[id]], id, empty)
  first <- which(!duplicated(ids) & !is.na(ids))
  rows <- first[find_ids(end$ids, ids[first], paste(backtick(id), "of `data`"))]
  time <- match_times(data, panel)
  visits <- row_visits(ids, time, panel, "`data`")
  for (at in if (dyads$bipartite) side else 1:2) {
    listed <- rows[dyads[[c("from", "to")[at]]]]
    lost <- which(!visit_number(listed, panel$time, length(ids)) %in% visits)
    if (length(lost) > 0) {
      abort(
        "`data` has no row for ", describe(ids[listed[lost[1]]]), " at ",
        backtick(panel$name), " ", describe(panel$times[panel$time[lost[1]]]),
        ", where the network has a pair of it. Add that row, with NA if need ",
        "be, or rename the column if `data` has one row for each node."
      )
    }
  }
  how <- paste(backtick(id), "and", backtick(panel$name))
  list(
    rows = rows,
    how = how,
    empty = empty,
    ids = ids,
    column = id,
    time = time
  )
}

# A number for each row's node and time, which no two rows may share.
row_visits <- function(ids, time, panel, where) {
  visits <- visit_number(match(ids, ids, incomparables = NA), time, length(ids))
  twice <- anyDuplicated(visits, incomparables = NA)
  if (twice > 0) {
    abort(
      where, " has more than one row for ", describe(ids[twice]), " at ",
      backtick(panel$name), " ", describe(panel$times[time[twice]]), "."
    )
  }
  visits
}

# For rows with a `node` and a `time`, the row of each visit, or NA.
visit_rows <- function(node, time, nodes, panel) {
  visits <- seq_len(nodes * length(panel$times))
  matrix(match(visits, visit_number(node, time, nodes)), nodes)
}

# Returns a `side` whose rows are nodes and not visits, and the `number` of each
# of the network's nodes in it. The smoothers see a node at the mean of
# each number and the last of each category, and the trend sees its `visits`.
collapse_visits <- function(side, nodes, panel) {
  ids <- unique(nodes$ids[!is.na(nodes$time) & !is.na(nodes$ids)])
  kept <- which(ids %in% nodes$ids[side$kept])
  node <- match(nodes$ids[side$kept], ids[kept])
  rows <- visit_rows(node, nodes$time[side$kept], length(kept), panel)
  present <- !is.na(rows)
  last <- rows[cbind(seq_along(kept), max.col(present, "last"))]
  rows[!present] <- last[row(rows)[!present]]
  side$visits <- list(
    x = side$x[rows, , drop = FALSE],
    values = lapply(side$values, `[`, c(rows)),
    present = present
  )
  x <- side$x[last, , drop = FALSE]
  for (k in seq_len(side$coding$d)) {
    drift <- sum_by(side$x[, k] - x[node, k], node, length(kept))
    x[, k] <- x[, k] + drift / rowSums(present)
  }
  side$unused <- c(side$unused, `incomplete row` = length(side$omitted))
  side[c("omitted", "dropped")] <- list(NULL)
  side[c("x", "values", "kept", "size", "ids")] <- list(
    x,
    lapply(side$values, `[`, last),
    kept,
    length(ids),
    as.vector(ids)
  )
  list(side = side, number = match(nodes$ids[nodes$rows], ids[kept]))
}

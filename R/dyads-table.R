# Networks given as lists of pairs: tables, and the edges of graphs.

read_pair_table <- function(x, rules) {
  empty <- empty_rows(x)
  panel <- read_panel(x, rules, empty)
  ends <- end_columns(x, rules, panel$name)
  if (is.null(rules$value)) {
    check_no_further(x[-c(ends, match(panel$name, names(x)))])
  }
  endpoints <- Map(read_ids, x[ends], names(x)[ends], list(empty))
  filled <- function(column) if (length(empty) > 0) column[-empty] else column
  endpoints <- lapply(endpoints, filled)
  coded <- if (rules$bipartite) {
    lapply(endpoints, function(ids) code_ids(list(ids)))
  } else {
    rep(list(code_ids(endpoints)), 2)
  }
  ids <- unname(lapply(coded, `[[`, "ids"))
  links <- list(
    from = coded[[1]]$codes[[1]],
    to = coded[[2]]$codes[[2 - rules$bipartite]],
    value = filled(evaluate_value(rules, x, nrow(x)))
  )
  if (!is.null(panel)) {
    links[1:2] <- Map(visit_number, links[1:2], list(panel$time), lengths(ids))
  }
  if (is.null(links$value) && is.null(rules$absent)) {
    rules$absent <- "zero"
  }
  network <- list(
    size = lengths(ids),
    ids = ids,
    closed = FALSE,
    end_names = names(x)[ends],
    bipartite = rules$bipartite,
    table = list(
      columns = x,
      from = links$from,
      to = links$to,
      row = filled(seq_len(nrow(x)))
    ),
    dropped = c(`empty pair` = length(empty))
  )
  network <- reduce_links(as_visits(network, panel), links, rules)
  weight <- filled(evaluate_weights(rules, x, nrow(x)))
  network <- with_listed_weights(network, links, weight, rules)
  network <- from_visits(network)
  if (rules$loops && !rules$bipartite) {
    network <- with_listed_loops(network, links, weight, rules)
  }
  # Only the table of nodes can say which of a panel's nodes exist at each time.
  if (is.null(panel)) {
    check_absent(network)
  }
  network
}

check_no_further <- function(columns) {
  further <- Filter(function(column) !all(is_blank(column)), columns)
  if (length(further) > 0) {
    abort(
      "The table of pairs has further columns, ", backtick(names(further)),
      ". Name the outcome with `value`, or use `value = 1` if every row is a ",
      "link. If the table is a matrix of outcomes, call as.matrix() on it."
    )
  }
}

# The numbers of the two endpoint columns, neither of which is that of `time`.
end_columns <- function(x, rules, time) {
  named <- rules$given[c("from", "to")]
  others <- which(!names(x) %in% time)
  usual <- usual_ends(x, time)
  which <- replace(as.list(usual), named, rules[c("from", "to")][named])
  ends <- c(end_column(x, which[[1]], "from"), end_column(x, which[[2]], "to"))
  if (ends[1] == ends[2]) {
    abort(
      "`from` and `to` are both the column ", backtick(names(x)[ends[1]]), "."
    )
  }
  if (any(names(x)[ends] %in% time)) {
    abort(backtick(time), " cannot hold both the times and an endpoint.")
  }
  if (!any(named) && identical(ends, others[1:2])) {
    check_is_pair_table(x[others])
  }
  ends
}

# The endpoint columns that have the `declared` names or the usual ones, or else
# the first two. None is that of `time`.
usual_ends <- function(x, time, declared = NULL) {
  timed <- which(names(x) %in% time)
  names <- replace(as.character(names(x)), timed, NA)
  lower <- tolower(legible(names))
  readings <- list(
    match(declared, names),
    match(c("from", "to"), lower),
    match(c("source", "target"), lower),
    setdiff(1:3, timed[1])[1:2]
  )
  Find(function(at) !anyNA(at) && length(unique(at)) == 2, readings)
}

end_column <- function(x, which, name) {
  known <- length(which) == 1 && (is.character(which) || is.numeric(which))
  at <- if (known) {
    match(which, if (is.numeric(which)) seq_along(x) else names(x))
  }
  if (!known || is.na(at)) {
    abort(
      "`", name, "` must be the name or number of a column of the table, not ",
      describe(which), ". ", describe_columns(x)
    )
  }
  at
}

# The first two columns are the endpoints only if nothing suggests otherwise.
check_is_pair_table <- function(x) {
  if (
    names(x)[1] %in% c("X", "", "...1") && ncol(x) > 2 && !anyDuplicated(x[[1]])
  ) {
    abort(
      "The first column of the table, ", backtick(names(x)[1]),
      ", looks like saved row names. Name the endpoint columns with `from` ",
      "and `to`; for an adjacency matrix, read it with `row.names = 1` and ",
      "call as.matrix()."
    )
  }
  if (
    nrow(x) == ncol(x) &&
      identical(make.names(rownames(x)), make.names(names(x)))
  ) {
    abort(
      "The table's rows and columns have the same names. Call as.matrix() on ",
      "it if it is an adjacency matrix, or else name `from` and `to`."
    )
  }
}

# The outcome of each row, or NULL for presence.
evaluate_value <- function(rules, columns, n) {
  presence <- is.numeric(rules$value) && isTRUE(rules$value == 1)
  if (!presence) evaluate_column(rules$value, "value", columns, n, rules$env)
}

# The `code` of an `argument` among `columns`, as a number for each of `n`
# pairs.
evaluate_column <- function(code, argument, columns, n, env) {
  columns <- settle_columns(columns, code)
  value <- evaluating(backtick(argument), eval(code, columns, env), columns)
  if (is.character(code) && isTRUE(value %in% names(columns))) {
    value <- columns[[value]]
  }
  if (is.null(value)) {
    return(NULL)
  }
  name <- deparse1(code, nlines = 1)
  value <- read_numbers(value, name, width = NCOL(value))
  if (!length(value) %in% c(1, n)) {
    abort(
      "`", argument, "` must be a number for each of the ", n, " pairs, but `",
      name, "` has ", length(value), "."
    )
  }
  rep_len(value, n)
}

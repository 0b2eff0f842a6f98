# Networks given as lists of pairs: tables, and the edges of graphs.

read_pair_table <- function(x, rules) {
  ends <- c(end_column(x, rules$from, "from"), end_column(x, rules$to, "to"))
  if (ends[1] == ends[2]) {
    abort(
      "`from` and `to` are both the column ", backtick(names(x)[ends[1]]), "."
    )
  }
  if (!rules$named_ends) {
    check_is_pair_table(x)
  }
  if (is.null(rules$value) && ncol(x) > 2) {
    abort(
      "The table of pairs has further columns, ", backtick(names(x)[-ends]),
      ". Name the outcome with `value`, or use `value = 1` if every row is a ",
      "link."
    )
  }
  endpoints <- Map(check_ids, x[ends], names(x)[ends])
  coded <- if (rules$bipartite) {
    lapply(endpoints, function(ids) code_ids(list(ids)))
  } else {
    rep(list(code_ids(endpoints)), 2)
  }
  ids <- unname(lapply(coded, `[[`, "ids"))
  links <- list(
    from = coded[[1]]$codes[[1]],
    to = coded[[2]]$codes[[2 - rules$bipartite]],
    value = evaluate_value(rules, x, nrow(x))
  )
  if (is.null(links$value) && is.null(rules$absent)) {
    rules$absent <- "zero"
  }
  network <- list(
    size = lengths(ids),
    ids = ids,
    closed = FALSE,
    bipartite = rules$bipartite,
    table = list(columns = x, from = links$from, to = links$to)
  )
  network <- reduce_links(network, links, rules)
  check_absent(network)
  network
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
  value <- evaluating("`value`", eval(rules$value, columns, rules$env), columns)
  if (is.character(rules$value) && isTRUE(value %in% names(columns))) {
    value <- columns[[value]]
  }
  if (is.null(value) || (is.numeric(rules$value) && isTRUE(value == 1))) {
    return(NULL)
  }
  rep_len(check_outcomes(value, deparse1(rules$value, nlines = 1), n), n)
}

check_outcomes <- function(value, name, n) {
  if (
    !(is.numeric(value) || is.logical(value)) || !length(value) %in% c(1, n)
  ) {
    if (is.character(value)) {
      value <- value[order(!is.na(as_number(value)), is.na(value))]
    }
    abort(
      "`value` must be a number for each of the ", n, " pairs, but `", name,
      "` is ", describe(value), "."
    )
  }
  check_finite(value, name)
  as.double(value)
}

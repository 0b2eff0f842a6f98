#' Declare a network as the outcome of a link regression
#'
#' `dyads()` stands on the left of a [link_smooth()] formula, as `Surv()` does
#' for a survival model. A table of pairs needs it. A matrix, `Matrix`, `dist`,
#' `igraph` or `network` can stand there alone, and needs it only for an option.
#'
#' Nothing ambiguous is guessed: the error says which argument settles it.
#' A node paired with itself needs `loops`, and `NA` always means unobserved.
#' A table's empty rows, and spaces around its ids, are ignored.
#'
#' @param x A table with a row for each pair, or one of the forms above.
#' @param value The outcome, evaluated among the table's columns or the graph's
#'   edge attributes. `1` means presence, which is the default for a table of
#'   two columns and for a graph; an igraph's `weight`, in any letter case, is
#'   used if it has one.
#' @param from,to The names or numbers of the table's endpoint columns. The
#'   default is the columns called `from` and `to`, or `source` and `target`, in
#'   any letter case, and otherwise the first two. A fit remembers their names,
#'   and looks for them in any table of `pairs`.
#' @param directed Is the pair (i, j) different from (j, i)? Graphs say so
#'   themselves. A symmetric matrix, one with a triangle of `NA`, and a table
#'   with every pair in both orders and equal are undirected. Other matrices,
#'   and tables in which a pair differs from its mirror, are directed. A list
#'   that gives pairs once, or a matrix with a triangle of zeros, could be
#'   either, so you must say; `FALSE` ignores such a triangle.
#' @param absent What an unlisted pair is: `"zero"` or `"missing"`. It is zero
#'   for presence, graphs and sparse matrices. For an incomplete table with
#'   values you must say. A dense matrix lists every pair, and takes no
#'   `absent`.
#' @param duplicates How to combine the rows of one pair, including its mirror
#'   if undirected. By default presence collapses, equal mirrors count once, and
#'   any other repeat is an error.
#' @param bipartite Are the two ends different kinds of node? A matrix then has
#'   one kind in its rows and the other in its columns. A graph says so itself:
#'   an igraph by a `type`, logical or 0 and 1, that differs across every edge.
#'   A bipartite network takes no `directed`.
#' @param weights A weight for each pair, as in [glm()]: the outcome's variance
#'   is the family's over the weight, so a proportion's weight is its number of
#'   trials. They are evaluated as `value` is, or for a matrix are another
#'   matrix. An unlisted zero has weight 1, and a pair of weight 0 is
#'   unobserved.
#' @param time The column of the table that says when each pair was observed.
#'   It makes a panel: networks at several times on one set of nodes. Repeats,
#'   mirrors and unlisted pairs are then judged within each time. See the
#'   section on panels in [link_smooth()]. A `networkDynamic` must first be
#'   made into such a table.
#' @param loops Keep the rows of a table that pair a node with itself, such as
#'   domestic trade? They count in a fit's effects and in [link_change()], with
#'   a level of their own at each time. Predictions are still fitted to the
#'   pairs of different nodes. An unlisted loop is unobserved.
#' @return An object of class `dyads`. It holds a copy of a table, so sorting or
#'   editing a `data.table` afterwards does not change it.
#' @examples
#' dyads(flights, log1p(passengers), absent = "zero")
#' dyads(flights, 1, directed = FALSE)
#' dyads(dist(1:4))
#' @export
dyads <- function(
  x,
  value = NULL,
  from = 1,
  to = 2,
  directed = NULL,
  absent = NULL,
  duplicates = c("error", "sum", "mean", "max"),
  bipartite = FALSE,
  weights = NULL,
  time = NULL,
  loops = FALSE
) {
  rules <- list(
    value = substitute(value),
    weights = substitute(weights),
    time = substitute(time),
    env = parent.frame(),
    from = from,
    to = to,
    directed = if (!is.null(directed)) check_flag(directed, "directed"),
    absent = if (!is.null(absent)) {
      check_choice(absent, "absent", c("zero", "missing"))
    },
    duplicates = check_choice(
      duplicates,
      "duplicates",
      c("error", "sum", "mean", "max")
    ),
    bipartite = check_flag(bipartite, "bipartite"),
    loops = check_flag(loops, "loops"),
    given = c(
      from = !missing(from),
      to = !missing(to),
      bipartite = !missing(bipartite)
    )
  )
  network <- read_network(x, rules)
  if (network$bipartite && !is.null(directed)) {
    abort("A bipartite network has no direction. Leave out `directed`.")
  }
  if (loops && is.null(network[["loops"]])) {
    abort("`loops` needs a table of pairs that lists a node with itself.")
  }
  network$form <- given_form(x, network)
  structure(network, class = "dyads")
}

# A table that leaves out its zeros is a list of "links".
given_form <- function(x, network) {
  if (is.data.frame(x)) {
    return(if (identical(network$absent, "zero")) "links" else "table")
  }
  forms <- c("igraph", "network", "dist", "sparseMatrix", "Matrix")
  c(Find(function(form) inherits(x, form), forms), "matrix")[1]
}

# Every form becomes a list of
#   size, ids    for each end: the number of nodes, and their names or NULL
#   closed       does it define the set of nodes, as a matrix or graph does?
#   directed, bipartite
#   end_names    for a table, the names of the columns of its two ends
#   dropped      how many loops, repeats and empty rows it had
# and either `y`, a matrix, or `from`, `to`, `value` and `absent`, with each
# pair once and no `value` for presence. For a `panel`, see dyads-panel.R.
read_network <- function(x, rules) {
  if (is.data.frame(x)) {
    return(owned(read_pair_table(check_table(x, "x"), rules)))
  }
  if (inherits(x, "networkDynamic")) {
    abort(
      "A networkDynamic changes over time. List its pairs at each time in a ",
      "data frame for dyads(time = ), or take one network from it with ",
      "network.collapse()."
    )
  }
  if (any(rules$given[c("from", "to")])) {
    abort("`from` and `to` are for a data frame of pairs. Leave them out.")
  }
  if (!is.null(rules$time)) {
    abort("`time` is for a data frame with a row for each pair and time.")
  }
  if (inherits(x, c("igraph", "network"))) {
    return(owned(read_graph(x, rules)))
  }
  if (!is.null(rules$value)) {
    abort("`value` is for tables and graphs. Transform a matrix itself.")
  }
  network <- if (inherits(x, "sparseMatrix")) {
    read_sparse(x, rules)
  } else {
    read_matrix(dense_matrix(x), rules)
  }
  with_matrix_weights(network, rules)
}

dense_matrix <- function(x) {
  if (inherits(x, "dist") && is.null(attr(x, "Labels"))) {
    return(unname(as.matrix(x)))
  }
  if (inherits(x, c("dist", "Matrix"))) {
    x <- as.matrix(x)
  }
  if (is.matrix(x) && is.character(x)) {
    word <- x[which.max(is.na(as_number(x)) & !is.na(x))]
    abort(
      "The network's cells are text, such as ", describe(word), ". If its ",
      "first column holds the ids, read it with `row.names = 1`. For a matrix ",
      "of pairs, call dyads(as.data.frame(x))."
    )
  }
  if (!is.matrix(x) || !(is.numeric(x) || is.logical(x))) {
    abort(
      "A network must be a numeric matrix, a Matrix, a dist, a graph or a ",
      "data frame of pairs, not ", describe(x), ". For an outcome in a table ",
      "of pairs, call dyads(table, outcome)."
    )
  }
  if (is.object(x)) bare_numbers(settle_column(x)) else x
}

as_dyads <- function(x) {
  if (is.data.frame(x)) {
    abort(
      "The left side of the formula is a data frame. Call dyads() on it if it ",
      "is a table of pairs, or as.matrix() if it is an adjacency matrix."
    )
  }
  unclass(if (inherits(x, "dyads")) x else dyads(x))
}

ask_direction <- function(reason) {
  abort(
    reason, ", so it could be directed or not. Say which with dyads(directed ",
    "= TRUE) or dyads(directed = FALSE)."
  )
}

network_kind <- function(network) {
  if (network$bipartite) {
    "bipartite"
  } else if (network$directed) {
    "directed"
  } else {
    "undirected"
  }
}

#' @export
print.dyads <- function(x, ...) {
  nodes <- vapply(x$size[seq_len(1 + x$bipartite)], count_of, "", "node")
  cat(
    "Network: ", network_kind(x), ", ", paste(nodes, collapse = " by "),
    if (is.null(x[["y"]])) paste(",", count_of(length(x$from), "listed pair")),
    if (is_panel(x)) paste(" at", count_of(length(x$panel$times), "time")),
    "\n", sep = ""
  )
  print_dropped(x$dropped)
  invisible(x)
}

# `counts` is named by what was dropped, in the singular.
print_dropped <- function(counts) {
  counts <- counts[counts > 0]
  if (length(counts) > 0) {
    parts <- Map(count_of, counts, names(counts))
    cat("Dropped: ", toString(parts), "\n", sep = "")
  }
}

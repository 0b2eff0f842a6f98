# From link_smooth()'s formula and data to a network and its nodes.
#
# A side is one kind of node: its covariates `x` and their `coding`, the
# `recipe` that evaluates them, and where the kept nodes stand among all that
# the user gave (`kept`, `ids`, `omitted`). `matched` and `unused` tell how the
# table's rows were matched, and how many were not.

link_model <- function(formula, data, id, caller) {
  env <- environment(formula)
  formula <- unclass(formula)
  dyads <- read_left_side(formula[[2]], data, env)
  right <- split_right_side(formula[[3]], dyads$bipartite)
  tables <- node_tables(data, dyads)
  if (dyads$bipartite && !is.null(caller$subset)) {
    abort("`subset` cannot tell two kinds of node apart. Subset the network.")
  }
  ids <- if (dyads$bipartite && is.vector(id) && length(id) == 2) id
  dyads$own_table <- is.null(data)
  read_end <- function(end) {
    id <- if (is.null(ids)) id else ids[[end]]
    read_side(right[[end]], tables[[end]], id, dyads, end, caller, env)
  }
  from <- to <- read_end(1)
  sides <- list(from$side)
  terms <- from$pair_terms
  if (dyads$bipartite) {
    to <- read_end(2)
    names <- make.unique(c(from$side$coding$names, to$side$coding$names))
    to$side$coding$names <- utils::tail(names, length(to$side$coding$names))
    sides[[2]] <- to$side
    terms <- c(terms, to$pair_terms)
  } else {
    formula[[3]] <- from$expanded
  }
  number <- list(from$number, to$number)
  size <- c(length(from$side$kept), length(to$side$kept))
  network <- keep_nodes(dyads, number, size)
  terms <- read_pair_terms(terms, dyads, number, env)
  list(
    formula = recorded_formula(
      formula,
      env,
      lapply(c(sides, terms), `[[`, "recipe")
    ),
    sides = sides,
    network = network,
    dropped = dyads$dropped,
    pair_terms = terms
  )
}

read_left_side <- function(left, data, env) {
  if (is.name(left) && as.character(left) %in% names(data)) {
    found <- get0(as.character(left), env)
    if (is.null(found) || is.function(found)) {
      abort(
        backtick(left), " is a column of `data`, which is the table of nodes. ",
        "A table of pairs goes on the left, as in dyads(pairs, ", left, ") ~ x."
      )
    }
  }
  as_dyads(evaluating("the network", eval(left, env)))
}

is_divided <- function(right) {
  is.call(right) && identical(right[[1]], as.name("|"))
}

split_right_side <- function(right, bipartite) {
  divided <- is_divided(right)
  if (divided != bipartite) {
    abort(
      "The network is ", if (!bipartite) "not ", "bipartite. A bipartite one, ",
      "and no other, has `|` in its formula: first covariates | second ",
      "covariates. In update(), write it as in `. ~ . | . + z`. To change the ",
      "kind of network, use dyads(x, bipartite = ", !bipartite, ")."
    )
  }
  if (divided) as.list(right)[-1] else list(right)
}

is_two_tables <- function(x) {
  is.list(x) && length(x) == 2 && all(vapply(x, is.list, NA))
}

node_tables <- function(data, dyads) {
  if (is.null(data)) {
    return(if (is.null(dyads$nodes)) list(NULL, NULL) else dyads$nodes)
  }
  if (!dyads$bipartite) {
    return(list(check_table(data, "data")))
  }
  if (!is_two_tables(data)) {
    abort("A bipartite network needs `data = list(first nodes, second nodes)`.")
  }
  lapply(unname(data), check_table, "data")
}

check_id <- function(id, table) {
  named <- is.character(id) && length(id) == 1 && id %in% names(table)
  if (!is.null(id) && !isFALSE(id) && !named) {
    abort("`id` must be FALSE or a column of `data`, not ", describe(id), ".")
  }
  id
}

read_side <- function(right, table, id, dyads, end, caller, env) {
  network <- list(
    ids = dyads$ids[[end]],
    size = dyads$size[end],
    closed = dyads$closed
  )
  id <- check_id(id, table)
  labels <- NULL
  if (dyads$own_table && !is.null(table)) {
    # A graph's attributes belong to its vertices, so `id` only labels them.
    labels <- c("name", "vertex.names")
    network$ids <- if (is.character(id)) {
      read_ids(table[[id]], id)
    } else {
      network$ids
    }
    id <- if (is.character(id)) id else FALSE
  }
  nodes <- if (!is.null(table)) match_nodes(network, table, id, all.vars(right))
  read <- node_frame(right, table, c(nodes$column, labels), network$size, env)
  size <- nrow(read$frame)
  if (is.null(table)) {
    nodes <- match_nodes(network, list2DF(nrow = size), FALSE)
  } else if (size != nrow(table)) {
    abort(
      "The covariates have ", count_of(size, "value"), " for the ",
      count_of(nrow(table), "row"), " of `data`."
    )
  }
  rows <- if (dyads$closed) nodes$rows else setdiff(seq_len(size), nodes$empty)
  unused <- c(
    `empty row` = length(nodes$empty),
    `unmatched row` = size - length(nodes$empty) - length(rows)
  )
  if (!is.null(caller$subset)) {
    rows <- rows[rows %in% apply_subset(caller$subset, size, table, env)]
  }
  selected <- select_rows(read$frame, rows, caller$na_action)
  kept <- selected$rows
  if (length(kept) < 2 - dyads$bipartite) {
    abort("Too few nodes are left to make a pair. Check `subset` and any NA.")
  }
  side <- c(
    encode_covariates(selected$variables[read$smoothed], kept),
    list(
      recipe = frame_recipe(read$frame, table),
      kept = kept,
      size = size,
      omitted = selected$omitted,
      dropped = rows[selected$omitted],
      ids = as.vector(nodes$ids),
      id_column = utils::head(setdiff(nodes$column, "row.names"), 1),
      matched = nodes$how,
      unused = unused,
      values = pair_term_values(read$pair_terms, selected$variables, kept)
    )
  )
  number <- replace(rep(NA_integer_, size), kept, seq_along(kept))
  list(
    side = side,
    number = number[nodes$rows],
    pair_terms = read$pair_terms,
    expanded = read$expanded
  )
}

# One frame holds the covariates that are `smoothed` over, and after them what
# the terms of the pair read. `expanded` is the right side without its dot.
node_frame <- function(right, table, id_columns, size, env) {
  dotted <- if (is.null(id_columns)) {
    table
  } else {
    table[!names(table) %in% id_columns]
  }
  terms <- read_terms(formula_of(list(right), env), dotted)
  columns <- variables <- used_variables(terms)
  pair_terms <- find_pair_terms(terms)
  smoothed <- seq_len(length(variables) - length(pair_terms))
  if (length(pair_terms) > 0) {
    columns <- unique(c(
      Filter(Negate(is_pair_term), variables),
      unlist(lapply(pair_terms, `[[`, "arguments"))
    ))
  }
  if (is.null(table) && length(columns) == 0) {
    table <- list2DF(nrow = size)
  }
  frame <- evaluate_variables(columns, table, env)
  for (k in seq_along(pair_terms)) {
    at <- match(pair_terms[[k]]$arguments, columns)
    pair_terms[[k]]$columns <- names(frame)[at]
    pair_terms[[k]]$kinds <- pair_term_kinds(pair_terms[[k]], frame[at])
  }
  list(
    frame = frame,
    smoothed = smoothed,
    expanded = formula_of(variables, env)[[2]],
    pair_terms = pair_terms
  )
}

# The kept nodes as results show them: with NA for dropped ones under
# na.exclude.
shown_nodes <- function(side) {
  unname(stats::naresid(side$omitted, seq_along(side$kept)))
}

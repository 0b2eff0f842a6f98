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
  terms <- find_terms(right, dyads, env)
  read <- list()
  for (end in seq_along(right)) {
    own_id <- if (is.null(ids)) id else ids[[end]]
    part <- list(right = right[[end]], end = end, terms = terms, env = env)
    read[[end]] <- read_side(part, tables[[end]], own_id, dyads, caller)
    terms <- read[[end]]$terms
  }
  sides <- owned(lapply(read, `[[`, "side"))
  if (dyads$bipartite) {
    names <- lapply(sides, function(side) side$coding$names)
    sides[[2]]$coding$names <- utils::tail(
      make.unique(unlist(names)),
      length(names[[2]])
    )
  } else {
    formula[[3]] <- read[[1]]$expanded
  }
  number <- rep_len(lapply(read, `[[`, "number"), 2)
  size <- rep_len(vapply(sides, function(side) length(side$kept), 0L), 2)
  panel <- dyads[["panel"]]
  present <- if (!is.null(panel)) present_nodes(sides, panel)
  terms <- lapply(terms, function(term) {
    if (term$type == "pair") {
      read_pair_term(
        term,
        dyads,
        Map(
          c,
          sides,
          lapply(tables[seq_along(sides)], function(x) list(table = x))
        ),
        number,
        env
      )
    } else {
      term[names(term) != "arguments"]
    }
  })
  dyads <- without_missing_terms(dyads, terms, number, size, caller$na_action)
  network <- keep_nodes(dyads, number, size, present)
  recipes <- lapply(c(sides, terms), `[[`, "recipe")
  model <- list(
    formula = recorded_formula(formula, env, recipes),
    sides = sides,
    network = network,
    dropped = dyads$dropped,
    form = dyads$form,
    end_names = dyads$end_names,
    terms = c(
      expand_products(terms),
      if (!is.null(panel)) time_term(panel, sides)
    )
  )
  model$loops <- kept_loops(dyads[["loops"]], number[[1]], network)
  model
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

# `part` has the `right` side of the formula for one `end`, its `env`, and all
# the special `terms`.
read_side <- function(part, table, id, dyads, caller) {
  end <- part$end
  read <- matched_frame(part, table, id, dyads)
  nodes <- read$nodes
  size <- nrow(read$frame)
  rows <- if (dyads$closed) nodes$rows else setdiff(seq_len(size), nodes$empty)
  rows <- setdiff(rows, which(is.na(nodes[["time"]])))
  unused <- c(
    `empty row` = length(nodes$empty),
    `unmatched row` = size - length(nodes$empty) - length(rows)
  )
  if (!is.null(caller$subset)) {
    rows <- rows[rows %in% apply_subset(caller$subset, size, table, part$env)]
  }
  selected <- select_rows(read$frame, rows, caller$na_action)
  kept <- selected$rows
  if (length(kept) < 2 - dyads$bipartite) {
    abort("Too few nodes are left to make a pair. Check `subset` and any NA.")
  }
  terms <- lapply(read$terms, function(term) {
    if (end %in% term$sides && is.null(term$kinds)) {
      term$kinds <- term_kinds(term, selected$variables[term$columns])
    }
    term
  })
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
      values = term_values(terms, end, selected$variables, kept)
    )
  )
  number <- replace(rep(NA_integer_, size), kept, seq_along(kept))
  found <- if (is_by_time(table, dyads[["panel"]])) {
    collapse_visits(side, nodes, dyads$panel)
  } else {
    list(side = side, number = number[nodes$rows])
  }
  c(found, list(terms = terms, expanded = read$expanded))
}

# What node_frame() gives, with the `nodes` as they are matched to its rows.
matched_frame <- function(part, table, id, dyads) {
  end <- part$end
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
  by_time <- is_by_time(table, dyads[["panel"]])
  nodes <- if (by_time) {
    labels <- dyads$panel$name
    match_visits(network, table, id, all.vars(part$right), dyads, end)
  } else if (!is.null(table)) {
    match_nodes(network, table, id, all.vars(part$right))
  }
  read <- node_frame(part, table, c(nodes$column, labels), network$size)
  size <- nrow(read$frame)
  if (is.null(table)) {
    nodes <- nodes_without_table(network, read$frame)
  } else if (size != nrow(table)) {
    abort(
      "The covariates have ", count_of(size, "value"), " for the ",
      count_of(nrow(table), "row"), " of `data`."
    )
  }
  c(read, list(nodes = nodes))
}

# With no covariate to match, the nodes of a table of pairs are those it names.
nodes_without_table <- function(network, frame) {
  numbered <- all(
    id_numbers(c(network$ids, numeric())) %in% seq_len(network$size)
  )
  if (network$closed || numbered || length(frame) > 0) {
    return(match_nodes(network, list2DF(nrow = nrow(frame)), FALSE))
  }
  sorted <- steady_order(network$ids)
  list(rows = order(sorted), ids = network$ids[sorted])
}

# One frame holds the covariates that are `smoothed` over, and after them the
# `columns` that the special terms read. `expanded` is the right side without
# its dot.
node_frame <- function(part, table, id_columns, size) {
  dotted <- if (is.null(id_columns)) {
    table
  } else {
    table[!names(table) %in% id_columns]
  }
  formula <- formula_of(list(part$right), part$env)
  variables <- formula_parts(read_terms(formula, dotted, offsets = TRUE))
  smoothed <- Filter(Negate(is_special), variables)
  terms <- part$terms
  here <- which(vapply(terms, function(term) part$end %in% term$sides, NA))
  arguments <- unlist(lapply(unname(terms[here]), `[[`, "arguments"))
  columns <- unique(c(smoothed, arguments))
  if (is.null(table) && length(columns) == 0) {
    table <- list2DF(nrow = size)
  }
  frame <- evaluate_variables(columns, table, part$env)
  for (k in here) {
    terms[[k]]$columns <- names(frame)[match(terms[[k]]$arguments, columns)]
  }
  list(
    frame = frame,
    smoothed = seq_along(smoothed),
    expanded = formula_of(
      lapply(variables, `attr<-`, "factors", NULL),
      part$env
    )[[2]],
    terms = terms
  )
}

# The kept nodes as results show them: with NA for dropped ones under
# na.exclude.
shown_nodes <- function(side) {
  unname(stats::naresid(side$omitted, seq_along(side$kept)))
}

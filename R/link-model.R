# From link_smooth()'s formula and data to a network and its nodes.
#
# A side is one kind of node: its covariates `x` and their `coding`, the
# `recipe` that evaluates them, and where the kept nodes stand among all that
# the user gave (`kept`, `ids`, `omitted`).

link_model <- function(formula, data, id, caller) {
  env <- environment(formula)
  dyads <- as_dyads(evaluating("the network", eval(formula[[2]], env)))
  right <- split_right_side(formula[[3]], dyads$bipartite)
  tables <- node_tables(data, dyads)
  if (dyads$bipartite && !is.null(caller$subset)) {
    abort("`subset` cannot tell two kinds of node apart. Subset the network.")
  }
  ids <- if (is.character(id) && length(id) == length(right)) id else list(id)
  read <- Map(
    function(right, table, id, end) {
      read_side(right, table, id, dyads, end, caller, env)
    },
    right,
    tables,
    ids,
    seq_along(right)
  )
  sides <- unname(lapply(read, `[[`, "side"))
  if (dyads$bipartite) {
    sides[[2]]$coding$names <- utils::tail(
      make.unique(c(sides[[1]]$coding$names, sides[[2]]$coding$names)),
      length(sides[[2]]$coding$names)
    )
  } else {
    formula[[3]] <- read[[1]]$expanded
  }
  number <- unname(rep_len(lapply(read, `[[`, "number"), 2))
  size <- rep_len(vapply(sides, function(side) nrow(side$x), 0L), 2)
  terms <- unlist(unname(lapply(read, `[[`, "pair_terms")), recursive = FALSE)
  list(
    formula = formula,
    sides = sides,
    network = keep_nodes(dyads, number, size),
    pair_terms = read_pair_terms(terms, dyads, number, env)
  )
}

is_divided <- function(right) {
  is.call(right) && identical(right[[1]], as.name("|"))
}

split_right_side <- function(right, bipartite) {
  divided <- is_divided(right)
  if (divided != bipartite) {
    abort(
      "A bipartite network, and no other, has `|` in its formula: dyads(x, ",
      "bipartite = TRUE) ~ first covariates | second covariates. In update(), ",
      "write it as in `. ~ . | . + z`."
    )
  }
  if (divided) as.list(right)[-1] else list(right)
}

is_two_tables <- function(x) {
  is.list(x) && length(x) == 2 && all(vapply(x, is.list, NA))
}

node_tables <- function(data, dyads) {
  if (is.null(data)) {
    return(
      if (is.null(dyads$nodes)) {
        list(NULL)
      } else {
        dyads$nodes[seq_len(1 + dyads$bipartite)]
      }
    )
  }
  if (!dyads$bipartite) {
    return(list(check_table(data, "data")))
  }
  if (!is_two_tables(data)) {
    abort("A bipartite network needs `data = list(first nodes, second nodes)`.")
  }
  lapply(unname(data), check_table, "data")
}

read_side <- function(right, table, id, dyads, end, caller, env) {
  match_to <- function(table) {
    match_nodes(
      dyads$ids[[end]],
      dyads$size[end],
      dyads$closed,
      table,
      id,
      all.vars(right)
    )
  }
  nodes <- if (!is.null(table)) match_to(table)
  read <- node_frame(right, table, nodes$column, dyads$size[end], env)
  size <- nrow(read$frame)
  if (is.null(table)) {
    nodes <- match_to(list2DF(nrow = size))
  }
  rows <- if (dyads$closed) nodes$rows else seq_len(size)
  subset <- evaluating("`subset`", eval(caller$subset, table, env))
  if (!is.null(subset)) {
    rows <- rows[rows %in% apply_subset(subset, size)]
  }
  selected <- select_rows(read$frame, rows, caller$na_action)
  kept <- selected$rows
  if (length(kept) < 2 - dyads$bipartite) {
    abort("Too few nodes are left to make a pair. Check `subset` and any NA.")
  }
  side <- c(
    encode_covariates(selected$frame[read$smoothed], kept),
    list(
      recipe = frame_recipe(read$frame, table),
      kept = kept,
      size = size,
      omitted = selected$omitted,
      dropped = rows[selected$omitted],
      ids = as.vector(nodes$ids),
      id_column = nodes$column[1],
      values = pair_term_values(read$pair_terms, selected$frame, kept)
    )
  )
  number <- replace(rep(NA_integer_, size), kept, seq_along(kept))
  c(
    read[c("pair_terms", "expanded")],
    list(side = side, number = number[nodes$rows])
  )
}

# One frame holds the covariates that are `smoothed` over, and after them what
# the terms of the pair read. `expanded` is the right side without its dot.
node_frame <- function(right, table, id_columns, size, env) {
  variables <- used_variables(check_terms_alone(read_terms(
    formula_of(list(right), env),
    table[!names(table) %in% id_columns]
  )))
  special <- vapply(variables, is_pair_term, NA)
  terms <- lapply(variables[special], parse_pair_term)
  columns <- unique(c(
    variables[!special],
    unlist(lapply(terms, `[[`, "arguments"))
  ))
  if (is.null(table) && length(columns) == 0) {
    table <- list2DF(nrow = size)
  }
  frame <- evaluate_variables(columns, table, env)
  list(
    frame = frame,
    smoothed = seq_len(sum(!special)),
    expanded = sum_of(variables),
    pair_terms = lapply(terms, function(term) {
      c(term, list(columns = names(frame)[match(term$arguments, columns)]))
    })
  )
}

# The kept nodes as results show them: with NA for dropped ones under
# na.exclude.
shown_nodes <- function(side) {
  unname(stats::naresid(side$omitted, seq_along(side$kept)))
}

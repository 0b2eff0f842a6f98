# From link_smooth()'s formula and data to a network and its nodes.
#
# A side is one kind of node: its covariates `x` and their `coding`, the
# `recipe` that evaluates them, and where the kept nodes stand among all that
# the user gave (`kept`, `ids`, `omitted`).

link_model <- function(formula, data, id, subset, na_action) {
  env <- environment(formula)
  dyads <- as_dyads(evaluating("the network", eval(formula[[2]], env)))
  right <- split_right_side(formula[[3]], dyads$bipartite)
  tables <- node_tables(data, dyads)
  if (dyads$bipartite && !is.null(subset)) {
    abort("`subset` cannot tell two kinds of node apart. Subset the network.")
  }
  ids <- if (is.character(id) && length(id) == length(right)) id else list(id)
  read <- Map(function(right, table, id, end) {
    read_side(right, table, id, dyads, end, subset, na_action, env)
  }, right, tables, ids, seq_along(right))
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
    formula = formula, sides = sides, network = keep_nodes(dyads, number, size),
    pair_terms = read_pair_terms(terms, dyads, number, env)
  )
}

split_right_side <- function(right, bipartite) {
  while (is.call(right) && identical(right[[1]], as.name("("))) {
    right <- right[[2]]
  }
  divided <- is.call(right) && identical(right[[1]], as.name("|"))
  if (divided != bipartite) {
    abort(
      "A bipartite network, and no other, has `|` in its formula: ",
      "dyads(x, bipartite = TRUE) ~ first covariates | second covariates."
    )
  }
  if (divided) as.list(right)[-1] else list(right)
}

node_tables <- function(data, dyads) {
  if (is.null(data)) {
    return(if (is.null(dyads$nodes)) list(NULL) else dyads$nodes[seq_len(1 + dyads$bipartite)])
  }
  if (!dyads$bipartite) {
    return(list(check_table(data, "data")))
  }
  if (!is.list(data) || is.data.frame(data) || length(data) != 2) {
    abort("A bipartite network needs `data = list(first nodes, second nodes)`.")
  }
  lapply(unname(data), check_table, "data")
}

read_side <- function(right, table, id, dyads, end, subset, na_action, env) {
  match_to <- function(table) {
    match_nodes(
      dyads$ids[[end]], dyads$size[end], dyads$closed, table, id,
      all.vars(right)
    )
  }
  nodes <- if (!is.null(table)) match_to(table)
  terms <- read_terms(
    formula_of(list(right), env), table[!names(table) %in% nodes$column]
  )
  variables <- used_variables(terms)
  special <- vapply(variables, is_pair_term, NA)
  pair_terms <- lapply(variables[special], parse_pair_term)
  arguments <- unlist(lapply(pair_terms, `[[`, "arguments"))
  frame <- if (is.null(table) && length(c(variables[!special], arguments)) == 0) {
    evaluate_variables(NULL, list2DF(nrow = dyads$size[end]), env)
  } else {
    evaluate_variables(c(variables[!special], arguments), table, env)
  }
  if (is.null(table)) {
    nodes <- match_to(list2DF(nrow = nrow(frame)))
  }
  rows <- if (dyads$closed) nodes$rows else seq_len(nrow(frame))
  subset <- evaluating("`subset`", eval(subset, table, env))
  if (!is.null(subset)) {
    rows <- rows[rows %in% apply_subset(subset, rows, nrow(frame))]
  }
  selected <- select_rows(frame, rows, NULL, na_action)
  if (length(selected$rows) < 2 - dyads$bipartite) {
    abort("Too few nodes are left to make a pair. Check `subset` and any NA.")
  }
  column_of <- function(variable) {
    Position(function(x) identical(x, variable), c(variables[!special], arguments)[!duplicated(c(variables[!special], arguments))])
  }
  side <- encode_covariates(selected$frame[seq_len(sum(!special))], selected$rows)
  side$recipe <- frame_recipe(frame, table)
  side$kept <- selected$rows
  side$omitted <- selected$omitted
  side$dropped <- selected$chosen[selected$omitted]
  side$size <- nrow(frame)
  side$ids <- if (is.factor(nodes$ids)) as.character(nodes$ids) else nodes$ids
  side$id_column <- nodes$column[1]
  pair_terms <- lapply(pair_terms, function(term) {
    term$columns <- names(frame)[vapply(term$arguments, column_of, 0L)]
    term
  })
  side$values <- pair_term_values(pair_terms, selected$frame, selected$rows)
  number <- rep(NA_integer_, nrow(frame))
  number[selected$rows] <- seq_along(selected$rows)
  list(
    side = side, number = number[nodes$rows], pair_terms = pair_terms,
    expanded = Reduce(function(a, b) call("+", a, b), if (length(variables)) variables else 1)
  )
}

# The kept nodes as results show them: with NA for dropped ones under
# na.exclude.
shown_nodes <- function(side) {
  unname(stats::naresid(side$omitted, seq_along(side$kept)))
}

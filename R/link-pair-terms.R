# The values of pair(): a column of the table of pairs, which a fit keeps as the
# pairs `listed`, of nodes or of visits; or a `matrix`, with the `ids` of its
# rows and columns and the place `at` which each training node stands among
# them.

# `number` gives each of the network's nodes its number in the fit. Each of the
# `sides` has its `table` of nodes.
read_pair_term <- function(term, dyads, sides, number, env) {
  columns <- dyads$table$columns
  value <- evaluating(
    backtick(term$label),
    eval(term$code, settle_columns(columns, term$code), env),
    columns
  )
  if (inherits(value, c("dist", "Matrix")) || NCOL(value) > 1) {
    return(read_pair_matrix(term, value, dyads, sides, number, env))
  }
  if (is.null(columns)) {
    abort(
      backtick(term$label), " needs a matrix, or the network as a table of ",
      "pairs."
    )
  }
  frame <- evaluate_variables(list(call("I", term$code)), columns, env)
  named <- is_text(frame[[1]]) && term$form != "offset"
  term$kind <- (if (named) column_kind else number_kind)(frame[[1]], term$label)
  if (length(term$kind$levels) > most_levels) {
    abort(backtick(term$label), " has more than ", most_levels, " levels.")
  }
  links <- dyads$table[c("from", "to", "row")]
  if (is_panel(dyads)) {
    number <- Map(
      function(number, side) {
        time <- rep(seq_along(dyads$panel$times), each = length(number))
        visit_number(number, time, length(side$kept))
      },
      number,
      rep_len(sides, 2)
    )
  }
  links <- without_loops(links, dyads$bipartite || !is.null(dyads[["loops"]]))
  links <- renumber_links(links, number)
  links$value <- column_values(
    frame[[1]][links$row],
    term$kind,
    term$label,
    links$row
  )
  check_one_value(links, dyads, term$label)
  term$listed <- links[c("from", "to", "value")]
  term$recipe <- frame_recipe(frame, columns)
  term[names(term) != "code"]
}

read_pair_matrix <- function(term, value, dyads, sides, number, env) {
  aligned <- align_matrix(dense_matrix(value), dyads$bipartite)
  value <- aligned$x + 0
  term$ids <- aligned$network$ids
  term$at <- Map(
    matrix_places,
    rep_len(sides, 2),
    number,
    term$ids,
    dim(value),
    MoreArgs = list(closed = dyads$closed, label = term$label)
  )
  if (!dyads$bipartite) {
    diag(value)[!is.finite(diag(value))] <- NA
  }
  if (!dyads$directed) {
    value <- symmetric_matrix(value, term$label)
  }
  check_finite_pairs(value, term)
  term$matrix <- unname(value)
  # For new nodes, columns of `pairs` stand in for the matrices in the code.
  names <- all.vars(term$code)
  columns <- names[vapply(names, function(x) length(get0(x, env)) > 1, NA)]
  terms <- stats::terms(formula_of(list(call("I", term$code)), env))
  attr(terms, "predvars") <- attr(terms, "variables")
  environment(terms) <- capture(term$code, env, columns)
  term$recipe <- list(terms = terms, columns = columns)
  term[names(term) != "code"]
}

# Names the first pair of the fit's nodes at which a matrix is infinite.
check_finite_pairs <- function(value, term) {
  used <- value[term$at[[1]], term$at[[2]], drop = FALSE]
  if (largest_size(used) > largest_value) {
    cell <- which(abs(used) > largest_value, arr.ind = TRUE)[1, ]
    nodes <- vapply(
      1:2,
      function(end) {
        at <- term$at[[end]][cell[end]]
        describe(if (is.null(term$ids[[end]])) at else term$ids[[end]][at])
      },
      ""
    )
    abort(
      backtick(term$label), " is ", used[rbind(cell)], " between the nodes ",
      nodes[1], " and ", nodes[2], ". Drop one of them, or use a ",
      "transformation that stays finite, such as log1p()."
    )
  }
}

# Where a side's nodes stand among a matrix's `count` rows, which may have
# `ids`. Without them it is in the order of `data`, and of the network if that
# has one.
matrix_places <- function(side, number, ids, count, closed, label) {
  named <- !is.null(ids) && anyNA(id_numbers(ids))
  own <- if (named && is.null(side$ids)) {
    column_among(side$table, ids)
  } else {
    side$ids
  }
  if (!is.null(ids) && !is.null(own)) {
    return(find_ids(column_ids(own[side$kept]), ids, backtick(label)))
  }
  places <- if (closed) match(seq_along(side$kept), number) else side$kept
  nodes <- if (closed) length(number) else side$size
  numbered <- is.null(ids) || named || all(id_numbers(ids) == seq_len(count))
  if (count != nodes || !numbered) {
    abort(
      backtick(label), " has ", count_of(count, "node"), ", and the network ",
      with_commas(nodes), ", with no ids to match them by. Name the nodes in ",
      "both, or give them in the same order."
    )
  }
  if (count == side$size && any(places != side$kept)) {
    abort(
      backtick(label), " could be in the order of the network or in that of ",
      "`data`, which differ. Give its rows and columns the nodes' ids."
    )
  }
  places
}

# The column of a table whose values are distinct, and most of them `ids`.
column_among <- function(table, ids) {
  columns <- lapply(Filter(is_text, table), column_ids)
  columns <- Filter(Negate(anyDuplicated), columns)
  held <- vapply(columns, function(x) mean(!is.na(match_ids(x, ids))), 0)
  best <- columns[held > 0.5 & held == max(held, 0)]
  if (length(best) > 0) best[[agreed(best, 1)]]
}

# Makes a listed pair unobserved if a pair() term is NA there, as `na_action`
# allows. An unlisted zero with no value stays an error.
without_missing_terms <- function(dyads, terms, number, size, na_action) {
  times <- max(length(dyads[["panel"]]$times), 1)
  ends <- lapply(size, function(n) {
    list(node = rep(seq_len(n), times), visit = seq_len(n * times))
  })
  for (term in Filter(function(term) term$type == "pair", terms)) {
    if (!anyNA(term$listed$value) && !anyNA(term[["matrix"]])) {
      next
    }
    name <- if (is.null(dyads[["y"]])) "value" else "y"
    y <- if (name == "y") dyads$y else link_values(dyads)
    rows <- if (name == "y") {
      grid_rows(seq_along(y), dim(y))
    } else {
      dyads[c("from", "to")]
    }
    rows <- Map(`[`, number, rows)
    open <- which(
      !is.na(y + rows[[1]] + rows[[2]]) &
        (dyads$bipartite | rows[[1]] != rows[[2]])
    )
    if (is_panel(dyads)) {
      rows <- Map(visit_number, rows, list(dyads$panel$time), size)
    }
    values <- pair_term_at(term, dyads, ends, take_links(rows, open), NULL)
    if (anyNA(values)) {
      frame <- list2DF(stats::setNames(list(values), term$label))
      select_rows(frame, seq_along(values), na_action)
      dyads[[name]] <- replace(y, open[is.na(values)], NA)
      dyads$survey <- NULL
      lost <- sum(is.na(values)) / (1 + (name == "y" && !dyads$directed))
      dyads$dropped["incomplete pair"] <- sum(
        dyads$dropped["incomplete pair"],
        lost,
        na.rm = TRUE
      )
    }
  }
  dyads
}

# A pair() term at the pairs `rows` of two ends. `columns` are the further
# columns of `pairs`, if it was given.
pair_term_at <- function(term, network, ends, rows, columns) {
  needed <- term$recipe$columns
  if (
    !is.null(columns) && length(needed) > 0 && all(needed %in% names(columns))
  ) {
    return(pair_term_in(term, columns))
  }
  nodes <- lapply(1:2, function(k) {
    end <- ends[[k]]
    if (is.null(term[["matrix"]])) {
      end[[if (is_panel(network)) "visit" else "node"]]
    } else if (!is.null(end$node)) {
      term$at[[k]][end$node]
    } else if (!is.null(end$labels) && !is.null(term$ids[[k]])) {
      rep_len(match_ids(end$labels, term$ids[[k]]), nrow(end$x))
    }
  })
  if (is.null(nodes[[1]]) || is.null(nodes[[2]])) {
    abort(
      backtick(term$label), " needs `pairs` with the further column ",
      backtick(needed), " to predict for new nodes."
    )
  }
  nodes <- Map(`[`, nodes, rows)
  if (!is.null(term[["matrix"]])) {
    return(term$matrix[do.call(cbind, nodes)])
  }
  # The list may have more nodes than a fit with some held out.
  network$size <- do.call(max, c(term$listed[1:2], nodes, 1, na.rm = TRUE))
  term$listed$value[find_pairs(nodes[[1]], nodes[[2]], term$listed, network)]
}

# The same at each row of a table with those `columns`.
pair_term_in <- function(term, columns) {
  values <- new_variables(term$recipe, columns, "pairs")[[1]]
  kind <- term[["kind"]]
  if (is.null(kind)) {
    kind <- number_kind(values, term$label)
  }
  column_values(values, kind, term$label)
}

# The nodes and pairs that a prediction is asked for.

# The nodes at the two ends. Each has covariates `x`, which are `complete` or
# not, `values` for the terms of the pair, `labels`, and find(), which turns a
# column of `pairs` into rows. Training nodes also have their `node` numbers,
# again as `self` if they are left out. `to` is wrapped in a list if given.
link_ends <- function(fit, newdata, to, loo) {
  bipartite <- fit$network$bipartite
  if (bipartite && is.null(to) && is_two_tables(newdata)) {
    to <- newdata[2]
    newdata <- newdata[[1]]
  }
  if (check_flag(loo, "loo") && !(is.null(newdata) && is.null(to[[1]]))) {
    abort(
      "`loo = TRUE` is for the training nodes. Leave out `newdata` and `to`."
    )
  }
  with_new_levels(apart = TRUE, {
    from <- table_end(fit, 1, newdata, "newdata", loo)
    if (is.null(to) && !bipartite) {
      list(from, from)
    } else {
      list(from, table_end(fit, 1 + bipartite, to[[1]], "to", loo))
    }
  })
}

# The end that a `table` of the side `at` makes, or without one its own nodes.
table_end <- function(fit, at, table, name, loo = FALSE) {
  panel <- fit$network[["panel"]]
  if (is.null(table)) {
    side <- fit$sides[[at]]
    end <- training_nodes(side, loo)
    return(if (is.null(panel)) end else training_visits(end, side, panel))
  }
  table <- check_table(table, name)
  end <- new_nodes(fit, at, table, name)
  if (is.null(panel)) end else new_visits(end, table, panel, name)
}

training_nodes <- function(side, loo) {
  shown <- shown_nodes(side)
  rows <- side$kept[shown]
  labels <- side$ids[rows]
  if (!is.null(labels) && anyNA(shown)) {
    labels[is.na(shown)] <- side$ids[side$dropped]
  }
  list(
    x = side$x[shown, , drop = FALSE],
    node = shown,
    self = if (loo) shown,
    values = lapply(side$values, `[`, shown),
    labels = labels,
    complete = !is.na(shown),
    find = function(ids) {
      match(find_rows(ids, side$ids, side$size, "`data`"), rows)
    }
  )
}

new_nodes <- function(fit, at, table, name) {
  side <- fit$sides[[at]]
  n <- nrow(table)
  variables <- new_variables(side$recipe, table, name)
  names(variables) <- names(attr(side$recipe$terms, "dataClasses"))
  ids <- if (isTRUE(side$id_column %in% names(table))) {
    read_ids(table[[side$id_column]], side$id_column, seq_len(n))
  } else {
    text_row_names(table)
  }
  new <- encode_rows(side$coding, variables, n)
  list(
    x = new$x,
    values = term_values(fit$terms, at, variables, seq_len(n)),
    labels = ids,
    complete = new$complete,
    find = function(wanted) {
      # Row names such as expand.grid() and rbind() leave are not ids.
      by_number <- is.numeric(wanted) && is.null(side$ids)
      find_rows(wanted, if (!by_number) ids, n, backtick(name))
    }
  )
}

find_rows <- function(wanted, ids, size, where) {
  known <- !is.na(wanted)
  rows <- rep(NA_integer_, length(wanted))
  wanted <- wanted[known]
  if (!is.null(ids)) {
    rows[known] <- find_ids(wanted, column_ids(ids), where)
  } else if (any(known)) {
    if (anyNA(id_numbers(wanted))) {
      abort(
        "`pairs` has the ids ", describe(wanted), ", but ", where,
        " has no ids. Give it the fit's id column, or use row numbers."
      )
    }
    rows[known] <- as.integer(check_numbers(
      id_numbers(wanted),
      "pairs",
      1,
      size,
      whole = TRUE
    ))
  }
  rows
}

end_labels <- function(end) {
  if (is.null(end$labels)) seq_len(nrow(end$x)) else end$labels
}

# Returns the `ids` that the table of `pairs` has at each end, their `rows`
# among the `ends`, and all its `columns`.
read_pairs <- function(fit, pairs, ends) {
  if (is.null(pairs)) {
    return(NULL)
  }
  declared <- if (!is.null(colnames(pairs))) fit[["end_names"]]
  if (is.matrix(pairs)) {
    pairs <- as.data.frame(pairs)
  }
  at <- if (is.data.frame(pairs)) {
    usual_ends(pairs, fit$network[["panel"]]$name, declared)
  }
  if (is.null(at) || max(at) > ncol(pairs)) {
    abort(
      "`pairs` must be a data frame or matrix with two columns that name ",
      "nodes, not ", describe(pairs), "."
    )
  }
  pairs <- check_table(pairs, "pairs")
  found <- names(pairs)[at]
  if (isTRUE(any(found == rev(declared) & found != declared))) {
    abort(
      "The fit's pairs run from ", backtick(declared[1]), " to ",
      backtick(declared[2]), ". Give both those names to columns of `pairs`."
    )
  }
  ids <- lapply(pairs[at], read_ids, "pairs", seq_len(nrow(pairs)))
  list(
    ids = pairs[at],
    rows = list(ends[[1]]$find(ids[[1]]), ends[[2]]$find(ids[[2]])),
    columns = pairs
  )
}

training_ends <- function(fit) {
  lapply(rep_len(fit$sides, 2), function(side) {
    list(
      x = side$x,
      values = side$values,
      node = own_nodes(side),
      labels = side$ids[side$kept],
      complete = rep(TRUE, nrow(side$x))
    )
  })
}

# Gives each end the training node that each of its nodes is `known` to be, or
# NA. A row of new data is a training node if it has that node's id.
with_known_nodes <- function(fit, ends) {
  Map(
    function(end, side) {
      if (!is.null(end$node)) {
        return(c(end, list(known = end$node)))
      }
      known <- if (is.null(side$ids) || is.null(end$labels)) {
        rep(NA_integer_, nrow(end$x))
      } else {
        match_ids(end$labels, column_ids(side$ids[side$kept]))
      }
      # In a panel the nodes come round again at each time.
      c(end, list(known = rep_len(known, nrow(end$x))))
    },
    ends,
    rep_len(fit$sides, 2)
  )
}

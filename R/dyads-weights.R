# The weights of a network's pairs. Var(Y) = dispersion / weight, as in glm().

# For a table or a graph, whose `rows` of pairs have been reduced to `network`.
# `weight` has a number for each of those rows.
with_listed_weights <- function(network, rows, weight, rules) {
  if (is.null(weight)) {
    return(network)
  }
  if (rules$duplicates != "error") {
    abort(
      "`weights` cannot be combined by `duplicates`. Give each pair one row, ",
      "with its outcome and its weight."
    )
  }
  rows <- c(
    rows[c("from", "to")],
    list(value = weight, row = seq_along(weight))
  )
  rows <- without_loops(rows, network$bipartite)
  check_one_value(rows, network, "weights")
  network$weight <- rows$value[find_pairs(
    network$from,
    network$to,
    rows,
    network
  )]
  network
}

evaluate_weights <- function(rules, columns, n) {
  if (!is.null(rules$weights)) {
    evaluate_column(rules$weights, "weights", columns, n, rules$env)
  }
}

# For a matrix, the weights are another, which is matched by name if both have
# names. An undirected pair's weight may stand in either triangle.
with_matrix_weights <- function(network, rules) {
  weight <- evaluating("`weights`", eval(rules$weights, rules$env))
  if (is.null(weight)) {
    return(network)
  }
  if (identical(network$absent, "zero")) {
    abort(
      "A sparse matrix does not list its zeros, so it cannot give them ",
      "`weights`. Use dense matrices, or a table of pairs."
    )
  }
  shaped <- inherits(weight, "dist") || identical(dim(weight), network$size)
  if (shaped && !inherits(weight, "sparseMatrix")) {
    weight <- dense_matrix(weight)
  }
  if (!identical(dim(weight), network$size)) {
    abort(
      "`weights` must be a ", network$size[1], " by ", network$size[2],
      " matrix, as the network is, not ", describe(weight), "."
    )
  }
  aligned <- align_matrix(weight, network$bipartite)
  at <- Map(
    function(ids, own, size) {
      if (is.null(ids) || is.null(own)) {
        seq_len(size)
      } else {
        find_ids(ids, own, "`weights`")
      }
    },
    network$ids,
    aligned$network$ids,
    network$size
  )
  weight <- aligned$x[at[[1]], at[[2]], drop = FALSE]
  if (is.null(network[["y"]])) {
    network$weight <- as.double(weight[cbind(network$from, network$to)])
  } else {
    weight <- unname(as.matrix(weight)) + 0
    network$weight <- if (network$directed) {
      weight
    } else {
      symmetric_matrix(weight, "weights")
    }
  }
  network
}

# Fills each missing cell from its mirror, where the two must otherwise agree.
symmetric_matrix <- function(x, name) {
  if (!all(nearly_equal(x, t(x)), na.rm = TRUE)) {
    abort(backtick(name), " must be symmetric, as the network is.")
  }
  pmax(x, t(x), na.rm = TRUE)
}

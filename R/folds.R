# Held-out nodes, in folds that do not depend on how the nodes are numbered.

# For each side, its nodes in an order that no relabelling changes: by their
# values, among equals by a hash of their links and their partners' links, and
# then by the sums of their outcomes.
canonical_orders <- function(fit) {
  x <- lapply(fit$sides, function(side) {
    terms <- lapply(side$values, function(x) {
      if (is.character(x)) match(x, steady_sort(unique(x))) else x
    })
    x <- cbind(side$x, as_columns(terms, nrow(side$x)))
    labels <- as.character(c(side$coding$names, names(terms)))
    cbind(0, x[, steady_order(labels), drop = FALSE])
  })
  sorted <- lapply(x, value_order)
  repeats <- Map(repeats_last, x, sorted)
  if (!any(unlist(repeats))) {
    return(sorted)
  }
  colours <- Map(function(same, at) cumsum(!same)[order(at)], repeats, sorted)
  colours <- refine_colours(colours, fit$network)
  totals <- outcome_totals(fit$network)
  Map(x, colours, totals, f = function(x, colour, total) {
    value_order(x, scramble(colour), signif(total, constants$tied_digits))
  })
}

# For each side, a matrix of the sums of each node's outcomes.
outcome_totals <- function(network) {
  sums <- if (is.null(network[["y"]])) {
    value <- link_values(network)
    value[is.na(value)] <- 0
    Map(sum_by, list(value), network[c("from", "to")], network$size)
  } else {
    list(rowSums(network$y, TRUE), colSums(network$y, TRUE))
  }
  if (network$bipartite) {
    lapply(sums, cbind)
  } else {
    list(cbind(sums[[1]] + sums[[2]], network$directed * sums[[1]]))
  }
}

# Is each row, in the `sorted` order, equal to the one before?
repeats_last <- function(x, sorted) {
  same <- c(FALSE, rep(TRUE, length(sorted) - 1))
  for (k in seq_len(ncol(x))) {
    same <- same & c(FALSE, diff(x[sorted, k]) == 0)
  }
  same
}

# Nodes whose surroundings agree out to this many links are interchangeable.
colour_rounds <- 3

# Mixes into each node's colour those of its partners, in sums that are exact.
refine_colours <- function(colours, network) {
  links <- strong_links(network)
  for (round in seq_len(colour_rounds)) {
    code <- lapply(colours, function(x) floor(scramble(x) * 2^20))
    out <- sum_by(code[[length(code)]][links$to], links$from, network$size[1])
    into <- sum_by(code[[1]][links$from], links$to, network$size[2])
    mixed <- if (network$bipartite) {
      list(out, into)
    } else {
      list(out + (1 + network$directed) * into)
    }
    colours <- Map(function(x, sums) (x + sums) %% 2^26, code, mixed)
  }
  colours
}

# The pairs whose outcome is above the mean, an undirected one once.
strong_links <- function(network) {
  middle <- signif(network$outcome$mean, 8)
  if (is.null(network[["y"]])) {
    strong <- which(link_values(network) > middle)
    return(take_links(network[c("from", "to")], strong))
  }
  matrix_pairs(network, network$y > middle)
}

# Each node's fold, for each side. Neighbours in the order are dealt to
# different folds, so that every fold is like the whole.
node_folds <- function(orders, count = constants$folds) {
  lapply(orders, function(sorted) {
    at <- seq_along(sorted)
    dealt <- sorted[order((at - 1) %/% count, scramble(at))]
    replace(at, dealt, (at - 1L) %% as.integer(count) + 1L)
  })
}

# The fit that the nodes `kept` on each side would give with the same tuning
# values, or NULL if they have no observed pair.
refit_on <- function(fit, kept) {
  ends <- rep_len(kept, 2)
  network <- fit$network
  network$absent <- if (isTRUE(network$absent_is_zero)) "zero" else "missing"
  fit$network <- tryCatch(
    keep_nodes(network, lapply(ends, places_among), vapply(ends, sum, 0L)),
    linksmooth_error = function(error) NULL
  )
  if (is.null(fit$network)) {
    return(NULL)
  }
  fit$sides <- Map(
    function(side, kept) {
      side$node <- own_nodes(side)[kept]
      side$x <- side$x[kept, , drop = FALSE]
      side$values <- lapply(side$values, `[`, kept)
      side
    },
    fit$sides,
    kept
  )
  if (fit$family$name != "binomial") {
    fit$family <- choose_family(fit$family$name, fit$network)
  }
  with_estimates(fit)
}

# The numbers by which a side's nodes are known to the terms of the pair.
own_nodes <- function(side) {
  if (is.null(side[["node"]])) seq_len(nrow(side$x)) else side$node
}

# Predicts each pair of training nodes from a fit without the folds of both.
# `predict(fit, at)` gives the results for the pairs `at` among those of
# `nodes`.
predict_held_out <- function(fit, nodes, predict, count = constants$folds) {
  fold <- node_folds(canonical_orders(fit), count)
  folds <- Map(`[`, rep_len(fold, 2), nodes)
  if (!fit$network$bipartite) {
    folds <- list(do.call(pmin, folds), do.call(pmax, folds))
  }
  groups <- split(
    seq_along(folds[[1]]),
    pair_key(folds[[1]], folds[[2]], count)
  )
  parts <- map_chunks(unname(groups), function(at) {
    held <- c(folds[[1]][at[1]], folds[[2]][at[1]])
    held <- if (fit$network$bipartite) as.list(held) else list(held)
    part <- refit_on(fit, Map(function(fold, held) !fold %in% held, fold, held))
    if (is.null(part)) {
      abort("Too few observed pairs are left when these nodes are held out.")
    }
    predict(part, at)
  })
  place <- match(seq_along(folds[[1]]), unlist(groups, use.names = FALSE))
  map_outputs(join_outputs(parts, c), `[`, place)
}

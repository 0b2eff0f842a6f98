# The tables of pairs that augment() makes for a link fit.

# A table of every pair takes about 60 bytes for each cell of the matrix while
# it is built, so this keeps it under 2 GB.
most_augmented <- 5000^2

check_pair_count <- function(ends, network) {
  # The ends of a panel hold each node at each time.
  times <- max(length(network[["panel"]]$times), 1)
  count <- nrow(ends[[1]]$x) / times * nrow(ends[[2]]$x)
  if (count > most_augmented) {
    abort(
      "There are ", count_of(count, "pair"), ", and augment() goes through ",
      "at most ", with_commas(most_augmented), ". List the ones you need in ",
      "`pairs`, or use link_top()."
    )
  }
}

# A row for each pair in the arrays of `result`, with any `observed` outcome.
grid_table <- function(result, ends, kind, panel, observed) {
  result <- if (is.list(result)) result else list(fit = result)
  from <- slice.index(result$fit, 1)
  to <- slice.index(result$fit, 2)
  kept <- switch(
    kind,
    bipartite = seq_along(from),
    directed = which(from != to),
    undirected = which(from < to)
  )
  table <- data.frame(
    from = end_labels(ends[[1]])[from[kept]],
    to = end_labels(ends[[2]])[to[kept]]
  )
  if (!is.null(panel)) {
    times <- panel$times[panel_grid(ends, panel)$times]
    table[[panel$name]] <- times[slice.index(result$fit, 3)[kept]]
  }
  table <- add_predictions(table, lapply(result, `[`, kept))
  if (is.null(observed)) table else add_outcomes(table, observed[kept])
}

# The outcomes of a table of `pairs` of training nodes.
listed_outcomes <- function(fit, ends, pairs) {
  pairs <- read_pairs(fit, pairs, ends)
  nodes <- Map(function(end, rows) end$node[rows], ends, pairs$rows)
  if (!fit$network$bipartite) {
    is.na(nodes[[1]]) <- which(nodes[[1]] == nodes[[2]])
  }
  panel <- fit$network[["panel"]]
  if (is.null(panel)) {
    return(outcomes_among(fit$network, nodes))
  }
  outcomes <- rep(NA_real_, length(nodes[[1]]))
  time <- if (is_by_time(pairs$columns, panel)) {
    match_times(pairs$columns, panel)
  } else {
    rep(seen_times(panel), length(outcomes))
  }
  for (layer in panel_layers(fit$network)) {
    at <- which(time == layer$time)
    present <- Map(match, take_links(nodes, at), layer$nodes)
    outcomes[at] <- outcomes_among(layer, present)
  }
  outcomes
}

# As pair_outcomes(), but a missing node gives NA and not an absent link.
outcomes_among <- function(network, nodes) {
  known <- !is.na(nodes[[1]]) & !is.na(nodes[[2]])
  outcomes <- pair_outcomes(network, nodes[[1]][known], nodes[[2]][known])
  outcomes[places_among(known)]
}

add_outcomes <- function(table, observed) {
  table$.observed <- observed
  table$.resid <- observed - table$.fitted
  table
}

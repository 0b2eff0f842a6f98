# A network as the list of pairs that the trend is fitted to.
#
# Every observed pair is listed, an undirected one once, unless the network is
# nearly all zeros. Then a sample of the zeros stands for the rest: see
# network-zeros.R.

# The cells of a matrix that are `chosen` and are pairs, as list(from, to).
matrix_pairs <- function(network, chosen) {
  at <- which(chosen) - 1L
  pairs <- list(
    from = as.integer(at %% network$size[1]) + 1L,
    to = as.integer(at %/% network$size[1]) + 1L
  )
  if (network$bipartite) {
    return(pairs)
  }
  wanted <- if (network$directed) `!=` else `<`
  take_links(pairs, wanted(pairs$from, pairs$to))
}

# The same with their values and weights, as a list of links.
matrix_links <- function(network, chosen) {
  links <- matrix_pairs(network, chosen)
  at <- pair_key(links$from, links$to, network$size[1])
  links$value <- as.double(network$y[at])
  links$weight <- network[["weight"]][at]
  links
}

# Returns rows for model-design.R: what list_pairs() gives, the `count` of
# observed pairs, each node's `lots`, and each pair's `series`.
# `orders` sort each side's nodes in a way that does not depend on their
# numbering. `places` are covariates in which linked nodes may be close.
observed_pairs <- function(network, orders, places) {
  lister <- if (is_panel(network)) panel_pairs else list_pairs
  pairs <- lister(network, orders, places)
  pairs$series <- pair_series(pairs, network)
  c(
    pairs,
    list(
      size = as.integer(network$size),
      apart = network$directed,
      bipartite = network$bipartite,
      count = count_pairs(network),
      mass = sum(pairs$weight),
      lots = node_lots(network, orders)
    )
  )
}

# The observations of two nodes, in either direction and at any time, make one
# series. A zero from a sample stands alone. NULL if no two can share one.
pair_series <- function(pairs, network) {
  if (network_kind(network) != "directed" && !is_panel(network)) {
    return(NULL)
  }
  ends <- lapply(pairs[c("from", "to")], utils::head, pairs$listed)
  ends <- if (network$bipartite) ends else low_to_high(ends)
  keys <- pair_key(ends$from, ends$to, network$size[1])
  c(match(keys, keys), seq_along(pairs$y)[-seq_along(keys)])
}

# The sum of `x` over each series.
series_sums <- function(pairs, x) {
  if (is.null(pairs$series)) x else sum_by(x, pairs$series, length(x))
}

node_lots <- function(network, orders) {
  lots <- lapply(rep_len(orders, 2), function(sorted) scramble(order(sorted)))
  if (network_kind(network) == "directed") {
    lots[[2]] <- scramble(order(orders[[1]]) + network$size[1])
  }
  lots
}

# Each pair's nodes, outcome `y` and `weight`. The `listed` pairs come first,
# and each after those stands for as many zeros as its weight.
list_pairs <- function(network, orders, places) {
  links <- unusual_pairs(network)
  zeros <- if (is.null(links)) {
    0
  } else {
    possible_pairs(network) - length(links$from)
  }
  sampled <- zeros >
    max(
      constants$zeros$all_up_to,
      constants$zeros$all_per_listed * length(links$from)
    )
  if (!sampled) {
    links <- every_pair(network)
  }
  pairs <- list(from = links$from, to = links$to, y = link_values(links))
  pairs$weight <- link_weights(links)
  unobserved <- take_links(pairs[1:2], which(is.na(pairs$y)))
  if (anyNA(pairs$y)) {
    pairs <- take_links(pairs, !is.na(pairs$y))
  }
  pairs <- in_tiles(pairs, network)
  listed <- length(pairs$y)
  if (sampled) {
    lots <- node_lots(network, orders)
    more <- in_tiles(
      sample_zeros(network, links, rep_len(orders, 2), lots, places),
      network
    )
    pairs <- Map(
      c,
      pairs,
      list(more$from, more$to, 0 * more$weight, more$weight)
    )
    pairs$unobserved <- unobserved
  }
  c(pairs, list(listed = listed))
}

# The trend's sums for this many nodes fit in the processor's cache.
tile_nodes <- 8192L

# Orders pairs so that their first nodes come a tile at a time, and the second
# ones in turn.
in_tiles <- function(pairs, network) {
  if (max(network$size) <= 4 * tile_nodes) {
    return(pairs)
  }
  take_links(
    pairs,
    order(pairs$from %/% tile_nodes, pairs$to, method = "radix")
  )
}

# A number in [0, 1) for each pair, with no pattern, and the same however the
# nodes are numbered.
pair_lots <- function(pairs) {
  lots <- pairs$lots[[1]][pairs$from] + pairs$lots[[2]][pairs$to]
  lots - (lots >= 1)
}

# The pairs that are not plain zeros, or NULL if zeros cannot be most of them.
unusual_pairs <- function(network) {
  y <- network[["y"]]
  if (is.null(y)) {
    return(if (network$absent_is_zero) network)
  }
  if (possible_pairs(network) > constants$zeros$all_up_to) {
    unusual <- is.na(y) | y != 0
    if (!is.null(network[["weight"]])) {
      unusual <- unusual | network$weight != 1
    }
    if (mean(unusual) < 1 / constants$zeros$all_per_listed) {
      return(matrix_links(network, unusual))
    }
  }
  NULL
}

every_pair <- function(network) {
  if (is.null(network[["y"]]) && !network$absent_is_zero) {
    return(network)
  }
  network$weight <- dense_weights(network)
  network$y <- as_dense(network)
  matrix_links(network, !is.na(network$y))
}

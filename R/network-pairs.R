# A network as the list of pairs that the trend is fitted to.
#
# Every observed pair is listed, an undirected one once, unless the network is
# nearly all zeros. Then a sample of the zeros stands for the rest.

zero_sample <- list(
  # All zeros are kept up to this many, or this many for each other pair.
  all_up_to = 1e6,
  all_per_listed = 10,
  # A sample has this many for each other pair, within these limits, and at
  # least this many for each node.
  per_listed = 4,
  limits = c(5e5, 2e6),
  per_node = 2,
  # A value keeps links close if pairs within this share of its ranks hold this
  # many times their share of the links. That is judged on about so many pairs.
  close = 0.01,
  excess = 3,
  judged_on = 5e4
)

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

# Returns rows for trend-design.R, with what list_pairs() gives, their `count`,
# and those that are `mutual` mirrors. `lots` is a canonical number for each
# node, `orders` are canonical, and `places` are values that may keep links
# close.
observed_pairs <- function(network, orders, places) {
  lister <- if (is_panel(network)) panel_pairs else list_pairs
  pairs <- lister(network, orders, places)
  mirror <- if (network_kind(network) == "directed") {
    listed <- seq_len(pairs$listed)
    if (is_panel(network)) {
      listed <- which(!duplicated(pairs$series[listed]))
    }
    find_mirrors(take_links(pairs[c("from", "to")], listed), network$size[1])
  }
  first <- which(mirror > seq_along(mirror))
  c(
    pairs,
    list(
      size = as.integer(network$size),
      apart = network$directed,
      bipartite = network$bipartite,
      count = network$outcome$pairs / (2 - network$directed),
      mass = sum(pairs$weight),
      lots = node_lots(network, orders),
      mutual = list(first, mirror[first])
    )
  )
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
    max(zero_sample$all_up_to, zero_sample$all_per_listed * length(links$from))
  if (!sampled) {
    links <- every_pair(network)
  }
  pairs <- list(from = links$from, to = links$to, y = link_values(links))
  pairs$weight <- if (is.null(links[["weight"]])) {
    rep(1, length(pairs$y))
  } else {
    links$weight
  }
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

# What the passes hold for this many nodes stays in the processor's cache.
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
  if (possible_pairs(network) > zero_sample$all_up_to) {
    unusual <- is.na(y) | y != 0
    if (!is.null(network[["weight"]])) {
      unusual <- unusual | network$weight != 1
    }
    if (mean(unusual) < 1 / zero_sample$all_per_listed) {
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

# Zeros are drawn in two ways, and each is weighted by one over the number of
# times that both ways together would draw it.
sample_zeros <- function(network, links, orders, lots, places) {
  count <- zero_sample$per_listed * length(links$from)
  count <- max(
    clamp(count, zero_sample$limits[1], zero_sample$limits[2]),
    zero_sample$per_node * max(network$size)
  )
  ways <- list(draw_by_degree(network, links, orders, count))
  judged <- lapply(list(links, ways[[1]]), function(pairs) {
    pairs <- c(pairs[c("from", "to")], list(lots = lots))
    take_links(
      pairs[1:2],
      which(pair_lots(pairs) * length(pairs$from) < zero_sample$judged_on)
    )
  })
  close <- Filter(function(x) keeps_close(x, judged[[1]], judged[[2]]), places)
  if (length(close) > 0) {
    ways[[2]] <- draw_nearby(close, orders, count)
  }
  drawn <- lapply(c(from = "from", to = "to"), block_field, blocks = ways)
  drawn <- without_loops(drawn, network$bipartite)
  keys <- lapply(list(drawn, links), unordered_keys, network)
  drawn <- take_links(
    drawn,
    !keys[[1]] %in% keys[[2]][keys[[2]] %in% keys[[1]]]
  )
  expected <- lapply(ways, function(way) {
    way$expected(drawn$from, drawn$to) +
      if (network$directed) 0 else way$expected(drawn$to, drawn$from)
  })
  c(drawn, list(weight = 1 / Reduce(`+`, expected)))
}

# Each node gets tickets, half of them by its degree, and the two ends' tickets
# are paired along a lattice. Every node is then used just as often as expected,
# which leaves almost no noise in any effect of single nodes.
draw_by_degree <- function(network, links, orders, count) {
  size <- network$size
  degrees <- list(tabulate(links$from, size[1]), tabulate(links$to, size[2]))
  if (!network$directed) {
    degrees <- rep(list(degrees[[1]] + degrees[[2]]), 2)
  }
  tickets <- Map(
    function(degree, sorted) {
      share <- cumsum(degree[sorted] + max(mean(degree), 1))
      replace(degree, sorted, diff(c(0, round(count * share / max(share)))))
    },
    degrees,
    orders
  )
  holders <- Map(
    function(held, sorted) rep.int(sorted, held[sorted]),
    tickets,
    orders
  )
  turn <- (seq_len(count) * lattice_stride(count) + count %/% 3) %% count + 1
  list(
    from = holders[[1]],
    to = holders[[2]][turn],
    expected = function(from, to) tickets[[1]][from] * tickets[[2]][to] / count
  )
}

# A stride near the golden section spreads a lattice most evenly. With no factor
# in common with `count`, it visits every ticket once.
lattice_stride <- function(count) {
  common <- function(a, b) if (b == 0) a else common(b, a %% b)
  strides <- round(count * (sqrt(5) - 1) / 2) + 0:100
  Find(function(stride) common(stride, count) == 1, strides)
}

# Are links much commoner between nodes that are close in `place`, a value for
# the nodes at each end, than the pairs that were `drawn` are?
keeps_close <- function(place, links, drawn) {
  typical <- typical_values(unlist(place), 10 / zero_sample$close)
  close_share <- function(pairs) {
    apart <- findInterval(place[[1]][pairs$from], typical) -
      findInterval(place[[2]][pairs$to], typical)
    mean(abs(apart) <= zero_sample$close * length(typical))
  }
  isTRUE(close_share(links) > zero_sample$excess * close_share(drawn))
}

# Lines up the nodes by the `places`, and pairs each with others at distances
# along that line that are even on a log scale.
draw_nearby <- function(places, orders, count) {
  size <- lengths(orders)
  x <- vapply(
    places,
    function(x) rank(c(x[[1]][orders[[1]]], x[[2]][orders[[2]]])),
    numeric(sum(size))
  )
  space <- list(d = ncol(x), penalty = numeric())
  line <- row_places(build_index(space, x, matrix(0, nrow(x))))
  first <- replace(numeric(size[1]), orders[[1]], line[seq_len(size[1])])
  second <- replace(numeric(size[2]), orders[[2]], line[-seq_len(size[1])])
  partners <- order(second)
  # Each first node stands half way between two second ones.
  first <- findInterval(first, second[partners]) + 0.5
  second <- order(partners)
  each <- ceiling(count / size[1])
  span <- log(size[2] + 1)
  from <- rep(orders[[1]], each = each)
  along <- 2 *
    (seq_len(each) - 1 + rep(scramble(seq_len(size[1])), each = each)) /
    each -
    1
  at <- first[from] +
    ifelse(along < 0, -1, 1) * (floor(exp(abs(along) * span)) - 0.5)
  inside <- at >= 1 & at <= size[2]
  list(
    from = from[inside],
    to = partners[at[inside]],
    expected = function(from, to) {
      each / 2 * log1p(1 / (abs(second[to] - first[from]) + 0.5)) / span
    }
  )
}

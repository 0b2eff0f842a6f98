# The sample of zeros that stands for all those of a sparse network. It uses no
# random numbers, and does not depend on how the nodes are numbered.

# Zeros are drawn by the nodes' degrees, and perhaps also among close nodes.
# Each is weighted by one over the number of times that it is expected to be
# drawn.
sample_zeros <- function(network, links, orders, lots, places) {
  count <- constants$zeros$per_listed * length(links$from)
  count <- max(
    clamp(count, constants$zeros$limits[1], constants$zeros$limits[2]),
    constants$zeros$per_node * max(network$size)
  )
  ways <- list(draw_by_degree(network, links, orders, count))
  judged <- lapply(list(links, ways[[1]]), function(pairs) {
    pairs <- c(pairs[c("from", "to")], list(lots = lots))
    take_links(
      pairs[1:2],
      which(pair_lots(pairs) * length(pairs$from) < constants$zeros$judged_on)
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

# At each end, `count` tickets are shared among the nodes: half equally, and
# half by degree. The two ends' tickets are then paired along a lattice. Every
# node is then used just as often as expected, which leaves almost no noise in
# any effect of single nodes.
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
  typical <- typical_values(unlist(place), 10 / constants$zeros$close)
  close_share <- function(pairs) {
    apart <- findInterval(place[[1]][pairs$from], typical) -
      findInterval(place[[2]][pairs$to], typical)
    mean(abs(apart) <= constants$zeros$close * length(typical))
  }
  isTRUE(close_share(links) > constants$zeros$excess * close_share(drawn))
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

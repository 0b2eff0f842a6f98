# A large network is gathered into bins of similar nodes for tuning. The means
# between bins are themselves a small network, on which the loss differs from
# the true one by about a constant.

most_unbinned <- 800
bin_count <- 512

# The network to tune on, with each node's bin and the loss within bins.
tuning_network <- function(network, sides) {
  if (max(network$size) <= most_unbinned) {
    small <- with_matrix(
      network[c("size", "directed", "bipartite")],
      as_dense(network)
    )
    return(list(network = small, bins = list(NULL), pairs_each = 1, within = 0))
  }
  bins <- lapply(seq_along(sides), function(end) {
    bin_nodes(sides[[end]], canonical_order(network, sides, end))
  })
  cells <- bin_sums(network, rep_len(bins, 2))
  small <- with_matrix(
    list(
      size = dim(cells$sum),
      directed = network$directed,
      bipartite = network$bipartite
    ),
    cells$sum / cells$count
  )
  small$outcome[c("binary", "low", "high")] <- network$outcome[c(
    "binary",
    "low",
    "high"
  )]
  list(
    network = small,
    bins = bins,
    pairs_each = prod(network$size / small$size),
    within = if (small$outcome$binary) {
      0
    } else {
      max(outcome_variance(network) - outcome_variance(small), 0)
    }
  )
}

outcome_variance <- function(network) {
  outcome <- network$outcome
  if (is.null(network[["y"]])) {
    value <- link_values(network)
    listed <- (2 - network$directed) * sum(!is.na(value))
    squares <- (2 - network$directed) *
      sum((value - outcome$mean)^2, na.rm = TRUE) +
      (outcome$pairs - listed) * outcome$mean^2
    return(squares / outcome$pairs)
  }
  own <- if (!network$bipartite) diag(network$y)
  (sum((network$y - outcome$mean)^2, na.rm = TRUE) -
    sum((own[is.finite(own)] - outcome$mean)^2)) /
    outcome$pairs
}

# Equal bins, by halving along each covariate in turn, categories first.
bin_nodes <- function(side, sorted) {
  n <- length(sorted)
  if (n <= bin_count) {
    return(seq_len(n))
  }
  levels <- vapply(
    seq_len(ncol(side$x)),
    function(k) {
      length(unique(side$x[sorted[seq(1, n, length.out = bin_count)], k]))
    },
    0
  )
  bins <- 1
  while (bins < bin_count && length(levels) > 0) {
    category <- !is_number(side$coding) & levels > 1
    k <- which.max(levels + bin_count * category * (bins < bin_count / 8))
    bin <- as.integer(((seq_len(n) - 1) * bins) %/% n)
    sorted <- sorted[order(bin, side$x[sorted, k], method = "radix")]
    levels[k] <- levels[k] / 2
    bins <- 2 * bins
  }
  bin <- integer(n)
  bin[sorted] <- as.integer(((seq_len(n) - 1) * bin_count) %/% n) + 1L
  bin
}

# A side's bins as nodes: scaled numbers at their mean, categories at their
# mode.
bin_side <- function(side, bin) {
  x <- apply_scale(side$scale, side$x)
  if (!is.null(bin)) {
    centres <- rowsum(x, bin) / tabulate(bin)
    for (k in which(!is_number(side$coding))) {
      counts <- tabulate(
        pair_key(bin, x[, k], max(bin)),
        max(bin) * max(x[, k])
      )
      centres[, k] <- max.col(matrix(counts, max(bin)), "first")
    }
    x <- unname(centres)
  }
  list(x = x, coding = side$coding, scale = no_scale(side$coding$d))
}

# The sum of the outcomes, and the count of observed pairs, between bins.
bin_sums <- function(network, bins) {
  size <- vapply(bins, max, 0L)
  all <- outer(as.double(tabulate(bins[[1]])), tabulate(bins[[2]]))
  if (!is.null(network[["y"]])) {
    gather <- function(y) {
      unname(t(rowsum(t(rowsum(y, bins[[1]], na.rm = TRUE)), bins[[2]])))
    }
    y <- if (is.double(network$y)) network$y else network$y + 0
    count <- if (network$outcome$complete) all else all - gather(is.na(y) + 0L)
    return(list(sum = gather(y), count = count))
  }
  cell <- bins[[1]][network$from] + (size[1] * (bins[[2]] - 1L))[network$to]
  both <- function(x) {
    dim(x) <- size
    if (network$directed) x else x + t(x)
  }
  value <- network[["value"]]
  listed <- both(tabulate(cell, prod(size)))
  unobserved <- both(tabulate(cell[is.na(value)], prod(size)))
  list(
    sum = if (is.null(value)) {
      listed
    } else {
      both(sum_by(replace(value, is.na(value), 0), cell, prod(size)))
    },
    count = (if (network$absent_is_zero) all else listed) - unobserved
  )
}

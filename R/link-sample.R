# Samples of nodes and pairs that do not depend on how the nodes are numbered.

# The nodes at one end in an order that no relabelling changes: by covariates,
# and among equals by a hash of their links and their partners' links.
canonical_order <- function(network, sides, end) {
  x <- sides[[min(end, length(sides))]]$x
  sorted <- if (ncol(x) > 0) value_order(x) else seq_len(nrow(x))
  if (ncol(x) > 0 && !any(repeats_last(x, sorted))) {
    return(sorted)
  }
  colour <- lapply(sides, function(side) {
    sorted <- value_order(side$x, numeric(nrow(side$x)))
    cumsum(!repeats_last(side$x, sorted))[order(sorted)]
  })
  links <- strong_links(network)
  for (round in 1:3) {
    code <- lapply(colour, function(x) floor(scramble(x) * 2^20))
    out <- sum_by(code[[length(code)]][links$to], links$from, network$size[1])
    into <- sum_by(code[[1]][links$from], links$to, network$size[2])
    mixed <- if (network$bipartite) {
      list(out, into)
    } else {
      list(out + (1 + network$directed) * into)
    }
    colour <- Map(function(x, sums) (x + sums) %% 2^26, code, mixed)
  }
  value_order(x, scramble(colour[[min(end, length(sides))]]))
}

repeats_last <- function(x, sorted) {
  same <- c(FALSE, rep(TRUE, length(sorted) - 1))
  for (k in seq_len(ncol(x))) {
    same <- same & c(FALSE, diff(x[sorted, k]) == 0)
  }
  same
}

# The pairs whose outcome is above the mean.
strong_links <- function(network) {
  middle <- signif(network$outcome$mean, 8)
  if (is.null(network[["y"]])) {
    strong <- which(link_values(network) > middle)
    return(take_links(network[c("from", "to")], strong))
  }
  at <- which(network$y > middle) - 1L
  without_loops(
    list(from = at %% network$size[1] + 1L, to = at %/% network$size[1] + 1L),
    network$bipartite
  )
}

# Sums of `x` in each of the groups 1 to `groups`.
sum_by <- function(x, group, groups) {
  sums <- rowsum(as.double(x), group)
  result <- numeric(groups)
  result[tabulate(group, groups) > 0] <- sums
  result
}

# About `most` observed pairs, as list(from, to, y, weight), whatever the order
# of the nodes. A sparse network's links are sampled apart from its zeros.
sample_pairs <- function(network, sides, most) {
  size <- network$size
  if (possible_pairs(network) <= most) {
    y <- as_dense(network)
    at <- which(!is.na(y) & (network$directed | upper.tri(y)), arr.ind = TRUE)
    return(list(
      from = at[, 1],
      to = at[, 2],
      y = y[at] + 0,
      weight = rep(1, nrow(at))
    ))
  }
  shuffled <- rep_len(
    lapply(seq_along(sides), function(end) {
      canonical_order(network, sides, end)[order(scramble(seq_len(size[end])))]
    }),
    2
  )
  pairs <- diagonal_pairs(network, shuffled, most)
  pairs$y <- pair_outcomes(network, pairs$from, pairs$to)
  if (is.null(network[["y"]])) {
    links <- list(
      from = network$from,
      to = network$to,
      y = link_values(network)
    )
    zeros <- possible_pairs(network) - length(links$y)
    place <- lapply(shuffled, order)
    share <- min(1, most / 2 / length(links$y))
    chosen <- scramble(
      (as.double(place[[1]][links$from]) * place[[2]][links$to]) %% 2^26
    ) <
      share
    links <- take_links(links, chosen)
    links$weight <- rep(1 / share, length(links$y))
    pairs <- take_links(pairs, which(pairs$y == 0 & network$absent_is_zero))
    pairs$weight <- rep(zeros / length(pairs$y), length(pairs$y))
    pairs <- Map(c, pairs, links)
  } else {
    pairs$weight <- rep(
      possible_pairs(network) / length(pairs$y),
      length(pairs$y)
    )
  }
  take_links(pairs, !is.na(pairs$y))
}

# Whole diagonals of the shuffled network, so that every node is used equally.
diagonal_pairs <- function(network, shuffled, most) {
  size <- network$size
  at <- seq_len(most) - 1
  from <- at %% size[1]
  to <- (from + at %/% size[1] + 1) %% size[2]
  list(from = shuffled[[1]][from + 1], to = shuffled[[2]][to + 1])
}

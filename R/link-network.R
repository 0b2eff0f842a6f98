# The network as a fit stores it: on the kept nodes, with a summary of outcomes.

# Links fill a matrix once they list this share of its cells.
dense_share <- 1 / 12

# `number[[end]]` gives each of the network's nodes its place among the `size`
# kept nodes, or NA.
keep_nodes <- function(dyads, number, size) {
  network <- list(
    size = size,
    directed = dyads$directed,
    bipartite = dyads$bipartite
  )
  unchanged <- identical(number, list(seq_len(size[1]), seq_len(size[2])))
  if (!is.null(dyads[["y"]])) {
    if (unchanged) {
      return(with_matrix(network, dyads$y, dyads$survey))
    }
    kept <- Map(function(x, n) match(seq_len(n), x), number, size)
    return(with_matrix(network, dyads$y[kept[[1]], kept[[2]], drop = FALSE]))
  }
  links <- list(from = dyads$from, to = dyads$to, value = dyads[["value"]])
  if (!unchanged) {
    links <- renumber_links(links, number)
  }
  check_absent(c(network, links, absent = dyads$absent))
  with_links(network, links, identical(dyads$absent, "zero"))
}

renumber_links <- function(links, number) {
  links[c("from", "to")] <- list(number[[1]][links$from], number[[2]][links$to])
  if (anyNA(links$from) || anyNA(links$to)) {
    links <- take_links(links, !is.na(links$from + links$to))
  }
  links
}

with_matrix <- function(
  network,
  y,
  survey = survey_matrix(y, network$bipartite)
) {
  pairs <- sum(survey$observed)
  network$y <- y
  network$outcome <- outcome_summary(
    network,
    pairs,
    survey$sum,
    c(survey$low, survey$high),
    survey$nonbinary == 0,
    2 * survey$mutual / pairs
  )
  network
}

with_links <- function(network, links, absent_is_zero) {
  if (!is.null(links$value)) {
    idle <- which(if (absent_is_zero) links$value == 0 else is.na(links$value))
    if (length(idle) > 0) {
      links <- take_links(links, -idle)
    }
    if (isTRUE(all(links$value == 1))) {
      links$value <- NULL
    }
  }
  network <- c(network, links, absent_is_zero = absent_is_zero)
  orders <- 2 - network$directed
  count <- length(links$from)
  if (orders * count >= dense_share * prod(network$size)) {
    return(with_matrix(
      network[c("size", "directed", "bipartite")],
      as_dense(network)
    ))
  }
  value <- if (is.null(links$value)) rep_len(1, min(count, 1)) else links$value
  unobserved <- which(is.na(value))
  pairs <- if (absent_is_zero) {
    possible_pairs(network) - length(unobserved)
  } else {
    count
  }
  network$outcome <- outcome_summary(
    network,
    orders * pairs,
    orders * if (is.null(links$value)) count else sum(value, na.rm = TRUE),
    suppressWarnings(range(value, if (absent_is_zero) 0, na.rm = TRUE)),
    all(value == 0 | value == 1, na.rm = TRUE),
    mutual_share(network, pairs, unobserved)
  )
  network
}

outcome_summary <- function(network, pairs, sum, range, zero_one, mutual) {
  if (pairs == 0) {
    abort("The network has no observed pair of nodes to fit.")
  }
  list(
    pairs = pairs,
    mean = min(max(sum / pairs, range[1]), range[2]),
    low = range[1],
    high = range[2],
    binary = zero_one && range[1] < range[2],
    complete = pairs == possible_pairs(network) * (2 - network$directed),
    mutual = mutual
  )
}

# The share of a sparse network's observed pairs whose mirror is observed.
mutual_share <- function(network, pairs, unobserved) {
  if (!network$directed || network$bipartite) {
    return(1)
  }
  listed <- network[c("from", "to")]
  if (network$absent_is_zero) {
    listed <- take_links(listed, unobserved)
  }
  1 - sum(is.na(find_mirrors(listed, network$size[1]))) / pairs
}

link_values <- function(network) {
  value <- network[["value"]]
  if (is.null(value)) rep(1, length(network$from)) else value
}

# The outcomes as a matrix, with an NA diagonal.
as_dense <- function(network) {
  y <- network[["y"]]
  if (is.null(y)) {
    absent <- if (network$absent_is_zero) 0 else NA_real_
    y <- matrix(absent, network$size[1], network$size[2])
    y[cbind(network$from, network$to)] <- link_values(network)
    if (!network$directed) {
      y[cbind(network$to, network$from)] <- link_values(network)
    }
  }
  if (!network$bipartite) {
    diag(y) <- NA
  }
  y
}

# Where pairs stand in a list of links, in either order if undirected.
find_pairs <- function(from, to, links, network) {
  keys <- pair_key(links$from, links$to, network$size[1])
  at <- match(pair_key(from, to, network$size[1]), keys)
  if (!network$directed) {
    turn <- which(is.na(at))
    at[turn] <- match(pair_key(to[turn], from[turn], network$size[1]), keys)
  }
  at
}

pair_outcomes <- function(network, from, to) {
  if (!is.null(network[["y"]])) {
    return(as.double(network$y[cbind(from, to)]))
  }
  at <- find_pairs(from, to, network, network)
  y <- link_values(network)[at]
  y[is.na(at) & network$absent_is_zero] <- 0
  y
}

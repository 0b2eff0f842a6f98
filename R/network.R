# The network as a fit stores it: on the kept nodes, with a summary of outcomes.
#
# It may have a `weight` for each cell of `y` or each listed link, such that
# Var(Y) = dispersion / weight. Unlisted zeros have weight 1, and an undirected
# network's matrix of weights is symmetric.

# Links fill a matrix once they list this share of its cells.
dense_share <- 1 / 12

# `number[[end]]` gives each of the network's nodes its place among the `size`
# kept nodes, or NA. In a panel those are `present` at some times.
keep_nodes <- function(dyads, number, size, present = NULL) {
  network <- list(
    size = size,
    directed = dyads$directed,
    bipartite = dyads$bipartite
  )
  if (is_panel(dyads)) {
    return(keep_panel(network, dyads, number, present))
  }
  unchanged <- identical(number, list(seq_len(size[1]), seq_len(size[2])))
  weight <- dyads[["weight"]]
  if (!is.null(dyads[["y"]])) {
    if (unchanged && !is.null(dyads$survey)) {
      return(with_matrix(network, dyads$y, weight, dyads$survey))
    }
    kept <- Map(function(x, n) match(seq_len(n), x), number, size)
    take <- function(x) x[kept[[1]], kept[[2]], drop = FALSE]
    return(with_matrix(network, take(dyads$y), take(weight)))
  }
  links <- list(from = dyads$from, to = dyads$to, value = dyads[["value"]])
  links$weight <- weight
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
  weight = NULL,
  survey = survey_matrix(y, network$bipartite)
) {
  weighted <- NULL
  if (!is.null(weight)) {
    stopifnot(identical(dim(weight), dim(y)))
    storage.mode(weight) <- "double"
    observed <- !is.na(y)
    if (!network$bipartite) {
      diag(observed) <- FALSE
    }
    weighted <- weighted_sums(y[observed], weight[observed])
    if (weighted$any_zero) {
      y[observed & weight == 0] <- NA
      survey <- survey_matrix(y, network$bipartite)
    }
  }
  pairs <- sum(survey$observed)
  network$y <- y
  network$weight <- weight
  network$outcome <- outcome_summary(
    network,
    pairs,
    if (is.null(weight)) survey$sum else weighted$sum,
    c(survey$low, survey$high),
    survey$nonbinary == 0,
    2 * survey$mutual / pairs,
    weighted$mass
  )
  network
}

# The totals of some observed pairs, whose weights are checked on the way.
weighted_sums <- function(y, weight) {
  mass <- sum(weight)
  least <- min(weight, Inf)
  if (!is.finite(mass) || least < 0) {
    abort("Every observed pair needs a weight that is finite and not negative.")
  }
  list(mass = mass, sum = sum(weight * y), any_zero = least == 0)
}

with_links <- function(network, links, absent_is_zero) {
  links <- needed_links(links, absent_is_zero)
  network <- c(network, links, absent_is_zero = absent_is_zero)
  orders <- 2 - network$directed
  count <- length(links$from)
  if (orders * count >= dense_share * prod(network$size)) {
    return(with_matrix(
      network[c("size", "directed", "bipartite")],
      as_dense(network),
      dense_weights(network)
    ))
  }
  value <- if (is.null(links$value)) rep_len(1, min(count, 1)) else links$value
  unobserved <- which(is.na(value))
  pairs <- if (absent_is_zero) {
    possible_pairs(network) - length(unobserved)
  } else {
    count
  }
  total <- if (is.null(links$value)) count else sum(value, na.rm = TRUE)
  mass <- NULL
  if (!is.null(links[["weight"]])) {
    observed <- !is.na(link_values(links))
    listed <- weighted_sums(
      link_values(links)[observed],
      links$weight[observed]
    )
    total <- listed$sum
    mass <- orders * (listed$mass + (pairs - sum(observed)))
  }
  network$outcome <- outcome_summary(
    network,
    orders * pairs,
    orders * total,
    suppressWarnings(range(value, if (absent_is_zero) 0, na.rm = TRUE)),
    all(value == 0 | value == 1, na.rm = TRUE),
    mutual_share(network, pairs, unobserved),
    mass
  )
  network
}

# Drops the links that say no more than their absence would, and values that are
# all 1. A link of weight 0 is unobserved.
needed_links <- function(links, absent_is_zero) {
  plain <- TRUE
  if (!is.null(links[["weight"]])) {
    stopifnot(length(links$weight) == length(links$from))
    links$weight <- as.double(links$weight)
    links$value <- replace(link_values(links), which(links$weight == 0), NA)
    plain <- links$weight %in% 1
  }
  if (is.null(links$value)) {
    return(links)
  }
  idle <- if (absent_is_zero) links$value == 0 & plain else is.na(links$value)
  idle <- which(idle)
  if (length(idle) > 0) {
    links <- take_links(links, -idle)
  }
  if (isTRUE(all(links$value == 1))) {
    links$value <- NULL
  }
  links
}

# `pairs` counts the observed ordered pairs. A weighted network also has their
# total weight, `mass`, and `sum` is then weighted.
outcome_summary <- function(
  network,
  pairs,
  sum,
  range,
  zero_one,
  mutual,
  mass
) {
  if (pairs == 0) {
    abort("The network has no observed pair of nodes to fit.")
  }
  mean <- sum / if (is.null(mass)) pairs else mass
  outcome <- list(
    pairs = pairs,
    mean = min(max(mean, range[1]), range[2]),
    low = range[1],
    high = range[2],
    zero_one = zero_one,
    complete = pairs == possible_pairs(network) * (2 - network$directed),
    mutual = mutual
  )
  outcome$mass <- mass
  outcome
}

# The outcome's summary, with its `sd`, its `skewness` and whether it is
# `two_valued`.
outcome_shape <- function(network) {
  outcome <- network$outcome
  span <- outcome$high - outcome$low
  if (span == 0 || outcome$zero_one) {
    variance <- span * outcome$mean * (1 - outcome$mean)
    return(c(outcome, two_valued = span > 0, sd = sqrt(variance), skewness = 0))
  }
  sums <- function(y, loops = FALSE) {
    range <- as.double(c(outcome$low, outcome$high))
    .Call(
      C_link_shape,
      list(y = y, loops = loops, range = range, mean = outcome$mean)
    )
  }
  if (is.null(network[["y"]])) {
    listed <- link_values(network)
    orders <- 2 - network$directed
    zeros <- outcome$pairs - orders * sum(!is.na(listed))
    sums <- orders * sums(cbind(listed)) + zeros * sums(cbind(0))
  } else {
    sums <- sums(network$y, !network$bipartite)
  }
  moments <- sums[2:3] / outcome$pairs
  c(
    outcome,
    two_valued = sums[1] == 0,
    sd = span * sqrt(moments[1]),
    skewness = moments[2] / moments[1]^1.5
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

# The observed pairs, counting an undirected one once.
count_pairs <- function(network) network$outcome$pairs / (2 - network$directed)

# A list of links has no `weight`, or no `value`, if they would all be 1.
link_weights <- function(links) {
  weight <- links[["weight"]]
  if (is.null(weight)) rep(1, length(links$from)) else weight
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
    y <- spread_links(network, link_values(network), absent)
  }
  if (!network$bipartite) {
    diag(y) <- NA
  }
  y
}

# The weights as a matrix, or NULL if there are none.
dense_weights <- function(network) {
  weight <- network[["weight"]]
  if (is.null(weight) || is.matrix(weight)) {
    return(weight)
  }
  spread_links(network, weight, 1)
}

spread_links <- function(network, listed, absent) {
  x <- matrix(absent, network$size[1], network$size[2])
  x[cbind(network$from, network$to)] <- listed
  if (!network$directed) {
    x[cbind(network$to, network$from)] <- listed
  }
  x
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

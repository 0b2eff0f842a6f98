# The smooth that the second stage learns from: each pair's, without its nodes.

# How far the overall mean falls when a pair's nodes are left out. That moves
# against the pair's outcome, and a regression would learn to read it backwards.
mean_shift <- function(sample, network) {
  if (possible_pairs(network) > most_stage_pairs) {
    return(0)
  }
  ends <- pair_nodes(sample, network)
  own <- function(x) {
    rowSums(matrix(sum_by(c(x, x), ends, max(ends))[ends], ncol = 2)) - x
  }
  residual <- sample$y - network$outcome$mean
  own(residual) / pmax(length(residual) - own(sample$weight), 1)
}

# Both ends of some pairs, with the two kinds of node numbered apart.
pair_nodes <- function(pairs, network) {
  c(pairs$from, pairs$to + network$bipartite * network$size[1])
}

# In windows of more nodes than this, two nodes hardly count.
crowded_window <- 2000

held_out_smooth <- function(fit, pairs) {
  engine <- link_engine(fit$network, fit$sides, fit$tuning)
  spaces <- engine[c("from_nodes", "to_nodes")]
  crowded <- min(fit$network$size) > crowded_window &&
    all(vapply(spaces, window_nodes, 0) > crowded_window)
  queries <- if (crowded) {
    lapply(spaces, coarse_queries)
  } else {
    own_queries(engine)
  }
  smooth <- smooth_pairs(engine, queries[[1]], queries[[2]], pairs[1:2])$fit
  replace(smooth, is.na(smooth), fit$network$outcome$mean)
}

# How many nodes a typical window holds, whatever their order.
window_nodes <- function(space) {
  if (ncol(space$x) > 0) {
    space$x <- space$x[value_order(space$x), , drop = FALSE]
  }
  nrow(space$x) * window_share(space)
}

# The nodes moved by a fraction of a bandwidth, onto few distinct queries. The
# steps are not round, so that no round number falls half way.
coarse_queries <- function(space) {
  numbers <- seq_len(space$d)
  for (step in pi / c(25, 12, 6)) {
    x <- space$x
    x[, numbers] <- round(x[, numbers] / step) * step
    queries <- distinct_queries(x)
    if (nrow(queries$x) <= 1000) {
      break
    }
  }
  queries
}

# Tuning a link regression by leaving both nodes of each pair out.

# On a large sparse network, windows that hold more links than this gain next
# to nothing and cost time in every prediction.
enough_links <- 10000

tune_links <- function(network, sides, settings) {
  numeric <- unlist(lapply(sides, function(side) {
    stats::setNames(is_number(side$coding), side$coding$names)
  }))
  if (
    length(numeric) == 0 ||
      network$outcome$low == network$outcome$high ||
      min(network$size) < 5 - 3 * network$bipartite
  ) {
    return(list(settings = constant_settings(settings, numeric)))
  }
  small <- tuning_network(network, sides)
  loss <- pair_loss(small$network)
  scaled <- list()
  sides_on <- function(scale) {
    if (is.null(scaled[[scale]])) {
      scaled[[scale]] <<- Map(bin_side, scale_sides(sides, scale), small$bins)
    }
    scaled[[scale]]
  }
  held_out <- function(settings) {
    settings$pseudo_count <- settings$pseudo_count / small$pairs_each
    engine <- link_engine(small$network, sides_on(settings$scale), settings)
    own <- own_queries(engine)
    fit <- smooth_pairs(engine, own[[1]], own[[2]])$fit
    # Without lambda an empty window has no answer, and is scored as the mean.
    if (anyNA(fit)) replace(fit, is.na(fit), network$outcome$mean) else fit
  }
  score <- function(settings) loss$by_node(held_out(settings))
  size <- function(scale) {
    unlist(lapply(sides_on(scale), function(side) {
      h <- first_bandwidth(side$x, side$coding$d, nrow(side$x), settings$kernel)
      h[seq_len(ncol(side$x))]
    }))
  }
  mean <- network$outcome$mean
  prior <- if (network$outcome$binary) 0.25 / min(mean, 1 - mean) else 1
  found <- search_bandwidths(settings, score, loss$noise, numeric, size, prior)
  constant <- sum(score(constant_settings(settings, numeric)))
  found$path$loss <- found$path$loss + small$within
  found$loss <- list(
    name = if (network$outcome$binary) "log loss" else "mean squared error",
    fit = found$loss + small$within,
    constant = constant + small$within
  )
  found$settings <- limit_windows(
    found$settings,
    network,
    sides_on(found$settings$scale),
    numeric
  )
  found
}

# Keeps a certain prediction that is wrong from an infinite loss.
least_chance <- 1e-15

# Each node's part of the mean loss of a matrix of predictions over a small
# network's pairs, and the standard error of a difference between such parts.
pair_loss <- function(network) {
  y <- as_dense(network) + 0
  by_node <- function(sums) {
    if (network$bipartite) sums else rowSums(matrix(sums, ncol = 2))
  }
  pairs <- by_node(c(rowSums(!is.na(y)), colSums(!is.na(y))))
  list(
    by_node = function(fit) {
      loss <- if (network$outcome$binary) {
        (y - 1) * log(1 + least_chance - fit) - y * log(fit + least_chance)
      } else {
        (fit - y)^2
      }
      sums <- c(rowSums(loss, na.rm = TRUE), colSums(loss, na.rm = TRUE))
      by_node(sums) / sum(pairs)
    },
    noise = function(gain) {
      2 * sqrt(sum((gain - sum(gain) * pairs / sum(pairs))^2))
    }
  )
}

limit_windows <- function(settings, network, sides, numeric) {
  links <- (2 - network$directed) * length(network$from)
  if (links > 100 * enough_links) {
    engine <- link_engine(network, sides, settings)
    widths <- 2^seq(0, -8, -0.125)
    held <- links *
      window_share(engine$from_nodes, widths, bin_count) *
      window_share(engine$to_nodes, widths, bin_count)
    by <- c(widths[held <= enough_links], 1)[1]
    settings$bandwidth[numeric] <- settings$bandwidth[numeric] * by
  }
  settings
}

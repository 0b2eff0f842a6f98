# Tuning a link regression by leaving both nodes of each pair out.

# On a large sparse network, windows that hold more links than this gain next
# to nothing and cost time in every prediction.
enough_links <- 10000

tune_links <- function(network, sides, settings) {
  numeric <- unlist(lapply(sides, function(side) {
    stats::setNames(
      seq_along(side$coding$names) <= side$coding$d,
      side$coding$names
    )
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
    run_engine(engine, own[[1]], own[[2]], FALSE, TRUE)$fit
  }
  score <- function(settings) loss$mean(held_out(settings))
  noise <- function(a, b) loss$noise(held_out(a), held_out(b))
  size <- function(scale) {
    unlist(lapply(sides_on(scale), function(side) {
      h <- first_bandwidth(side$x, side$coding$d, nrow(side$x), settings$kernel)
      h[seq_len(ncol(side$x))]
    }))
  }
  mean <- network$outcome$mean
  prior <- if (network$outcome$binary) 0.25 / min(mean, 1 - mean) else 1
  found <- search_bandwidths(settings, score, noise, numeric, size, prior)
  constant <- score(constant_settings(settings, numeric))
  found$path$loss <- found$path$loss + small$within
  found$loss <- list(
    name = if (network$outcome$binary) "log loss" else "mean squared error",
    fit = found$loss + small$within,
    constant = constant + small$within
  )
  found$settings <- limit_windows(found$settings, network, sides_on, numeric)
  found
}

# The mean loss of a matrix of predictions over a small network's pairs, and the
# standard error, by nodes, of the difference between two such means.
pair_loss <- function(network) {
  y <- as_dense(network)
  at <- which(!is.na(y) & (network$directed | upper.tri(y)))
  ends <- pair_nodes(list(from = row(y)[at], to = col(y)[at]), network)
  y <- y[at]
  linked <- which(y > 0)
  each <- function(fit) {
    fit <- fit[at]
    if (!network$outcome$binary) {
      return((fit - y)^2)
    }
    loss <- -log(1 + 1e-15 - fit)
    loss[linked] <- loss[linked] -
      y[linked] * (log(fit[linked] + 1e-15) + loss[linked])
    loss
  }
  list(
    mean = function(fit) sum(each(fit)) / length(at),
    noise = function(a, b) {
      gain <- each(a) - each(b)
      sqrt(sum(rowsum(rep(gain - mean(gain), 2), ends)^2)) / length(at)
    }
  )
}

limit_windows <- function(settings, network, sides_on, numeric) {
  links <- (2 - network$directed) * length(network$from)
  engine <- link_engine(network, sides_on(settings$scale), settings)
  spaces <- engine[c("from_nodes", "to_nodes")]
  if (
    links > 100 * enough_links &&
      settings$kernel != "gaussian" &&
      spaces[[1]]$d + spaces[[2]]$d > 0
  ) {
    near <- function(space, by) {
      if (space$d == 0) {
        1
      } else {
        mean(stats::dist(space$x[, seq_len(space$d)]) <= by)
      }
    }
    by <- Find(
      function(by) {
        links * near(spaces[[1]], by) * near(spaces[[2]], by) <= enough_links
      },
      2^seq(0, -8, -0.125),
      nomatch = 1
    )
    settings$bandwidth[numeric] <- settings$bandwidth[numeric] * by
  }
  settings
}

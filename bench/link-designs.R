# Networks with a known truth. Covariates are uniform on the unit cube.

# Means of a pair's outcome, from matrices of covariates. None is a plane on any
# link scale, and none is additive.
bend <- function(x) rowMeans(sin(3 * as.matrix(x)))
link_means <- list(
  product = function(x, y) rowMeans(x * y),
  wave = function(x, y) 0.15 + 0.7 * bend(x) * bend(y),
  rare = function(x, y) 0.08 * rowMeans(x * y),
  uneven = function(x, y) 0.1 + 0.8 * bend(x) * rowMeans(y),
  counts = function(x, y) 4 * (0.1 + bend(x) * bend(y))^2,
  additive = function(x, y) {
    plogis(bend(x) + bend(y) - 1 - 2 * abs(x[, 1] - y[, 1]))
  },
  near = function(x, y) {
    (0.2 + 0.6 * rowMeans(x * y)) * exp(-4 * abs(x[, 1] - y[, 1]))
  }
)

# Above this many nodes a network is sparse, with about so many pairs for each.
most_dense <- 2000
sparse_degree <- 30

with_effects <- function(mean, effect, family) {
  switch(
    family,
    gaussian = mean + effect,
    binomial = plogis(qlogis(mean) + effect),
    poisson = mean * exp(effect)
  )
}

draw_outcomes <- function(mean, family) {
  switch(
    family,
    gaussian = rnorm(length(mean), mean, 0.5),
    binomial = rbinom(length(mean), 1, mean),
    poisson = rpois(length(mean), mean)
  )
}

# Returns the `network`, the table of `nodes` (two, if bipartite), and the
# truth(x, y) for new nodes. Only the first `d` covariates are given to `f`.
draw_design <- function(
  n,
  d,
  f,
  family = "binomial",
  node_sd = 0,
  kind = "undirected",
  unobserved = 0,
  idle = 0
) {
  sides <- lapply(seq_len(1 + (kind == "bipartite")), function(side) {
    list(x = matrix(runif(n * (d + idle)), n), effect = rnorm(n, 0, node_sd))
  })
  ends <- rep_len(sides, 2)
  active <- function(x, rows = TRUE) {
    as.matrix(x)[rows, seq_len(d), drop = FALSE]
  }
  mean_of <- function(from, to) {
    f(active(ends[[1]]$x, from), active(ends[[2]]$x, to))
  }
  effect_of <- function(from, to) ends[[1]]$effect[from] + ends[[2]]$effect[to]
  thinned <- n > most_dense && family != "gaussian"
  drawn <- if (thinned) {
    draw_events(n, mean_of, ends, family, kind)
  } else {
    draw_pairs(n, kind, unobserved, function(from, to) {
      draw_outcomes(
        with_effects(mean_of(from, to), effect_of(from, to), family),
        family
      )
    })
  }
  effects <- sqrt(2) * node_sd * qnorm(ppoints(if (node_sd > 0) 200 else 1))
  nodes <- lapply(sides, function(side) as_table(side$x))
  list(
    network = drawn$network,
    nodes = if (kind == "bipartite") nodes else nodes[[1]],
    truth = function(x, y) {
      mean <- f(active(x), active(y))
      if (thinned) {
        return(drawn$rate * exp(node_sd^2) * mean)
      }
      rowMeans(outer(mean, effects, with_effects, family))
    }
  )
}

as_network <- function(pairs, kind, absent) {
  dyads(
    pairs,
    y,
    directed = if (kind != "bipartite") kind == "directed",
    bipartite = kind == "bipartite",
    absent = absent,
    duplicates = "sum"
  )
}

# All pairs of few nodes, or some of many.
draw_pairs <- function(n, kind, unobserved, outcomes) {
  cells <- if (n > most_dense) sample(n^2, n * sparse_degree) else seq_len(n^2)
  pairs <- data.frame(from = (cells - 1) %% n + 1, to = (cells - 1) %/% n + 1)
  kept <- runif(nrow(pairs)) >= unobserved &
    (kind != "undirected" | pairs$from < pairs$to)
  pairs <- pairs[kept, ]
  pairs$y <- outcomes(pairs$from, pairs$to)
  if (n > most_dense) {
    return(list(network = as_network(pairs, kind, "missing")))
  }
  y <- replace(matrix(NA_real_, n, n), cells[kept], pairs$y)
  list(network = dyads(y, bipartite = kind == "bipartite"))
}

# Rare links or counts, as a Poisson process thinned from one of constant rate.
draw_events <- function(n, mean_of, ends, family, kind) {
  trial <- mean_of(sample(n, 1e5, TRUE), sample(n, 1e5, TRUE))
  rate <- sparse_degree / n / mean(trial)
  top <- 1.5 * max(trial)
  weights <- lapply(ends, function(end) exp(end$effect))
  orders <- if (kind == "undirected") 2 else 1
  count <- rpois(1, rate * top * sum(weights[[1]]) * sum(weights[[2]]) / orders)
  from <- sample(n, count, TRUE, weights[[1]])
  to <- sample(n, count, TRUE, weights[[2]])
  pairs <- data.frame(from, to, y = 1)[runif(count) < mean_of(from, to) / top, ]
  if (family == "binomial") {
    ends <- if (orders == 2) {
      list(do.call(pmin, pairs[1:2]), do.call(pmax, pairs[1:2]))
    } else {
      pairs
    }
    pairs <- pairs[!duplicated(ends[[1]] + n * as.double(ends[[2]])), ]
  }
  list(network = as_network(pairs, kind, "zero"), rate = rate)
}

fit_design <- function(design, terms = NULL, ...) {
  bipartite <- !is.data.frame(design$nodes)
  names <- names(if (bipartite) design$nodes[[1]] else design$nodes)
  right <- paste(
    rep(paste(names, collapse = " + "), 1 + bipartite),
    collapse = " | "
  )
  link_smooth(reformulate(c(right, terms), "design$network"), design$nodes, ...)
}

# Queries that reach to within 0.05 of the boundary.
design_queries <- function(d) {
  if (d > 2) {
    return(as_table(matrix(runif(16 * d, 0.05, 0.95), 16)))
  }
  steps <- seq(0.05, 0.95, length.out = if (d == 1) 9 else 4)
  as_table(as.matrix(expand.grid(rep(list(steps), d))))
}

# The share of intervals that cover, their mean width, and the squared error.
score_design <- function(design, fit, queries) {
  at <- expand.grid(seq_len(nrow(queries)), seq_len(nrow(queries)))
  truth <- design$truth(
    queries[at[[1]], , drop = FALSE],
    queries[at[[2]], , drop = FALSE]
  )
  got <- suppressWarnings(predict(
    fit,
    queries,
    queries,
    interval = "confidence"
  ))
  c(
    covers = mean(got$lwr <= truth & truth <= got$upr, na.rm = TRUE),
    width = mean(got$upr - got$lwr, na.rm = TRUE),
    error = mean((got$fit - truth)^2)
  )
}

link_cases <- with(
  link_means,
  list(
    "Bernoulli" = list(f = product),
    "Bernoulli, curved" = list(f = wave),
    "Bernoulli, 2% linked" = list(f = rare),
    "Bernoulli, node effects" = list(f = product, node_sd = 0.5),
    "Gaussian" = list(f = wave, family = "gaussian"),
    "Gaussian, node effects" = list(
      f = wave,
      family = "gaussian",
      node_sd = 0.25
    ),
    "Directed" = list(f = uneven, kind = "directed"),
    "A third unobserved" = list(f = product, unobserved = 1 / 3),
    "Counts, node effects" = list(
      f = counts,
      family = "poisson",
      node_sd = 0.4
    ),
    "Bipartite" = list(f = uneven, kind = "bipartite", node_sd = 0.3),
    "Additive in the logit" = list(f = additive),
    "A term of the pair" = list(f = near, node_sd = 0.3, terms = "gap(x1)")
  )
)

# The mean scores of a case over some networks.
score_case <- function(case, n, d, networks, seed, ...) {
  scores <- vapply(
    seq_len(networks),
    function(network) {
      set.seed(seed + 1000 * network + n + d)
      design <- do.call(
        draw_design,
        c(list(n, d), case[names(case) != "terms"])
      )
      queries <- design_queries(d)
      score_design(design, fit_design(design, case$terms, ...), queries)
    },
    numeric(3)
  )
  rowMeans(scores, na.rm = TRUE)
}

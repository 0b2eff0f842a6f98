# The audit's problems on links. See helper-audit.R.

# `mean` takes a pair's linear predictor to its mean, and `draw` takes that to
# an outcome. No fit is told the family.
audit_outcomes <- list(
  gaussian = list(mean = identity, draw = function(n, mean) rnorm(n, mean)),
  # A link fit has no median, but this noise leaves the two equal.
  outliers = list(mean = identity, draw = \(n, mean) mean + wild_noise(n)),
  binary = list(mean = plogis, draw = function(n, mean) rbinom(n, 1, mean)),
  sparse = list(mean = plogis, draw = function(n, mean) rbinom(n, 1, mean)),
  counts = list(mean = function(eta) exp(eta / 2), draw = rpois),
  # Flows, of which 60% are zero.
  masses = list(
    mean = function(eta) 1000 * exp(eta / 2),
    draw = function(n, mean) mean * rbinom(n, 1, 0.4) / 0.4 * rgamma(n, 2, 2)
  )
)

# A node's own effect is normal, and a hub has `lift` more.
audit_node_effects <- list(
  none = c(sd = 0, lift = 0),
  mild = c(sd = 0.3, lift = 0),
  strong = c(sd = 0.8, lift = 0),
  hubs = c(sd = 0.3, lift = 3)
)

# Their number is fixed, since no fit can allow for hubs that it never saw.
hub_count <- function(n) ceiling(n / 25)

draw_node_effects <- function(effects, n) {
  rnorm(n, 0, effects[["sd"]]) + effects[["lift"]] * (sample(n) <= hub_count(n))
}

# The estimand: the mean of an outcome over the effects of both its nodes.
# `sizes` are the numbers of nodes at the two ends.
over_node_effects <- function(mean, eta, effects, sizes) {
  grid <- expand.grid(z = seq(-6, 6, 0.25), from = 0:1, to = 0:1)
  share <- hub_count(sizes) / sizes
  weight <- dnorm(grid$z) *
    dbinom(grid$from, 1, share[1]) *
    dbinom(grid$to, 1, share[2])
  shift <- sqrt(2) *
    effects[["sd"]] *
    grid$z +
    effects[["lift"]] * (grid$from + grid$to)
  drop(mean(outer(eta, shift, "+")) %*% weight) / sum(weight)
}

# The covariates' effect on the pairs of the rows of `from` and `to`: one part
# for each end, perhaps one for likeness in the first covariate, and any surface
# again across the two ends.
audit_pair_effect <- function(design, from, to, form, likeness) {
  second <- if (form == "undirected") 1 else -0.5
  ends <- audit_effect(design, from) + second * audit_effect(design, to)
  gap <- abs(from[, 1] - to[, 1])
  if (audit_shapes[[design$shapes[1]]]$category) {
    gap <- (gap > 0) / 2
  }
  surface <- audit_surfaces[[design$surface]]
  if (!is.null(surface)) {
    back <- if (form == "undirected") surface(to[, 1], from[, 2]) else 0
    ends <- ends / 2 + 1.5 * (surface(from[, 1], to[, 2]) + back)
  }
  design$signal * (ends / 2 - likeness * 3 * (gap - 1 / 3))
}

# The matrix `y` as a user might hold it. A table's rows follow the nodes.
audit_network <- function(y, form, storage) {
  options <- if (form == "bipartite") {
    list(bipartite = TRUE)
  } else {
    list(directed = form == "directed")
  }
  if (storage == "matrix") {
    return(do.call(dyads, c(list(y), options)))
  }
  if (storage == "Matrix") {
    return(do.call(dyads, c(list(Matrix::Matrix(y, sparse = TRUE)), options)))
  }
  listed <- if (storage == "table") !is.na(y) else is.na(y) | y != 0
  if (form != "bipartite") {
    diag(listed) <- FALSE
  }
  ends <- which(listed, arr.ind = TRUE)
  if (form == "undirected") {
    ends <- ends[rownames(y)[ends[, 1]] < colnames(y)[ends[, 2]], ]
  }
  pairs <- data.frame(
    from = rownames(y)[ends[, 1]],
    to = colnames(y)[ends[, 2]],
    value = y[ends]
  )
  absent <- if (storage == "table") "missing" else "zero"
  do.call(dyads, c(list(pairs, quote(value), absent = absent), options))
}

# `mean` is a matrix of expected outcomes.
audit_draw_network <- function(mean, outcome, form, missing) {
  y <- matrix(outcome$draw(length(mean), mean), nrow(mean))
  if (missing == "pairs") {
    y[runif(length(y)) < 0.2] <- NA
  }
  if (form == "undirected") {
    y[lower.tri(y)] <- t(y)[lower.tri(y)]
  }
  if (form != "bipartite") {
    diag(y) <- 0
  }
  y
}

audit_link_traits <- function(size) {
  list(
    kind = "links",
    form = one_of(undirected = 2, directed = 2, bipartite = 1),
    storage = one_of(matrix = 2, Matrix = 1, table = 1, edges = 1),
    family = sample(names(audit_outcomes), 1),
    # From 15 nodes to 1,500, so that the pairs span four orders of magnitude.
    n = round(15 * sqrt(size)),
    size = size,
    missing = one_of(none = 6, dropped = 1, pairs = 1),
    nodes = sample(names(audit_node_effects), 1)
  )
}

audit_links <- function(size, surface = "curves") {
  about <- audit_link_traits(size)
  design <- audit_design(surface)
  form <- about$form
  outcome <- audit_outcomes[[about$family]]
  effects <- audit_node_effects[[about$nodes]]
  sizes <- about$n * c(1, if (form == "bipartite") 2 else 1)
  sides <- lapply(sizes[seq_len(1 + (form == "bipartite"))], function(n) {
    side <- audit_covariates(design, n, about$missing == "dropped")
    side$table$id <- paste0("n", n, "_", seq_len(n))
    side$own <- draw_node_effects(effects, n)
    side
  })
  from <- sides[[1]]
  to <- sides[[length(sides)]]
  if (form == "directed") {
    to$own <- draw_node_effects(effects, about$n)
  }
  # A sparse network has a few links for each node, whatever its size.
  level <- if (about$family == "sparse") qlogis(2 / about$n) else 0
  likeness <- runif(1) < 0.6
  eta <- function(from, to) {
    level + audit_pair_effect(design, from, to, form, likeness)
  }
  i <- rep(seq_len(sizes[1]), sizes[2])
  j <- rep(seq_len(sizes[2]), each = sizes[1])
  fixed <- eta(from$at[i, , drop = FALSE], to$at[j, , drop = FALSE])
  means <- matrix(outcome$mean(fixed + from$own[i] + to$own[j]), sizes[1])
  y <- audit_draw_network(means, outcome, form, about$missing)
  dimnames(y) <- list(from$table$id, to$table$id)
  nodes <- lapply(sides, `[[`, "table")
  used <- complete.cases(from$table)[i] &
    complete.cases(to$table)[j] &
    (form == "bipartite" | i != j)
  partner <- rev(seq_len(audit_queries))
  asked <- eta(from$query_at, to$query_at[partner, , drop = FALSE])
  queries <- list(from$queries, to$queries[partner, , drop = FALSE])
  c(
    audit_fields(design, about),
    audit_link_calls(about, queries),
    list(
      data = list(y = y, nodes = nodes),
      queries = queries,
      truth = over_node_effects(outcome$mean, asked, effects, sizes),
      constant = mean(y[used], na.rm = TRUE)
    )
  )
}

audit_link_calls <- function(about, queries) {
  bipartite <- about$form == "bipartite"
  list(
    fit = function(data, terms) {
      network <- audit_network(data$y, about$form, about$storage)
      formula <- reformulate(terms, "network")
      if (bipartite) {
        formula[[3]] <- call("|", formula[[3]], formula[[3]])
      }
      link_smooth(formula, if (bipartite) data$nodes else data$nodes[[1]])
    },
    predict = function(fit) {
      ends <- lapply(queries, `row.names<-`, NULL)
      pairs <- cbind(seq_len(audit_queries), seq_len(audit_queries))
      limits <- predict(
        fit,
        ends[[1]],
        ends[[2]],
        pairs = pairs,
        interval = "confidence"
      )
      limits[c("fit", "lwr", "upr")]
    },
    shuffle = function(data) {
      nodes <- lapply(data$nodes, function(x) x[sample(nrow(x)), ])
      list(y = data$y[nodes[[1]]$id, nodes[[length(nodes)]]$id], nodes = nodes)
    }
  )
}

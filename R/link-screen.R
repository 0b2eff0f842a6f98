# Ruling out partners without scoring them.
#
# For two known nodes, the linear predictor is an inner product of a vector for
# each, plus terms of the pair whose greatest sum is known. The greatest inner
# products are nearest neighbours, once the partners' vectors are lifted on to a
# sphere (Bachrach and others, 2014).

# Covers the rounding in a bound, on the link scale.
bound_slack <- 1e-8

# A screen for search_partners(), or NULL where the model has no such bound.
partner_screen <- function(fit, ends) {
  if (!can_screen(fit, ends)) {
    return(NULL)
  }
  model <- known_model(fit)
  mirrors <- mirror_candidates(model, ends)
  if (is.null(mirrors)) {
    return(NULL)
  }
  parts <- predictor_parts(model, ends)
  vectors <- Map(rbind, parts$vectors, known_vectors(model, ends))
  nearest <- product_search(vectors)
  partners <- t(vectors[[2]])
  family <- with_functions(fit$family)
  function(from, width, exact = FALSE) {
    offer <- if (exact) {
      highest_predictors(model, ends, vectors[[1]], partners, from, width)
    } else {
      nearest(from, width, parts$rest)
    }
    more <- take_links(mirrors, mirrors[[1]] %in% from)
    rows <- Map(c, offer$rows, more)
    if (length(more[[1]]) > 0) {
      keys <- pair_key(rows[[1]], rows[[2]], ncol(vectors[[1]]))
      rows <- take_links(rows, !duplicated(keys))
    }
    highest <- family$inverse(offer$ceiling + mirror_slack(model) + bound_slack)
    list(
      rows = rows,
      ceiling = within_range(unstandardise(highest, family), fit)
    )
  }
}

# A function that offers each node's `width` greatest inner products.
product_search <- function(vectors) {
  partners <- vectors[[2]] - rowMeans(vectors[[2]])
  radius <- sqrt(max(colSums(partners^2)))
  lifted <- t(rbind(partners, sqrt(pmax(radius^2 - colSums(partners^2), 0))))
  space <- list(d = ncol(lifted), penalty = numeric())
  function(from, width, rest) {
    own <- vectors[[1]][, from, drop = FALSE]
    points <- cbind(t(own) * radius / sqrt(colSums(own^2)), 0)
    to <- matrix(nearest_rows(lifted, points, width, space)$index, length(from))
    last <- colSums(own * vectors[[2]][, to[, width], drop = FALSE])
    list(rows = list(rep(from, width), c(to)), ceiling = last + rest)
  }
}

# Where the bound is too loose, the terms of the pair are added to every inner
# product. That is still much less work than predicting. A node is offered
# `width` more partners than it has links.
highest_predictors <- function(known, ends, own, partners, from, width) {
  fit <- known$fit
  count <- nrow(partners)
  rows <- every_partner(from, count)
  at <- pair_rows(ends, rows)
  model <- bound_model(fit$trend, trend_variables(fit, ends, rows), at)
  rest <- !is_product(model$terms)
  columns <- model$within[unlist(block_columns(model$terms)[rest])]
  links <- tabulate(c(fit$network$from, fit$network$to), max(fit$network$size))
  found <- .Call(
    C_model_highest,
    list(
      threads = wanted_threads(),
      own = own[, from, drop = FALSE],
      other = partners,
      rest = design_times(
        at,
        model$terms[rest],
        fit$trend$coefficients[columns]
      ),
      rank = as.integer(pmax(count - width - links[ends[[1]]$known[from]], 1)),
      slack = mirror_slack(known)
    )
  )
  list(rows = take_links(rows, which(found$above)), ceiling = found$bar)
}

is_product <- function(blocks) {
  block_sources[block_field(blocks, "source")] == "products"
}

can_screen <- function(fit, ends) {
  complete <- Map(complete_nodes, list(fit), ends, 1:2)
  is.null(fit$network[["y"]]) &&
    varies(fit$network) &&
    !anyNA(lapply(ends, `[[`, "known"), recursive = TRUE) &&
    all(unlist(complete), lengths(complete) > 0) &&
    !"pair" %in% block_field(fit$terms, "type") &&
    !"offset" %in% block_field(fit$terms, "form")
}

# The most that a mirror which is an unlisted zero can add. A chance's residual
# is at least -1.
mirror_slack <- function(model) max(-model$weights[3], 0)

# The pairs whose mirror may raise them by more, which are always scored. That
# is NULL if an unlisted zero could.
mirror_candidates <- function(model, ends) {
  network <- model$fit$network
  if (network_kind(network) != "directed") {
    return(list(integer(), integer()))
  }
  family <- model$fit$family$name
  bounded <- network$outcome$low == 0 &&
    (family == "binomial" || family == "poisson" && model$weights[3] >= 0)
  nodes <- lapply(ends, `[[`, "known")
  if (bounded && !any(vapply(nodes, anyDuplicated, 0L) > 0)) {
    rows <- Map(match, unname(network[c("to", "from")]), nodes)
    take_links(rows, !is.na(rows[[1]] + rows[[2]]))
  }
}

# Vectors for each end whose inner products are known_change(), without mirrors.
known_vectors <- function(model, ends) {
  of <- function(side, end) {
    model$factors[[side]][, ends[[end]]$known, drop = FALSE]
  }
  product <- function(first, second) {
    list(
      rbind(
        first[1, ] + model$weights[1],
        1,
        model$weights[2] * first[-1, , drop = FALSE]
      ),
      rbind(1, second)
    )
  }
  forward <- product(of(1, 1), of(2, 2))
  if (model$fit$network$directed) {
    return(forward)
  }
  lapply(Map(rbind, forward, product(of(2, 1), of(1, 2))), `/`, sqrt(2))
}

# The trend as inner products of `vectors`, and the most that the `rest` adds.
predictor_parts <- function(known, ends) {
  trend <- known$fit$trend
  rows <- list(1L, 1L)
  model <- bound_model(
    trend,
    trend_variables(known$fit, ends, rows),
    pair_rows(ends, rows)
  )
  own <- split(
    side_parts(model, trend$coefficients),
    rep(1:2, pair_rows(ends, rows)$size)
  )
  vectors <- list(rbind(own[[1]], 1), rbind(1, own[[2]]))
  coefficients <- lapply(block_columns(model$terms), function(at) {
    trend$coefficients[model$within[at]]
  })
  products <- is_product(model$terms)
  for (k in which(products)) {
    vectors <- Map(
      rbind,
      vectors,
      product_vectors(model$terms[[k]], coefficients[[k]])
    )
  }
  reach <- Map(block_range, model$terms[!products], coefficients[!products])
  list(vectors = vectors, rest = sum(vapply(reach, max, 0)))
}

# The coefficients run through the second end's functions for each of the
# first's.
product_vectors <- function(block, coefficients) {
  weights <- matrix(0, nrow(block$partners), nrow(block$values))
  used <- block$mirror == 0 | row(weights) < col(weights) + (block$mirror > 0)
  weights[used] <- coefficients
  if (block$mirror != 0) {
    weights <- weights + block$mirror * t(weights)
  }
  list(weights %*% block$values, block$partners)
}

# The least and the most that a block of the pair can add.
block_range <- function(block, coefficients) {
  if (!is.null(block$table)) {
    return(range(coefficients %*% block$table))
  }
  if (is.null(block$tilted)) {
    return(range(0, coefficients))
  }
  ends <- lapply(block[c("values", "partners")], \(x) range(coefficients %*% x))
  range(outer(ends[[1]] + ends[[2]], block_range(block$tilted[[1]], 1)))
}

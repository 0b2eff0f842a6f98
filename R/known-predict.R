# Predictions for pairs in which one node is known, or both.

# The variance of known_change(), from the information on each node's own
# numbers.
known_variance <- function(model, nodes) {
  factors <- model$factors
  unsure <- lapply(attr(factors, "information"), function(x) model$noise / x)
  squares <- Map(
    function(x, unsure) rbind(0, (x^2 + unsure / 2)[-1, , drop = FALSE]),
    factors,
    unsure
  )
  first <- known_parts(model, nodes, list(unsure[[1]], squares[[2]]))
  second <- known_parts(model, nodes, list(squares[[1]], unsure[[2]]))
  first$effects +
    second$effects +
    model$weights[2]^2 * (first$latent + second$latent)
}

# As estimate_pairs(), for ends whose training nodes are known.
estimate_known <- function(fit, ends, rows, columns, errors) {
  nodes <- Map(function(end, rows) as.integer(end$known)[rows], ends, rows)
  new <- cbind(is.na(nodes[[1]]), is.na(nodes[[2]]))
  neither <- new[, 1] & new[, 2]
  if (all(neither) || !varies(fit$network)) {
    return(estimate_pairs(fit, ends, rows, columns, errors))
  }
  model <- known_model(fit)
  trend <- model$fit$trend
  family <- with_functions(fit$family)
  variables <- trend_variables(fit, ends, rows, columns)
  at <- pair_rows(ends, rows)
  eta <- trend_predictor(trend, variables, at, family) +
    known_change(model, nodes)
  # A new node's effect is averaged over.
  for (end in which(colSums(new) > 0)) {
    eta <- eta + new[, end] * expected_latent(model, ends, rows, nodes, end)
    variance <- rep_len(trend$spread, 2)[end]
    curve <- list(marginal = marginal_curve(variance / 2, family))
    shift <- if (family$name == "poisson") variance / 2 else 0
    eta[new[, end]] <- for_new_nodes(curve, eta[new[, end]], shift)
  }
  mean <- family$inverse(eta)
  result <- list(
    fit = within_range(unstandardise(mean, family), fit),
    empty = 0
  )
  if (errors) {
    of_trend <- trend_variances(trend, at, bound_model(trend, variables, at))
    pair <- known_variance(model, nodes) + of_trend$pair
    slope <- (family$variance(mean) * family$scale)^2
    result$pair <- slope * pair
    of_nodes <- rowMeans(new) * pmax(of_trend$total - of_trend$pair, 0)
    result$total <- slope *
      (pair + of_nodes + new_level_variance(trend, variables, at))
    result$n_eff <- effective_pairs(
      model$noise * family$variance(mean) * family$scale^2,
      result$pair
    )
  }
  if (any(neither)) {
    columns <- if (!is.null(columns)) columns[neither, , drop = FALSE]
    plain <- estimate_pairs(
      fit,
      ends,
      take_links(rows, neither),
      columns,
      errors
    )
    for (name in intersect(link_outputs, names(result))) {
      result[[name]][neither] <- plain[[name]]
    }
  }
  result
}

# The latent part of the pairs whose node at one `end` is new. Its factors are
# those that its covariates suggest.
expected_latent <- function(model, ends, rows, nodes, end) {
  fit <- model$fit
  side <- rep_len(fit$sides, 2)[[end]]
  features <- covariate_features(side)
  known <- nodes[[3 - end]]
  # An undirected pair is fitted in both orders.
  products <- lapply(if (fit$network$directed) end else 1:2, function(own) {
    latent <- t(model$factors[[own]][-1, , drop = FALSE])
    guess <- features(ends[[end]]$x) %*%
      ridge_coefficients(features(side$x), latent)
    partners <- t(model$factors[[3 - own]][-1, known, drop = FALSE])
    rowSums(guess[rows[[end]], , drop = FALSE] * partners)
  })
  latent <- model$weights[2] * Reduce(`+`, products) / length(products)
  replace(latent, is.na(latent), 0)
}

# A function from a side's covariates to centred columns of like size: for each
# number a line and a parabola in its rank, and an indicator for each level.
covariate_features <- function(side) {
  function(x) {
    columns <- lapply(seq_len(ncol(x)), function(k) {
      seen <- sort(side$x[, k])
      if (k > side$coding$d) {
        shares <- tabulate(seen) / length(seen)
        return(2 * sweep(outer(x[, k], seq_along(shares), "=="), 2, shares))
      }
      rank <- findInterval(x[, k], seen) +
        findInterval(x[, k], seen, left.open = TRUE)
      line <- sqrt(3) * (rank / length(seen) - 1)
      cbind(line, (line^2 - 1) / 2)
    })
    do.call(cbind, c(list(matrix(0, nrow(x), 1)), columns))
  }
}

# Generalised cross-validation chooses among these ridges, per node.
feature_ridges <- 10^seq(-3, 3, by = 0.25)

ridge_coefficients <- function(x, y) {
  modes <- eigen(crossprod(x), symmetric = TRUE)
  sizes <- pmax(modes$values, 0)
  pull <- crossprod(modes$vectors, crossprod(x, y))
  ridges <- nrow(x) * feature_ridges
  scores <- vapply(
    ridges,
    function(ridge) {
      explained <- sum(pull^2 * (sizes + 2 * ridge) / (sizes + ridge)^2)
      (sum(y^2) - explained) / (nrow(x) - sum(sizes / (sizes + ridge)))^2
    },
    0
  )
  modes$vectors %*% (pull / (sizes + ridges[which.min(scores)]))
}

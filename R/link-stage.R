# The second stage: a regression on the leave-nodes-out smooth and the terms of
# the pair. It is logistic for 0/1 outcomes and linear otherwise.

most_stage_pairs <- 150000

fit_pair_terms <- function(fit, terms) {
  if (length(terms) == 0) {
    return(NULL)
  }
  network <- fit$network
  sample <- sample_pairs(network, fit$sides, most_stage_pairs)
  values <- lapply(
    terms,
    pair_term_at,
    network,
    training_ends(fit),
    sample[1:2]
  )
  for (term in terms[vapply(values, anyNA, NA)]) {
    abort(
      backtick(term$label), " has no value for some observed pairs. List ",
      "every pair in the table with a value, or mark those pairs unobserved."
    )
  }
  stage <- list(
    terms = Map(
      with_curve,
      terms,
      values,
      list(sample),
      network$outcome$binary
    ),
    outcome = network$outcome
  )
  smooth <- held_out_smooth(fit, sample) + mean_shift(sample, network)
  x <- stage_design(stage, smooth, values)
  regression <- stage_regression(x, sample, network)
  if (regression$coefficients[2] < 0) {
    # The smooth knows nothing that the terms do not, and must not be reversed.
    x[, 2] <- 0
    regression <- stage_regression(x, sample, network)
  }
  c(stage, regression)
}

# Knots for a term's curve. Distances are taken on a log scale, and for 0/1
# outcomes the links count as much as the rest, so knots go where links are.
with_curve <- function(term, value, sample, binary) {
  weight <- sample$weight
  if (binary && any(sample$y == 1) && any(sample$y == 0)) {
    weight <- weight /
      ifelse(
        sample$y == 1,
        sum(weight * sample$y),
        sum(weight * (1 - sample$y))
      )
  }
  sorted <- order(value)
  share <- cumsum(weight[sorted]) / sum(weight)
  at <- function(p) value[sorted][findInterval(p + 1e-9, share) + 1]
  term$range <- range(value)
  term$shown <- unique(at(c(0.1, 0.5, 0.9)))
  if (term$type %in% c("gap", "great_circle") && term$range[2] > 0) {
    term$shift <- max(at(0.5), term$range[2] / 1000) / 20
  }
  if (length(unique(value)) > 4) {
    pieces <- min(max(ceiling(log10(length(value))), 2), 5)
    knots <- unique(at(seq(0.02, 0.98, length.out = pieces + 1)))
    term$knots <- if (length(knots) > 2) knots
  }
  term
}

curve_basis <- function(term, value) {
  warp <- function(x) if (is.null(term$shift)) x else log(x + term$shift)
  x <- warp(clamp(value, term$range[1], term$range[2]))
  if (is.null(term$knots)) {
    ends <- warp(term$range)
    return(cbind((x - ends[1]) / max(ends[2] - ends[1], 1e-300)))
  }
  knots <- warp(term$knots)
  outer <- c(1, length(knots))
  # A natural spline is fixed by its values at the knots.
  at_knots <- splines::ns(
    knots,
    knots = knots[-outer],
    Boundary.knots = knots[outer]
  )
  bases <- lapply(seq_len(ncol(at_knots)), function(k) {
    stats::splinefun(knots, at_knots[, k], "natural")(x)
  })
  do.call(cbind, bases)
}

# The smooth on the scale of the linear predictor, centred.
stage_smooth <- function(outcome, smooth) {
  if (!outcome$binary) {
    return((smooth - outcome$mean) / max(outcome$high - outcome$low, 1e-300))
  }
  stats::qlogis(inside_unit(smooth, outcome)) - stats::qlogis(outcome$mean)
}

inside_unit <- function(p, outcome) {
  clamp(p, outcome$mean / 1000, 1 - (1 - outcome$mean) / 1000)
}

stage_design <- function(stage, smooth, values) {
  bases <- Map(curve_basis, stage$terms, values)
  unname(do.call(
    cbind,
    c(list(rep(1, length(smooth)), stage_smooth(stage$outcome, smooth)), bases)
  ))
}

# Newton's method, with a light ridge against separation and collinearity. The
# covariance counts every two pairs that share a node as dependent.
stage_regression <- function(x, sample, network) {
  outcome <- network$outcome
  family <- if (outcome$binary) stats::binomial() else stats::gaussian()
  penalty <- diag(c(1e-9, rep(if (outcome$binary) 0.05 else 1e-6, ncol(x) - 1)))
  evaluate <- function(beta) {
    mean <- family$linkinv(drop(x %*% beta))
    deviance <- sum(family$dev.resids(sample$y, mean, sample$weight))
    list(
      beta = beta,
      mean = mean,
      loss = deviance + sum(beta * penalty %*% beta)
    )
  }
  now <- evaluate(c(family$linkfun(outcome$mean), rep(0, ncol(x) - 1)))
  for (iteration in 1:50) {
    residual <- sample$weight * (sample$y - now$mean)
    information <- crossprod(
      x * sqrt(sample$weight * family$variance(now$mean))
    )
    bread <- chol2inv(chol(information + penalty))
    step <- drop(bread %*% (crossprod(x, residual) - penalty %*% now$beta))
    if (max(abs(step)) <= 1e-9 * max(abs(now$beta))) {
      break
    }
    while ((after <- evaluate(now$beta + step))$loss > now$loss * (1 + 1e-12)) {
      step <- step / 2
    }
    now <- after
  }
  scores <- x * residual
  node <- pair_nodes(sample, network)
  own <- crossprod(scores)
  shared <- eigen(
    crossprod(rowsum(rbind(scores, scores), node)) - 2 * own,
    symmetric = TRUE
  )
  meat <- own + shared$vectors %*% (pmax(shared$values, 0) * t(shared$vectors))
  list(coefficients = now$beta, covariance = bread %*% meat %*% bread)
}

# Passes a smooth, and its variances, through the second stage.
apply_pair_terms <- function(fit, result, ends, pairs) {
  stage <- fit$stage
  outcome <- stage$outcome
  rows <- nrow(ends[[1]]$x)
  for (at in chunk_ranges(length(result$fit), 2^18)) {
    which <- if (is.null(pairs)) {
      list((at - 1) %% rows + 1, (at - 1) %/% rows + 1)
    } else {
      take_links(pairs$rows, at)
    }
    columns <- if (!is.null(pairs$columns)) pairs$columns[at, , drop = FALSE]
    values <- lapply(
      stage$terms,
      pair_term_at,
      fit$network,
      ends,
      which,
      columns
    )
    smooth <- result$fit[at]
    x <- stage_design(stage, smooth, values)
    eta <- drop(x %*% stage$coefficients)
    mean <- if (outcome$binary) stats::plogis(eta) else eta
    result$fit[at] <- clamp(mean, outcome$low, outcome$high)
    if (!is.null(result$total)) {
      p <- inside_unit(smooth, outcome)
      rise <- if (outcome$binary) mean * (1 - mean) else 1
      run <- if (outcome$binary) {
        p * (1 - p)
      } else {
        max(outcome$high - outcome$low, 1e-300)
      }
      gain <- (stage$coefficients[2] * rise / run)^2
      result$pair[at] <- gain * result$pair[at]
      result$total[at] <- gain *
        result$total[at] +
        rise^2 * rowSums((x %*% stage$covariance) * x)
    }
  }
  result
}

# Each term's effect from a low value to a high one, and a test of all its
# curve.
pair_term_effects <- function(stage) {
  last <- 2
  rows <- lapply(stage$terms, function(term) {
    shown <- if (length(term$shown) > 1 && !is.null(term$knots)) {
      range(term$shown)
    } else {
      term$range
    }
    contrast <- drop(diff(curve_basis(term, shown)))
    at <- last + seq_along(contrast)
    last <<- max(at)
    beta <- stage$coefficients[at]
    covariance <- stage$covariance[at, at, drop = FALSE]
    wald <- sum(beta * qr.coef(qr(covariance), beta), na.rm = TRUE)
    data.frame(
      term = term$label,
      from = shown[1],
      to = shown[2],
      estimate = sum(contrast * beta),
      std.error = sqrt(sum(contrast * covariance %*% contrast)),
      df = length(at),
      p.value = stats::pchisq(wald, length(at), lower.tail = FALSE)
    )
  })
  do.call(rbind, unname(rows))
}

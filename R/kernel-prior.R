# lambda, in kernel_smooth(), spreads some weight evenly over all the rows. The
# C code sees only the window, and its results are mixed with the whole here.
# Nearest-neighbour fits, whose results have no `mass`, pass unchanged.

# The kernel weight that each row gets from lambda.
row_lambda <- function(fit) relative_lambda(fit$tuning, fit$space$height)

# The weight that is spread over all the rows, before any is left out.
kernel_prior <- function(fit) {
  if (is.null(fit$tuning$bandwidth)) {
    return(0)
  }
  row_lambda(fit) * nrow(fit$y) + fit$tuning$pseudo_count
}

# The row that each result leaves out, or NULL.
omitted_rows <- function(fit, queries) {
  if (!is.null(queries$omitted)) fit$index$row[queries$omitted][queries$place]
}

# Adds the `share` of each query's weight that is its kernel's and not lambda's,
# and makes `n_eff` that of the mixture.
with_share <- function(fit, queries, local, warn = TRUE) {
  prior <- kernel_prior(fit)
  weight <- row_weights(fit)
  own <- if (is.null(queries$omitted)) 0 else weight[omitted_rows(fit, queries)]
  empty <- which(local$mass == 0)
  if (warn) {
    warn_empty(length(empty), length(local$mass), prior > 0)
  }
  local$share <- share <- local$mass /
    (local$mass + prior - row_lambda(fit) * own)
  window <- replace(share^2 / local$n_eff, empty, 0)
  whole <- (sum(weight^2) - own^2) / (sum(weight) - own)^2
  local$n_eff <- 1 / (window + (1 - share^2) * whole)
  if (prior == 0) {
    local$share[empty] <- local$n_eff[empty] <- NA
  }
  local
}

# Mixes local means with the overall means of the columns of `values`. Further
# columns of the result are errors.
blend_means <- function(fit, queries, local, values, warn = TRUE) {
  if (is.null(local$mass)) {
    return(local)
  }
  local <- with_share(fit, queries, local, warn)
  share <- local$share
  means <- seq_len(ncol(values))
  weight <- row_weights(fit)
  sums <- rep(colSums(weight * values), each = length(share))
  total <- sum(weight)
  if (!is.null(queries$omitted)) {
    own <- omitted_rows(fit, queries)
    sums <- sums - weight[own] * values[own, ]
    total <- total - weight[own]
  }
  value <- local$value
  value[which(local$mass == 0), means] <- 0
  value <- share * value
  value[which(share < 0.5), -means] <- NA
  overall <- (1 - share) * sums / total
  value[, means] <- clamp(value[, means] + overall, min(values), max(values))
  local$value <- value
  local
}

# The same for means followed by their covariance matrix.
blend_moments <- function(fit, queries, local, values) {
  if (is.null(local$mass)) {
    return(local)
  }
  means <- seq_len(ncol(values))
  mixed <- blend_means(fit, queries, local, values)
  overall <- stats::cov.wt(values, row_weights(fit), method = "ML")
  each <- function(x) rep(x, each = length(local$mass))
  apart <- local$value[, means, drop = FALSE] - each(overall$center)
  between <- apart[, rep(means, length(means))] *
    apart[, rep(means, each = length(means))]
  within <- local$value[, -means] * (local$n_eff - 1)
  own <- replace(within, is.na(within), 0) +
    (1 - mixed$share) * replace(between, is.na(between), 0)
  freedom <- replace(mixed$n_eff - 1, mixed$n_eff < 1 + 1e-9, NA)
  mixed$value[, -means] <- (mixed$share *
    own +
    (1 - mixed$share) * each(overall$cov)) /
    freedom
  mixed
}

# The same for the lists of neighbour_entries(), which then hold every row.
blend_entries <- function(entries, share, row_weights) {
  n <- length(row_weights)
  query <- rep.int(seq_along(share), diff(entries$offset))
  at <- pair_key(entries$row, query, n)
  weight <- rep((1 - share) / n, each = n) * row_weights
  weight[at] <- weight[at] + share[query] * entries$weight
  entries[c("row", "weight", "offset")] <- list(
    rep.int(seq_len(n), length(share)),
    weight,
    n * (0:length(share))
  )
  entries
}

# Quantiles cannot be mixed afterwards, so the C code is given the whole too.
measure_quantiles <- function(fit, queries, ..., warn = TRUE) {
  if (has_classes(fit)) {
    fit$index <- with_responses(fit$index, fit$y)
  }
  prior <- kernel_prior(fit)
  local <- if (prior > 0) {
    sorted <- order(fit$y, method = "radix")
    measure(
      fit,
      queries,
      "blended_quantile",
      ...,
      prior = prior,
      lambda = row_lambda(fit),
      overall = fit$y[sorted],
      running = c(0, cumsum(row_weights(fit)[sorted]))
    )
  } else {
    measure(fit, queries, "quantile", ...)
  }
  local$value <- nearest_support(fit, local$value)
  if (is.null(local$mass)) local else with_share(fit, queries, local, warn)
}

# lambda, in kernel_smooth(), spreads some weight evenly over all the rows. The
# C code sees only the window, and its results are mixed with the whole here.
# Nearest-neighbour fits, whose results have no `mass`, pass unchanged.

# The rows that a query can use, and the weight that lambda spreads over them.
usable_rows <- function(fit, queries) nrow(fit$y) - !is.null(queries$omitted)

kernel_prior <- function(fit, queries) {
  if (is.null(fit$tuning$bandwidth)) {
    return(0)
  }
  lambda <- relative_lambda(fit$tuning, fit$space$height)
  lambda * usable_rows(fit, queries) + fit$tuning$pseudo_count
}

# Adds the `share` of each query's weight that is its kernel's and not lambda's,
# and makes `n_eff` that of the mixture.
with_share <- function(fit, queries, local, warn = TRUE) {
  prior <- kernel_prior(fit, queries)
  empty <- which(local$mass == 0)
  if (warn) {
    warn_empty(length(empty), length(local$mass), prior > 0)
  }
  local$share <- share <- local$mass / (local$mass + prior)
  own <- replace(share^2 / local$n_eff, empty, 0)
  local$n_eff <- 1 / (own + (1 - share^2) / usable_rows(fit, queries))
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
  sums <- rep(colSums(values), each = length(share))
  if (!is.null(queries$omitted)) {
    sums <- sums - values[fit$index$row[queries$omitted][queries$place], ]
  }
  value <- local$value
  value[which(local$mass == 0), means] <- 0
  value <- share * value
  value[which(share < 0.5), -means] <- NA
  overall <- (1 - share) * sums / usable_rows(fit, queries)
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
  overall <- stats::cov.wt(values, method = "ML")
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
blend_entries <- function(entries, share, n) {
  query <- rep.int(seq_along(share), diff(entries$offset))
  at <- pair_key(entries$row, query, n)
  weight <- rep((1 - share) / n, each = n)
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
  prior <- kernel_prior(fit, queries)
  local <- if (prior > 0) {
    overall <- sort.int(fit$y, method = "quick")
    measure(
      fit,
      queries,
      "blended_quantile",
      ...,
      prior = prior,
      overall = overall
    )
  } else {
    measure(fit, queries, "quantile", ...)
  }
  if (is.null(local$mass)) local else with_share(fit, queries, local, warn)
}

# Slow and obvious versions of each formula.

reference_kernel <- function(x, query, h, kernel) {
  x <- as.matrix(x)
  d <- ncol(x)
  h <- rep_len(h, d)
  r2 <- colSums(((t(x) - as.numeric(query)) / h)^2)
  ball <- pi^(d / 2) / gamma(d / 2 + 1)
  density <- switch(
    kernel,
    boxcar = (sqrt(r2) <= 1 + 1.5e-8) / ball,
    epanechnikov = pmax(1 - r2, 0) * (d + 2) / (2 * ball),
    biweight = pmax(1 - r2, 0)^2 * (d + 2) * (d + 4) / (8 * ball),
    gaussian = exp(-r2 / 2) / (2 * pi)^(d / 2)
  )
  density / prod(h)
}

# Okuno and Yano's equation (1), as a double loop.
reference_link <- function(y, a, b, lambda, one_mode = TRUE) {
  top <- bottom <- 0
  for (i in seq_along(a)) {
    for (j in seq_along(b)) {
      if ((i != j || !one_mode) && !is.na(y[i, j])) {
        top <- top + y[i, j] * (a[i] * b[j] + lambda)
        bottom <- bottom + a[i] * b[j] + lambda
      }
    }
  }
  top / bottom
}

reference_grid <- function(y, x, from, to, h, kernel, lambda) {
  weights <- function(at, i) reference_kernel(x, at[i, ], h, kernel)
  outer(
    seq_len(nrow(from)),
    seq_len(nrow(to)),
    Vectorize(function(i, j) {
      reference_link(y, weights(from, i), weights(to, j), lambda)
    })
  )
}

# The node-clustered variance of a local constant, pair by pair.
reference_variance <- function(y, a, b, directed) {
  diag(y) <- NA
  w <- outer(a, b) * !is.na(y)
  w <- w / sum(w)
  fit <- sum(w * y, na.rm = TRUE)
  u <- w * replace(y - fit, is.na(y), 0)
  joined <- (u + t(u))[upper.tri(u)]
  r <- rowSums(u) + colSums(u)
  l <- rowSums(w) + colSums(w)
  list(
    fit = fit,
    total = sum((r / (1 - l))^2) - sum(joined^2),
    n_eff = 1 / if (directed) sum(w^2) else sum((w + t(w))[upper.tri(w)]^2)
  )
}

# Portier's measure, from squared distances.
reference_weights <- function(distance, k, ties = "share") {
  kth <- sort(distance)[k]
  tied <- abs(distance - kth) <= 1.5e-8 * kth
  weight <- (distance < kth & !tied) / k
  left <- k - sum(weight > 0)
  if (ties == "first") {
    weight[which(tied)[seq_len(left)]] <- 1 / k
  } else {
    weight[tied] <- left / k / sum(tied)
  }
  weight
}

squared_distances <- function(x, query) {
  unname(colSums((t(as.matrix(x)) - as.numeric(query))^2))
}

nearest <- function(x, query, k) order(squared_distances(x, query))[seq_len(k)]

reference_quantile <- function(y, weight, p) {
  sorted <- order(y)[weight[order(y)] > 0]
  y[sorted][which(cumsum(weight[sorted]) >= p - 1e-12)[1]]
}

# Default link fits against a known truth, from 100 nodes to 200,000.

source("bench/link-designs.R", local = TRUE)
threads <- options(linksmooth.threads = 1) # Cases run side by side.

# Two covariates matter.
surface <- function(x, y) {
  0.8 *
    (sin(4 * x[, 1]) + sin(4 * y[, 1])) +
    x[, 2] +
    y[, 2] -
    abs(x[, 2] - y[, 2]) -
    2
}
inverses <- list(gaussian = identity, binomial = plogis, poisson = exp)

# Errors are relative to the mean, since large networks are sparse.
relative_error <- function(design, fit, queries) {
  truth <- design$truth(queries, queries[rev(seq_len(nrow(queries))), ])
  pairs <- cbind(seq_len(nrow(queries)), rev(seq_len(nrow(queries))))
  fitted <- predict(fit, queries, pairs = pairs)
  structure(mean((fitted - truth)^2) / mean(truth^2), fitted = fitted)
}

one_size <- function(n, family, seed) {
  set.seed(seed + n)
  mean_of <- function(x, y) inverses[[family]](surface(x, y))
  design <- draw_design(n, 2, mean_of, family, node_sd = 0.2, idle = 10)
  queries <- as_table(matrix(runif(500 * 12), 500))
  error <- function(columns) {
    design$nodes <- design$nodes[columns]
    relative_error(design, fit_design(design, family = family), queries)
  }
  errors <- lapply(list(1:2, 1:12, 12:1)[seq_len(2 + (seed == 1))], error)
  moved <- if (seed == 1) {
    attr(errors[[3]], "fitted") / attr(errors[[2]], "fitted") - 1
  }
  c(errors[[1]], errors[[2]], max(abs(c(moved, 0))))
}

heading(
  "Relative root mean squared error",
  c("Two covariates", "And ten idle", "Ratio", "Change when reversed")
)
cases <- expand.grid(
  size = 1:4,
  family = names(inverses),
  stringsAsFactors = FALSE
)
nodes <- c(100, 1000, 2e4, 2e5)[cases$size]
results <- parallel::mcMap(
  function(n, family, networks) {
    vapply(seq_len(networks), one_size, numeric(3), n = n, family = family)
  },
  nodes,
  cases$family,
  c(12, 3, 1, 1)[cases$size],
  mc.cores = 2,
  mc.preschedule = FALSE
)
for (k in seq_along(results)) {
  errors <- sqrt(rowMeans(results[[k]][1:2, , drop = FALSE]))
  report(
    sprintf("%s, %d nodes", cases$family[k], nodes[k]),
    errors,
    errors[2] / errors[1],
    round(max(results[[k]][3, ]), 7)
  )
}

options(threads)

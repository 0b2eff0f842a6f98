# Seeded random problems, checked for what must always hold.

random_table <- function(n) {
  shape <- list(rnorm, rexp, function(n) sample(4, n, TRUE), function(n) {
    round(rt(n, 1), 1)
  })
  data <- as.data.frame(lapply(seq_len(sample(3, 1)), function(k) {
    sample(shape, 1)[[1]](n)
  }))
  stats::setNames(data, paste0("x", seq_along(data)))
}

test_that("neighbour fits are proper, and ignore order, units and machine", {
  set.seed(1)
  for (round in 1:20) {
    n <- sample(c(8, 33, 200), 1)
    data <- random_table(n)
    data$y <- round(rnorm(n), sample(c(0, 5), 1))
    k <- sample(n, 1)
    scale <- sample(c("sd", "range", "rank"), 1)
    degree <- sample(0:1, 1)
    results <- function(data, at) {
      fit <- knn_cdf(y ~ ., data, k, degree, scale)
      list(
        predict(fit, at),
        quantile(fit, 0:10 / 10, at),
        predict(fit, at, "cdf", at = seq(-9.01, 9, 0.5)),
        Matrix::rowSums(knn_weights(fit, at))
      )
    }
    got <- results(data, data)
    expect_between(c(got[[1]], got[[2]]), min(data$y), max(data$y))
    expect_gte(min(diff(t(got[[2]])), diff(t(got[[3]]))), 0)
    expect_close(got[[4]], rep(1, n))
    moved <- within(data, x1 <- 1000 * x1 - 7)
    expect_close(results(moved[sample(n), ], moved), got, 1e-7)
    for (other in on_every_machine(function() results(data, data))) {
      expect_close(other, got, 1e-7)
    }
  }
})

test_that("link fits match the reference, and ignore order and labels", {
  set.seed(2)
  for (round in 1:20) {
    n <- sample(c(4, 19, 40), 1)
    nodes <- random_table(n)
    directed <- runif(1) < 0.5
    y <- random_outcomes(
      n,
      directed,
      sample(c(0, 0.95), 1),
      sample(c(0, 0.04), 1)
    )
    kernel <- sample(kernel_names, 1)
    h <- runif(1, 0.3, 3)
    smooth <- function(network, nodes, ...) {
      suppressWarnings(predict(
        link_smooth(network ~ ., nodes, ...),
        se.fit = TRUE
      ))
    }
    got <- smooth(
      dyads(y, directed = directed),
      nodes,
      h,
      kernel,
      lambda = 0.01
    )
    varying <- nodes[vapply(nodes, sd, 0) > 0]
    at <- varying[1:2, , drop = FALSE]
    expect_close(
      got$fit[1:2, 1:2],
      reference_grid(y, varying, at, at, h, kernel, 0.01)
    )
    expect_true(directed || isSymmetric(got$fit))

    order <- sample(n)
    pairs <- pair_table(y, is.na(y) | y != 0)
    pairs[1:2] <- lapply(pairs[1:2], sprintf, fmt = "n%d")
    labelled <- cbind(nodes, id = paste0("n", 1:n))[order, ]
    table <- dyads(pairs, y, directed = directed, absent = "zero")
    back <- function(result) {
      lapply(result, function(x) x[order(order), order(order)])
    }
    expect_close(
      back(smooth(table, labelled, h, kernel, lambda = 0.01)),
      got,
      1e-6
    )
    expect_close(
      back(smooth(table, labelled))$fit,
      smooth(dyads(y, directed = directed), nodes)$fit,
      1e-7
    )
  }
})

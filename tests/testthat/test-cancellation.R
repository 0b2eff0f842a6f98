test_that("a sparse pair whose window is nearly all one node stays exact", {
  # That node's pair with itself is subtracted from a sum over all pairs, and
  # leaves so little that the sum must be taken again.
  set.seed(4)
  nodes <- data.frame(x = c(0, runif(49, 6, 6.5)))
  a <- dnorm(nodes$x)
  for (directed in c(TRUE, FALSE)) {
    y <- random_outcomes(50, directed, zeros = 0.97)
    y[1, 2:9] <- y[2:9, 1] <- c(1:7, NA)
    listed <- pair_table(y, is.na(y) | y != 0)
    single <- function(network) {
      fit <- link_smooth(network ~ x, nodes, 1, "gaussian", lambda = 0)
      engine <- link_engine(fit$network, fit$sides, fit$tuning)
      origin <- list(x = matrix(0))
      unlist(call_engine(origin, origin, engine, TRUE, list(1L, 1L), FALSE)[
        1:4
      ])
    }
    sparse <- single(dyads(listed, y, directed = directed, absent = "zero"))
    expect_close(sparse[1], reference_variance(y, a, a, directed)$fit)
    expect_close(sparse, single(dyads(y, directed = directed)), 1e-8)
  }
})

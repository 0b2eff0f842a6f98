# Link regression: tuning, simulation and errors.

set.seed(1)
heading("Tuning and simulation")
if (has("np")) {
  net <- dense_network(60, 1)
  at <- which(row(net$y) != col(net$y), arr.ind = TRUE)
  stacked <- data.frame(y = net$y[at], a = net$x[at[, 1]], b = net$x[at[, 2]])
  options(np.messages = FALSE)
  compare(
    "The tuned fit, n = 60, d = 1, against np::npregbw",
    function() link_smooth(net$y ~ ., net$nodes),
    function() np::npregbw(y ~ a + b, data = stacked)
  )
}

one_network <- function(n = 500) {
  x <- runif(n)
  y <- matrix(0, n, n)
  upper <- upper.tri(y)
  y[upper] <- rbinom(sum(upper), 1, outer(x, x)[upper])
  y <- y + t(y)
  a <- outer(abs(x - 0.5), n^(-1 / (1 + c(0.75, 1, 2, 3))), "<=") + 0
  (colSums(a * (y %*% a)) + sum(y) / n) / (colSums(a)^2 - colSums(a) + n - 1)
}
compare(
  "link_experiment(), 20,000 networks (the peer timed on 500)",
  link_experiment,
  40 * seconds(function() replicate(500, one_network()))
)

heading(
  "Errors on a 100 x 100 grid",
  c("Estimates (s)", "With errors (s)", "Ratio")
)
for (n in c(500, 4000)) {
  for (d in 1:2) {
    net <- dense_network(n, d)
    query <- as_table(matrix(runif(100 * d), 100))
    for (degree in 0:1) {
      fit <- link_smooth(
        net$y ~ .,
        net$nodes,
        n^(-1 / (2 + d)),
        degree = degree
      )
      compare(
        sprintf("n = %d, d = %d, degree %d", n, d, degree),
        function() predict(fit, query),
        function() predict(fit, query, se.fit = TRUE)
      )
    }
  }
}

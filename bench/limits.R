# The share of the machine's limits that the main kernels reach. The limits are
# measured too, by bench/peak.c.

folder <- tempfile()
dir.create(folder)
program <- file.path(folder, "peak")
system2("cc", c("-O2 -march=native -fopenmp bench/peak.c -o", program))
peak <- as.numeric(system2(program, stdout = TRUE))

heading("Share of the machine", c("Reached", "Limit", "Share"))
share <- function(name, amount, run, limit) {
  rate <- amount / 1e9 / seconds(run)
  report(name, rate, limit, rate / limit)
}
set.seed(1)
net <- dense_network(4000, 2)
fit <- link_smooth(net$y ~ ., net$nodes, 0.2, "gaussian")
share(
  "Gaussian all pairs, n = 4,000 (GFLOP/s)",
  3 * 4000^3, # the second product is symmetric, and only half is formed
  function() predict(fit),
  peak[1]
)
share(
  "Reading and checking that matrix (GB/s)",
  8 * 4000^2,
  function() dyads(net$y),
  peak[2]
)
x <- matrix(rnorm(6e5), ncol = 30)
share(
  "Search at d = 30 (GFLOP/s)",
  3 * 30 * 2e4^2,
  function() knn_search(x, k = 10),
  peak[1]
)

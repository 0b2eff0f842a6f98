# How soon long calls stop when told to, and requests beyond the limits are
# refused. Run it under `ulimit -v` to see that a refusal needs no memory.

set.seed(1)
n <- 1e6
rows <- as_table(matrix(runif(6 * n), n))
rows[c("y", "z", "tied")] <- list(rnorm(n), rnorm(n), sample(3, n, TRUE))
ends <- as.data.frame(matrix(sample(n, 2e7, TRUE), ncol = 2))
links <- dyads(ends, directed = TRUE)
wide <- link_smooth(links ~ x1 + x2, rows, 0.1)
dense <- dense_network(4000, 2)
by_k <- function(fit, formula, k = 5e4) fit(formula, rows, k)
cdf <- by_k(knn_cdf, y ~ x1 + x2)
all <- y ~ x1 + x2 + x3 + x4 + x5 + x6

# Both run a call, which is told to stop after `limit` seconds.
time_limit <- function(call, limit) {
  on.exit(setTimeLimit())
  setTimeLimit(elapsed = limit, transient = TRUE)
  try(eval(call), silent = TRUE)
}

control_c <- function(call, limit) {
  system(sprintf("(sleep %g; kill -INT %d)", limit, Sys.getpid()), wait = FALSE)
  tryCatch(list(eval(call), Sys.sleep(10)), interrupt = identity)
}

# The longest that a call runs on, over limits throughout its course.
overrun <- function(stop, call) {
  late <- function(limit) {
    system.time(suppressWarnings(stop(call, limit)))[["elapsed"]] - limit
  }
  max(vapply(c(0.1, 0.3, 0.7, 1.2, 2, 3), late, 0))
}

heading("The longest wait for a stop (s)", c("Ctrl-C", "setTimeLimit()"))
long <- alist(
  "dyads" = dyads(ends, directed = FALSE),
  "link_smooth, tuned" = link_smooth(links ~ x1 + x2, rows),
  "Links, grid" = predict(wide, rows[1:5000, ]),
  "Links, left-out pairs" = predict(
    wide,
    pairs = ends[1:1e5, ],
    se.fit = TRUE,
    loo = TRUE
  ),
  "Links, errors on 4,000 nodes" = predict(
    link_smooth(dense$y ~ ., dense$nodes, 1, "gaussian"),
    se.fit = TRUE
  ),
  "knn_search" = knn_search(rows[1:6], k = 50),
  "knn_cdf, tuned" = quantile(knn_cdf(all, rows)),
  "knn_linear" = predict(by_k(knn_linear, all)),
  "knn_survival" = predict(by_k(knn_survival, Surv(x2, y > 0) ~ x1), times = 1),
  "knn_copula, tied" = predict(
    by_k(knn_copula, cbind(y, z) ~ tied, 5),
    se.fit = TRUE,
    loo = TRUE
  ),
  "kernel_smooth" = quantile(kernel_smooth(all, rows, 5)),
  "knn_apply" = knn_apply(cdf, rows, weighted.mean),
  "link_experiment" = link_experiment(n = 5000)
)
for (name in names(long)) {
  report(
    name,
    overrun(control_c, long[[name]]),
    overrun(time_limit, long[[name]])
  )
}

heading("Refusing", "Time (s)")
large <- alist(
  "All pairs of a million nodes" = fitted(wide),
  "2,000 values of a million distribution functions" = predict(
    cdf,
    type = "cdf",
    at = 1:2000
  ),
  "Their weights" = knn_weights(cdf),
  "1,000 neighbours of each row" = knn_search(rows[1:2], k = 1000),
  "Simulating a million nodes" = simulate_links(n)
)
for (name in names(large)) {
  began <- Sys.time()
  stopifnot(inherits(
    tryCatch(eval(large[[name]]), error = identity),
    "linksmooth_error"
  ))
  report(name, as.double(Sys.time() - began, "secs"))
}

# Link regression against matrix algebra, np, and vectorised simulation.

dense_network <- function(n, d) {
  net <- simulate_links(n, d = d)
  list(y = net$y, nodes = as_table(net$nodes), x = as.matrix(net$nodes))
}

# The quicker of dense and sparse kernel matrices.
peer_time <- function(net, query, h, kernel = "epanechnikov") {
  run <- function(hold) {
    seconds(function() {
      a <- hold(peer_kernel(query, net$x, h, kernel))
      peer_links(net$y, a, sum(net$y) / nrow(net$y) / (nrow(net$y) - 1))
    })
  }
  sparse <- if (kernel != "gaussian") run(function(a) as(a, "CsparseMatrix"))
  min(sparse, if (is.matrix(net$y) || nrow(query) < 1000) run(identity))
}

our_links <- function(net, query, ...) {
  function() predict(link_smooth(net$y ~ ., net$nodes, ...), query)
}

sparse_links <- function(n, links) {
  x <- matrix(runif(2 * n), n)
  ends <- matrix(
    sample.int(n, 2 * links, TRUE, 0.2 + x[, 1] + sin(3 * x[, 2])),
    links
  )
  list(x = x, nodes = as_table(x), ends = ends[ends[, 1] != ends[, 2], ])
}

set.seed(1)
heading(paste("Link regression, against", basename(extSoftVersion()[["BLAS"]])))
for (d in 1:3) {
  net <- dense_network(4000, d)
  h <- 4000^(-1 / (2 + d))
  for (kernel in c("epanechnikov", "gaussian")) {
    times <- compare(
      sprintf("Dense, n = 4,000, d = %d, %s, all pairs", d, kernel),
      our_links(net, NULL, h, kernel),
      peer_time(net, net$x, h, kernel)
    )
    if (d == 2 && kernel == "epanechnikov") {
      compare(
        "The tuned fit, against that one evaluation",
        function() {
          link_smooth(net$y ~ ., net$nodes)
        },
        times[2]
      )
      query <- matrix(runif(400), 200)
      compare(
        "A 200 x 200 grid",
        our_links(net, as_table(query), h),
        peer_time(net, query, h)
      )
    }
  }
}

net <- sparse_links(2e5, 2e6)
net$y <- sparseMatrix(c(net$ends), c(net$ends[, 2:1]), dims = c(2e5, 2e5)) * 1
query <- matrix(runif(800), 400)
compare(
  "Sparse, 200,000 nodes, 2 million links, a 400 x 400 grid",
  our_links(net, as_table(query), 2e5^-0.25),
  peer_time(net, query, 2e5^-0.25)
)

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

heading(
  "A tuned fit and its pair predictions",
  c("Fit (s)", "Predict (s)", "Peak MB")
)
for (n in c(1e5, 1e6)) {
  net <- sparse_links(n, 10 * n)
  report(
    sprintf("%g nodes, ten links each, %g pairs", n, n / 10),
    in_new_process(
      function(peak, links, nodes) {
        pairs <- matrix(
          sample.int(nrow(nodes), nrow(nodes) / 5, TRUE),
          ncol = 2
        )
        c(
          system.time(
            fit <- link_smooth(dyads(links, directed = FALSE) ~ ., nodes)
          )[[3]],
          system.time(predict(fit, pairs = pairs))[[3]],
          peak()
        )
      },
      as.data.frame(net$ends),
      net$nodes
    )
  )
}

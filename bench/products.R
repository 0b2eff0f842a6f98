# Link regression against matrix algebra.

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

set.seed(1)
# The reference BLAS takes minutes for each case, so it gets only one dimension.
tuned_blas <- system.time(crossprod(matrix(runif(1e6), 1000)))[[3]] < 0.1
heading(paste(
  "Links, against",
  if (tuned_blas) "a tuned" else "the reference",
  "BLAS"
))
for (d in if (tuned_blas) 1:3 else 2) {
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

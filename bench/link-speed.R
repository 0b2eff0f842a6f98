# The default link fit: against mgcv, with many covariates, and at size.

source("bench/link-designs.R", local = TRUE)

set.seed(1)
heading("The default fit, against mgcv::bam with tensor products")
for (n in c(300, 1000)) {
  for (d in 1:2) {
    net <- dense_network(n, d)
    at <- which(row(net$y) != col(net$y), arr.ind = TRUE)
    rows <- data.frame(
      y = net$y[at],
      a = net$nodes[at[, 1], ],
      b = net$nodes[at[, 2], ]
    )
    ends <- matrix(names(rows)[-1], d)
    formula <- reformulate(sprintf("te(%s, %s)", ends[, 1], ends[, 2]), "y")
    compare(
      sprintf("n = %d, d = %d", n, d),
      function() link_smooth(net$y ~ ., net$nodes),
      function() {
        mgcv::bam(formula, binomial, rows, discrete = TRUE, nthreads = 2)
      }
    )
  }
}

heading(
  "200 nodes, two covariates that matter",
  c("Ten (s)", "Fifty (s)", "Ratio")
)
design <- draw_design(200, 2, link_means$wave, node_sd = 0.3, idle = 48)
compare(
  "Covariates",
  function() link_smooth(design$network ~ ., design$nodes[1:10]),
  function() link_smooth(design$network ~ ., design$nodes)
)

heading(
  "Sparse networks with ten links for each node",
  c("Fit (s)", "Predict (s)", "Peak MB")
)
for (n in c(5e4, 1e6)) {
  net <- sparse_links(n, 10 * n)
  every <- n < 1e6
  report(
    sprintf("%d nodes, %s", n, if (every) "all links" else "100,000 pairs"),
    in_new_process(
      function(peak, links, nodes, every) {
        pairs <- if (every) {
          links
        } else {
          matrix(sample.int(nrow(nodes), 2e5, TRUE), ncol = 2)
        }
        c(
          system.time(
            fit <- link_smooth(dyads(links, directed = FALSE) ~ ., nodes)
          )[[3]],
          system.time(predict(fit, pairs = pairs))[[3]],
          peak()
        )
      },
      as.data.frame(net$ends),
      net$nodes,
      every
    )
  )
}

heading(
  "The ten best partners of each of 100,000 nodes",
  c("Fit (s)", "link_top() (s)", "Peak MB")
)
x <- runif(1e5)
weight <- exp(x + rnorm(1e5))
report(
  "500,000 links, with hubs",
  in_new_process(
    function(peak, links, x) {
      network <- dyads(links, directed = FALSE)
      c(
        system.time(fit <- link_smooth(network ~ x))[[3]],
        system.time(link_top(fit))[[3]],
        peak()
      )
    },
    as.data.frame(matrix(sample(1e5, 1e6, TRUE, weight), ncol = 2)),
    x
  )
)

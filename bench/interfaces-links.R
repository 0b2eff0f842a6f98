# The cases of interfaces.R and growth.R for networks, which have hubs.

peer_left_out <- function(y, a) {
  n <- nrow(a)
  diag(a) <- 0
  ay <- a %*% y
  sums <- rowSums(a)
  own <- a * rep(rowSums(y * a), each = n) + a * diag(ay) - a^2 * t(y)
  (tcrossprod(ay, a) - own) / ((sums - a) * t(sums - a) - tcrossprod(a))
}

# The node-clustered variances of all pairs of the queries in a's columns.
peer_errors <- function(y, a) {
  sent <- y %*% a
  received <- crossprod(y, a)
  sums <- colSums(a)
  f <- crossprod(a, sent) / tcrossprod(sums)
  sapply(seq_along(sums), function(i) {
    mass <- a[, i] * rep(sums, each = nrow(a)) + a * sums[i]
    colSums(
      (a[, i] * sent + a * received[, i] - mass * rep(f[i, ], each = nrow(a)))^2
    )
  })
}

link_cases <- function(n, formula = FALSE) {
  nodes <- awkward_rows(n)[c("x1", "x2")]
  hub <- rexp(n)^2 * (1 + tanh(nodes$x2 - 2) / 2 + sin(nodes$x1) / 3)
  y <- (matrix(runif(n^2), n) < outer(hub, hub) / 200) + 0
  diag(y) <- 0
  gaps <- replace(y + rnorm(n^2), runif(n^2) < 0.3, NA)
  apart <- dist(hub)
  sparse <- as(y, "CsparseMatrix")
  table <- as.data.frame(which(y > 0, arr.ind = TRUE))
  named <- cbind(nodes, id = sprintf("n%d", sample(n)))
  text <- data.frame(from = named$id[table[[1]]], to = named$id[table[[2]]])
  graph <- igraph::graph_from_adjacency_matrix(sparse)
  net <- network::network(y)
  pairs <- matrix(sample(n, 20 * n, TRUE), ncol = 2)
  some <- nodes[1:50, ]
  fit <- function(network, ...) link_smooth(network ~ x1 + x2, nodes, 1.5, ...)
  points <- function() {
    if (formula) {
      model.matrix(~ 0 + x1 + x2, nodes)
    } else {
      cbind(nodes$x1, nodes$x2)
    }
  }
  kernel <- function(x = points(), at = x) peer_kernel(at, x, 1.5)
  all_pairs <- function(y) peer_links(y, kernel(), 0.1)
  from_links <- function(from, to) {
    all_pairs(sparseMatrix(from, to, x = 1, dims = c(n, n)))
  }
  errors <- function(x = points()) peer_errors(y, t(kernel(x, x[1:50, ])))
  additive <- function(terms) {
    at <- which(row(y) != col(y), arr.ind = TRUE)
    long <- data.frame(
      y = y[at],
      nodes[at[, 1], ],
      nodes[at[, 2], ],
      row.names = NULL
    )
    model <- update(y ~ s(x1) + s(x2) + s(x1.1) + s(x2.1), terms)
    fitted(mgcv::bam(
      model,
      binomial,
      transform(long, gap = abs(x1 - x1.1)),
      discrete = TRUE
    ))
  }
  list(
    "Directed matrix" = case("BLAS", predict(fit(y)), all_pairs(y)),
    "dist" = case("BLAS", predict(fit(apart)), all_pairs(as.matrix(apart))),
    "Sparse matrix" = case("Matrix", predict(fit(sparse)), all_pairs(sparse)),
    "Table of numbers" = case(
      "Matrix",
      predict(fit(dyads(table, directed = TRUE))),
      from_links(table[[1]], table[[2]])
    ),
    "Table of names" = case(
      "match, Matrix",
      predict(link_smooth(dyads(text, directed = TRUE) ~ x1 + x2, named, 1.5)),
      from_links(match(text$from, named$id), match(text$to, named$id))
    ),
    "igraph" = case("igraph, Matrix", predict(fit(graph)), {
      ends <- igraph::as_edgelist(graph)
      from_links(ends[, 1], ends[, 2])
    }),
    "network" = case("network, Matrix", predict(fit(net)), {
      ends <- network::as.matrix.network.edgelist(net)
      from_links(ends[, 1], ends[, 2])
    }),
    "Bipartite" = case(
      "BLAS",
      predict(link_smooth(
        dyads(y, bipartite = TRUE) ~ x1 | x2,
        list(nodes, nodes),
        1.5
      )),
      {
        x <- points()
        a <- kernel(x[, 1, drop = FALSE])
        b <- kernel(x[, 2, drop = FALSE])
        tcrossprod(a %*% y, b) / outer(rowSums(a), rowSums(b))
      }
    ),
    "Partly observed" = case("BLAS", predict(fit(gaps)), {
      a <- kernel()
      tcrossprod(a %*% replace(gaps, is.na(gaps), 0), a) /
        tcrossprod(a %*% !is.na(gaps), a)
    }),
    "Residuals" = case(
      "BLAS",
      residuals(fit(y)),
      `diag<-`(y - all_pairs(y), NA)
    ),
    "Left-out nodes" = case(
      "BLAS",
      predict(fit(y), loo = TRUE),
      peer_left_out(y, kernel())
    ),
    "Pairs in random order" = case(
      "BLAS",
      predict(fit(y), pairs = pairs),
      all_pairs(y)[pairs]
    ),
    "Intervals" = case(
      "BLAS",
      predict(fit(y), some, interval = "confidence"),
      errors()
    ),
    "link_variance" = case("BLAS", link_variance(fit(y), some), errors()),
    "Tuned links" = case(
      "mgcv::bam",
      predict(link_smooth(y ~ x1 + x2, nodes)),
      additive(. ~ .),
      n <= 400
    ),
    "Terms of the pair" = case(
      "mgcv::bam",
      predict(link_smooth(y ~ x1 + x2 + gap(x1), nodes)),
      additive(. ~ . + s(gap)),
      n <= 400
    ),
    "simulate_links" = case("runif", simulate_links(n), {
      x <- runif(n)
      upper <- (matrix(runif(n^2), n) < tcrossprod(x)) * upper.tri(y)
      list(upper + t(upper), data.frame(x))
    })
  )
}

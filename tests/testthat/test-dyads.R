smooth_of <- function(network, nodes, ...) {
  unname(predict(link_smooth(network ~ x, nodes, bandwidth = 0.6, ...)))
}

test_that("every form of a network gives the same fit", {
  set.seed(1)
  nodes <- data.frame(x = runif(40))
  for (directed in c(FALSE, TRUE)) {
    for (zeros in c(0.3, 0.96)) {
      y <- random_outcomes(40, directed, zeros)
      listed <- pair_table(y, y != 0)
      forms <- list(
        Matrix::Matrix(y, sparse = TRUE),
        Matrix::Matrix(y, sparse = FALSE),
        methods::as(Matrix::Matrix(y, sparse = TRUE), "generalMatrix"),
        dyads(pair_table(y), y),
        dyads(listed, "y", absent = "zero", directed = directed),
        dyads(listed[3:1], y, "from", "to", directed, "zero")
      )
      for (form in c(forms, if (!directed) list(as.dist(y)))) {
        expect_close(smooth_of(form, nodes), smooth_of(y, nodes))
      }
    }
  }
})

test_that("graphs bring their own direction, values and node table", {
  skip_if_not_installed("igraph")
  skip_if_not_installed("network")
  set.seed(2)
  nodes <- data.frame(x = runif(30))
  for (directed in c(FALSE, TRUE)) {
    y <- abs(random_outcomes(30, directed, 0.8))
    mode <- if (directed) "directed" else "undirected"
    graph <- igraph::graph_from_adjacency_matrix(y, mode, weighted = TRUE)
    graph <- igraph::set_vertex_attr(graph, "x", value = nodes$x)
    expect_close(smooth_of(graph, NULL), smooth_of(y, nodes))
    expect_close(smooth_of(dyads(graph, 1), nodes), smooth_of(y > 0, nodes))
    net <- network::network(
      y,
      directed = directed,
      ignore.eval = FALSE,
      names.eval = "w"
    )
    net <- network::set.vertex.attribute(net, "x", nodes$x)
    expect_close(smooth_of(net, NULL), smooth_of(y > 0, nodes))
    expect_close(smooth_of(dyads(net, w), NULL), smooth_of(y, nodes))
    unknown <- replace((y > 0) + 0, c(2, 31), NA)
    net <- network::network(unknown, directed = directed)
    expect_close(smooth_of(net, nodes), smooth_of(unknown, nodes))
  }
  cells <- matrix(rbinom(42, 1, 0.5), 6)
  two <- list(nodes[1:6, , drop = FALSE], nodes[7:13, , drop = FALSE])
  modes <- function(x) {
    predict(link_smooth(dyads(x, bipartite = TRUE) ~ x | x, two, 1))
  }
  graph <- igraph::make_bipartite_graph(
    1:13 > 6,
    t(which(cells == 1, TRUE)) + c(0, 6)
  )
  expect_close(modes(graph), modes(cells))
  expect_close(
    modes(network::network(cells, bipartite = 6, directed = FALSE)),
    modes(cells)
  )
})

test_that("an incomplete table must say what is absent", {
  one <- data.frame(a = 1, b = 2, v = 6)
  wide <- function(...) {
    network <- dyads(one, v, directed = FALSE, ...)
    predict(link_smooth(network ~ x, data.frame(x = 1:3), 10, "boxcar"))[1]
  }
  expect_refusal(wide(), "absent")
  expect_equal(wide(absent = "missing"), 6)
  expect_equal(wide(absent = "zero"), 2)
})

test_that("direction and value are never guessed", {
  links <- data.frame(from = 1:2, to = 2:3)
  expect_refusal(dyads(links), "directed")
  expect_refusal(dyads(cbind(links, tie = 0:1), directed = TRUE), "`tie`")
  expect_refusal(dyads(cbind(links, v = c("1", "n/a")), v), "n/a")
  upper <- matrix(c(0, 0, 0, 1, 0, 0, 2, 6, 0), 3)
  nodes <- data.frame(x = c(0, 0.2, 0.4))
  for (form in list(upper, t(upper), Matrix::Matrix(upper, sparse = TRUE))) {
    expect_refusal(dyads(form), "directed")
    expect_close(
      smooth_of(dyads(form, directed = FALSE), nodes),
      smooth_of(upper + t(upper), nodes)
    )
  }
  uneven <- replace(upper + t(upper), 2, 0)
  expect_refusal(dyads(uneven, directed = FALSE), "\\(1, 2\\)")
  expect_refusal(
    dyads(Matrix::Matrix(uneven, sparse = TRUE), directed = FALSE),
    "pair"
  )
  expect_output(print(dyads(uneven)), "directed, 3 nodes")
})

test_that("repeats and loops", {
  rows <- data.frame(
    from = c("a", "b", "a"),
    to = c("b", "a", "a"),
    v = c(1, 1, 99)
  )
  nodes <- data.frame(id = c("a", "b"), x = 1:2)
  mean_of <- function(...) {
    link_smooth(dyads(rows, v, ...) ~ x, nodes)$network$outcome$mean
  }
  expect_equal(nobs(link_smooth(dyads(rows, v) ~ x, nodes)), 1)
  expect_equal(mean_of(), 1)
  rows$v[2] <- 4
  expect_refusal(mean_of(directed = FALSE), "\"a\", \"b\"")
  for (rule in c("sum", "mean", "max")) {
    expected <- match.fun(rule)(c(1, 4))
    expect_equal(mean_of(directed = FALSE, duplicates = rule), expected)
    joined <- dyads(
      matrix(c(0, 4, 1, 0), 2),
      directed = FALSE,
      duplicates = rule
    )
    expect_equal(joined$y[2], expected)
  }
  rows <- rows[c(1, 1, 2), ]
  expect_refusal(mean_of(), "more than once")
  expect_length(dyads(rows[1:2])$from, 1)
  expect_equal(
    dyads(rows[1:2], directed = TRUE, duplicates = "sum")$value,
    c(1, 2)
  )
})

test_that("matrices as users leave them", {
  set.seed(3)
  y <- (random_outcomes(9) > 1) + 0
  nodes <- data.frame(x = runif(9), row.names = letters[1:9])
  named <- `dimnames<-`(y, list(letters[1:9], letters[1:9]))
  forms <- list(
    replace(y, lower.tri(y), NA),
    `rownames<-`(y, letters[1:9]),
    named[, 9:1],
    `diag<-`(y, 99),
    `diag<-`(y, NA),
    `diag<-`(y, Inf),
    y > 0,
    y * 1L,
    `storage.mode<-`(y, "integer")
  )
  for (form in forms) {
    expect_close(smooth_of(form, nodes), smooth_of(y, nodes))
  }
  expect_refusal(smooth_of(replace(y, 2, Inf), nodes), "row 2, column 1")
  expect_refusal(smooth_of(as.data.frame(named), nodes), "as.matrix")
  expect_refusal(dyads(as.data.frame(named), 1), "as.matrix")
  expect_refusal(smooth_of(y[, 1:2], nodes), "bipartite")
  expect_refusal(dyads(`colnames<-`(named, LETTERS[1:9])), "no such column")
})

test_that("a sparse matrix is read as the same dense one is", {
  set.seed(7)
  nodes <- random_nodes(9)
  result <- function(x, ...) {
    tryCatch(
      predict(link_smooth(dyads(x, ...) ~ x1, nodes, 2)),
      linksmooth_error = function(error) "refused"
    )
  }
  y <- random_outcomes(9, TRUE, zeros = 0.6)
  for (dense in list(y, y + t(y), y * upper.tri(y), replace(y, 2, NA))) {
    stored <- which(is.na(dense) | dense != 0 | runif(81) < 0.2, arr.ind = TRUE)
    sparse <- Matrix::sparseMatrix(
      stored[, 1],
      stored[, 2],
      x = dense[stored],
      dims = dim(y)
    )
    for (directed in list(NULL, TRUE, FALSE)) {
      for (rule in c("error", "sum", "max")) {
        expect_equal(
          result(sparse, directed = directed, duplicates = rule),
          result(dense, directed = directed, duplicates = rule)
        )
      }
    }
  }
})

test_that("a file read with the wrong separator is named as the cause", {
  expect_refusal(dyads(read.csv(text = "from;to\n1;2")), "`sep`")
})

test_that("endpoint columns are known by their names", {
  nodes <- data.frame(id = 1:3, x = 1:3)
  pairs <- data.frame(to = c(2, 3, 3), from = c(1, 1, 2))
  for (names in list(c("to", "from"), c("Target", "Source"))) {
    names(pairs) <- names
    links <- dyads(pairs, directed = TRUE)
    expect_equal(sharp_at(links ~ x, nodes), 1)
    fit <- link_smooth(links ~ x, nodes, 0.1, lambda = 0)
    expect_equal(predict(fit, pairs = pairs), c(1, 1, 1))
  }
  expect_equal(sharp_at(dyads(pairs, 1, 1, 2, TRUE) ~ x, nodes), 0)
})

test_that("an argument that cannot take effect is refused", {
  y <- as.matrix(read.csv(text = ",a,b,c\na,,1,\nb,1,,1\nc,,1,", row.names = 1))
  expect_refusal(dyads(y, absent = "zero"), "NA is unobserved.*<- 0")
  expect_refusal(dyads(y, from = 2, to = 1), "`from` and `to`")
  expect_refusal(dyads(y, bipartite = TRUE, directed = TRUE), "`directed`")
})

test_that("graphs as users build them", {
  skip_if_not_installed("igraph")
  skip_if_not_installed("network")
  outcome <- function(formula, ...) {
    fit <- link_smooth(formula, ..., bandwidth = 9)
    c(nobs(fit), fit$network$outcome$mean)
  }
  graph <- igraph::make_bipartite_graph(1:6 > 3, c(1, 4, 2, 5, 3, 6, 1, 5))
  graph <- igraph::set_vertex_attr(graph, "x", value = 1:6)
  expect_equal(outcome(graph ~ x | x), c(9, 4 / 9))
  expect_refusal(outcome(graph ~ x), "is bipartite")
  expect_equal(outcome(dyads(graph, bipartite = FALSE) ~ x), c(15, 4 / 15))
  edges <- data.frame(a = c(1, 1, 2), b = c(2, 3, 3), Weight = c(1, 2, 6))
  graph <- igraph::graph_from_data_frame(edges, FALSE)
  expect_equal(outcome(graph ~ x, list(id = 1:3, x = 1:3)), c(3, 3))

  net <- network::network.initialize(4, directed = FALSE, multiple = TRUE)
  net <- network::add.edges(net, c(1, 1, 2), c(2, 2, 3))
  net <- network::set.edge.attribute(net, "na", c(FALSE, FALSE, TRUE))
  net <- network::set.vertex.attribute(net, "x", 1:4)
  net <- network::set.vertex.attribute(net, "xy", rep(list(1:2), 4))
  expect_equal(outcome(net ~ x), c(5, 1 / 5))
})

test_that("a misread file's error names the cause", {
  namibia <- read.csv(text = "from,to\nZA,NA\nZA,BW")
  expect_refusal(dyads(namibia, directed = TRUE), "row 1.*na.strings")
  cells <- as.matrix(read.csv(text = ",a,b\na,0,1\nb,1,0"))
  expect_refusal(dyads(cells), "cells are text.*row.names = 1")
  flows <- data.frame(from = 1:2, to = 2:3, flow = 1:2, gdp = 1:2)
  expect_refusal(link_smooth(flow ~ gdp, flows), "dyads\\(pairs, flow\\)")
  counts <- data.frame(sp1 = 0:2, sp2 = 2:0, sp3 = c(1, 0, 1), sp4 = 0)
  expect_refusal(dyads(counts, bipartite = TRUE), "as.matrix")
})

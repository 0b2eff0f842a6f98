# The less usual ways to give a network, each beside its plain matrix.

outcomes_of <- function(network) {
  x <- seq_len(network$size[1])
  stored <- unclass(link_smooth(network ~ x, bandwidth = 9))$network
  list(y = as_dense(stored), weight = dense_weights(stored))
}

test_that("an undirected graph read as directed has each edge both ways", {
  skip_if_not_installed("igraph")
  path <- igraph::make_graph(c(1, 2, 2, 3), directed = FALSE)
  igraph::E(path)$weight <- c(5, 7)
  expect_close(
    outcomes_of(dyads(path, directed = TRUE))$y,
    rbind(c(NA, 5, 0), c(5, NA, 7), c(0, 7, NA))
  )
  expect_refusal(dyads(path, bipartite = TRUE), "two kinds of node")
})

test_that("a matrix saved without a header keeps its row names as ids", {
  y <- as.matrix(read.csv(text = "0,1,2\n1,0,3\n2,3,0", header = FALSE))
  rownames(y) <- c("a", "b", "c")
  expect_identical(dyads(y)$ids, rep(list(c("a", "b", "c")), 2))
})

test_that("weights follow their pairs in dense and sparse matrices", {
  y <- rbind(c(NA, 1, 2), c(3, NA, 4), c(5, 6, NA))
  weight <- matrix(1:9, 3)
  sparse <- Matrix::Matrix(replace(y, is.na(y), 0), sparse = TRUE)
  for (network in list(
    dyads(y, weights = weight),
    dyads(sparse, absent = "missing", weights = weight)
  )) {
    stored <- outcomes_of(network)
    expect_close(stored$y, y)
    expect_close(stored$weight[!is.na(y)], weight[!is.na(y)])
  }
  expect_refusal(dyads(sparse, weights = weight), "does not list its zeros")
})

test_that("a table that could be something else is refused", {
  saved <- data.frame(X = 1:3, a = c(1, 1, 2), b = c(2, 3, 3))
  expect_refusal(dyads(saved, 1), "saved row names")
  expect_refusal(dyads(data.frame(a = 1:2, b = 3:4)), "bipartite")
  expect_refusal(dyads(diag(3), value = 2), "Transform a matrix")
  x <- 1:3
  expect_refusal(link_smooth(matrix(NA_real_, 3, 3) ~ x), "no observed pair")
})

test_that("a panel's times may be of any class, but not missing", {
  net <- example_flows()
  pairs <- net$pairs[net$pairs$year < 2003, ]
  fitted_by <- function(time) {
    pairs$year <- time
    fitted(link_smooth(dyads(pairs, y, time = year) ~ x, net$nodes))
  }
  expected <- fitted_by(pairs$year)
  expect_close(fitted_by(ISOdate(pairs$year, 1, 1)), expected)
  expect_close(fitted_by(pairs$year > 2001), expected)
  expect_refusal(fitted_by(replace(pairs$year, 7, NA)), "no time in row 7")
  expect_refusal(fitted_by(pairs$year + 0i), "must hold times")
  expect_refusal(dyads(pairs, y, from = "year", time = year), "both the times")
  ticks <- data.frame(from = 1, to = 2, tick = 1:1001)
  expect_refusal(dyads(ticks, time = tick), "1,001 times")
})

abc <- matrix(
  c(0, 1, 2, 1, 0, 6, 2, 6, 0),
  3,
  dimnames = rep(list(letters[1:3]), 2)
)

fit_abc <- function(network, nodes, ...) {
  predict(link_smooth(network ~ x, nodes, bandwidth = 2, ...))
}

test_that("a named matrix is matched by name, never by position", {
  expected <- fit_abc(abc, data.frame(x = 1:3))
  expect_equal(dimnames(expected), dimnames(abc))
  shuffled <- data.frame(who = c("c", "a", "b"), x = c(3, 1, 2))
  expect_equal(fit_abc(abc, shuffled), expected)
  expect_equal(fit_abc(abc, shuffled, id = "who"), expected)
  expect_equal(fit_abc(abc, data.frame(shuffled, row.names = 1)), expected)
  expect_equal(predict(link_smooth(abc ~ ., shuffled, 2)), expected)
  expect_equal(fit_abc(abc, rbind(list("z", NA), shuffled)), expected)
  shuffled$who <- toupper(shuffled$who)
  expect_refusal(fit_abc(abc, shuffled), "\"a\".*\"A\"")
  expect_refusal(fit_abc(unname(abc), data.frame(x = 1:4)), "4 rows")
})

test_that("a matrix defines the set of nodes", {
  nodes <- data.frame(id = paste0("n", 1:71), x = 71:1)
  y <- as.matrix(dist(stats::setNames(1:36, nodes$id[36:1])))
  expect_equal(nobs(link_smooth(y ~ x, nodes, 5)), choose(36, 2))
})

test_that("ids are matched by value", {
  expected <- unname(fit_abc(abc, data.frame(x = 1:3)))
  with_ids <- function(in_pairs, in_nodes) {
    pairs <- data.frame(
      a = in_pairs[c(1, 1, 2)],
      b = in_pairs[c(2, 3, 3)],
      v = c(1, 2, 6)
    )
    nodes <- data.frame(id = in_nodes, x = 1:3)
    unname(fit_abc(dyads(pairs, v, directed = FALSE), nodes))
  }
  expect_equal(with_ids(1:3 * 1e5, 1:3 * 100000L), expected)
  expect_equal(
    with_ids(factor(1:3 * 1e5), as.character(1:3 * 100000L)),
    expected
  )
  expect_equal(with_ids(factor(1:3, 3:1), factor(1:3)), expected)
  expect_equal(with_ids(0:2, 0:2), expected)
  expect_equal(with_ids(3:1, 3:1), expected)
  countries <- c("FRA", "USA", "JPN")
  expect_equal(with_ids(countries, c("FRA", "USA ", "JPN")), expected)
  expect_refusal(with_ids(countries, c("FRA", "usa", "JPN")), "\"usa\"")
  expect_refusal(with_ids(countries, c("FRA", "USA", "DEU")), "\"JPN\"")
  expect_refusal(
    with_ids(countries, c("FRA", "USA", "USA")),
    "\"USA\" is repeated"
  )
  expect_refusal(with_ids(1:3, c(1, 2, 4)), "id \"3\"")
})

test_that("row numbers serve only for rows in their original order", {
  links <- dyads(data.frame(1:2, 2:3), directed = FALSE)
  nodes <- data.frame(x = c(0.1, 0.5, 0.7))
  expect_equal(dim(fit_abc(links, nodes)), c(3, 3))
  spaced <- read.csv(text = "node,x\n1,0.1\n,\n2,0.5\n3,0.7")
  expect_close(fit_abc(links, spaced), fit_abc(links, nodes))
  expect_refusal(fit_abc(links, nodes[3:1, , drop = FALSE]), "`id`")
  expect_refusal(fit_abc(links, cbind(nodes, a = 1:3, b = 3:1)), "`a`, `b`")
})

test_that("pairs name nodes by id", {
  nodes <- data.frame(id = c("c", "a", "b"), x = c(3, 1, 2))
  fit <- link_smooth(abc ~ x, nodes, 2)
  wanted <- data.frame(from = c("a", "c"), to = "b")
  expected <- predict(fit)[as.matrix(wanted)]
  expect_equal(predict(fit, pairs = wanted), expected)
  expect_equal(predict(fit, nodes, pairs = wanted), expected)
  expect_equal(predict(fit, nodes["x"], pairs = cbind(2:1, 3)), expected)
  expect_refusal(predict(fit, pairs = cbind("a", "B")), "\"b\"")
  expect_refusal(predict(fit, nodes["x"], pairs = wanted), "no ids")
})

test_that("a graph's attributes are its vertices', whatever their names", {
  skip_if_not_installed("igraph")
  skip_if_not_installed("network")
  edges <- data.frame(a = c(3, 3, 1), b = c(1, 2, 4))
  graph <- igraph::graph_from_data_frame(edges, FALSE)
  graph <- igraph::set_vertex_attr(graph, "x", value = c(3, 1, 2, 4))
  graph <- igraph::set_vertex_attr(graph, "id", value = 4:1)
  expect_equal(sharp_at(graph ~ x, at = c(1, 4)), 1)
  expect_equal(sharp_at(graph ~ x, id = "name", at = c(1, 4)), 1)
  x <- c(3, 1, 2, 4)
  expect_equal(sharp_at(graph[] ~ x, at = c(1, 4)), 1)
  expect_refusal(sharp_at(graph ~ x, data.frame(x)), "`id`")
  net <- network::network(graph[sparse = FALSE], directed = FALSE)
  net <- network::set.vertex.attribute(net, "x", x)
  expect_equal(sharp_at(net ~ x, at = c(1, 4)), 1)
  fit <- link_smooth(graph ~ . - id, bandwidth = 9, subset = name != "3")
  expect_equal(rownames(predict(fit)), c("1", "2", "4"))
  fit <- link_smooth(graph ~ ., bandwidth = 9, id = "id")
  expect_equal(rownames(predict(fit)), c("4", "3", "2", "1"))
  expect_named(fit$sides[[1]]$coding$kinds, "x")
})

test_that("a network without ids is matched by position", {
  y <- dist(c(0, 1, 10))
  expect_equal(sharp_at(y ~ x, data.frame(x = 1:3, rank = c(3, 1, 2))), 1)
  nodes <- data.frame(x = 1:3, ID = c(3, 1, 2))
  expect_refusal(sharp_at(y ~ x, nodes), "`ID`.*`id`")
  expect_equal(sharp_at(y ~ x, nodes, id = FALSE), 1)
  expect_equal(sharp_at(y ~ x, nodes, id = "ID"), 10)
  nodes$ID <- c("c", "a", "b")
  expect_equal(rownames(fit_abc(y, nodes, id = "ID")), nodes$ID)
})

test_that("a header that read.csv() changed still names its nodes", {
  read <- function(text, ...) as.matrix(read.csv(text = text, ...))
  y <- read("101,102,103\n0,1,2\n1,0,6\n2,6,0")
  expect_equal(sharp_at(y ~ x, list(id = c(103, 101, 102), x = c(3, 1, 2))), 1)
  y <- read("Art Club,B-52,c\n0,1,2\n1,0,6\n2,6,0")
  nodes <- data.frame(club = c("c", "Art Club", "B-52"), x = c(3, 1, 2))
  expect_equal(sharp_at(y ~ x, nodes), 1)
  y <- read(
    ",01001,06037,48201\n01001,0,1,2\n06037,1,0,6\n48201,2,6,0",
    row.names = 1
  )
  nodes <- data.frame(id = c("01001", "06037", "48201"), x = 1:3)
  expect_equal(sharp_at(y ~ x, nodes), 1)
  y <- read("1,2,3\n0,1,2\n1,0,6\n2,6,0")
  expect_equal(sharp_at(y ~ x, list(x = 1:3)), 1)
  expect_refusal(sharp_at(y ~ x, list(x = 1:3, rank = 3:1)), "`rank`")
})

test_that("two readings that differ are refused", {
  nodes <- data.frame(x = c(0.3, 0.1, 0.2), y = c(10, 0, 1))
  y <- as.matrix(dist(nodes$y))
  expect_refusal(fit_abc(y, nodes[order(nodes$x), ]), "`id`")
  expect_refusal(fit_abc(y[-3, -3], nodes), "`id`")
  expect_close(fit_abc(y[-1, -1], nodes), fit_abc(y[-1, -1], nodes[-1, ]))
  expect_refusal(fit_abc(abc, nodes[3:1, ]), "`id`")
  expect_refusal(fit_abc(abc, cbind(nodes, who = c("p", "q", "r"))), "`who`")
  expect_close(
    fit_abc(abc, nodes[3:1, ], id = FALSE),
    fit_abc(abc, list(x = nodes$x[3:1]))
  )
  links <- dyads(data.frame(from = 1:2, to = 2:3), directed = FALSE)
  panel <- data.frame(id = rep(1:3, each = 2), year = 2000:2001, x = 1:6 / 7)
  expect_refusal(fit_abc(links, panel), "id 1 is repeated")
  names(panel)[1] <- "node"
  expect_refusal(fit_abc(links, panel), "`node`")
  expect_refusal(
    fit_abc(links, cbind(nodes, node = c(1, 3, 4))),
    "\"2\".*`node`"
  )
  expect_refusal(
    fit_abc(links, rbind(nodes[1, ], NA, nodes[2:3, ], make.row.names = FALSE)),
    "empty"
  )
})

test_that("look-alike ids are told apart", {
  links <- dyads(data.frame("Cura\u00e7ao", "Peru"), directed = FALSE)
  nodes <- data.frame(id = c("Curac\u0327ao", "Peru"), x = 1:2)
  expect_refusal(fit_abc(links, nodes), "U\\+00E7.*U\\+0327")
  links <- dyads(data.frame("9007199254740993", "1"), directed = FALSE)
  nodes$id <- c("9007199254740992", "1")
  expect_refusal(fit_abc(links, nodes), "9007199254740993")
  nodes$id <- c("01", "1")
  expect_refusal(
    fit_abc(dyads(data.frame(1, 2), directed = FALSE), nodes, id = "id"),
    "`id`"
  )
})

test_that("print() says how nodes were matched, and what was dropped", {
  pairs <- read.csv(text = "from,to\na, b\n,\nb,a\na,a\nb ,c")
  nodes <- read.csv(text = "who,x\na,1\n,\n b,2\nc,3\n,")
  fit <- link_smooth(dyads(pairs, directed = FALSE) ~ x, nodes, 2)
  expect_equal(predict(fit), fit_abc(abc == 1 | abc == 6, list(x = 1:3)))
  expect_output(print(fit), "matched by `who`")
  expect_output(print(fit), "1 loop, 1 repeat, 1 empty pair, 2 empty rows")
  expect_equal(is.na(predict(fit, pairs = pairs)), 1:5 == 2)
  expect_output(
    print(link_smooth(abc[-1, -1] ~ x, nodes, 2)),
    "1 unmatched row"
  )
  expect_output(print(link_smooth(unname(abc) ~ x, nodes, 2)), "by position")
})

test_that("a shuffled table with decoys gives the clean fit or an error", {
  skip_if_not_installed("igraph")
  skip_if_not_installed("network")
  set.seed(12)
  n <- 8
  kinds <- list(
    none = function() NULL,
    counted = function() seq_len(n),
    permuted = function() sample(n),
    from_zero = function() sample(n) - 1,
    large = function() sample(n) * 1e5 + 5e9,
    text = function() sample(letters, n)
  )
  forms <- list(
    matrix = identity,
    dist = as.dist,
    sparse = function(y) Matrix::Matrix(y, sparse = TRUE),
    igraph = function(y) {
      igraph::graph_from_adjacency_matrix(y, "undirected", weighted = TRUE)
    },
    network = function(y) {
      net <- network::network(
        y,
        directed = FALSE,
        ignore.eval = FALSE,
        names.eval = "w"
      )
      dyads(net, w)
    },
    table = function(y) {
      pairs <- pair_table(y)
      if (!is.null(rownames(y))) {
        pairs[1:2] <- lapply(pairs[1:2], function(at) {
          type.convert(rownames(y), as.is = TRUE)[at]
        })
      }
      dyads(pairs[sample(nrow(pairs)), ], y)
    }
  )
  query <- data.frame(x = c(0.2, 0.5, 0.9))
  result <- function(network, nodes, ...) {
    fit <- link_smooth(network ~ x, nodes, 0.3, "gaussian", ...)
    c(predict(fit, query))
  }
  cases <- expand.grid(form = names(forms), kind = names(kinds), round = 1:5)
  fitted <- logical(nrow(cases))
  for (case in seq_len(nrow(cases))) {
    y <- abs(random_outcomes(n))
    nodes <- data.frame(x = runif(n))
    clean <- result(y, nodes)
    ids <- kinds[[cases$kind[case]]]()
    dimnames(y) <- if (!is.null(ids)) {
      rep(list(format(ids, scientific = FALSE)), 2)
    }
    network <- forms[[cases$form[case]]](y)
    # Without ids, only a column called id can say that the rows were shuffled.
    column <- if (is.null(ids)) "id" else sample(c("ID", "node"), 1)
    nodes[[column]] <- if (is.null(ids)) seq_len(n) else ids
    decoys <- data.frame(
      rank = rank(nodes$x),
      mentor = sample(nodes[[column]], replace = runif(1) < 0.5),
      number = sample(n) - rbinom(1, 1, 0.5)
    )
    nodes <- cbind(nodes, decoys[runif(3) < 0.5])
    nodes <- nodes[if (runif(1) < 0.8) sample(n) else TRUE, sample(ncol(nodes))]
    if (runif(1) < 0.5) {
      rownames(nodes) <- NULL
    }
    expect_equal(result(network, nodes, id = column), clean)
    got <- tryCatch(result(network, nodes), linksmooth_error = function(e) NULL)
    fitted[case] <- !is.null(got)
    expect_true(
      is.null(got) || isTRUE(all.equal(got, clean)),
      toString(as.matrix(cases[case, ]))
    )
  }
  expect_gt(mean(fitted), 0.5)
})

test_that("a misread node table's error names the cause", {
  expect_refusal(fit_abc(abc, read.csv(text = "id;x\na;1\nb;2\nc;3")), "`sep`")
  expect_refusal(fit_abc(abc, list(x = rep(NA, 3))), "`x` is missing in every")
})

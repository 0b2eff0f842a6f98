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
  expect_refusal(
    with_ids(countries, c("FRA", "USA ", "JPN")),
    "\"USA\".*\"USA \""
  )
  expect_refusal(with_ids(countries, c("FRA", "usa", "JPN")), "\"usa\"")
  expect_refusal(with_ids(countries, c("FRA", "USA", "DEU")), "\"JPN\"")
  expect_refusal(
    with_ids(countries, c("FRA", "USA", "USA")),
    "\"USA\" is repeated"
  )
  expect_refusal(with_ids(1:3, c(1, 2, 4)), "id 3")
})

test_that("row numbers serve only for rows in their original order", {
  links <- dyads(data.frame(1:2, 2:3), directed = FALSE)
  nodes <- data.frame(x = c(0.1, 0.5, 0.7))
  expect_equal(dim(fit_abc(links, nodes)), c(3, 3))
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

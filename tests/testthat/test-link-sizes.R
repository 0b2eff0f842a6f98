# Size may change the route, but not the answer: estimates move by less than a
# quarter of their error, and errors by less than a tenth, in root mean square.

expect_same_answer <- function(fit, other, queries) {
  a <- predict(fit, queries, se.fit = TRUE)
  b <- predict(other, queries, se.fit = TRUE)
  expect_lt(rmse(a$fit, b$fit) / rmse(a$se.fit, 0), 0.25)
  expect_between(rmse(b$se.fit, 0) / rmse(a$se.fit, 0), 0.9, 1.1)
}

test_that("a sample of the zeros gives what all of them do", {
  skip_simulation()
  set.seed(1)
  nodes <- random_nodes(1420, 2)
  u <- sin(3 * nodes$x1) + nodes$x2 + rnorm(1420, 0, 0.3)
  for (decay in c(1, 30)) {
    eta <- outer(u, u, "+") - decay * abs(outer(nodes$x2, nodes$x2, "-"))
    y <- symmetric_draw(plogis(eta - 6.5 + log(decay) / 2))
    fit <- function(limit) {
      with_constants(
        "zero_sample",
        list(all_up_to = limit),
        link_smooth(y ~ x1 + x2 + gap(x2), nodes)
      )
    }
    expect_same_answer(fit(2e6), fit(9e5), nodes[1:40, ])
  }
})

test_that("the sample's weights stand for the zeros, near and far", {
  skip_simulation()
  set.seed(2)
  nodes <- random_nodes(3000)
  links <- draw_links(nodes$x1 + 0.1, 1e6)
  links <- links[abs(nodes$x1[links$from] - nodes$x1[links$to]) < 0.005, ]
  apart <- c(dist(nodes$x1))
  for (directed in c(FALSE, TRUE)) {
    fit <- link_smooth(dyads(links, directed = directed) ~ x1, nodes, 1)
    pairs <- training_pairs(check_fit(fit))$pairs
    gaps <- abs(nodes$x1[pairs$from] - nodes$x1[pairs$to])
    for (within in c(0.002, 0.05, 1)) {
      expected <- (1 + directed) * sum(apart < within)
      expect_between(sum(pairs$weight[gaps < within]) / expected, 0.98, 1.02)
    }
    expect_lt(rmse(effect_sums(pairs, pairs$weight) / 2999, 1), 0.05)
  }
})

test_that("smoothers on bins give what they do on the nodes", {
  skip_on_cran()
  set.seed(3)
  nodes <- cbind(random_nodes(520, 2), g = rep(c("a", "b"), 260))
  u <- sin(6 * nodes$x1) + (nodes$g == "a")
  y <- symmetric_draw(outer(u, u) + outer(nodes$x2, nodes$x2), "gaussian", 2)
  for (trend in c(FALSE, TRUE)) {
    fit <- link_smooth(y ~ x1 + x2 + g, nodes, trend = trend)
    whole <- with_constants(
      "bin_limits",
      list(fitted = 520),
      link_smooth(y ~ x1 + x2 + g, nodes, tuning = fit$tuning)
    )
    expect_same_answer(whole, fit, nodes[1:40, ])
  }
})

test_that("bins keep levels apart, and interpolation keeps planes", {
  set.seed(4)
  nodes <- cbind(
    random_nodes(5000, 2),
    g = rep(c("rare", "a", "b"), c(2, 2499, 2499))
  )
  side <- encode_covariates(nodes, 1:5000)
  bins <- bin_side(side, c(1, 1, 1), 1:5000, 300)
  expect_equal(bins$side$x[bins$bin, 3], side$x[, 3])
  expect_lte(max(tabulate(bins$bin)), 17)
  queries <- side$x[side$x[, 3] < 3, ][1:200, ]
  found <- anchor_weights(list(x = bins$side$x, d = 2), queries)
  turned <- list(x = bins$side$x[, c(2, 1, 3)], d = 2)
  expect_close(anchor_weights(turned, queries[, c(2, 1, 3)]), found)
  for (k in 1:3) {
    read <- rowSums(found$weight * bins$side$x[found$index, k])
    expect_lt(rmse(read, queries[, k]), 0.002)
  }
})

test_that("screening on a sample of pairs gives what all of them do", {
  skip_simulation()
  set.seed(5)
  nodes <- random_nodes(640, 3)
  u <- sin(3 * nodes$x1)
  y <- symmetric_draw(plogis(outer(u, u) - abs(outer(nodes$x2, nodes$x2, "-"))))
  whole <- with_constants(
    "screening",
    list(pairs = 3e5),
    link_smooth(y ~ ., nodes)
  )
  expect_same_answer(whole, link_smooth(y ~ ., nodes), nodes[1:40, ])
})

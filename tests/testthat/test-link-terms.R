ridge_network <- function(n) {
  nodes <- data.frame(x = runif(n), g = sample(c("a", "b", "c"), n, TRUE))
  pairs <- pair_table(matrix(0, n, n))
  pairs <- pairs[pairs$from < pairs$to, ]
  pairs$z <- runif(nrow(pairs))
  pairs$mean <- with(pairs, {
    exp(-8 * abs(nodes$x[from] - nodes$x[to])) +
      0.5 * (nodes$g[from] == nodes$g[to]) +
      z
  })
  pairs$y <- pairs$mean + rnorm(nrow(pairs), sd = 0.2)
  list(nodes = nodes, pairs = pairs)
}

test_that("gap, same and pair recover their effects", {
  set.seed(1)
  net <- ridge_network(90)
  fit <- link_smooth(
    dyads(net$pairs, y, directed = FALSE) ~ gap(x) + same(g) + pair(z),
    net$nodes
  )
  expect_lt(
    rmse(predict(fit, pairs = net$pairs[1:2]), net$pairs$mean),
    chance_error(20, 4005, 0.2^2)
  )
  expect_equal(
    fitted(fit)[as.matrix(net$pairs[2:1])],
    predict(fit, net$nodes, pairs = net$pairs)
  )
  effects <- summary(fit)$terms
  expect_lt(abs(effects$estimate[2] - 0.5), 4 * effects$std.error[2])
  expect_between(effects$std.error[2] / (0.2 / sqrt(4005 * 2 / 9)), 0.7, 1.5)
  expect_output(print(summary(fit)), "same\\(g\\)")
  got <- predict(
    fit,
    pairs = net$pairs,
    interval = "confidence",
    level = 1 - rarely
  )
  expect_gt(mean(got$lwr <= net$pairs$mean & net$pairs$mean <= got$upr), 0.9)
  expect_refusal(predict(fit, net$nodes), "further column `z`")
  expect_length(predict(fit, net$nodes[0, ], pairs = net$pairs[0, ]), 0)
})

test_that("great circles are in km, from longitude and latitude", {
  expect_equal(
    great_circle_km(0, 0, c(90, 180, 0), c(0, 0, 90)),
    pi * 6371.0088 * c(0.5, 1, 0.5)
  )
  routes <- dyads(flights, 1, directed = FALSE)
  expect_refusal(
    link_smooth(routes ~ great_circle(lat, lon), airports),
    "longitude and then"
  )
  expect_refusal(link_smooth(routes ~ gap(city), airports), "same\\(\\)")
  expect_refusal(link_smooth(routes ~ gap(lon, lat), airports), "1 argument")
  expect_refusal(link_smooth(routes ~ pair(nchar(from)), airports), "no value")
})

test_that("a flat smooth leaves the terms to themselves", {
  set.seed(4)
  y <- simulate_links(60, function(x, y) 0.3, node_sd = 0.5)$y
  g <- rep(1:3, 20)
  same <- outer(g, g, "==") & upper.tri(y)
  got <- predict(link_smooth(y ~ same(g)), pairs = cbind(1, 4), se.fit = TRUE)
  error <- sqrt(0.21 / sum(same))
  expect_lt(abs(got$fit - mean(y[same])), error)
  # The nodes' own effects make the error about 1.7 times as large.
  expect_between(got$se.fit / error, 0.9, 2.5)
})

test_that("terms that are ambiguous or misplaced are refused", {
  pairs <- cbind(pair_table(diag(4)), z = 1:12)
  x <- 1:4
  expect_refusal(link_smooth(dyads(pairs, y) ~ x + pair(z)), "different values")
  expect_refusal(link_smooth(diag(4) ~ x:gap(x)), "on its own")
  expect_refusal(link_smooth(diag(4) ~ gap(log1p(gap(x)))), "on its own")
})

test_that("from(), to() and offsets act at their own ends", {
  set.seed(5)
  nodes <- data.frame(a = runif(70), b = runif(70), size = exp(rnorm(70)))
  mean <- function(nodes) with(nodes, outer(exp(sin(4 * a)) * size, exp(b)))
  y <- matrix(rpois(4900, mean(nodes)), 70)
  fit <- link_smooth(
    y ~ from(a) + linear(to(b)) + offset(from(log(size))),
    nodes,
    family = poisson
  )
  new <- data.frame(a = c(0.2, 0.8), b = c(0.1, 0.9), size = c(1, 1000))
  # The counts add up to 20,000, which gives each of these an error near 0.03.
  expect_between(log(predict(fit, new) / mean(new)), -0.15, 0.15)
  expect_effects(term_row(fit, "linear(to(b))"), 1, 0.05)
  expect_equal(
    is.na(predict(fit, within(new, b[2] <- NA))),
    cbind(FALSE, c(TRUE, TRUE))
  )
  expect_refusal(link_smooth(y + t(y) ~ from(a), nodes), "directed")
  expect_refusal(
    link_smooth(y ~ a + linear(b), nodes, trend = FALSE),
    "only be in a trend"
  )
  expect_refusal(link_smooth(y ~ offset(a > 0.5), nodes), "numbers")
  expect_refusal(link_smooth(y ~ linear(linear(a)), nodes), "on its own")
})

test_that("pair() takes a matrix or a dist, by name or by position", {
  set.seed(6)
  nodes <- data.frame(id = paste0("n", 1:40), x = runif(40))
  km <- as.matrix(dist(stats::setNames(runif(40), nodes$id)))
  y <- symmetric_draw(exp(2 - 3 * km), "poisson")
  pairs <- pair_table(y)
  pairs$km <- km[as.matrix(pairs[1:2])]
  pairs[1:2] <- lapply(pairs[1:2], function(i) nodes$id[i])
  expected <- fitted(link_smooth(dyads(pairs, y) ~ x + pair(sqrt(km)), nodes))
  for (km in list(km, as.dist(km), unname(km), km[40:1, 40:1])) {
    fit <- link_smooth(y ~ x + pair(sqrt(km)), nodes)
    expect_close(fitted(fit), expected, 1e-6)
  }
  expect_close(predict(fit, nodes[1:2, ])[1, 2], expected[1, 2], 1e-6)
  new <- data.frame(x = nodes$x[1:2])
  wanted <- data.frame(from = 1, to = 2, km = km["n1", "n2"])
  expect_close(predict(fit, new, pairs = wanted), expected[1, 2], 1e-6)
  expect_refusal(predict(fit, new), "further column `km`")
})

test_that("terms of the pair join two kinds of node, and a lost term is NA", {
  set.seed(7)
  a <- data.frame(
    x = runif(50),
    g = sample(c("p", "q", "r"), 50, TRUE),
    one = 1
  )
  b <- data.frame(
    x = runif(60),
    g = factor(sample(c("r", "q"), 60, TRUE)),
    one = 1
  )
  y <- outer(a$g, b$g, "==") -
    2 * abs(outer(a$x, b$x, "-")) +
    rnorm(3000, 0, 0.3)
  fit <- link_smooth(
    dyads(y, bipartite = TRUE) ~ linear(one) |
      same(g) + linear(gap(x)) + same(one),
    list(a, b)
  )
  terms <- summary(fit)$terms
  expect_equal(is.na(terms$estimate), c(TRUE, FALSE, FALSE, TRUE))
  expect_effects(terms[2:3, ], c(1, -2), 0.05)
})

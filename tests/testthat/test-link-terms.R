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
    sqrt(mean((predict(fit, pairs = net$pairs[1:2]) - net$pairs$mean)^2)),
    0.03
  )
  expect_equal(
    fitted(fit)[as.matrix(net$pairs[2:1])],
    predict(fit, net$nodes, pairs = net$pairs)
  )
  effects <- summary(fit)$terms
  expect_lt(abs(effects$estimate[2] - 0.5), 3 * effects$std.error[2])
  expect_between(effects$std.error[2] / (0.2 / sqrt(4005 * 2 / 9)), 0.8, 1.5)
  expect_output(print(summary(fit)), "same\\(g\\)")
  got <- predict(fit, pairs = net$pairs, interval = "confidence")
  expect_gt(mean(got$lwr <= net$pairs$mean & net$pairs$mean <= got$upr), 0.85)
  expect_refusal(predict(fit, net$nodes), "further column `z`")
  expect_length(predict(fit, net$nodes[0, ], pairs = net$pairs[0, ]), 0)
})

test_that("the second stage is glm on the held-out smooth", {
  set.seed(2)
  net <- simulate_links(70)
  nodes <- cbind(net$nodes, g = runif(70) < 0.5)
  first <- link_smooth(net$y ~ x, nodes, 0.3)
  upper <- upper.tri(net$y)
  same <- outer(nodes$g, nodes$g, "==")[upper]
  flat <- update(first, . ~ 1)
  held_out <- predict(first, loo = TRUE)
  logit <- qlogis(held_out + predict(flat) - predict(flat, loo = TRUE))[upper]
  expected <- predict(
    glm(net$y[upper] ~ logit + same, binomial),
    list(logit = qlogis(held_out[upper])),
    "response"
  )
  expect_close(
    predict(update(first, . ~ . + same(g)), loo = TRUE)[upper],
    expected,
    1e-3
  )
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

test_that("a sparse network is sampled alike in any order of nodes", {
  skip_on_cran()
  set.seed(3)
  nodes <- data.frame(id = 1:3000, x = runif(3000))
  links <- data.frame(a = sample(3000, 2e5, TRUE), b = sample(3000, 2e5, TRUE))
  chance <- function(a, b) exp(-20 * abs(nodes$x[a] - nodes$x[b]))
  links <- dyads(
    links[runif(2e5) < chance(links$a, links$b), ],
    directed = FALSE
  )
  pairs <- cbind(1:500, 501:1000)
  got <- predict(link_smooth(links ~ x + gap(x), nodes, 0.3), pairs = pairs)
  expect_close(got, 1 - exp(-4e5 / 9e6 * chance(1:500, 501:1000)), 0.1)
  expect_close(
    predict(
      link_smooth(links ~ x + gap(x), nodes[3000:1, ], 0.3),
      pairs = pairs
    ),
    got,
    1e-7
  )
})

test_that("a flat smooth leaves the terms to themselves", {
  set.seed(4)
  y <- simulate_links(60, function(x, y) 0.3, node_sd = 0.5)$y
  g <- rep(1:3, 20)
  same <- outer(g, g, "==") & upper.tri(y)
  got <- predict(link_smooth(y ~ same(g)), pairs = cbind(1, 4), se.fit = TRUE)
  expect_close(got$fit, mean(y[same]), 1e-3)
  expect_between(got$se.fit / sqrt(0.21 / sum(same)), 0.9, 2.5)
})

test_that("terms that are ambiguous or misplaced are refused", {
  pairs <- cbind(pair_table(diag(4)), z = 1:12)
  x <- 1:4
  expect_refusal(link_smooth(dyads(pairs, y) ~ x + pair(z)), "different values")
  expect_refusal(link_smooth(diag(4) ~ x:gap(x)), "on its own")
  expect_refusal(link_smooth(diag(4) ~ log1p(gap(x))), "on its own")
})

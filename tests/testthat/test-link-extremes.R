# Steep, separated and saturated fits, and ids that are nearly right.

test_that("a steep trend predicts what glm() does", {
  set.seed(1)
  x <- runif(80)
  gaps <- abs(outer(x, x, "-"))
  for (slope in c(60, 100, 200)) {
    y <- symmetric_draw(plogis(slope * (0.2 - gaps)))
    fit <- link_smooth(y ~ linear(gap(x)), data.frame(x))
    pairs <- data.frame(y = y[upper.tri(y)], gap = gaps[upper.tri(y)])
    line <- suppressWarnings(glm(y ~ gap, binomial, pairs))
    expected <- predict(line, list(gap = 0.2), "response", se.fit = TRUE)
    got <- predict(fit, data.frame(x = 0.1), data.frame(x = 0.3))
    expect_lt(abs(got - expected$fit), expected$se.fit / 2)
  }
})

test_that("a geometric graph is recovered, though it has no finite effect", {
  set.seed(1)
  nodes <- data.frame(x = runif(80), w = runif(80))
  apart <- dist(nodes)
  y <- 1 * (as.matrix(apart) < 0.25)
  fit <- link_smooth(y ~ pair(apart), nodes)
  expect_lt(
    mean(abs(residuals(fit)), na.rm = TRUE),
    mean(abs(y - mean(y))) / 10
  )
  y <- 1 * outer(nodes$x, nodes$x, ">")
  expect_caution(effects <- coef(link_smooth(y ~ linear(x), nodes)), "separate")
  expect_true(all(is.na(effects)))
})

test_that("a mean that rounds to a bound still has an interval", {
  set.seed(1)
  z <- matrix(rnorm(6400), 80)
  y <- matrix(rbinom(6400, 1, plogis(30 * z)), 80)
  fit <- link_smooth(y ~ linear(pair(z)), data.frame(x = 1:80))
  result <- predict(fit, interval = "confidence")
  expect_identical(is.na(result$lwr + result$upr), is.na(result$fit))
})

test_that("a large offset gives the errors of subtracting it", {
  set.seed(1)
  nodes <- data.frame(x = runif(80))
  large <- matrix(rnorm(6400, 0, 1e6), 80)
  left <- outer(nodes$x, nodes$x, "+") + rnorm(6400)
  y <- large + left
  expect_close(
    confint(link_smooth(y ~ linear(x) + offset(pair(large)), nodes)),
    confint(link_smooth(left ~ linear(x), nodes)),
    0.02
  )
})

test_that("a matrix in pair() is never matched in a doubtful order", {
  set.seed(1)
  x <- runif(26)
  z <- abs(outer(x, x, "-"))
  y <- symmetric_draw(5 * z, "gaussian", 0.1)
  shuffle <- sample(26)
  named <- `dimnames<-`(z, list(letters, letters))[shuffle, shuffle]
  fit <- link_smooth(y ~ linear(pair(named)), data.frame(id = letters, x))
  expect_close(unname(coef(fit)), 5, 0.02)
  dimnames(y) <- list(1:26, 1:26)
  nodes <- data.frame(id = shuffle, x = x[shuffle])
  expect_refusal(link_smooth(y ~ pair(z), nodes), "order of the network or")
})

test_that("ids that are nearly right are an error, and dates are ids", {
  set.seed(1)
  x <- runif(26)
  y <- symmetric_draw(5 * outer(x, x, "+"), "gaussian", 0.1)
  shuffle <- sample(26)
  slope <- function(ids, nodes) {
    dimnames(y) <- list(ids, ids)
    unname(coef(link_smooth(y ~ linear(x), data.frame(nodes, x = x[shuffle]))))
  }
  expect_refusal(slope(1:26, list(node = shuffle - 1)), "The id .*26")
  expect_refusal(slope(1:26, list(node = replace(shuffle, 3, NA))), "row 3")
  mistyped <- list(id = sub("z", "Z", letters[shuffle]), partner = letters)
  expect_refusal(slope(letters, mistyped), "which has \"Z\"")
  days <- as.Date("2020-01-01") + 1:26
  expect_close(slope(format(days), list(id = days[shuffle])), 5, 0.02)
})

test_that("too many levels and a matrix of the wrong size are refused", {
  nodes <- data.frame(g = factor(c(1:1001, 1)))
  links <- dyads(data.frame(from = 1:1001, to = 2:1002), directed = FALSE)
  expect_refusal(link_smooth(links ~ g, nodes, id = FALSE), "limit is 1,000")
  y <- matrix(1:25, 5)
  expect_refusal(link_smooth(y ~ pair(diag(4))), "has 4 nodes")
})

test_that("names and ids may be text in an unmarked encoding", {
  set.seed(1)
  y <- symmetric_draw(matrix(0.3, 20, 20))
  nodes <- data.frame(id = paste0("S\xc3\xa3o", 1:20), x = runif(20))
  dimnames(y) <- list(nodes$id, nodes$id)
  plain <- link_top(link_smooth(y ~ x, nodes), 1)
  names(nodes)[2] <- "\xc3\xa2ge"
  expect_close(link_top(link_smooth(y ~ ., nodes), 1), plain)
})

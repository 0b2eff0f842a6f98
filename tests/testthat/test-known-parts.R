# Exact checks of the parts behind predictions among known nodes.

test_that("a hidden outcome does not reach its own prediction", {
  set.seed(4)
  x <- runif(50)
  own <- x + rnorm(50) - 1
  y <- symmetric_draw(plogis(outer(own, own, "+")))
  y <- abs(y - (runif(50^2) < 0.1))
  fit <- check_fit(link_smooth(y ~ x))
  first <- training_pairs(fit)
  hidden <- pair_folds(first$pairs, 3) == 1
  cells <- cbind(first$pairs$from, first$pairs$to)[hidden, ]
  flipped <- fit
  flipped$network$y[cells] <- 1 - fit$network$y[cells]
  other <- first
  other$pairs$y[hidden] <- 1 - first$pairs$y[hidden]
  expect_close(
    without_pairs(flipped, other, 3)[hidden],
    without_pairs(fit, first, 3)[hidden]
  )
})

test_that("a step for the factors is Newton's, node by node", {
  set.seed(18)
  pairs <- list(from = rep(1:4, 150), to = sample(5L, 600, TRUE), size = 4:5)
  pairs[c("y", "weight")] <- list(round(runif(600)), runif(600))
  pairs[c("offset", "apart", "listed")] <- list(rnorm(600), TRUE, 600)
  pairs$family <- families$binomial
  expect_newton <- function(size) {
    start <- lapply(4:5, function(n) matrix(rnorm(size * n, 0, 0.1), size))
    found <- fit_factors(pairs, start, c(2, 3), 5, 1)
    at <- which(pairs$from == 2)
    partners <- start[[2]][, pairs$to[at], drop = FALSE]
    x <- cbind(1, t(partners[-1, , drop = FALSE]))
    own <- start[[1]][, 2]
    mean <- plogis(pairs$offset[at] + partners[1, ] + drop(x %*% own))
    prior <- c(2, rep(5, size - 1))
    weight <- pairs$weight[at]
    hessian <- crossprod(x, weight * mean * (1 - mean) * x) + diag(prior, size)
    slope <- crossprod(x, weight * (pairs$y[at] - mean)) - prior * own
    expect_equal(found[[1]][, 2], own + drop(solve(hessian, slope)))
    expect_equal(attr(found, "information")[[1]][, 2], diag(hessian))
  }
  on_every_machine(function() lapply(c(1, 7, 13), expect_newton))
})

test_that("a screen's ceiling is never passed, with every kind of block", {
  set.seed(8)
  nodes <- data.frame(x = runif(300), z = runif(300))
  eta <- with(nodes, 4 * outer(x, z) + 4 * outer(z, x) - 5)
  eta <- eta - with(nodes, 5 * abs(outer(z, z, "-")) * outer(x, x, "+"))
  fit <- check_fit(link_smooth(
    Matrix::Matrix(symmetric_draw(plogis(eta)), sparse = TRUE) ~ x + z,
    nodes
  ))
  ends <- with_known_nodes(fit, link_ends(fit, NULL, NULL, FALSE))
  offer <- partner_screen(fit, ends)(1:300, 20)
  mean <- predict_links(fit, ends, NULL, FALSE)$fit
  mean[do.call(cbind, offer$rows)] <- 0
  expect_true(all(mean <= offer$ceiling))
})

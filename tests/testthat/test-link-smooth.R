test_that("every kernel, dimension and storage gives equation (1)", {
  set.seed(1)
  cases <- storage_cases(37)
  for (d in 1:5) {
    nodes <- random_nodes(37, d)
    from <- random_nodes(3, d)
    to <- random_nodes(2, d)
    h <- 0.2 + 0.12 * d
    for (kernel in kernel_names) {
      for (case in cases) {
        fit <- link_smooth(case$network ~ ., nodes, h, kernel, lambda = 0.01)
        expected <- reference_grid(case$y, nodes, from, to, h, kernel, 0.01)
        expect_close(suppressWarnings(predict(fit, from, to)), expected)
      }
    }
  }
})

test_that("the default lambda is one pseudo-pair", {
  set.seed(2)
  y <- random_outcomes(20, missing = 0.2)
  nodes <- random_nodes(20, 2)
  h <- c(x1 = 0.4, x2 = 0.7)
  lambda <- reference_kernel(t(c(0, 0)), c(0, 0), h, "biweight")^2 /
    (sum(!is.na(y)) - 20)
  expect_close(
    predict(link_smooth(y ~ x1 + x2, nodes, rev(h), "biweight"), nodes[1:3, ]),
    reference_grid(y, nodes, nodes[1:3, ], nodes[1:3, ], h, "biweight", lambda)
  )
})

test_that("grids and single pairs agree, with errors, at both degrees", {
  set.seed(3)
  nodes <- random_nodes(90, 2)
  from <- random_nodes(29, 2)
  for (case in storage_cases(90)) {
    for (degree in 0:1) {
      fit <- link_smooth(case$network ~ ., nodes, 0.6, degree = degree)
      engine <- link_engine(fit$network, fit$sides, fit$tuning)
      new <- list(x = place_in(engine$from_nodes, as.matrix(from)))
      for (queries in list(new, take_queries(own_queries(engine)[[1]], 1:29))) {
        whole <- lapply(
          smooth_pairs(engine, queries, queries, errors = TRUE),
          c
        )
        for (grid in c(TRUE, FALSE)) {
          listed <- call_engine(
            queries,
            queries,
            engine,
            TRUE,
            all_pairs(29),
            grid
          )
          expect_close(listed, whole, 1e-8)
        }
      }
    }
  }
})

test_that("left-out values equal refits without the two nodes", {
  set.seed(4)
  nodes <- random_nodes(45, 2)
  for (case in storage_cases(45)) {
    for (degree in 0:1) {
      lambda <- if (degree == 0) 0.05
      fit <- link_smooth(
        case$network ~ .,
        nodes,
        0.7,
        "biweight",
        degree,
        lambda
      )
      grid <- suppressWarnings(predict(fit, loo = TRUE))
      for (pair in list(c(1, 2), c(40, 7), c(9, 9))) {
        y <- dyads(case$y[-pair, -pair], directed = fit$network$directed)
        refit <- link_smooth(y ~ ., nodes[-pair, ], tuning = fit$tuning)
        expected <- predict(
          refit,
          nodes[pair[1], ],
          nodes[pair[2], ],
          se.fit = TRUE
        )
        single <- predict(fit, pairs = t(pair), loo = TRUE, se.fit = TRUE)
        expect_close(grid[pair[1], pair[2]], c(expected$fit))
        expect_close(single$fit, c(expected$fit))
        # The share of observed mirrors, and the error of the overall mean, are
        # still those of the whole network.
        expect_identical(is.na(c(single$se.fit)), is.na(c(expected$se.fit)))
        if (isTRUE(expected$se.fit > 0)) {
          expect_between(single$se.fit / c(expected$se.fit), 0.98, 1.02)
        }
      }
    }
  }
})

test_that("degree 1 is weighted least squares on the stacked pairs", {
  set.seed(5)
  nodes <- random_nodes(80, 2)
  at <- data.frame(x1 = c(0.3, 0.6), x2 = c(0.5, 0.4))
  for (case in storage_cases(80)) {
    pairs <- pair_table(case$y)
    w <- reference_kernel(nodes, at[1, ], 0.5, "epanechnikov")[pairs$from] *
      reference_kernel(nodes, at[2, ], 0.5, "epanechnikov")[pairs$to]
    z <- cbind(
      scale(nodes, at[1, ], FALSE)[pairs$from, ],
      scale(nodes, at[2, ], FALSE)[pairs$to, ]
    )
    fit <- link_smooth(case$network ~ ., nodes, 0.5, degree = 1, lambda = 0)
    expect_close(predict(fit, at)[1, 2], coef(lm(pairs$y ~ z, weights = w))[1])
  }
})

test_that("degree 1 keeps probabilities strictly inside (0, 1)", {
  set.seed(6)
  net <- simulate_links(60, function(x, y) (x * y)^4)
  fit <- link_smooth(net$y ~ x, net$nodes, 0.1, degree = 1)
  p <- suppressWarnings(predict(fit, data.frame(x = seq(-0.2, 1.2, 0.05))))
  expect_true(all(p > 0 & p < 1))
})

test_that("a category multiplies the kernel by its weight", {
  set.seed(7)
  y <- random_outcomes(30, TRUE)
  nodes <- data.frame(x = runif(30), g = sample(c("a", "b", "c"), 30, TRUE))
  for (weight in c(0, 0.3, 1)) {
    window <- function(i) {
      reference_kernel(nodes$x, nodes$x[i], 0.5, "gaussian") *
        ifelse(nodes$g == nodes$g[i], 1, weight)
    }
    h <- if (weight == 0) 0.5 else c(x = 0.5, g = weight)
    fit <- link_smooth(y ~ g + x, nodes, h, "gaussian", lambda = 0.1)
    expect_close(
      predict(fit)[1, 2],
      reference_link(y, window(1), window(2), 0.1)
    )
  }
})

test_that("a bipartite network uses every cell and two sets of covariates", {
  set.seed(8)
  first <- random_nodes(31, 2)
  second <- data.frame(z = runif(50))
  for (zeros in c(0, 0.95)) {
    y <- matrix(rnorm(31 * 50) * (runif(31 * 50) > zeros), 31)
    y[2, 3] <- NA
    network <- dyads(Matrix::Matrix(y, sparse = zeros > 0), bipartite = TRUE)
    fit <- link_smooth(
      network ~ x1 + x2 | z,
      list(first, second),
      0.5,
      lambda = 0.1
    )
    a <- reference_kernel(first, first[4, ], 0.5, "epanechnikov")
    b <- reference_kernel(second, second[4, ], 0.5, "epanechnikov")
    expect_close(fitted(fit)[4, 4], reference_link(y, a, b, 0.1, FALSE))
    expect_close(
      predict(fit, loo = TRUE)[4, 4],
      reference_link(y[-4, -4], a[-4], b[-4], 0.1, FALSE)
    )
    expect_equal(predict(fit, first[1:2, ]), predict(fit)[1:2, ])
    expect_equal(predict(fit, list(first, second)), predict(fit))
    expect_equal(nobs(fit), 31 * 50 - 1)
    expect_true(all(predict(fit, se.fit = TRUE)$se.fit >= 0, na.rm = TRUE))
  }
  expect_equal(
    summary(update(fit, . ~ . - x2 | .))$covariates$covariate,
    c("x1", "z")
  )
  expect_refusal(update(fit, . ~ . - x2), "`\\|`")
  expect_refusal(link_smooth(network ~ x1, list(first, second)), "`\\|`")
  expect_refusal(link_smooth(network ~ x1 | z, first), "list")
})

test_that("the three-node cases worked by hand", {
  y <- matrix(c(0, 1, 2, 1, 0, 6, 2, 6, 0), 3)
  x <- c(0, 0.5, 1)
  at <- function(fit, a, b) c(predict(fit, list(x = a), list(x = b)))
  boxcar <- function(...) link_smooth(y ~ x, kernel = "boxcar", ...)
  expect_equal(at(boxcar(bandwidth = 0.5, lambda = 0), 0, 0.5), 2.5)
  expect_caution(far <- at(boxcar(bandwidth = 0.1, lambda = 0), 100, 100), "NA")
  expect_true(is.na(far) && !is.nan(far))
  expect_caution(far <- at(boxcar(bandwidth = 0.1), 100, 100), "overall mean")
  expect_equal(far, 3)
  narrow <- link_smooth(
    y ~ x,
    bandwidth = 0.06,
    kernel = "gaussian",
    lambda = 0
  )
  expect_close(at(narrow, 0, 0), 1)
})

test_that("a Gaussian window held by one node loses no digits", {
  set.seed(9)
  nodes <- random_nodes(25)
  for (case in storage_cases(25)[1:4]) {
    fit <- link_smooth(case$network ~ x1, nodes, 0.01, "gaussian", lambda = 0)
    at <- nodes[1:4, , drop = FALSE]
    expected <- reference_grid(case$y, nodes, at, at, 0.01, "gaussian", 0)
    expect_close(suppressWarnings(predict(fit, at)), expected)
  }
})

test_that("a huge sparse network is never made dense", {
  nodes <- data.frame(x = seq_len(70000) / 70000)
  links <- data.frame(from = c(1, 5, 69999), to = c(2, 9, 70000))
  fit <- link_smooth(dyads(links, directed = FALSE) ~ x, nodes, 0.1)
  expect_equal(nobs(fit), 2449965000)
  expect_lt(object.size(fit), 3e6)
  expect_refusal(fitted(fit), "`pairs`")
  expect_gt(predict(fit, pairs = links[1, ]), 0)
})

test_that("no links, a constant outcome and two nodes give the constant", {
  nodes <- data.frame(x = 1:10)
  none <- dyads(data.frame(from = integer(), to = integer()))
  expect_equal(predict(link_smooth(none ~ x, nodes)), matrix(0, 10, 10))
  expect_equal(
    predict(link_smooth(matrix(7, 10, 10) ~ x, nodes)),
    matrix(7, 10, 10)
  )
  two <- link_smooth(matrix(c(0, 3, 3, 0), 2) ~ x, data.frame(x = 1:2))
  expect_equal(predict(two), matrix(3, 2, 2))
  expect_close(predict(link_smooth(dist(1:3) ~ 1))[1], 4 / 3)
})

test_that("fitted values, residuals, update and subset behave as for lm", {
  set.seed(10)
  y <- random_outcomes(20)
  nodes <- random_nodes(20, 2)
  fit <- link_smooth(y ~ x1, nodes, bw_schedule(2))
  expect_equal(fit$bandwidth, 20^(-1 / 3))
  expect_equal(fit$tuning$scale, "range")
  expect_true(all(is.na(diag(fitted(fit)))))
  expect_equal(residuals(fit), y - fitted(fit))
  expect_equal(nobs(fit), 190)
  expect_equal(
    predict(update(fit, . ~ . + x2, bandwidth = 0.6)),
    predict(link_smooth(y ~ x1 + x2, nodes, 0.6))
  )
  keep <- nodes$x2 > 0.3
  expect_equal(
    predict(update(fit, subset = x2 > 0.3)),
    predict(link_smooth(y[keep, keep] ~ x1, nodes[keep, ], bw_schedule(2)))
  )
  expect_output(print(fit), "190 observed pairs")
  expect_output(print(fit$tuning), "epanechnikov")
  expect_refusal(predict(fit, sefit = TRUE), "sefit")
  expect_refusal(link_smooth(y ~ x1 + x2, nodes, c(x1 = 1)), "x2")
  expect_refusal(link_smooth(y ~ x1, nodes, 0), "bandwidth")
})

test_that("a node with an NA is dropped, and row numbers stay the user's", {
  set.seed(11)
  y <- random_outcomes(12, TRUE)
  nodes <- random_nodes(12)
  nodes$x1[3] <- NA
  fit <- link_smooth(y ~ x1, nodes, 0.6)
  clean <- predict(link_smooth(y[-3, -3] ~ x1, nodes[-3, , drop = FALSE], 0.6))
  expect_output(print(fit), "1 node dropped")
  expect_equal(predict(fit), clean)
  expect_equal(predict(fit, pairs = cbind(c(4, 3), 12)), c(clean[3, 11], NA))
  padded <- residuals(update(fit, na.action = na.exclude))
  expect_equal(padded[-3, -3], residuals(fit))
  expect_true(all(is.na(padded[3, ])))
  expect_equal(dim(predict(fit, nodes[0, , drop = FALSE], nodes)), c(0, 12))
  expect_equal(predict(fit, nodes)[-3, -3], clean)
  expect_equal(predict(fit, pairs = matrix(0, 0, 2)), numeric())
  expect_refusal(predict(fit, pairs = cbind(1, 13)), "pairs")
})

test_that("listed pairs equal the matrix, and empty windows are counted", {
  set.seed(12)
  nodes <- random_nodes(150)
  fit <- link_smooth(random_outcomes(150, TRUE) ~ x1, nodes, 0.2)
  pairs <- cbind(sample(150, 5000, TRUE), sample(150, 5000, TRUE))
  expect_close(predict(fit, pairs = pairs), predict(fit)[pairs])
  nodes$x1[1] <- 9
  far <- sum(pairs[, 1] == 1 | pairs[, 2] == 1)
  expect_caution(predict(fit, nodes, pairs = pairs), paste(far, "queries"))
  expect_caution(predict(fit, nodes), "299 queries")
})

test_that("results do not depend on threads or instructions", {
  set.seed(13)
  nodes <- random_nodes(130, 2)
  for (case in storage_cases(130)[c(1, 7, 9)]) {
    results <- on_every_machine(function() {
      fit <- link_smooth(case$network ~ ., nodes, 0.3, "gaussian", 1)
      list(predict(fit, se.fit = TRUE), predict(fit, loo = TRUE))
    })
    expect_identical(unname(results[1:3]), unname(results[4:6]))
    expect_close(results[[2]], results[[1]])
    expect_close(results[[3]], results[[1]])
  }
})

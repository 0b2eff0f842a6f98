set.seed(1)
n <- 90
x <- matrix(runif(2 * n, 0, 1.5), n)
at <- rbind(c(0.5, 0.7), c(0.9, 0.8))
cases <- weighted_cases(n)

test_that("every storage and route gives the weighted, shrunken mean", {
  for (case in cases) {
    engine <- test_engine(case$network, x, lambda = 0.01, pseudo_count = 3)
    pairs <- stacked_pairs(case, x, at)
    prior <- 0.01 * sum(pairs$w) + 3
    mean <- weighted.mean(pairs$y, pairs$w)
    expect_close(
      case$network$outcome[c("pairs", "mass", "mean")],
      list(length(pairs$y), sum(pairs$w), mean)
    )
    expected <- weighted.mean(c(pairs$y, mean), c(pairs$k * pairs$w, prior))
    results <- on_every_machine(function() {
      vapply(
        by_every_route(engine, list(x = at), FALSE),
        function(got) got$fit[3],
        0
      )
    })
    expect_ratio(results, rep(expected, 3 * length(results)), 1e-10)
  }
})

test_that("degree 1 is lm() with weights on the stacked pairs", {
  for (case in cases) {
    pairs <- stacked_pairs(case, x, at)
    expected <- coef(lm(y ~ z, pairs, weights = k * w))[[1]]
    engine <- test_engine(case$network, x, degree = 1)
    for (got in by_every_route(engine, list(x = at))) {
      expect_ratio(got$fit[3], expected)
    }
  }
})

test_that("left-out nodes equal refits without them, errors included", {
  for (case in cases) {
    for (dispersion in list(NULL, 0.7)) {
      for (degree in 0:1) {
        # 27 queries fill more than a strip, and 10 more than a packet.
        size <- if (degree == 1 && is.null(dispersion)) 27 else 10
        own <- list(x = x[1:size, ], self = 1:size)
        engine <- test_engine(
          case$network,
          x,
          degree = degree,
          dispersion = dispersion
        )
        shrunk <- replace(engine, c("lambda", "pseudo_count"), list(0.01, 2))
        plain <- by_every_route(engine, own)
        with_prior <- by_every_route(shrunk, own)
        expect_close(plain[-1], plain[c(1, 1)], 1e-7)
        expect_close(with_prior[-1], with_prior[c(1, 1)], 1e-7)
        for (pair in list(c(1, 2), c(size - 1, 7), c(9, 9))) {
          gone <- if (case$network$bipartite) pair else list(pair, pair)
          kept <- function(m) m[-gone[[1]], -gone[[2]]]
          shape <- case$network[c("directed", "bipartite")]
          rest <- with_matrix(
            c(shape, size = list(dim(kept(case$y)))),
            kept(case$y),
            weight = kept(case$w)
          )
          whole <- c("low", "high", "mutual")
          rest$outcome[whole] <- case$network$outcome[whole]
          refit <- function(engine) {
            engine$network <- rest
            engine$from_nodes$x <- x[-gone[[1]], ]
            engine$to_nodes$x <- x[-gone[[2]], ]
            smooth_pairs(
              engine,
              list(x = x),
              list(x = x),
              as.list(as.integer(pair)),
              TRUE
            )
          }
          cell <- pair[1] + size * (pair[2] - 1)
          expect_ratio(
            lapply(plain[[1]], `[`, cell),
            refit(engine)[link_outputs],
            1e-7
          )
          expect_ratio(with_prior[[1]]$fit[cell], refit(shrunk)$fit)
        }
      }
    }
  }
})

test_that("errors equal their pair-by-pair formulas", {
  apart <- matrix(runif(n, 0, 4))
  ends <- matrix(c(0.9, 3.1))
  for (case in cases) {
    pairs <- stacked_pairs(case, apart, ends)
    for (dispersion in list(NULL, 0.01)) {
      engine <- test_engine(case$network, apart, dispersion = dispersion)
      expected <- reference_errors(pairs, 0, dispersion)
      for (got in by_every_route(engine, list(x = ends))) {
        expect_ratio(lapply(got[names(expected)], `[`, 3), expected)
      }
    }
  }
})

test_that("degree-1 errors equal their pair-by-pair formulas", {
  set.seed(2)
  apart <- matrix(runif(n, 0, 4))
  y <- random_outcomes(n, TRUE) + outer(rnorm(n), rnorm(n), "+")
  diag(y) <- NA
  shape <- list(size = c(n, n), directed = TRUE, bipartite = FALSE)
  # Weights that are a product over the ends, as a Poisson trend's are.
  for (w in list(NULL, outer(exp(rnorm(n) / 2), exp(rnorm(n) / 2)))) {
    network <- with_matrix(shape, y, weight = w)
    case <- list(y = y, w = if (is.null(w)) y^0 else w, network = network)
    # On the edge of the data the slopes matter most.
    for (ends in list(matrix(c(0.9, 3.1)), matrix(c(0.1, 3.1)))) {
      for (kernel in c("boxcar", "epanechnikov")) {
        pairs <- stacked_pairs(case, apart, ends, kernel)
        exact <- reference_errors(pairs, 1)
        centred <- reference_errors(pairs, 1, centred = TRUE)
        engine <- test_engine(network, apart, degree = 1, kernel = kernel)
        for (got in by_every_route(engine, list(x = ends))) {
          got <- lapply(got, `[`, 3)
          expect_ratio(got$total, centred$total)
          # Taking the ends apart drops a small product of their two slopes.
          # In the total that is noise, of about 4% at worst among these cases.
          expect_ratio(got[c("pair", "n_eff")], exact[c("pair", "n_eff")], 0.05)
          expect_ratio(got$total, exact$total, 0.2)
        }
      }
    }
  }
})

test_that("the pair variance is that of repeated draws, mirrors included", {
  set.seed(3)
  w <- cases[[5]]$w
  shape <- list(size = c(n, n), directed = TRUE, bipartite = FALSE)
  query <- list(x = at[1, , drop = FALSE])
  k <- reference_kernel(x, at[1, ], 1, "epanechnikov")
  effect <- replace(outer(k, k) * w, is.na(w), 0)
  effect <- effect / sum(effect) / sqrt(w)
  for (rho in c(0, 0.8)) {
    noise <- function(directed) random_outcomes(n, directed) - 1
    estimates <- replicate(20, {
      y <- (sqrt(1 - rho) * noise(TRUE) + sqrt(rho) * noise(FALSE)) / sqrt(w)
      engine <- test_engine(with_matrix(shape, y, weight = w), x)
      smooth_pairs(engine, query, query, errors = TRUE)$pair
    })
    truth <- sum(effect^2 + rho * effect * t(effect), na.rm = TRUE)
    expect_ratio(mean(estimates), truth, 0.1)
  }
})

test_that("the unit of the weights changes nothing, and 1 is no weight", {
  own <- list(x = x[1:9, ], self = 1:9)
  outputs <- function(case, weight, unit, degree) {
    shape <- case$network[c("size", "directed", "bipartite")]
    network <- with_matrix(shape, case$y, weight = weight)
    engine <- test_engine(
      network,
      x,
      degree = degree,
      lambda = 1e-3,
      pseudo_count = unit,
      ridge = 0.01
    )
    result <- smooth_pairs(engine, own, own, errors = TRUE)
    c(result[c("fit", "pair", "total")], result$n_eff / unit)
  }
  for (case in cases[c(1, 2, 5, 6, 9, 10)]) {
    for (degree in 0:1) {
      expected <- outputs(case, case$w, 1, degree)
      for (unit in c(1e-9, 1e9)) {
        expect_ratio(outputs(case, unit * case$w, unit, degree), expected)
      }
      expect_ratio(
        outputs(case, case$w^0, 1, degree),
        outputs(case, NULL, 1, degree)
      )
    }
  }
})

test_that("a known dispersion gives thin and empty windows a variance", {
  line <- matrix(c(seq(0, 1, length.out = n - 2), 5, 5.1))
  ends <- matrix(c(0.5, 5, 9))
  case <- cases[[5]]
  engine <- test_engine(case$network, line, pseudo_count = 4, dispersion = 2)
  pairs <- stacked_pairs(case, line, ends)
  thin <- with(pairs, 2 * sum(k^2 * w) / (sum(k * w) + 4)^2)
  for (got in by_every_route(engine, list(x = ends))) {
    expect_ratio(c(got$pair[4], got$total[4]), c(thin, thin))
    expect_identical(got$total[7:9], c(0, 0, 0))
    expect_false(anyNA(got, recursive = TRUE))
  }
  engine$dispersion <- NULL
  expect_true(is.na(by_every_route(engine, list(x = ends))[[1]]$total[4]))
})

test_that("a plane keeps off each bound by its share", {
  line <- matrix(seq(0, 1, length.out = n))
  shape <- list(size = c(n, n), directed = FALSE, bipartite = FALSE)
  network <- with_matrix(shape, 3 + outer(c(line), c(line), "+"))
  range <- c(network$outcome$low, network$outcome$high)
  fit <- function(...) {
    beyond <- list(x = matrix(c(-0.5, 1.5)))
    diag(smooth_pairs(test_engine(network, line, ...), beyond, beyond)$fit)
  }
  expect_close(fit(degree = 1), range)
  expect_close(
    fit(degree = 1, keep_off = c(0.5, 0.25)),
    range + c(0.5, 0.25) * (fit() - range)
  )
})

test_that("networks carry their weights, and weight 0 is unobserved", {
  number <- rep(list(c(NA, seq_len(n - 1))), 2)
  for (case in cases[5:8]) {
    given <- case$network
    dense <- !is.null(given[["y"]])
    given$absent <- if (isTRUE(given$absent_is_zero)) "zero" else "missing"
    idle <- which(!is.na(given[[if (dense) "y" else "value"]]))[1:100]
    given$weight[idle] <- 0
    y <- replace(case$y, dense_weights(given) %in% 0, NA)[-1, -1]
    w <- case$w[-1, -1]
    kept <- keep_nodes(given, number, c(n, n) - 1)
    expect_close(as_dense(kept), y)
    expect_close(dense_weights(kept)[!is.na(y)], w[!is.na(y)])
    expect_close(
      kept$outcome[c("pairs", "mass", "mean")],
      list(sum(!is.na(y)), sum(w[!is.na(y)]), weighted.mean(y, w, na.rm = TRUE))
    )
    for (bad in c(NA, -1, Inf)) {
      given$weight[idle] <- bad
      expect_refusal(keep_nodes(given, number, c(n, n) - 1), "weight")
    }
  }
})

test_that("weights follow their links when crowded blocks are sorted", {
  set.seed(4)
  size <- 600
  line <- matrix(seq(0, 30, length.out = size))
  near <- which(abs(outer(1:size, 1:size, "-")) %in% 1:8)
  cell <- arrayInd(sample(near), c(size, size))
  links <- list(from = cell[, 1], to = cell[, 2], weight = rexp(nrow(cell)))
  shape <- list(size = c(size, size), directed = TRUE, bipartite = FALSE)
  sparse <- with_links(shape, links, TRUE)
  dense <- with_matrix(shape, as_dense(sparse), weight = dense_weights(sparse))
  own <- list(x = line[21:40, , drop = FALSE], self = 21:40)
  expect_ratio(
    by_every_route(test_engine(sparse, line), own),
    by_every_route(test_engine(dense, line), own)
  )
})

test_that("work in chunks equals the whole", {
  own <- list(x = x[1:29, ], self = 1:29)
  pairs <- all_pairs(29)[sample(29^2), ]
  for (case in cases[c(1, 7, 10)]) {
    engine <- test_engine(case$network, 3 * x, pseudo_count = 1)
    for (queries in list(
      list(x = 3 * own$x, self = own$self),
      distinct_queries(round(4 * x))
    )) {
      for (errors in c(FALSE, TRUE)) {
        size <- nrow(queries$x)
        listed <- lapply(pairs, pmin, size)
        run <- function(chunk) {
          route <- function(grid, times) {
            list(grid = grid, chunk = times * chunk)
          }
          list(
            run_grid(route(TRUE, 1), engine, queries, queries, errors),
            run_listed(
              route(TRUE, 20),
              engine,
              queries,
              queries,
              listed,
              errors
            ),
            run_listed(
              route(FALSE, 20),
              engine,
              queries,
              queries,
              listed,
              errors
            )
          )
        }
        expect_equal(run(10), run(Inf), tolerance = 1e-9)
      }
    }
  }
  route <- plan_route(engine, c(1e4, 1e4), NULL, FALSE)
  expect_true(route$grid && route$chunk < 1e4)
})

# A network with a covariate, a category and a term of the pair.
trend_example <- function(n, family, directed, node_sd = 0.3) {
  nodes <- data.frame(x = runif(n), g = sample(c("a", "b", "c"), n, TRUE))
  pairs <- every_pair_of(n, directed)
  pairs$z <- rnorm(nrow(pairs))
  pairs$w <- runif(nrow(pairs), 1, 3)
  pairs$o <- runif(nrow(pairs))
  u <- sin(4 * nodes$x) + (nodes$g == "b") / 2 + rnorm(n, 0, node_sd)
  eta <- u[pairs$from] + u[pairs$to] + pairs$z / 2 + pairs$o - 1.5
  pairs$y <- switch(
    family,
    gaussian = rnorm(length(eta), eta),
    binomial = rbinom(length(eta), 1, plogis(eta)),
    poisson = rpois(length(eta), exp(eta))
  )
  list(nodes = nodes, pairs = pairs)
}

# The design of a fit in progress, with a row for each pair.
stacked_design <- function(fitted, pairs) {
  model <- fitted$model
  x <- matrix(0, length(pairs$y), model$width)
  for (end in 1:2) {
    own <- model$ends[[min(end, length(model$ends))]]
    columns <- t(design_columns(own$rows, own$blocks))
    x[, own$columns] <- x[, own$columns] + columns[pairs[[end]], ]
  }
  x[, model$within] <- t(design_columns(pairs, model$pairs))
  x
}

test_that("the passes equal their matrix algebra on every machine", {
  set.seed(1)
  rows <- list(
    from = sample(9L, 700, TRUE),
    to = sample(7L, 700, TRUE),
    size = c(9L, 7L),
    apart = TRUE
  )
  a <- runif(9)
  b <- runif(7)
  own <- rnorm(700)
  features <- list(matrix(rnorm(18), 2), matrix(rnorm(21), 3))
  knots <- sort(runif(20))^3
  table <- matrix(rnorm(100), 5)
  block <- function(source, ...) {
    list(source = match(source, block_sources), ...)
  }
  blocks <- list(
    block("own", values = own),
    block("own", values = own, knots = c(-1, 1), table = rbind(c(2, 5))),
    block("gap", values = a, partners = b, knots = knots, table = table),
    block("same", values = round(a), partners = round(b)),
    block("tilt", values = a, partners = b, scale = own),
    block(
      "products",
      values = features[[1]],
      partners = features[[2]],
      first = 1:2,
      second = 3:2,
      symmetric = FALSE
    )
  )
  i <- rows$from
  j <- rows$to
  x <- cbind(
    own,
    approx(c(-1, 1), c(2, 5), own, rule = 2)$y,
    apply(table, 1, function(y) approx(knots, y, abs(a[i] - b[j]), rule = 2)$y),
    round(a)[i] == round(b)[j],
    (a[i] + b[j]) * own,
    t(features[[1]][, i] * features[[2]][3:2, j])
  )
  nodes <- cbind(diag(9)[i, ], diag(7)[j, ])
  w <- runif(700)
  beta <- rnorm(ncol(x)) / 4
  effects <- rnorm(16)
  eta <- drop(x %*% beta + nodes %*% effects)
  pairs <- c(rows, list(y = rbinom(700, 1, 0.4) + 0, weight = w, listed = 700))
  results <- on_every_machine(function() {
    scores <- lapply(families, function(family) {
      pair_score(c(pairs, list(family = family)), blocks, beta, effects, TRUE)
    })
    for (name in names(families)) {
      mu <- families[[name]]$inverse(eta)
      residual <- w * (pairs$y - mu)
      expect_close(scores[[name]]$coefficients, c(residual %*% x))
      expect_close(scores[[name]]$effects, c(residual %*% nodes))
      expect_close(scores[[name]]$variance, w * families[[name]]$variance(mu))
    }
    expect_close(
      scores$binomial$loss,
      -sum(w * dbinom(pairs$y, 1, plogis(eta), TRUE))
    )
    expect_close(design_columns(rows, blocks), t(x))
    expect_close(design_times(rows, blocks, beta, effects = effects), eta)
    moments <- design_moments(rows, blocks, w)
    expect_close(moments$cross, crossprod(x, w * x))
    expect_close(moments$by_effect, crossprod(x, w * nodes))
    partners <- crossprod(nodes, w * nodes)
    expect_close(
      partner_sums(rows, w, effects),
      effects %*% `diag<-`(partners, 0)
    )
    list(scores, moments)
  })
  expect_identical(unname(results[1:3]), unname(results[4:6]))
})

test_that("with straight terms and no node variance the trend is glm", {
  set.seed(2)
  for (family in names(families)) {
    for (directed in c(FALSE, TRUE)) {
      net <- trend_example(40, family, directed, 0)
      fit <- link_smooth(
        dyads(net$pairs, y, directed = directed, weights = w) ~ linear(x) +
          linear(g) +
          linear(pair(z)) +
          offset(pair(o)),
        net$nodes,
        family = family
      )
      first <- training_pairs(check_fit(fit))
      pairs <- trend_pairs(first$pairs, first$variables)
      blocks <- bind_blocks(
        additive_blocks(first$variables, pairs),
        first$variables,
        pairs
      )
      fitted <- start_fit(pairs, blocks)
      fitted$state[c("effects", "dispersion")] <- list(
        0 * fitted$state$effects,
        1e-6
      )
      fitted$state$spread <- fitted$state$spread * 1e-22
      for (round in 1:2) {
        fitted <- with_steps(
          with_curvature(with_model(fitted, pairs), pairs),
          pairs,
          TRUE
        )
      }
      eta <- model_predictor(
        pairs,
        fitted$model,
        fitted$state$coefficients,
        pairs$offset
      )
      ends <- model.matrix(~ x + g, net$nodes)[, -1]
      from <- ends[net$pairs$from, ]
      to <- ends[net$pairs$to, ]
      design <- if (directed) cbind(from, to) else from + to
      expected <- suppressWarnings(glm(
        y ~ design + z + offset(o),
        family,
        net$pairs,
        w
      ))
      expect_close(
        unstandardise(pairs$family$inverse(eta), pairs$family),
        fitted(expected),
        1e-6
      )
    }
  }
})

test_that("given its penalties, the trend is mgcv's", {
  skip_if_not_installed("mgcv")
  set.seed(3)
  for (family in names(families)) {
    for (directed in c(FALSE, TRUE)) {
      net <- trend_example(30, family, directed)
      fit <- link_smooth(
        dyads(net$pairs, y, directed = directed) ~ x + g + pair(z),
        net$nodes,
        family = family
      )
      first <- training_pairs(check_fit(fit))
      pairs <- trend_pairs(first$pairs, first$variables)
      fitted <- with_interactions(
        fit_additive(pairs, first$variables),
        pairs,
        first$variables
      )
      fitted <- finish_stage(fitted, pairs)
      state <- fitted$state
      x <- stacked_design(fitted, pairs)
      effects <- length(state$effects)
      nodes <- diag(effects)[pairs$from, ] +
        diag(effects)[pairs$to + 30 * directed, ]
      spread <- if (directed) {
        matrix(state$spread[c(1, 3, 3, 2)], 2)
      } else {
        state$spread
      }
      penalty <- as.matrix(Matrix::bdiag(
        diag(state$precision),
        kronecker(solve(spread), diag(30))
      ))
      design <- cbind(x, nodes)
      expected <- mgcv::gam(
        pairs$y ~ design - 1,
        switch(family, poisson = quasipoisson, family),
        paraPen = list(design = list(penalty, sp = state$dispersion)),
        scale = state$dispersion
      )
      own <- seq_len(ncol(x))
      error <- sqrt(rowSums((x %*% vcov(expected)[own, own]) * x))
      off <- x %*% (state$coefficients - coef(expected)[own])
      expect_lt(max(abs(off) / error), 0.02)
      ours <- sqrt(rowSums((x %*% fitted$curvature$covariance) * x))
      expect_between(ours / error, 0.9, 1.1)
    }
  }
})

test_that("node variances and their correlation are found", {
  set.seed(4)
  u <- rnorm(300, 0, 0.5)
  v <- 0.8 * u + rnorm(300, 0, 0.6)
  y <- matrix(rpois(300^2, exp(outer(u, v, "+") - 1)), 300)
  trend <- summary(link_smooth(y ~ 1, family = poisson))$trend
  expect_between(trend$node_sd / c(sd(u), sd(v)), 0.95, 1.05)
  expect_lt(abs(trend$correlation - cor(u, v)), 0.03)
})

test_that("new nodes get the mean over node effects", {
  set.seed(5)
  x <- runif(400, -2, 2)
  u <- rnorm(400)
  y <- symmetric_draw(plogis(outer(x + u, x + u, "+") - 2))
  at <- c(-1.5, 0, 1.5)
  got <- predict(
    link_smooth(y ~ linear(x)),
    list(x = at),
    interval = "confidence"
  )
  truth <- rowMeans(plogis(outer(
    2 * at - 2,
    sqrt(2) * qnorm(ppoints(999)),
    "+"
  )))
  expect_true(all(diag(got$lwr) < truth & truth < diag(got$upr)))
  expect_gt(got$lwr[1], plogis(2 * at[1] - 2))
})

test_that("a curve goes on as a line for a while, and is then level", {
  set.seed(6)
  x <- seq(0, 1, length.out = 80)
  y <- matrix(rpois(80^2, 5 * exp(x)), 80)
  at <- list(x = c(1, 1.2, 50, 500))
  eta <- log(predict(link_smooth(y ~ from(x), family = poisson), at)[, 1])
  expect_between(eta[2] - eta[1], 0.15, 0.25)
  expect_equal(eta[3], eta[4])
})

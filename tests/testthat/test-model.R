# The engine of src/model/, against other fitters and dense algebra.

exactly <- list(
  rounds = 300,
  steps = 50,
  tolerance = 1e-14,
  precision = 1e-18,
  drift = 0,
  tails = Inf,
  prior_levels = 0
)

codes <- c(gaussian = 1, binomial = 2, poisson = 3, cox = 4)

# The columns of `x` as a block, which is not shrunk unless it has a `centre`.
columns_block <- function(x, kind = "fixed", ...) {
  basis <- list(values = t(x) + 0, width = NCOL(x))
  new_block("columns", basis, kind, ...)
}

# `layout` has the rows' sets of effects, and for Cox's model their times. To
# be compared with another fitter's, a fit is made `exactly` with flat priors.
fit_engine <- function(
  y,
  blocks,
  family,
  layout = NULL,
  weight = 1,
  control = exactly,
  ...
) {
  rows <- c(
    layout,
    list(
      count = length(y),
      listed = length(y),
      y = as.double(y),
      weight = rep_len(weight, length(y)),
      family = list(code = codes[[family]]),
      certain = family != "gaussian"
    )
  )
  sizes <- side_sizes(rows)
  intercepts <- lapply(seq_along(sizes), function(side) {
    replace(columns_block(rep(1, sizes[side]))[[1]], "ends", side)
  })
  blocks <- lapply(c(intercepts, blocks), function(block) {
    flat <- block$kind == "fixed" && identical(control, exactly)
    if (flat) replace(block, "variance", 1e10) else block
  })
  with_constants(
    list(pooling = c(kind = 0, variable = 0, own = 1e4)),
    fit_model(rows, blocks, control = control, ...)
  )
}

as_groups <- function(...) {
  list(groups = lapply(list(...), \(x) list(index = x, levels = max(x))))
}

as_pairs <- function(n, directed) {
  c(
    every_pair_of(n, directed),
    list(size = c(n, n), apart = directed, bipartite = FALSE)
  )
}

dummies <- function(index, levels = max(index)) diag(levels)[index, ]

node_dummies <- function(pairs) {
  ends <- lapply(pairs[c("from", "to")], dummies, pairs$size[1])
  if (pairs$apart) cbind(ends$from, ends$to) else ends$from + ends$to
}

# Groups of unequal sizes, each with at least half its even share of the rows.
uneven <- function(count, levels) {
  sample(c(
    rep_len(seq_len(levels), count / 2),
    sample(levels, count / 2, TRUE, seq_len(levels)^2)
  ))
}

normals <- function(rows, columns) matrix(rnorm(rows * columns), rows)

outcomes_at <- function(eta, family) {
  switch(
    family,
    gaussian = rnorm(length(eta), eta),
    binomial = rbinom(length(eta), 1, plogis(eta)),
    poisson = rpois(length(eta), exp(eta))
  )
}

# The second fit is at the first's estimates, where its covariance then is too.
exact_glm <- function(x, y, family, ...) {
  fit <- function(start) {
    glm.fit(
      x,
      y,
      start = start,
      family = get(family)(),
      control = list(epsilon = 1e-12, maxit = 50),
      ...
    )
  }
  fit <- fit(fit(NULL)$coefficients)
  c(fit, list(unscaled = chol2inv(fit$R)))
}

expect_regression <- function(fit, coefficients, unscaled) {
  at <- seq_along(coefficients)
  expect_true(fit$converged)
  expect_equal(fit$coefficients[at], unname(coefficients), tolerance = 1e-6)
  ratio <- solve(unscaled, fit$covariance[at, at] / fit$dispersion)
  expect_equal(unname(ratio), diag(length(at)), tolerance = 1e-5)
}

test_that("with no penalty the engine is glm(), with weights and an offset", {
  set.seed(1)
  x <- cbind(1, normals(300, 3))
  weight <- sample(3, 300, TRUE) + 0
  offset <- runif(300)
  for (family in names(codes)[1:3]) {
    y <- outcomes_at(x %*% c(-0.5, 0.5, -0.3, 0) + offset, family)
    fit <- fit_engine(
      y,
      columns_block(x),
      family,
      list(offset = offset),
      weight
    )
    peer <- exact_glm(x, y, family, weights = weight, offset = offset)
    expect_regression(fit, peer$coefficients, peer$unscaled)
    expect_equal(fit$eta, peer$linear.predictors, tolerance = 1e-6)
  }
})

# Each stratum has its own run of the times.
risk_times <- function(start, stop, event, stratum) {
  shift <- stratum * (max(stop) + 1)
  times <- sort(unique((stop + shift)[event]))
  after <- function(time) findInterval(time + shift, times) + 1L
  list(times = length(times), entry = after(start), exit = after(stop))
}

test_that("with no penalty it is coxph(), with ties, late entry and strata", {
  set.seed(2)
  x <- normals(300, 3)
  offset <- runif(300)
  strata <- survival::strata
  for (hard in 0:1) {
    stratum <- hard * sample(3, 300, TRUE)
    start <- hard * rpois(300, 2)
    lasted <- 5 * rexp(300, exp(x %*% c(0.5, -0.3, 0) + offset))
    stop <- start + if (hard) ceiling(lasted) else rank(lasted)
    event <- runif(300) < 0.7
    weight <- 1 + hard * runif(300)
    layout <- c(risk_times(start, stop, event, stratum), list(offset = offset))
    fit <- fit_engine(event, columns_block(x), "cox", layout, weight)
    peer <- survival::coxph(
      survival::Surv(start, stop, event) ~ x + strata(stratum) + offset(offset),
      weights = weight,
      ties = "breslow",
      robust = FALSE
    )
    expect_regression(fit, coef(peer), vcov(peer))
  }
})

test_that("fixed sets give what glm() gives with dummies", {
  set.seed(3)
  a <- uneven(600, 8)
  b <- uneven(600, 5)
  d <- uneven(600, 4)
  nodes <- as_pairs(36L, FALSE)
  twins <- as_pairs(30L, TRUE)
  waves <- uneven(630, 3)
  cases <- list(
    list(as_groups(a), dummies(a)),
    # Levels with no rows use up no degrees of freedom.
    list(as_groups(3L * a), dummies(a)),
    list(as_groups(a, b), cbind(dummies(a), dummies(b)[, -1])),
    list(
      as_groups(a, b, d),
      cbind(dummies(a), dummies(b)[, -1], dummies(d)[, -1])
    ),
    list(nodes, node_dummies(nodes)),
    list(twins, node_dummies(twins)[, -1]),
    list(
      c(nodes, as_groups(waves)),
      cbind(node_dummies(nodes), dummies(waves)[, -1])
    )
  )
  for (case in cases) {
    layout <- case[[1]]
    z <- case[[2]]
    effects <- c(z %*% rnorm(ncol(z), sd = 0.1))
    x <- normals(nrow(z), 2) + 3 * effects
    fixed <- rep(Inf, length(side_sizes(layout)))
    for (family in names(codes)[1:3]) {
      y <- outcomes_at(x %*% c(0.3, -0.2) + effects, family)
      fit <- fit_engine(y, columns_block(x), family, layout, spread = fixed)
      peer <- exact_glm(cbind(x, z), y, family)
      expect_regression(fit, peer$coefficients[1:2], peer$unscaled[1:2, 1:2])
      noise <- if (family == "gaussian") peer$deviance / peer$df.residual else 1
      expect_ratio(fit$dispersion, noise, 1e-6)
    }
  }
})

test_that("the variances of blocks and of a set are those of mgcv's REML", {
  skip_if_not_installed("mgcv")
  set.seed(4)
  x <- normals(400, 1)
  a <- normals(400, 12)
  b <- normals(400, 8)
  group <- uneven(400, 20)
  z <- dummies(group)
  eta <- 0.3 *
    x +
    a %*% rep(0.2, 12) +
    b %*% rep(0.35, 8) +
    z %*% qnorm(ppoints(20), sd = 0.7)
  blocks <- c(
    columns_block(x),
    columns_block(a, "a", variable = 1),
    columns_block(b, "b", variable = 2)
  )
  ridges <- list(a = list(diag(12)), b = list(diag(8)), z = list(diag(20)))
  for (family in names(codes)[1:3]) {
    y <- outcomes_at(eta, family)
    fit <- fit_engine(y, blocks, family, as_groups(group))
    # The criterion is that of the working linear model at the mode.
    link <- get(family)()
    mode <- fit$eta + fit$effects[group]
    w <- link$mu.eta(mode)
    working <- mode + (y - link$linkinv(mode)) / w
    peer <- mgcv::gam(
      working ~ x + a + b + z,
      weights = w,
      paraPen = ridges,
      method = "REML",
      scale = if (family == "gaussian") -1 else 1
    )
    at <- c(2:22, 1)
    variances <- c(fit$variance[2:3], fit$spread)
    expect_equal(variances, unname(peer$sig2 / peer$sp), tolerance = 1e-3)
    expect_equal(fit$coefficients, unname(coef(peer)[at]), tolerance = 1e-3)
    expect_ratio(diag(fit$covariance), unname(diag(peer$Vp)[at]), 1e-2)
  }
})

test_that("a random set of unequal clusters gives what lme() gives", {
  set.seed(5)
  group <- uneven(200, 25)
  x <- cbind(rnorm(200) + rnorm(25)[group], rnorm(25)[group])
  y <- rnorm(200, x %*% c(1, -1) + qnorm(ppoints(25))[group])
  fit <- fit_engine(y, columns_block(x), "gaussian", as_groups(group))
  peer <- nlme::lme(y ~ x, random = ~ 1 | group)
  at <- c(2, 3, 1)
  expect_equal(
    fit$coefficients,
    unname(nlme::fixef(peer)[at]),
    tolerance = 1e-4
  )
  expect_equal(fit$effects, nlme::ranef(peer)[[1]], tolerance = 1e-4)
  expect_ratio(diag(fit$covariance), unname(diag(vcov(peer))[at]), 1e-3)
  expect_ratio(
    c(fit$spread, fit$dispersion),
    c(nlme::getVarCov(peer), peer$sigma^2),
    1e-3
  )
})

# A network whose outcomes depend on `x`: a column of the pairs, and three of
# the nodes.
network_case <- function(n, directed, family = "gaussian") {
  pairs <- as_pairs(n, directed)
  z <- node_dummies(pairs)
  own <- normals(n, 3)
  x <- cbind(rnorm(nrow(z)), own[pairs$from, ] + own[pairs$to, ])
  effects <- sample(qnorm(ppoints(ncol(z)), sd = 0.5))
  y <- outcomes_at(x %*% rep(0.2, 4) + z %*% effects, family)
  blocks <- c(columns_block(x[, 1]), columns_block(own, ends = 1:2))
  list(pairs = pairs, x = x, z = z, y = y, blocks = blocks)
}

test_that("the held-out step is near a refit without the pair's two nodes", {
  set.seed(6)
  for (directed in c(FALSE, TRUE)) {
    case <- network_case(40L, directed)
    pairs <- case$pairs
    fit <- fit_engine(case$y, case$blocks, "gaussian", pairs, held_out = TRUE)
    g <- if (directed) matrix(fit$spread[c(1, 3, 3, 2)], 2) else fit$spread
    design <- cbind(1, case$x, case$z)
    penalty <- diag(0, ncol(design))
    penalty[-(1:5), -(1:5)] <- fit$dispersion * solve(g) %x% diag(40)
    information <- crossprod(design) + penalty
    refit <- function(pair) {
      ends <- c(pairs$from[pair], pairs$to[pair])
      kept <- !pairs$from %in% ends & !pairs$to %in% ends
      left <- information - crossprod(design[!kept, ])
      beta <- solve(left, crossprod(design, kept * case$y))
      sum(design[pair, 1:5] * beta[1:5])
    }
    some <- sample(length(case$y), 100)
    refits <- sapply(some, refit)
    # The step is of the first order, and must do most of what refits do.
    missed <- rmse(fit$held_out[some], refits) / rmse(fit$eta[some], refits)
    expect_lt(missed, 0.5)
  }
})

test_that("predictor_variance() is the dense quadratic form", {
  set.seed(7)
  for (directed in c(FALSE, TRUE)) {
    case <- network_case(20L, directed)
    model <- arrange_blocks(case$blocks, case$pairs)
    bread <- crossprod(normals(9, 4))
    for (first in c(1, 4)) {
      meat <- crossprod(normals(9, first))
      whole <- diag(0, 4)
      whole[1:first, 1:first] <- meat
      plus <- as.double(first == 1)
      covariance <- bread %*% whole %*% bread + plus * bread
      expect_ratio(
        predictor_variance(case$pairs, model, bread, meat, plus),
        rowSums(case$x %*% covariance * case$x)
      )
    }
  }
})

test_that("products and tilts are their dense columns", {
  set.seed(8)
  pairs <- as_pairs(15L, TRUE)
  values <- list(values = normals(5, 15), partners = normals(5, 15))
  a <- t(values$values)[pairs$from, ]
  b <- t(values$partners)[pairs$to, ]
  weight <- rnorm(210)
  expect_term <- function(x, source, ...) {
    term <- list(c(values, list(source = source_code(source), ...)))
    beta <- rnorm(ncol(x))
    expect_equal(t(design_columns(pairs, term)), x)
    expect_equal(design_times(pairs, term, beta), c(x %*% beta))
    expect_equal(design_totals(pairs, term, weight), c(weight %*% x))
  }
  for (mirror in -1:1) {
    counts <- if (mirror == 0) rep(5, 5) else 1:5 - (mirror < 0)
    k <- rep(1:5, counts)
    l <- sequence(counts)
    x <- a[, k] * b[, l] + mirror * a[, l] * b[, k]
    expect_term(x, "products", mirror = mirror)
  }
  tilt <- rnorm(210)
  expect_term(a + b, "ends")
  expect_term(tilt * (a + b), "ends", scale = tilt)
})

test_that("the surface's kernel is a mean of two Matern kernels", {
  set.seed(9)
  points <- cbind(normals(50, 2), sample(3, 50, TRUE))
  scales <- list(runif(3), runif(3))
  side <- list(d = 2, anchors = points[1:13, ], scales = scales)
  matern <- function(scale) {
    numbers <- dist(points[, 1:2] %*% diag(sqrt(scale[1:2])))
    other <- outer(points[, 3], points[, 3], "!=")
    r <- sqrt(5 * (unname(as.matrix(numbers))^2 + scale[3] * other))
    (1 + r + r^2 / 3) * exp(-r)
  }
  weight <- normals(5, 13)
  kernel <- 0.8 * matern(scales[[1]]) + 0.2 * matern(scales[[2]])
  expect_equal(kernel_sums(side, points, weight), weight %*% kernel[1:13, ])
})

test_that("a fit is the same on every instruction set and thread count", {
  set.seed(10)
  case <- network_case(100L, TRUE, "poisson")
  x <- normals(5000, 3)
  groups <- as_groups(uneven(5000, 200), uneven(5000, 6))
  y <- rnorm(5000)
  event <- runif(5000) < 0.7
  times <- risk_times(0, sample(100, 5000, TRUE), event, sample(2, 5000, TRUE))
  results <- on_every_machine(function() {
    usual <- function(...) fit_engine(..., control = NULL)
    links <- usual(case$y, case$blocks, "poisson", case$pairs, held_out = TRUE)
    fixed <- usual(
      y,
      columns_block(x),
      "gaussian",
      groups,
      spread = c(Inf, Inf)
    )
    cox <- usual(event, columns_block(x), "cox", times)
    list(
      links[c("eta", "effects", "spread", "held_out")],
      links$covariance[-(2:3), -(2:3)],
      fixed$coefficients[1:3],
      fixed$covariance[1:3, 1:3],
      cox[c("coefficients", "covariance")]
    )
  })
  for (result in results[-1]) {
    expect_equal(result, results[[1]])
  }
})

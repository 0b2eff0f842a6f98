# The default link fit with dense matrices, as the section "Link regression" of
# the methods vignette states it. `pairs` has the columns from, to and y, and
# may have a term w. Fits are evaluated at those pairs, for up to 64 nodes.

z_score <- function(x) (x - mean(x)) / sd(x)

place_of <- function(x, value = x) {
  unit <- function(x) (x - min(x)) / diff(range(x))
  (unit(rank(x)) + unit(value)) / 2
}

curve_of <- function(x, value = x) {
  t <- place_of(x, value)
  penalty <- eigen(crossprod(diff(diag(62), differences = 2)))
  modes <- sapply(60:54, function(k) {
    size <- sqrt(62 * penalty$values[60] / penalty$values[k])
    approx(0:61 / 61, size * penalty$vectors[, k], t)$y
  })
  lm.fit(cbind(1, x), cbind(sqrt(12) * t, modes))$residuals
}

# A block for each sign, whose columns are `first` plus or minus `second`.
signed_blocks <- function(
  kind,
  covariate,
  centre,
  first,
  second = 0,
  signs = 1
) {
  lapply(signs, function(sign) {
    x <- as.matrix(first + sign * second)
    list(
      kind = paste(kind, sign),
      covariate = covariate,
      centre = centre,
      x = x
    )
  })
}

additive_part <- function(nodes, pairs, signs) {
  of_covariate <- function(x, name) {
    ends <- function(kind, f) {
      f <- as.matrix(f)
      signed_blocks(kind, name, -5, f[pairs$from, ], f[pairs$to, ], signs)
    }
    if (is.factor(x)) {
      same <- x[pairs$from] == x[pairs$to]
      return(c(
        ends("line", diag(nlevels(x))[x, ]),
        signed_blocks("gap", name, -6, same)
      ))
    }
    gap <- abs(x[pairs$from] - x[pairs$to])
    c(
      ends("line", z_score(x)),
      ends("curve", curve_of(x)),
      signed_blocks("gap", name, -6, z_score(gap)),
      signed_blocks("bend", name, -6, curve_of(gap, log(gap + 0.2 * mean(gap))))
    )
  }
  c(
    do.call(c, unname(Map(of_covariate, nodes, names(nodes)))),
    if (!is.null(pairs$w)) signed_blocks("term", "w", -3, curve_of(pairs$w))
  )
}

surface_part <- function(nodes, pairs, signs, shares) {
  squares <- lapply(nodes, function(x) {
    d <- if (is.factor(x)) outer(x, x, "!=") else as.matrix(dist(place_of(x)))^2
    d / mean(d)
  })
  matern <- function(shares) {
    r <- sqrt(5 * Reduce(`+`, Map(`*`, squares, shares / sum(shares)))) / 0.8
    (1 + r + r^2 / 3) * exp(-r)
  }
  n <- nrow(nodes)
  centring <- diag(n) - 1 / n
  kernel <- 0.8 * matern(shares) + 0.2 * matern(shares^0)
  spectrum <- eigen(centring %*% kernel %*% centring, symmetric = TRUE)
  f <- function(m, end) {
    variance <- proportions(spectrum$values[1:m] - spectrum$values[m + 1])
    spectrum$vectors[pairs[[end]], 1:m] %*% diag(sqrt(n * variance))
  }
  block <- function(kind, ...) signed_blocks(kind, "surface", -5, ..., signs)
  k <- rep(1:8, 1:8)
  l <- sequence(1:8)
  product <- function(k, l) f(8, "from")[, k] * f(8, "to")[, l]
  tilt <- function(end) z_score(pairs$w) * f(5, end)
  # With at most three numbers, none is left out.
  numbers <- names(Filter(is.numeric, nodes))
  lines <- sapply(nodes[numbers], z_score) %*%
    diag(sqrt(proportions(shares[numbers])))
  a <- rep(seq_along(numbers), seq_along(numbers))
  b <- sequence(seq_along(numbers))
  of_lines <- function(a, b) lines[pairs$from, a] * lines[pairs$to, b]
  c(
    block("lines", of_lines(a, b), of_lines(b, a)),
    block("surface", f(24, "from"), f(24, "to")),
    block("products", product(k, l), product(l, k)),
    if (!is.null(pairs$w)) block("tilt", tilt("from"), tilt("to"))
  )
}

series_of <- function(pairs) {
  paste(pmin(pairs$from, pairs$to), pmax(pairs$from, pairs$to))
}

dispersion_of <- function(pairs, mu, leverage, family) {
  e <- pairs$y - mu
  first <- sum(e^2) / sum(family$variance(mu) * (1 - leverage))
  if (family$family == "poisson") {
    first <- max(first, mean(pairs$y == 0) * min(pairs$y[pairs$y > 0]))
  }
  (if (family$family == "binomial") 1 else first) *
    max(1, sum(rowsum(e, series_of(pairs))^2) / sum(e^2))
}

# Which of some `others` share a node with one of the `pairs`?
touches <- function(pairs, pair, others = pairs) {
  ends <- c(pairs$from[pair], pairs$to[pair])
  others$from %in% ends | others$to %in% ends
}

# Iterates the equations for the variances. A node has `r` effects. There may be
# several solutions, so it matters where the log variances `start`.
reference_trend <- function(blocks, pairs, family, r, start = NULL) {
  field <- function(name) sapply(blocks, `[[`, name, simplify = name != "x")
  same <- function(name) outer(field(name), field(name), "==")
  q <- solve(
    1.5^2 * same("kind") + 4^2 * same("covariate") + diag(0.7^2, length(blocks))
  )
  n <- max(pairs$to)
  from <- diag(n)[pairs$from, ]
  to <- diag(n)[pairs$to, ]
  free <- cbind(rep(1, nrow(pairs)), if (!is.null(pairs$w)) z_score(pairs$w))
  x <- cbind(free, do.call(cbind, field("x")))
  block <- rep(0:length(blocks), c(ncol(free), sapply(field("x"), ncol)))
  beta <- seq_along(block)
  design <- cbind(x, if (r == 1) from + to else cbind(from, to))
  log_tau <- replace(field("centre") + 1, seq_along(start), start)
  g <- diag(0.1, r)
  s <- rep(1, n)
  phi <- 1
  mu <- (pairs$y + mean(pairs$y)) / 2
  for (round in 1:50) {
    before <- log_tau
    w <- family$variance(mu)
    information <- crossprod(sqrt(w) * design)
    score <- crossprod(design, w * family$linkfun(mu) + pairs$y - mu)
    for (step in 1:4) {
      tau <- c(1e4, exp(log_tau))[block + 1]
      penalty <- diag(c(1 / tau, double(r * n)))
      penalty[-beta, -beta] <- solve(g) %x% diag(1 / s)
      v <- chol2inv(chol(information / phi + penalty))
      b <- c(v %*% score) / phi
      e <- 1 - rowSums(v * penalty)
      size <- rowsum(b[beta]^2 / tau, block)[-1]
      e_b <- rowsum(e[beta], block)[-1]
      slope <- size - e_b - 2 * q %*% (log_tau - field("centre"))
      log_tau <- log_tau + c(solve(diag(pmax(size, e_b)) + 2 * q, slope))
      u <- matrix(b[-beta], n)
      doubt <- function(weight) {
        sums <- diag(r) %x% rep(1, n)
        crossprod(sums, v[-beta, -beta] * (diag(r)^0 %x% diag(weight))) %*% sums
      }
      d_bar <- mean(diag(information)[-beta]) / phi
      seen <- chol(crossprod(u / sqrt(s)) + diag(0.25 / d_bar, r))
      expected <- chol((n + 0.25) * g - doubt(1 / s))
      s <- (5 + rowSums(u %*% solve(g) * u)) /
        (5 + rowSums(matrix(e[-beta], n)))
      s <- pmin(s, 2)
      g <- crossprod(chol(g) %*% solve(expected, seen))
    }
    mu <- family$linkinv(c(design %*% b))
    leverage <- w * rowSums(design %*% v * design) / phi
    phi <- dispersion_of(pairs, mu, leverage, family)
    if (max(abs(log_tau - before)) < 0.02) break
  }
  # What least squares on the working model loses with each pair's two nodes.
  change <- function() {
    reach <- tcrossprod(v, design) / phi
    hat <- design %*% reach
    sapply(seq_along(mu), function(pair) {
      out <- touches(pairs, pair)
      left <- solve(
        diag(sum(out)) - w[out] * hat[out, out],
        (pairs$y - mu)[out]
      )
      x[pair, ] %*% reach[beta, out] %*% left
    })
  }
  list(
    eta = c(x %*% b[beta]),
    change = change,
    log_tau = log_tau,
    tau = tapply(exp(log_tau), field("covariate"), sum),
    spread = sqrt((3 - r) * sum(diag(crossprod(u) + doubt(s^0))) / n),
    phi = phi
  )
}

# The trend's means for new nodes, as fitted and held out, and its dispersion.
reference_means <- function(nodes, pairs, family, directed) {
  signs <- c(1, if (directed) -1)
  blocks <- additive_part(nodes, pairs, signs)
  first <- reference_trend(blocks, pairs, family, length(signs))
  blocks <- c(
    blocks,
    surface_part(nodes, pairs, signs, first$tau[names(nodes)])
  )
  trend <- reference_trend(blocks, pairs, family, length(signs), first$log_tau)
  effects <- qnorm(ppoints(100), sd = trend$spread)
  mean_at <- function(eta, a) {
    average <- rowMeans(family$linkinv(outer(eta, effects, "+")))
    family$linkinv(family$linkfun(average) + a)
  }
  a <- uniroot(\(a) sum(mean_at(trend$eta, a) - pairs$y), c(-3, 3))$root
  list(
    fitted = mean_at(trend$eta, a),
    held_out = function() mean_at(trend$eta - trend$change(), a),
    phi = trend$phi
  )
}

# For each of the `pairs`, what `estimate` makes of the kernel weights of the
# ordered pairs `both`, and of their numbers about it in bandwidths.
over_windows <- function(nodes, pairs, both, tuning, held_out, estimate) {
  h <- tuning$bandwidth
  scaled <- switch(tuning$scale, sd = z_score, rank = \(x) rank(x) / length(x))
  numbers <- names(Filter(is.numeric, nodes))
  x <- sapply(numbers, \(name) scaled(nodes[[name]]) / h[name])
  k <- pmax(1 - unname(as.matrix(dist(x)))^2, 0)
  for (name in setdiff(names(nodes), numbers)) {
    k <- k * h[name]^outer(nodes[[name]], nodes[[name]], "!=")
  }
  ends <- rbind(t(x[both$from, ]), t(x[both$to, ]))
  sapply(seq_along(pairs$y), function(pair) {
    i <- pairs$from[pair]
    j <- pairs$to[pair]
    kept <- !(held_out & touches(pairs, pair, both))
    z <- t(ends[, kept] - c(x[i, ], x[j, ]))
    estimate((k[i, both$from] * k[j, both$to])[kept], z, kept)
  })
}

plain_estimate <- function(k, z, y, tuning, family) {
  count <- tuning$pseudo_count
  level <- (sum(k * y) + count * mean(y)) / (sum(k) + count)
  if (tuning$degree == 0) {
    return(level)
  }
  ridge <- diag(c(count, rep(count / 4 + tuning$ridge * sum(k), ncol(z))))
  z <- cbind(1, z)
  plane <- solve(
    crossprod(z, k * z) + ridge,
    crossprod(z, k * y) + ridge[, 1] * mean(y)
  )
  low <- if (family$family != "gaussian") level / 8
  high <- if (family$family == "binomial") 1 - (1 - level) / 8
  min(max(plane[1], min(y), low), max(y), high)
}

# The trend's mean `mu`, that mean corrected() by a share of the local step, and
# the `plain` smoother.
reference_parts <- function(
  nodes,
  pairs,
  family,
  directed,
  tuning,
  trend,
  held_out
) {
  both <- cbind(pairs, mu = trend$fitted)
  if (!directed) {
    both <- rbind(both, transform(both, from = to, to = from))
  }
  smooth <- function(...) {
    over_windows(nodes, pairs, both, held_out = held_out, ...)
  }
  r <- smooth(tuning$local, function(k, z, kept) {
    e <- (both$y - both$mu)[kept] / trend$phi
    v <- family$variance(both$mu)[kept] / trend$phi
    (sum(k * e) + 10 * sum(e) / sum(v)) / (sum(k * v) + 10)
  })
  mu <- if (held_out) trend$held_out() else trend$fitted
  list(
    mu = mu,
    corrected = function(alpha) mu + alpha * r * family$variance(mu),
    plain = smooth(tuning, \(k, z, kept) {
      plain_estimate(k, z, both$y[kept], tuning, family)
    })
  )
}

# The weight of `other` beside `first`, with the prior mean `w0`.
reference_weight <- function(pairs, family, first, other, w0, sigma) {
  x <- (other - first) / family$variance((first + other) / 2)
  size <- sum(x * (other - first))
  w <- sum(x * (pairs$y - first)) / size
  score <- x * (pairs$y - first - w * (other - first)) / size
  own <- sum(rowsum(score, series_of(pairs))^2)
  v <- max(sum(rowsum(c(score, score), c(pairs$from, pairs$to))^2) - own, own)
  min(max(w0 + sigma^2 / (sigma^2 + v) * (w - w0), 0), 1)
}

# How often default 95% intervals from tuned fits on rows hold the truth, at
# queries drawn from the design, and how wide they are.

row_means <- list(
  function(x) rowSums(sin(4 * x) - 0.4) / sqrt(ncol(x)),
  function(x) sin(5 * x[, 1]) + x[, 1] * x[, min(2, ncol(x))] - 0.4,
  function(x) drop((x - 0.5) %*% (1 / seq_len(ncol(x)))),
  function(x) {
    1.5 *
      exp(-4 * rowSums((x[, seq_len(min(2, ncol(x))), drop = FALSE] - 0.4)^2)) -
      0.7
  }
)

# Each draws a response around the means `m` at `x`, and gives the intervals and
# the truth at the queries.
targets <- list(
  Mean = function(x, m, query, f) {
    fit <- knn_cdf(y ~ ., cbind(as_table(x), y = rnorm(m, m, 0.5)))
    list(predict(fit, as_table(query), interval = "confidence"), f(query))
  },
  `CDF of a count` = function(x, m, query, f) {
    fit <- knn_cdf(y ~ ., cbind(as_table(x), y = rpois(m, 1.5 * exp(m))))
    list(
      predict(fit, as_table(query), "cdf", 0:2, interval = "confidence"),
      outer(1.5 * exp(f(query)), 0:2, function(mean, at) ppois(at, mean))
    )
  },
  Slopes = function(x, m, query, f) {
    fit <- knn_linear(y ~ ., cbind(as_table(x), y = rnorm(m, m, 0.5)))
    slopes <- apply(diag(1e-6, ncol(x)), 1, function(step) {
      (f(query + rep(step, each = nrow(query))) - f(query)) / 1e-6
    })
    list(
      predict(fit, as_table(query), "gradient", interval = "confidence"),
      slopes
    )
  },
  Survival = function(x, m, query, f) {
    ends <- cbind(rexp(m, exp(m)), rexp(m, 0.4))
    fit <- knn_survival(
      Surv(pmin(ends[, 1], ends[, 2]), ends[, 1] < ends[, 2]) ~ .,
      as_table(x)
    )
    list(
      predict(fit, as_table(query), times = c(0.3, 1), interval = "confidence"),
      exp(-outer(exp(f(query)), c(0.3, 1)))
    )
  },
  Tau = function(x, m, query, f) {
    rho <- function(x) 0.7 * x[, 1]
    a <- rnorm(m)
    b <- rho(x) * a + sqrt(1 - rho(x)^2) * rnorm(m)
    fit <- knn_copula(cbind(m + a / 2, m + b / 2) ~ ., as_table(x))
    list(
      predict(fit, as_table(query), interval = "confidence"),
      2 / pi * asin(rho(query))
    )
  }
)

# The coverage and the mean width, over four means, two sizes and five draws.
coverage <- function(d, target) {
  set.seed(100 + d)
  runs <- expand.grid(mean = seq_along(row_means), n = c(700, 3000), draw = 1:5)
  rowMeans(mapply(
    function(f, n) {
      x <- matrix(runif(n * d), n)
      query <- matrix(runif(100 * d), 100)
      result <- suppressWarnings(target(x, f(x), query, f))
      limits <- result[[1]]
      c(
        mean(
          limits$lwr <= result[[2]] & result[[2]] <= limits$upr,
          na.rm = TRUE
        ),
        mean(limits$upr - limits$lwr, na.rm = TRUE)
      )
    },
    row_means[runs$mean],
    runs$n
  ))
}

heading("Coverage on rows", c(paste("d =", 2^(0:3)), "Mean width"))
for (name in names(targets)) {
  cells <- vapply(2^(0:3), coverage, c(0, 0), targets[[name]])
  report(name, cells[1, ], mean(cells[2, ]))
}

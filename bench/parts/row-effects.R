# The parts on what tuned fits on rows say beyond a prediction: effects, tests,
# and intervals for chances, slopes and dependence.

# From a linear predictor, each draws a response; `mean` gives the estimand.
effect_fitters <- list(
  knn_cdf = list(fit = "knn_cdf", draw = \(m) rnorm(m, m), mean = identity),
  knn_linear = list(
    fit = "knn_linear",
    draw = \(m) rnorm(m, m),
    mean = identity
  ),
  classes = list(
    fit = "knn_cdf",
    draw = \(m) runif(m) < plogis(m),
    mean = plogis
  ),
  survival = list(
    fit = "knn_survival",
    draw = function(m) {
      event <- rexp(m, exp(m))
      censored <- rexp(m, 0.4)
      survival::Surv(pmin(event, censored), event < censored)
    },
    mean = function(m) exp(-exp(m) / 2),
    times = 0.5
  )
)

# The covariates are confounded, and one is idle.
score_row_effects <- function(seed, draw, n = 800) {
  set.seed(seed)
  design <- names(effect_fitters)[1 + seed %% length(effect_fitters)]
  fitter <- effect_fitters[[design]]
  data <- data.frame(a = runif(n, -1.5, 1.5), idle = rexp(n))
  data$b <- 0.5 * data$a^2 + rnorm(n)
  data$g <- runif(n) < plogis(data$a - data$b / 2)
  base <- tanh(data$a) + 0.4 * data$b + 0.2 * data$a * data$b
  m <- base + 0.6 * data$g
  data$y <- fitter$draw(m)
  rate <- (fitter$mean(m + 1e-6) - fitter$mean(m)) / 1e-6
  truth <- c(
    a = mean(rate * (1 - tanh(data$a)^2 + 0.2 * data$b)),
    b = mean(rate * (0.4 + 0.2 * data$a)),
    g = mean(fitter$mean(base + 0.6) - fitter$mean(base))
  )
  run <- timed({
    fit <- match.fun(fitter$fit)(y ~ ., data)
    effects <- average_effects(fit, names(truth), times = fitter$times)
    drop1(fit, c("idle", "b"))$p.value
  })
  half <- (effects$conf.high - effects$conf.low) / 2
  rows <- stack_rows(list(
    effect_rows(effects$estimate, half, truth),
    test_rows(c(`drop1(), idle` = run$value[1]), c(`drop1(), b` = run$value[2]))
  ))
  cbind(rows, design, seconds = run$seconds)
}

parts[["row-effects"]] <- list(
  title = "Effects and tests on 800 rows",
  cases = seeded(200),
  score = score_row_effects,
  groups = c("design", "term"),
  traits = "design"
)

# Functions of a matrix of uniform covariates.
row_means <- list(
  function(x) rowSums(sin(4 * x) - 0.4) / sqrt(ncol(x)),
  function(x) sin(5 * x[, 1]) + x[, 1] * x[, min(2, ncol(x))] - 0.4,
  function(x) drop((x - 0.5) %*% (1 / seq_len(ncol(x)))),
  function(x) 1.5 * exp(-4 * rowSums((head(x, c(NA, 2)) - 0.4)^2)) - 0.7
)

# Each draws responses around `f(x)`, and gives the intervals at the rows of the
# matrix `new`, and the truth there.
interval_targets <- list(
  `CDF of a count` = function(x, f, new) {
    fit <- knn_cdf(y ~ ., data.frame(x, y = rpois(f(x), 1.5 * exp(f(x)))))
    list(
      predict(fit, data.frame(new), "cdf", 0:2, interval = "confidence"),
      outer(1.5 * exp(f(new)), 0:2, function(mean, at) ppois(at, mean))
    )
  },
  slopes = function(x, f, new) {
    fit <- knn_linear(y ~ ., data.frame(x, y = rnorm(f(x), f(x), 0.5)))
    slope <- function(step) (f(sweep(new, 2, step, "+")) - f(new)) / 1e-6
    list(
      predict(fit, data.frame(new), "gradient", interval = "confidence"),
      apply(diag(1e-6, ncol(x)), 1, slope)
    )
  },
  tau = function(x, f, new) {
    rho <- function(x) 0.7 * x[, 1]
    a <- rnorm(nrow(x))
    b <- rho(x) * a + sqrt(1 - rho(x)^2) * rnorm(nrow(x))
    fit <- knn_copula(cbind(f(x) + a / 2, f(x) + b / 2) ~ ., data.frame(x))
    list(
      predict(fit, data.frame(new), interval = "confidence"),
      2 / pi * asin(rho(new))
    )
  }
)

score_row_intervals <- function(seed, draw) {
  set.seed(seed)
  target <- names(interval_targets)[1 + seed %% 3]
  d <- 2^(seed %% 4)
  n <- sample(c(700, 3000), 1)
  uniform <- function(n) matrix(runif(n * d), n, dimnames = list(NULL, 1:d))
  f <- sample(row_means, 1)[[1]]
  run <- timed(interval_targets[[target]](uniform(n), f, uniform(100)))
  got <- run$value[[1]]
  truth <- run$value[[2]]
  data.frame(
    target,
    d,
    n,
    loss = sqrt(mean((got$fit - truth)^2)),
    coverage = mean(got$lwr <= truth & truth <= got$upr, na.rm = TRUE),
    width = mean(got$upr - got$lwr, na.rm = TRUE),
    unanswered = anyNA(got$lwr + got$upr),
    seconds = run$seconds
  )
}

parts[["row-intervals"]] <- list(
  title = "Chances, slopes and dependence on 700 or 3,000 rows",
  cases = seeded(180),
  score = score_row_intervals,
  groups = c("target", "d"),
  traits = c("target", "d", "n")
)

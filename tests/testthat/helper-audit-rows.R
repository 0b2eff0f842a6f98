# The audit's problems on rows. See helper-audit.R.

# Each family turns the covariates' effect into a response, with `draw`, and
# into the estimand, with `truth`. `constant` estimates it without covariates,
# and `ask` holds the arguments with which predict() does so with them.
audit_responses <- local({
  by_mean <- function(draw, truth) {
    list(
      draw = function(effect) draw(length(effect), truth(effect), effect),
      truth = truth,
      constant = function(y) mean(y),
      fitters = c(knn_cdf = 2, knn_linear = 1, kernel_smooth = 1)
    )
  }
  by_class <- function(chances) {
    list(
      draw = function(effect) {
        below <- t(apply(chances(effect), 1, cumsum))
        factor(LETTERS[1 + rowSums(runif(length(effect)) > below)])
      },
      truth = chances,
      constant = function(y) prop.table(table(y)),
      fitters = c(knn_cdf = 3, kernel_smooth = 1),
      ask = list(type = "prob")
    )
  }
  softmax <- function(...) {
    odds <- exp(cbind(...))
    odds / rowSums(odds)
  }
  horizon <- 0.8 # near the median time
  list(
    gaussian = by_mean(function(n, mean, effect) rnorm(n, mean), identity),
    uneven = by_mean(
      function(n, mean, effect) rnorm(n, mean, 2 * plogis(effect)),
      identity
    ),
    skewed = by_mean(
      function(n, mean, effect) mean * rlnorm(n, -0.8^2 / 2, 0.8),
      function(effect) 1000 * exp(effect / 2)
    ),
    counts = by_mean(
      function(n, mean, effect) rpois(n, mean),
      function(effect) 2 * exp(effect / 2)
    ),
    masses = by_mean(
      function(n, mean, effect) {
        chance <- plogis(effect)
        rbinom(n, 1, chance) * rgamma(n, 3, 3) * mean / chance
      },
      function(effect) plogis(effect) * exp(effect / 4)
    ),
    outliers = list(
      draw = function(effect) effect + wild_noise(length(effect)),
      truth = identity,
      constant = function(y) median(y),
      fitters = c(knn_cdf = 3, kernel_smooth = 1),
      ask = list(type = "quantile", probs = 0.5)
    ),
    binary = by_class(function(effect) softmax(A = 0, B = effect)),
    classes = by_class(function(effect) {
      softmax(A = 0, B = effect, C = abs(effect) - 1, D = -effect / 2 - 2.5)
    }),
    survival = list(
      draw = function(effect) {
        time <- rweibull(length(effect), 1.5, exp(-effect / 2))
        censored <- rexp(length(effect), 0.4)
        survival::Surv(pmin(time, censored), time <= censored)
      },
      truth = function(effect) {
        pweibull(horizon, 1.5, exp(-effect / 2), lower.tail = FALSE)
      },
      constant = function(y) {
        summary(survival::survfit(y ~ 1), times = horizon, extend = TRUE)$surv
      },
      fitters = c(knn_survival = 1),
      ask = list(times = horizon)
    )
  )
})

# From 30 rows to 300,000.
audit_rows <- function(size, surface = "curves") {
  n <- round(30 * size)
  design <- audit_design(surface)
  family <- sample(names(audit_responses), 1)
  response <- audit_responses[[family]]
  fitter <- one_of(response$fitters)
  missing <- one_of(none = 6, dropped = 1, passed = 1)
  drawn <- audit_covariates(design, n, missing != "none")
  data <- drawn$table
  data$y <- response$draw(design$signal * audit_effect(design, drawn$at))
  truth <- response$truth(design$signal * audit_effect(design, drawn$query_at))
  used <- missing == "passed" | complete.cases(drawn$table)
  constant <- response$constant(data$y[used])
  classes <- if (is.factor(data$y)) names(which(constant > 0))
  if (!is.null(classes)) {
    # A class that was never seen has no column of predictions.
    truth <- truth[, classes]
    constant <- rep(constant[classes], each = audit_queries)
  }
  about <- list(
    kind = "rows",
    form = fitter,
    storage = "rows",
    family = family,
    n = n,
    size = size,
    missing = missing,
    nodes = "rows"
  )
  c(
    audit_fields(design, about),
    list(
      data = data,
      queries = drawn$queries,
      truth = truth,
      constant = constant,
      fit = function(data, terms) {
        action <- if (missing == "passed") na.pass else na.omit
        match.fun(fitter)(reformulate(terms, "y"), data, na.action = action)
      },
      predict = function(fit) {
        asked <- list(fit, drawn$queries, interval = "confidence")
        limits <- do.call(predict, c(asked, response$ask))
        limits <- limits[c("fit", "lwr", "upr")]
        if (is.null(classes)) limits else lapply(limits, \(x) x[, classes])
      },
      shuffle = function(data) data[sample(nrow(data)), ]
    )
  )
}

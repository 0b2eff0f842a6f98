# Tuning a nearest-neighbour fit by leaving rows out.
#
# The trend and the covariates' first weights come first. The scale and the
# trend's weight are then chosen, the weights follow their gradient, and the
# degree and ridge are chosen. One search for neighbours serves several k.

tuning_control <- list(
  # The weights are learned among this many rows, and k among this many.
  rows = c(weights = 2e4, k = 2e5),
  # A row's twins are all its neighbours, so few distinct rows need few rows.
  twins = 2000,
  # A quarter of the rows are predicted, but no more than this many.
  held = 2000,
  # The weights fall to (1 - taper)^2 at the k-th neighbour.
  taper = 0.9,
  # A plane's ridge is eased by this factor at a time.
  ridge_step = 6,
  most_k = c(weights = 2500, k = 10000)
)

# Where tuning starts: the degree, a plane's ridge, and the weight of each of a
# trend's scores, beside 1 for the leading covariate; and the fewest rows to
# predict. Survival gets no plane, so its trend has more to do. A copula's
# margins have lost their trend, and its dependence shows only in many rows.
tuning_starts <- list(
  knn_cdf = list(degree = 1, ridge = 0.6, trend = 1 / 3, held = 600),
  knn_linear = list(degree = 1, ridge = 0, held = 600),
  knn_survival = list(degree = 0, ridge = 0, trend = 4, held = 600),
  knn_copula = list(
    degree = 0,
    ridge = 0.3,
    trend = c(0.3, 0.3, 3),
    held = 2000
  ),
  kernel_smooth = list(degree = 1, ridge = 0.1, held = 600)
)

tune_neighbours <- function(model, estimator, settings) {
  n <- nrow(model$x)
  if (!worth_tuning(model)) {
    ones <- stats::setNames(rep(1, ncol(model$x)), model$coding$names)
    flat <- list(tuned = TRUE, k = n, weights = ones)
    return(list(settings = utils::modifyList(as_given(settings, "sd"), flat)))
  }
  sorted <- sample_order(model)
  most <- useful_rows(model)
  found <- tune_metric(model, estimator, settings, sorted, most)
  best <- found$best
  search <- found$search
  path <- search$path()
  best[c("bias", "slope_bias")] <- measure_bias(
    best,
    model,
    sorted,
    found$trend,
    search$size
  )
  if (most > search$size) {
    size <- min(most, tuning_control$rows[["k"]])
    best$k <- grown_k(best, size / search$size)
    trial <- new_trial(
      model,
      sorted,
      found$trend,
      size,
      tuning_control$held / 2
    )
    scorer <- new_scorer(model, estimator, trial, found$trend)
    search <- neighbour_search(trial, scorer, max(path$trial))
    best <- search$try(best, 2^(1:-1 / 2))
    path <- rbind(path, search$path())
  }
  best <- resized(best, model$coding, n / search$size, n)
  loss <- list(
    name = search$name,
    fit = best$loss,
    constant = search$constant(best)
  )
  trend <- found$trend
  if (!any(best$trend > 0) && is.null(c(trend$splits, trend$left))) {
    trend <- best$trend <- NULL
  }
  best[c("estimator", "loss", "relative")] <- NULL
  list(settings = best, trend = trend, path = path, loss = loss)
}

useful_rows <- function(model) {
  min(nrow(model$x), tuning_control$twins * nrow(distinct_queries(model$x)$x))
}

# More rows bear more neighbours, at the rate that is best for a smooth truth.
grown_k <- function(settings, by) {
  settings$k * by^(4 / (4 + leading_count(settings$relative)))
}

# Returns the `best` settings on a sample, their `trend`, and the `search`.
tune_metric <- function(
  model,
  estimator,
  settings,
  sorted,
  most = useful_rows(model)
) {
  coding <- model$coding
  p <- length(coding$names)
  start <- tuning_starts[[estimator]]
  classes <- is_classified(model, estimator)
  scored <- classes ||
    estimator == "knn_copula" ||
    (p > 1 && !estimator %in% c("knn_linear", "kernel_smooth"))
  trend <- if (scored || p > metric_control$covariates) {
    fit_row_trend(
      model,
      if (is.null(model$response$levels)) estimator else "knn_cdf",
      sorted
    )
  }
  importance <- if (is.null(trend)) numeric(p) else trend_importance(trend, p)
  trend <- if (scored) trend
  held <- clamp(most %/% 4, start$held, tuning_control$held)
  trial <- new_trial(
    model,
    sorted,
    trend,
    min(most, tuning_control$rows[["weights"]]),
    held
  )
  scorer <- new_scorer(model, estimator, trial, trend)
  search <- neighbour_search(trial, scorer)
  degrees <- if (is.null(settings$degree)) scorer$degrees else settings$degree
  degrees <- if (classes) 0 else degrees
  scales <- if (settings$scale == "auto") c("sd", "rank") else settings$scale
  settings[c("estimator", "tuned", "scale", "degree", "taper")] <- list(
    estimator,
    TRUE,
    scales[1],
    clamp(start$degree, min(degrees), max(degrees)),
    tuning_control$taper
  )
  settings$ridge <- settings$degree * start$ridge
  weights <- first_weights(settings, trial, scorer, coding, importance)
  scores <- seq_along(weights) <= ncol(trial$scores)
  weigh <- function(settings, weights = settings$relative) {
    with_weights(settings, weights, trial, coding)
  }
  led <- replace(weights, scores, as.double(start$trend))
  best <- search$try(weigh(settings, led / max(led, 1)))
  if (length(scales) > 1 && coding$d > 0) {
    best <- search$best(
      best,
      search$try(weigh(replace(best, "scale", scales[2])), 1)
    )
  }
  best <- choose_ridge(best, search)
  best <- search$best(
    best,
    search$try(
      follow_gradient(best, trial, scorer, coding),
      c(1, 1 / k_stride)
    ),
    harmless
  )
  fewer <- pruned(best$relative)
  if (!identical(fewer, best$relative)) {
    best <- search$best(best, search$try(weigh(best, fewer), 1), harmless)
  }
  best <- search$try(best, 2^(1:-1 / 2), best$loss)
  # A plane that wanted its ridge eased is clearly of use.
  if (length(degrees) > 1 && best$ridge == best$degree * start$ridge) {
    other <- replace(
      best,
      c("degree", "ridge"),
      as.list((1 - best$degree) * c(1, start$ridge))
    )
    best <- search$best(
      best,
      search$try(other, if (best$degree == 1) 1 / k_stride else c(k_stride, 1))
    )
  }
  list(best = best, trend = trend, search = search)
}

# A relative rise in loss that is worth a simpler fit.
harmless <- 1e-3

# Eases the ridge for as long as that helps.
choose_ridge <- function(best, search) {
  for (step in seq_len(2 * (best$ridge > 0))) {
    eased <- search$try(
      replace(best, "ridge", best$ridge / tuning_control$ridge_step),
      1
    )
    if (!improves(eased$loss, best$loss)) {
      break
    }
    best <- eased
  }
  best
}

# try() gives settings their best k and its loss. It starts from the decreasing
# multiples `around` of their own k, if they have one.
neighbour_search <- function(trial, scorer, done = 0) {
  tried <- list()
  size <- length(trial$rows)
  most <- min(size - 1, tuning_control$most_k[[1 + (done > 0)]])
  try <- function(settings, around, known = NULL) {
    if (is.null(settings[["k"]])) {
      settings$k <- 3 * sqrt(most)
      around <- c(1.3, 0.6)
    }
    found <- best_k(
      trial$fit(settings, scorer$y),
      around,
      known,
      most,
      trial,
      scorer
    )
    row <- c(
      found[c("loss", "k")],
      trial = done + length(tried) + 1,
      settings[c("scale", "degree", "ridge")]
    )
    tried[[length(tried) + 1]] <<- lapply(row, rep_len, length(found$k))
    best <- lapply(found, `[`, first_best(found$loss))
    replace(settings, names(best), best)
  }
  constant <- function(settings) {
    if (!is.null(scorer$constant)) {
      return(scorer$constant)
    }
    settings[c("degree", "weights")] <- list(0, 0 * settings$weights)
    settings$trend <- if (!is.null(settings$trend)) 0 * settings$trend
    sum(trial$weight * scorer$losses(trial$fit(settings, scorer$y), 1))
  }
  list(
    try = try,
    constant = constant,
    path = function() path_table(tried),
    best = function(a, b, allowed = -1e-7) {
      if (improves(b$loss, a$loss, -allowed)) b else a
    },
    name = scorer$name,
    size = size
  )
}

# Past the best k so far, the next is this many times larger or smaller.
k_stride <- 1.8

# The `k` that were tried, until the best was inside, with their `loss` and for
# classes their `trust`.
best_k <- function(fit, around, known, most, trial, scorer) {
  least <- min(most, least_k(fit))
  centre <- fit$tuning[["k"]]
  found <- if (!is.null(known)) {
    list(k = centre, loss = known, trust = fit$tuning$trust)
  }
  repeat {
    new <- setdiff(clamp(round(centre * around), least, most), found$k)
    if (length(new) == 0) {
      return(found)
    }
    losses <- scorer$losses(fit, new)
    found$k <- c(found$k, new)
    found$loss <- c(found$loss, trial$weight %*% losses)
    found$trust <- c(found$trust, attr(losses, "trust"))
    centre <- found$k[first_best(found$loss)]
    if (length(around) == 1 || !centre %in% range(found$k)) {
      return(found)
    }
    around <- c(if (centre == max(found$k)) k_stride else 1 / k_stride, 1)
  }
}

# Tapered neighbours count for about half their number. A plane with no ridge
# needs several for each slope.
least_k <- function(fit) {
  each <- if (fit$tuning$ridge == 0) 4 else 1
  8 + fit$tuning$degree * each * length(fit$space$plane)
}

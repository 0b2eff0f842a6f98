# Tuning a nearest-neighbour fit by leaving rows out.
#
# The trend, the choice of covariates and their first weights come first. The
# scale is then chosen, the weights follow their gradient, and the ridge and the
# other degree are tried. One search for neighbours serves several k.

tuning_control <- list(
  # The weights are learned among this many rows, and k among this many.
  rows = c(weights = 2e4, k = 2e5),
  # A row's twins are all its neighbours, so few distinct rows need few rows.
  twins = 2000,
  # The fewest rows that are predicted, and the most in those two searches.
  held = c(least = 300, weights = 2000, k = 3000),
  # A neighbour costs this much work, and 1 for each coordinate. One trial in
  # each search may take this much for each row of the data.
  work = c(neighbour = 4, weights = 900, k = 1500),
  # The weights fall to (1 - taper)^2 at the k-th neighbour.
  taper = 0.9,
  # A plane's ridge is eased by this factor at a time, and more often than is
  # usual only while each step halves the loss.
  ridge_step = 6,
  ridge_steps = c(usual = 2, most = 12),
  # Neighbourhoods are no larger than this in those two searches.
  most_k = c(weights = 2500, k = 10000)
)

# Where tuning starts: the degree, a plane's ridge, and the weight of each of a
# trend's scores, beside 1 for the leading covariate. Survival gets no plane, so
# its trend has more to do, and a copula's margins have lost their trend.
#
# A quarter of the rows are `held` out, but at least this many, as far as the
# work allows when it is multiplied by the `effort`. Slopes, censored times and
# dependence show only in many rows.
tuning_starts <- list(
  knn_cdf = list(
    degree = 1,
    ridge = 0.6,
    trend = 1 / 3,
    held = 600,
    effort = 1
  ),
  knn_linear = list(degree = 1, ridge = 0, held = 1500, effort = 3),
  knn_survival = list(
    degree = 0,
    ridge = 0,
    trend = 4,
    held = 1500,
    effort = 3
  ),
  knn_copula = list(
    degree = 0,
    ridge = 0.3,
    trend = c(0.3, 0.3, 3),
    held = 2000,
    effort = 20
  ),
  kernel_smooth = list(degree = 1, ridge = 0.1, held = 600, effort = 1)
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
  size <- min(most, tuning_control$rows[["k"]])
  best$k <- grown_k(best, size / search$size)
  held <- min(
    cheap_held(
      best,
      min(size, search$size) * tuning_starts[[estimator]]$effort,
      "k"
    ),
    size
  )
  same <- size == search$size && held <= length(search$trial$held)
  if (!same) {
    trial <- new_trial(model, sorted, found$trend, size, held)
    scorer <- new_scorer(model, estimator, trial, found$trend)
    search <- neighbour_search(trial, scorer, search$path(), "k")
  }
  best <- search$try(best, 2^(1:-1 / 2), same)
  best[c("bias", "slope_bias")] <- measure_bias(
    best,
    model,
    sorted,
    found$trend,
    size
  )
  best <- resized(best, model$coding, n / search$size, n)
  loss <- list(
    name = search$scorer$name,
    fit = best$loss - best$charge,
    constant = search$constant(best)
  )
  trend <- found$trend
  if (!any(best$trend > 0) && is.null(c(trend$splits, trend$left))) {
    trend <- best$trend <- NULL
  }
  best[c("estimator", "loss", "charge", "parts", "relative")] <- NULL
  list(settings = best, trend = trend, path = search$path(), loss = loss)
}

# How many of `size` rows to predict in the search for the weights or for k. A
# large k makes each dear, and also makes the loss flat, so that few will do.
cheap_held <- function(settings, size, stage, most = Inf) {
  work <- tuning_control$work
  each <- settings$k * (work[["neighbour"]] + sum(settings$relative > 0))
  held <- tuning_control$held
  clamp(
    round(work[[stage]] * size / each),
    held[["least"]],
    min(most, held[[stage]])
  )
}

useful_rows <- function(model) {
  min(nrow(model$x), tuning_control$twins * nrow(distinct_queries(model$x)$x))
}

# More rows bear more neighbours, at the rate that is best for a smooth truth.
grown_k <- function(settings, by) {
  settings$k * by^(4 / (4 + leading_count(settings$relative)))
}

# Returns the `best` settings on a sample and their `search`, with what
# screen_covariates() found.
tune_metric <- function(
  model,
  estimator,
  settings,
  sorted,
  most = useful_rows(model),
  screen = screen_covariates(model, estimator, sorted)
) {
  start <- tuning_starts[[estimator]]
  size <- min(most, tuning_control$rows[["weights"]])
  search_on <- function(held, path = NULL) {
    trial <- new_trial(model, sorted, screen$trend, size, held)
    neighbour_search(
      trial,
      new_scorer(model, estimator, trial, screen$trend),
      path
    )
  }
  search <- search_on(tuning_control$held[["least"]])
  trial <- search$trial
  scorer <- search$scorer
  free <- is.null(settings$degree) || is_classified(model, estimator)
  degrees <- if (free) scorer$degrees else settings$degree
  scales <- if (settings$scale == "auto") fair_scales(trial) else settings$scale
  settings <- list(
    estimator = estimator,
    tuned = TRUE,
    scale = scales[1],
    degree = clamp(start$degree, min(degrees), max(degrees)),
    taper = tuning_control$taper
  )
  settings$ridge <- settings$degree * start$ridge
  best <- search$try(starting_among(screen$evident, settings, screen, search))
  held <- cheap_held(
    best,
    size * start$effort,
    "weights",
    max(most %/% 4, start$held)
  )
  if (min(held, size) > length(trial$held)) {
    search <- search_on(held, search$path())
    best <- search$try(best, 1)
  }
  best <- admit_others(best, settings, screen, search)
  if (length(scales) > 1 && model$coding$d > 0) {
    ranked <- with_weights(
      replace(best, "scale", scales[2]),
      best$relative,
      trial
    )
    best <- search$best(best, search$try(ranked, 1))
  }
  best <- weigh_missed(choose_weights(best, search), screen$missed, search)
  best <- choose_ridge(best, search)
  # A plane that wanted its ridge eased is clearly of use.
  if (length(degrees) > 1 && best$ridge == best$degree * start$ridge) {
    best <- search$best(best, other_degree(best, start$ridge, search))
  }
  c(screen, list(best = best, search = search))
}

choose_weights <- function(best, search) {
  trial <- search$trial
  moved <- search$try(
    follow_gradient(best, trial, search$scorer),
    c(1, 1 / k_stride)
  )
  best <- search$best(best, moved)
  simpler <- function(weights, around, ...) {
    if (identical(weights, best$relative)) {
      return(best)
    }
    search$best(
      best,
      search$try(with_weights(best, weights, trial), around),
      ...
    )
  }
  best <- simpler(pruned(best$relative), c(k_stride, 1), harmless)
  # A trend that has found nothing still bends the plane.
  weak <- seq_along(best$relative) <= ncol(trial$scores) &
    best$relative < metric_control$weak_trend
  simpler(replace(best$relative, weak, 0), 1)
}

# A plane bears more neighbours than a constant does.
other_degree <- function(settings, ridge, search) {
  settings$degree <- 1 - settings$degree
  settings$ridge <- settings$degree * ridge
  search$try(
    settings,
    if (settings$degree == 1) c(k_stride, 1) else 1 / k_stride
  )
}

# A relative rise in loss that is worth a simpler fit.
harmless <- 2e-3

# Eases the ridge for as long as that helps.
choose_ridge <- function(best, search) {
  steps <- tuning_control$ridge_steps
  for (step in seq_len(steps[["most"]] * (best$ridge > 0))) {
    eased <- search$try(
      replace(best, "ridge", best$ridge / tuning_control$ridge_step),
      1
    )
    if (!improves(eased$loss, best$loss)) {
      break
    }
    noiseless <- eased$loss < best$loss / 2
    best <- eased
    if (step >= steps[["usual"]] && !noiseless) {
      break
    }
  }
  best
}

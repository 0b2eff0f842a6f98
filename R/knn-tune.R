# Tuning a nearest-neighbour fit by leaving rows out.
#
# For each scale, the covariates are weighted by the root mean square of their
# local slopes, less what noise alone would give, and that is repeated under the
# new weights. The best degree and ridge are then found, and single weights are
# adjusted while the score improves. One search serves every k.

most_trial_rows <- 2e5

tune_neighbours <- function(model, estimator, settings) {
  n <- nrow(model$x)
  names <- model$coding$names
  settings[c("estimator", "tuned", "weights")] <- list(
    estimator,
    TRUE,
    stats::setNames(rep(1, length(names)), names)
  )
  if (!worth_tuning(model)) {
    settings <- utils::modifyList(
      as_given(settings, "sd"),
      list(tuned = TRUE, k = n)
    )
    return(list(settings = settings[names(settings) != "estimator"]))
  }
  # A row's twins are all its neighbours, so few distinct rows need few rows.
  most <- 2000 * nrow(distinct_queries(model$x)$x)
  trial <- new_trial(model, min(most, 20000), if (n > 2000) 2000 else 1000)
  scorer <- new_scorer(model, estimator, trial)
  degrees <- if (is.null(settings$degree)) scorer$degrees else settings$degree
  search <- neighbour_search(trial, scorer)
  scales <- if (settings$scale == "auto") c("sd", "rank") else settings$scale
  best <- search$best(lapply(
    utils::head(scales, 1 + (model$coding$d > 0)),
    function(scale) {
      settings[c("scale", "degree", "ridge")] <- list(
        scale,
        max(degrees),
        max(degrees) * 0.05
      )
      settings$taper <- scorer$taper
      learn_weights(settings, trial, scorer, search, model$coding$d)
    }
  ))
  best <- choose_degree(best, degrees, search, estimator)
  best <- adjust_weights(best, search)
  best <- choose_degree(best, degrees, search, estimator)
  path <- search$path()
  # The metric was learned on a sample, and more rows bear more neighbours.
  grow <- function(k, rows) {
    k * (rows / nrow(trial$y))^(4 / (4 + leading_count(best$weights)))
  }
  if (min(n, most) > nrow(trial$y)) {
    best$k <- grow(best$k, min(n, most, most_trial_rows))
    trial <- new_trial(model, min(most, most_trial_rows), 1000)
    scorer <- new_scorer(model, estimator, trial)
  }
  search <- neighbour_search(trial, scorer, max(path$trial))
  best <- search$try(best, 2^(2:-2 / 3))
  constant <- utils::modifyList(
    best,
    list(degree = 0, weights = 0 * best$weights)
  )
  loss <- list(
    name = scorer$name,
    fit = best$loss,
    constant = scorer$losses(trial$fit(constant, scorer$y), 1)
  )
  if (ncol(scorer$y) == 1) {
    best$bias <- measure_bias(best, trial)
  }
  best$k <- as.integer(min(round(grow(best$k, n)), n - 1))
  list(
    settings = best[!names(best) %in% c("estimator", "loss")],
    path = rbind(path, search$path()),
    loss = loss
  )
}

# try() gives settings their best k and its loss. It starts from the decreasing
# multiples `around` of their own k, if they have one.
neighbour_search <- function(trial, scorer, done = 0) {
  tried <- list()
  most <- min(nrow(trial$y) - 1, if (done > 0) 10000 else 2500)
  try <- function(settings, around = 2^(1:-1 / 1.5)) {
    fit <- trial$fit(settings, scorer$y)
    least <- min(most, 5 + settings$degree * min(fit$space$columns, 10))
    centre <- settings[["k"]]
    if (is.null(centre)) {
      centre <- 2 * sqrt(most)
      around <- 2^(1:-2)
    }
    ks <- loss <- NULL
    repeat {
      new <- unique(clamp(round(centre * around), least, most))
      new <- new[!new %in% ks]
      if (length(new) == 0) {
        break
      }
      ks <- c(ks, new)
      loss <- c(loss, scorer$losses(fit, new))
      centre <- ks[first_best(loss)]
      if (length(around) == 1 || (centre > min(ks) && centre < max(ks))) {
        break
      }
      around <- if (centre == max(ks)) c(1.6, 1) else c(1, 1 / 1.6)
    }
    tried[[length(tried) + 1]] <<- lapply(
      c(
        list(loss = loss, k = ks, trial = done + length(tried) + 1),
        settings[c("scale", "degree", "ridge")]
      ),
      rep_len,
      length(ks)
    )
    settings[c("k", "loss")] <- list(centre, loss[ks == centre])
    settings
  }
  list(
    try = try,
    path = function() path_table(tried),
    best = function(all) all[[first_best(vapply(all, `[[`, 0, "loss"))]],
    size = length(trial$held)
  )
}

learn_weights <- function(settings, trial, scorer, search, d) {
  # Ranks spread less than z-scores, and a category should count the same.
  x <- trial$scaled(settings$scale)
  spread <- vapply(seq_len(d), function(k) stats::sd(x[, k]), 0)
  settings$weights[seq_len(d)] <- 1 / pmax(spread, 1e-3 * max(spread, 0))
  settings$weights[!is.finite(settings$weights)] <- 0
  unit <- settings$weights
  if (length(unit) == 1) {
    return(search$try(settings))
  }
  for (round in 1:3) {
    slopes <- slope_sizes(settings, trial, scorer) / unit
    slopes[!is.finite(slopes)] <- 0
    if (max(slopes) == 0) {
      break
    }
    settings$weights <- unit * pmax(slopes / max(slopes), 0.02)
  }
  last <- search$try(settings)
  pruned <- last
  pruned$weights[last$weights < 0.05 * unit] <- 0
  softer <- last
  softer$weights <- sqrt(last$weights * unit)
  others <- list(softer, if (!identical(pruned, last)) pruned)
  best <- search$best(c(
    lapply(Filter(Negate(is.null), others), search$try),
    list(last)
  ))
  best$unit <- unit
  best
}

# Each covariate's typical slope, per unit of its scaled value.
slope_sizes <- function(settings, trial, scorer) {
  n <- nrow(trial$y)
  columns <- sum(settings$weights > 0)
  settings[c("estimator", "degree", "ridge", "taper")] <- list(
    "knn_cdf",
    1,
    0,
    0
  )
  k <- as.integer(min(n - 1, max(4 * columns + 10, 2 * sqrt(n))))
  fit <- trial$fit(settings, scorer$targets)
  fit$queries <- take_rows(fit$queries, utils::head(trial$held, 400))
  local <- run_request(
    fit$queries,
    new_request(fit, "slopes", k = k, own_ridge = 1)
  )$value
  means <- matrix(colMeans(local, na.rm = TRUE), columns)
  signal <- pmax(means[, 1] - means[, 2], means[, 1] / 50)
  sizes <- 0 * settings$weights
  sizes[settings$weights > 0] <- sqrt(signal) *
    settings$weights[settings$weights > 0]
  # A covariate that is constant in every neighbourhood keeps its standing.
  lost <- !is.finite(sizes)
  sizes[lost] <- settings$weights[lost] * max(sqrt(signal), 0, na.rm = TRUE) / 2
  sizes
}

choose_degree <- function(best, degrees, search, estimator) {
  other <- function(degree, ridge) {
    search$try(replace(best, c("degree", "ridge"), list(degree, ridge)))
  }
  if (estimator == "knn_linear") {
    return(if (best$ridge == 0) best else other(1, 0))
  }
  ridges <- if (best$degree == 1) best$ridge * c(1 / 6, 6) else 0.3
  search$best(c(
    if (0 %in% degrees && best$degree == 1) list(other(0, 0)),
    list(best),
    if (1 %in% degrees) lapply(ridges, other, degree = 1)
  ))
}

# Doubles or halves each of the largest weights, and revives dropped ones, where
# the score clearly gains.
adjust_weights <- function(best, search) {
  unit <- best$unit
  best$unit <- NULL
  for (k in utils::head(order(-signif(best$weights / unit, 6)), 12)) {
    for (by in c(2.5, 1 / 2.5)) {
      moved <- FALSE
      repeat {
        trial <- best
        trial$weights[k] <- max(
          best$weights[k] * by,
          if (by > 1) 0.15 * unit[k]
        )
        if (trial$weights[k] < 0.03 * unit[k]) {
          trial$weights[k] <- 0
        }
        if (
          identical(trial$weights, best$weights) ||
            trial$weights[k] > 20 * unit[k]
        ) {
          break
        }
        trial <- search$try(trial, 1)
        if (!improves(trial$loss, best$loss, 0.1 / sqrt(search$size))) {
          break
        }
        best <- trial
        moved <- TRUE
      }
      if (moved) {
        break
      }
    }
  }
  best
}

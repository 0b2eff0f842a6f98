# The scores that judge a trial fit.
#
# A scorer has the responses `y` that trial fits hold, and `losses(fit, ks)`, a
# column of each held row's loss for each of some decreasing k. The slopes of
# its `targets` give the covariates their first weights. Those then follow the
# local means of its `guides`, under the settings that `guided()` gives, and
# `pulls(means, n_eff, held, settings)` is the derivative by those means of a
# smooth stand-in for the loss. Bias is measured on the `witness`.

new_scorer <- function(model, estimator, trial, trend) {
  scorer <- if (estimator == "knn_survival") {
    survival_scorer(trial, survival_causes(model))
  } else if (estimator == "knn_copula") {
    copula_scorer(trial, trend, model)
  } else if (!is.null(trend$splits)) {
    class_scorer(class_responses(trend, model, trial$rows), trial)
  } else if (estimator == "knn_cdf" && is.null(model$response$levels)) {
    quantile_scorer(trial, find_masses(model$y))
  } else if (estimator == "kernel_smooth") {
    mean_scorer(kernel_targets(model, trial$y), trial$held)
  } else {
    mean_scorer(response_targets(model, trial$y), trial$held)
  }
  usual <- list(
    degrees = 0,
    guided = identity,
    guides = scorer$targets,
    witness = if (is.null(scorer[["guides"]])) {
      scorer$targets
    } else {
      scorer$guides
    },
    pulls = function(means, n_eff, held, settings) {
      means - scorer$targets[held, ]
    }
  )
  utils::modifyList(usual, scorer)
}

# `loss` is a function of a statistic's values at the held rows, and their
# n_eff. It may give several columns, which are averaged.
losses_by_k <- function(fit, ks, statistic, loss, ...) {
  request <- new_request(fit, statistic, k = as.integer(ks), ...)
  local <- run_request(fit$queries, request)
  width <- ncol(local$value) / length(ks)
  at_k <- function(i) {
    values <- local$value[, (i - 1) * width + seq_len(width), drop = FALSE]
    losses <- rowMeans(cbind(loss(values, local$n_eff[, i])))
    # A row that is alone in its stratum cannot tell one setting from another.
    replace(losses, local$n_eff[, i] == 0, 0)
  }
  matrix(vapply(seq_along(ks), at_k, local$n_eff[, 1]), ncol = length(ks))
}

mean_scorer <- function(y, held) {
  list(
    name = if (ncol(y) > 1) "Brier score" else "mean squared error",
    y = y,
    targets = y,
    losses = function(fit, ks) {
      losses_by_k(fit, ks, "mean", function(means, n_eff) {
        ncol(y) * (means - y[held, ])^2
      })
    }
  )
}

# The trust in the trend that is tried, in rows' worth of evidence.
trust_grid <- 2^c(-1, 0.5, 2, 3.5, 5, 8)

# More neighbours than this many times the root of the rows correct nothing that
# the trend has missed.
most_correcting <- 3

# The share of its standard error that a gain over the trend must exceed.
caution <- 0.7

# Unless the fit's settings fix the trust, each k gets its best.
class_scorer <- function(y, trial) {
  classes <- seq_len(ncol(y) / 2)
  observed <- y[trial$held, classes, drop = FALSE]
  chances <- y[trial$held, -classes, drop = FALSE]
  alone <- -log(rowSums(observed * chances))
  list(
    name = "log loss",
    y = y,
    targets = y[, classes] - y[, -classes],
    guides = y,
    most_k = most_correcting * sqrt(nrow(y)),
    alone = sum(trial$weight * alone),
    constant = {
      shares <- colSums(trial$weight * observed)
      -sum(shares[shares > 0] * log(shares[shares > 0]))
    },
    losses = function(fit, ks) {
      chosen <- charged <- NULL
      trusts <- if (isTRUE(fit$tuning$fixed)) fit$tuning$trust else trust_grid
      losses <- losses_by_k(fit, ks, "mean", function(means, n_eff) {
        counts <- replace(n_eff * means, is.na(means), 0)
        each <- lapply(trusts, function(trust) {
          -log(rowSums(observed * corrected_chances(chances, counts, trust)))
        })
        each <- do.call(cbind, each)
        # The least of many noisy losses flatters bold corrections, so each is
        # charged part of the error of its gain.
        error <- sqrt(drop(trial$weight^2 %*% (each - alone)^2))
        charge <- caution * error
        best <- first_best(drop(trial$weight %*% each) + charge)
        chosen <<- c(chosen, trusts[best])
        charged <<- c(charged, charge[best])
        each[, best]
      })
      structure(losses, trust = chosen, charge = charged)
    },
    pulls = function(means, n_eff, held, settings) {
      trust <- min(settings$trust, stats::median(trust_grid))
      counts <- n_eff * means
      miss <- corrected_chances(chances[held, , drop = FALSE], counts, trust) -
        observed[held, ]
      cbind(miss, -miss) * n_eff / (counts + trust)
    }
  )
}

# The middle, and tails far enough out to ask for enough neighbours.
scored_quantiles <- c(0.075, 0.5, 0.925)

# The `masses` are those of the whole response.
quantile_scorer <- function(trial, masses) {
  y <- fenced(trial$y, masses$fences)
  p <- rep(scored_quantiles, each = length(trial$held))
  tamed <- cbind(tame_response(y[, 1]))
  pinball <- function(quantiles, n_eff) {
    miss <- y[trial$held] - quantiles
    miss * (p - (miss < 0))
  }
  list(
    name = "pinball loss",
    y = y,
    degrees = 0:1,
    targets = tamed,
    witness = cbind(y, tamed),
    losses = function(fit, ks) {
      fit$masses <- if (fit$tuning$tuned) masses
      losses_by_k(fit, ks, "quantile", pinball, at = scored_quantiles)
    },
    guides = y,
    # The pinball loss grows as a large miss does, not as its square.
    pulls = function(means, n_eff, held, settings) {
      miss <- means - y[held]
      tanh(miss / max(mean(abs(miss), na.rm = TRUE), 1e-300) / 2)
    }
  )
}

# A copula needs each margin's trend gone, and its own variation followed. The
# score is a Gaussian likelihood of the two margins' misses, under their local
# correlation, which is held below this so that one row cannot swamp it.
surest_correlation <- 0.98

copula_scorer <- function(trial, trend, model) {
  y <- copula_responses(trend, model)[trial$rows, , drop = FALSE]
  held <- y[trial$held, , drop = FALSE]
  total <- pmax(summarise_columns(y, TRUE)$sd, 1e-150)
  loss <- function(moments, n_eff) {
    miss <- held - moments[, 1:2]
    miss[is.na(miss)] <- 0
    spread <- sqrt(clamp(colSums(trial$weight * miss^2), 1e-300))
    a <- miss[, 1] / spread[1]
    b <- miss[, 2] / spread[2]
    r <- moments[, 4] / sqrt(moments[, 3] * moments[, 6])
    r <- surest_correlation * replace(r, !is.finite(r), 0)
    joint <- log(1 - r^2) + (a^2 - 2 * r * a * b + b^2) / (1 - r^2)
    # On the scale of a variance, with each row's part to first order.
    mean <- sum(trial$weight * joint)
    exp(sum(log(spread / total)) + mean / 2 - 1) * (1 + (joint - mean) / 2)
  }
  left <- if (is.null(trend)) y else trend$left[trial$rows, ]
  targets <- cbind(left, standardised(left[, 1] * left[, 2]))
  list(
    name = "Gaussian log score",
    y = y,
    degrees = 0:is_continuous(model$y),
    # Margins that keep their trend need neighbours that share it.
    trend = if (!is_continuous(model$y)) c(6, 6, 1),
    targets = targets,
    witness = targets[, 3, drop = FALSE],
    # No plane follows the dependence.
    guided = function(settings) replace(settings, "degree", 0),
    losses = function(fit, ks) losses_by_k(fit, ks, "moments", loss)
  )
}

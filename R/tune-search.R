# The search for bandwidths, for link_smooth() and kernel_smooth().
#
# A common bandwidth is found first, for each scale. Then one setting at a time
# is doubled or halved for as long as the loss falls, and again in half steps.
# A covariate whose window outgrows its range is dropped. Degree 1 starts with
# the proportions that degree 0 found. The least of many noisy losses flatters
# narrow windows, so they are widened at the end while the loss cannot tell.

# `score(settings)` gives the held-out loss as a part for each node or row, and
# `noise(gain)` the standard error of the sum of differences between such parts.
# `numeric` is named by covariate, and `prior` is where the count of
# pseudo-observations starts.
search_bandwidths <- function(settings, score, noise, numeric, size, prior) {
  search <- bandwidth_search(score, noise, numeric)
  scales <- if (settings$scale == "auto") c("sd", "rank") else settings$scale
  if (!any(numeric)) {
    scales <- scales[1]
  }
  degrees <- if (is.null(settings$degree)) 0:any(numeric) else settings$degree
  settings$pseudo_count <- settings$pseudo_count * prior
  settings$tuned <- TRUE
  widen <- scale_bandwidth(numeric)
  starts <- lapply(scales, function(scale) {
    settings[c("scale", "degree")] <- list(scale, 0)
    settings$bandwidth <- ifelse(numeric, size(scale), 0.5)
    follow_move(settings, widen, 2, search$loss)
  })
  even <- search$best(starts)
  best <- flat <- polish(even, numeric, search$loss)
  if (1 %in% degrees) {
    kept <- numeric & is.finite(flat$bandwidth)
    shape <- flat$bandwidth[kept] / even$bandwidth[kept]
    shape <- shape / exp(mean(log(shape)))
    starts <- lapply(starts, function(start) {
      start[c("degree", "ridge")] <- list(1, 0.004)
      start$pseudo_count <- flat$pseudo_count
      start$bandwidth[!numeric] <- flat$bandwidth[!numeric]
      start$bandwidth[kept] <- start$bandwidth[kept] * shape
      follow_move(widen(start, 2), widen, 2, search$loss)
    })
    best <- search$best(starts)
    if (!0 %in% degrees || search$loss(best) < 1.02 * search$loss(flat)) {
      best <- polish(best, numeric, search$loss)
    }
    if (0 %in% degrees && !search$clearly_better(best, flat)) {
      best <- flat
    }
  }
  best <- widest_as_good(best, numeric, search)
  list(settings = best, loss = search$loss(best), path = search$path())
}

widest_as_good <- function(best, numeric, search) {
  wider <- lapply(2^(1:3 / 4), scale_bandwidth(numeric), settings = best)
  too_wide <- Position(
    function(x) search$clearly_better(best, x),
    wider,
    nomatch = length(wider) + 1
  )
  c(list(best), wider)[[too_wide]]
}

# Scores each setting once, and keeps the record.
bandwidth_search <- function(score, noise, numeric) {
  tried <- list()
  scores <- list()
  parts <- function(settings) {
    values <- c(
      settings$degree,
      settings$pseudo_count,
      settings$ridge,
      settings$bandwidth
    )
    key <- paste(c(settings$scale, sprintf("%.8g", values)), collapse = " ")
    if (is.null(scores[[key]])) {
      note_progress(paste("trial fit", length(scores) + 1))
      scores[[key]] <<- score(settings)
      tried[[key]] <<- c(
        list(loss = sum(scores[[key]])),
        settings[c("scale", "degree", "pseudo_count", "ridge")],
        stats::setNames(
          as.list(settings$bandwidth),
          sprintf("h_%s", names(numeric))
        )
      )
    }
    scores[[key]]
  }
  loss <- function(settings) sum(parts(settings))
  clearly_better <- function(a, b, errors = 1 / 2) {
    improves(loss(a), loss(b)) &&
      !isTRUE(loss(b) - loss(a) < errors * noise(parts(a) - parts(b)))
  }
  list(
    parts = parts,
    loss = loss,
    clearly_better = clearly_better,
    best = function(all) {
      Reduce(function(a, b) if (clearly_better(b, a, 1)) b else a, all)
    },
    path = function() path_table(unname(tried))
  )
}

# Tries each setting in turn, in ever finer steps. The fine ones gain little
# loss, but without them windows end too wide and intervals cover less.
polish <- function(
  settings,
  numeric,
  loss,
  steps = c(2, sqrt(2), if (length(numeric) <= 2) 2^0.25)
) {
  moves <- c(
    if (settings$pseudo_count > 0) scale_setting("pseudo_count", 1e-3),
    if (settings$degree == 1) scale_setting("ridge", 1e-6),
    if (sum(numeric) > 1) scale_bandwidth(numeric),
    lapply(seq_along(numeric), function(k) {
      if (numeric[k]) scale_bandwidth(k) else mix_category(k)
    })
  )
  for (by in steps) {
    for (move in moves) {
      settings <- follow_move(settings, move, by, loss)
    }
  }
  drop_covariates(settings, numeric, loss)
}

# Steps one way, or else the other, while the gain is worth having.
follow_move <- function(settings, move, by, loss) {
  for (step in c(by, 1 / by)) {
    taken <- 0
    while (
      taken < 10 && improves(loss(move(settings, step)), loss(settings), 2e-5)
    ) {
      settings <- move(settings, step)
      taken <- taken + 1
    }
    if (taken > 0) {
      break
    }
  }
  settings
}

scale_bandwidth <- function(which) {
  force(which)
  function(settings, by) {
    settings$bandwidth[which] <- settings$bandwidth[which] * by
    settings
  }
}

scale_setting <- function(name, least) {
  function(settings, by) {
    settings[[name]] <- max(settings[[name]] * by^2, least)
    settings
  }
}

# A category's weight moves on the scale of its odds.
mix_category <- function(k) {
  function(settings, by) {
    odds <- stats::qlogis(settings$bandwidth[[k]]) + 2 * log(by)
    settings$bandwidth[k] <- stats::plogis(odds)
    settings
  }
}

drop_covariates <- function(settings, numeric, loss) {
  for (k in seq_along(numeric)) {
    without <- settings
    without$bandwidth[k] <- if (numeric[k]) Inf else 1
    if (!improves(loss(settings), loss(without), 1e-4)) {
      settings <- without
    }
  }
  settings
}

# A first bandwidth for `n` rows of `d` numbers, in standard deviations.
first_width <- function(d, n, kernel) {
  3 * n^(-1 / (4 + d)) * kernel_reach(kernel)
}

# The Gaussian kernel is as wide as the others at this share of their bandwidth.
kernel_reach <- function(kernel) if (kernel == "gaussian") 0.4 else 1

# Settings that predict the mean, for data too small or too flat to search.
constant_settings <- function(settings, numeric) {
  settings$bandwidth <- ifelse(numeric, Inf, 1)
  if (length(numeric) == 0) {
    settings$bandwidth <- Inf
  }
  utils::modifyList(as_given(settings, "sd"), list(tuned = TRUE))
}

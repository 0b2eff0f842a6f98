# The search for k, which judges every other setting too.

# The first k that are tried are these multiples of the root of the rows.
first_ks <- c(3.9, 1.8)

# try() gives settings their best k and its loss. It starts from the decreasing
# multiples `around` of their own k, whose loss may be `known` already. best()
# keeps the first of two settings unless the second is better, or within a
# relative rise that is `allowed`. `before` is the path of earlier searches.
neighbour_search <- function(trial, scorer, before = NULL, stage = "weights") {
  tried <- list()
  done <- max(before$trial, 0)
  size <- length(trial$rows)
  most <- floor(min(size - 1, tuning_control$most_k[[stage]], scorer$most_k))
  try <- function(settings, around, known = FALSE) {
    if (is.null(settings[["k"]])) {
      settings$k <- sqrt(min(size, tuning_control$most_k[[1]]))
      around <- first_ks
    }
    note_progress(paste("trial fit", done + length(tried) + 1))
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
    path = function() rbind(before, path_table(tried)),
    best = function(a, b, allowed = -1e-7) {
      if (improves(b$loss, a$loss, -allowed)) b else a
    },
    trial = trial,
    scorer = scorer,
    size = size
  )
}

# The least of several noisy losses flatters small neighbourhoods. So a loss is
# charged this share of itself, over k and over the root of the rows predicted.
luck <- 12

# Past the best k so far, the next is this many times larger or smaller.
k_stride <- 1.8

# The `k` that were tried, until the best was inside, with their `loss`, the
# `charge` that it includes, each row's loss as `parts`, and for classes their
# `trust`.
best_k <- function(fit, around, known, most, trial, scorer) {
  least <- min(most, least_k(fit))
  centre <- fit$tuning[["k"]]
  found <- if (known) {
    fit$tuning[intersect(
      c("k", "loss", "charge", "trust", "parts"),
      names(fit$tuning)
    )]
  }
  repeat {
    new <- setdiff(clamp(round(centre * around), least, most), found$k)
    if (length(new) == 0) {
      return(found)
    }
    losses <- scorer$losses(fit, new)
    found$k <- c(found$k, new)
    loss <- drop(trial$weight %*% losses)
    charge <- abs(loss) * luck / new / sqrt(nrow(losses))
    if (!is.null(attr(losses, "charge"))) {
      charge <- charge + attr(losses, "charge")
    }
    found$loss <- c(found$loss, loss + charge)
    found$parts <- c(found$parts, lapply(seq_along(new), \(i) losses[, i]))
    found$charge <- c(found$charge, charge)
    found$trust <- c(found$trust, attr(losses, "trust"))
    centre <- found$k[first_best(found$loss)]
    if (
      length(around) == 1 || !centre %in% range(found$k) || is_level(found$loss)
    ) {
      return(found)
    }
    around <- c(if (centre == max(found$k)) k_stride else 1 / k_stride, 1)
  }
}

# A step that gains less than this share of the loss is the last.
level_gain <- 1e-3

is_level <- function(loss) {
  two <- sort(loss)[1:2]
  !improves(two[1], two[2], level_gain)
}

# Tapered neighbours count for about half their number. A plane with no ridge
# needs several for each slope.
least_rows <- c(level = 8, slope = 2, unshrunk = 4)

least_k <- function(fit) {
  each <- least_rows[[if (fit$tuning$ridge == 0) "unshrunk" else "slope"]]
  least_rows[["level"]] + fit$tuning$degree * each * length(fit$space$plane)
}

# The standard error of the difference between the losses of two settings.
gain_error <- function(a, b, weight) {
  gain <- a$parts[[1]] - b$parts[[1]]
  sqrt(sum((weight * (gain - sum(weight * gain)))^2))
}

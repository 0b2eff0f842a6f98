# Samples of rows, and trial fits on them for tuning.

worth_tuning <- function(model) {
  nrow(model$x) >= 5 && ncol(model$x) > 0 && any(t(model$y) != model$y[1, ])
}

# A level with less than this share of the rows is sampled as if it had that
# share, but no more than so many times as often as others.
rare_level <- c(share = 0.02, most = 50)

# The `rows` in an order of which every start is a sample, which depends only on
# their values. A row is in a sample that reaches to some `key` with a chance of
# that key times its `favour`.
sample_order <- function(model) {
  sorted <- value_order(
    model$x[, steady_order(model$coding$names), drop = FALSE],
    model$y,
    row_weights(model)
  )
  n <- length(sorted)
  ends <- summarise_columns(model$x)
  fewest <- rep(n, n)
  for (k in seq_len(ncol(model$x))) {
    x <- model$x[, k]
    if (k <= model$coding$d) {
      x <- match(x, c(ends$low[k], ends$high[k]))
    }
    if (!anyNA(x)) {
      fewest <- pmin.int(fewest, tabulate(x)[x])
    }
  }
  favour <- clamp(
    rare_level[["share"]] * n / fewest[sorted],
    1,
    rare_level[["most"]]
  )
  key <- scramble(seq_len(n)) / favour
  at <- order(key, method = "radix")
  list(rows = sorted[at], key = key[at], favour = favour[at])
}

# The weights by which the first `count` of the `sorted` rows stand for all.
sample_weights <- function(model, sorted, count) {
  first <- seq_len(count)
  chance <- pmin(c(sorted$key, 1)[count + 1] * sorted$favour[first], 1)
  weight <- row_weights(model)[sorted$rows[first]] / chance
  weight / sum(weight)
}

# A gradient is found on half of the held rows, but on at least this many.
least_batch <- 300

# The first `most` of the `sorted` rows, of which the first `most_held` are
# predicted, each without itself. Their losses count by their `weight`.
# `fit(settings, y)` gives a trial fit with its `queries`.
new_trial <- function(model, sorted, trend, most, most_held) {
  rows <- utils::head(sorted$rows, most)
  held <- seq_len(min(length(rows), round(most_held)))
  x <- cbind(trend$scores[rows, , drop = FALSE], model$x[rows, , drop = FALSE])
  scores <- seq_len(ncol(x) - ncol(model$x))
  left_out <- x[held, , drop = FALSE]
  left_out[, scores] <- left_out[, scores] + left_out_shift(trend, rows[held])
  scaled <- trial_scaler(
    model,
    rbind(x, left_out),
    length(scores),
    length(rows)
  )
  d <- model$coding$d
  list(
    coding = model$coding,
    rows = rows,
    y = model$y[rows, , drop = FALSE],
    held = held,
    weight = sample_weights(model, sorted, length(held)),
    scores = x[, scores, drop = FALSE],
    batch = min(length(held), max(least_batch, length(held) %/% 2)),
    scaled = function(method) scaled(method)$x,
    unit = function(method) scaled(method)$unit,
    fit = function(settings, y) {
      space <- row_space(model$coding, settings)
      space$scale <- no_scale(d + length(scores))
      points <- place_in(space, scaled(settings$scale)$x)
      if (space$carried > 0) {
        points <- cbind(points, scaled("sd")$x[, seq_len(d), drop = FALSE])
      }
      weights <- model[["weights"]][rows]
      index <- build_index(
        space,
        points[seq_along(rows), , drop = FALSE],
        y,
        weights
      )
      queries <- list(
        points = points[length(rows) + held, , drop = FALSE],
        place = held,
        omitted = row_places(index)[held]
      )
      list(
        tuning = settings,
        space = space,
        index = index,
        y = y,
        weights = weights,
        queries = queries
      )
    }
  )
}

# A function that gives `x` on any scale, and the weight for each column that
# makes a `unit` of its standard deviation among the first `n` rows.
trial_scaler <- function(model, x, scores, n) {
  scaled <- list()
  function(method) {
    if (is.null(scaled[[method]])) {
      own <- x[seq_len(n), seq_len(scores), drop = FALSE]
      scale <- scale_with_scores(own, 0, scores, method)
      rest <- learn_scale(model$x, model$coding$d, method)
      for (part in names(rest)) {
        scale[[part]] <- c(scale[[part]], rest[[part]])
      }
      z <- apply_scale(scale, x)
      numbers <- seq_along(scale$centre)
      spread <- summarise_columns(z[seq_len(n), numbers, drop = FALSE], TRUE)$sd
      unit <- replace(
        rep(1, ncol(x)),
        numbers,
        ifelse(spread > 1e-150, 1 / spread, 1)
      )
      scaled[[method]] <<- list(x = z, unit = unit)
    }
    scaled[[method]]
  }
}

# A numeric response itself, or a category's indicators.
response_targets <- function(model, y) {
  if (is.null(model$response$levels)) {
    y
  } else {
    outer(y[, 1], sort(unique(y[, 1])), "==") + 0
  }
}

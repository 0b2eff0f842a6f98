# The class probabilities of a tuned fit.
#
# The trend splits the classes in two, again and again, with an additive
# logistic model at each split. The neighbours then correct each class's
# probability by
#
#   n_eff * observed + trust   over   n_eff * expected + trust,
#
# where `observed` is the class's share of them, and `expected` the share that
# the trend gives it. No probability is then 0.

# A response with only two values is taken for classes too.
is_classified <- function(model, estimator) {
  estimator == "knn_cdf" &&
    (!is.null(model$response$levels) || is_two_valued(model$y))
}

has_classes <- function(fit) !is.null(fit$space[["trend"]]$splits)

class_values <- function(model) {
  levels <- model$response$levels
  if (is.null(levels)) range(model$y) else as.double(seq_along(levels))
}

# A row for each of `count` classes and a column for each split: 1 or 0 for the
# classes on its two sides, and NA for the rest. Classes whose covariates are
# alike part last.
class_splits <- function(z, class, count) {
  sums <- matrix(0, count, ncol(z))
  sums[sort(unique(class)), ] <- rowsum(z, class)
  centres <- (sums + rep(colMeans(z), each = count)) /
    (tabulate(class, count) + 1)
  merges <- stats::hclust(stats::dist(centres), "ward.D2")$merge
  splits <- matrix(NA_real_, count, count - 1)
  for (s in seq_len(count - 1)) {
    for (side in 1:2) {
      part <- merges[s, side]
      splits[if (part < 0) -part else !is.na(splits[, part]), s] <- side - 1
    }
  }
  splits
}

fit_split <- function(z, layout, side, weight) {
  rows <- which(!is.na(side))
  own <- if (anyNA(side)) z[rows, , drop = FALSE] else z
  fit <- fit_additive_odds(own, layout, side[rows], weight[rows])
  fit$shift <- replace(numeric(length(side)), rows, fit$shift)
  fit
}

# The trend is never surer of a split than these log odds.
surest_split <- 15

# Sums, for each class, one of two values of each split on the way to it.
along_splits <- function(splits, if_one, if_zero) {
  on <- function(side) t(!is.na(splits) & splits == side)
  if_one %*% on(1) + if_zero %*% on(0)
}

trend_chances <- function(trend, scores) {
  scores <- clamp(scores, -surest_split, surest_split)
  one <- -log1p(exp(-scores))
  exp(along_splits(trend$splits, one, one - scores))
}

# What the neighbours are asked: each row's class, and then what the trend
# expects of it without having seen it.
class_responses <- function(trend, model, rows = seq_len(nrow(model$x))) {
  scores <- trend$scores[rows, , drop = FALSE] + left_out_shift(trend, rows)
  cbind(outer(model$y[rows], trend$values, "=="), trend_chances(trend, scores))
}

# `counts` are n_eff times the local means of those responses.
corrected_chances <- function(chances, counts, trust) {
  classes <- seq_len(ncol(chances))
  p <- chances * (counts[, classes] + trust) / (counts[, -classes] + trust)
  p / rowSums(p)
}

# Returns list(value, n_eff). With `errors`, each class has the `n_eff` of a
# plain proportion that is as uncertain.
measure_classes <- function(fit, queries, errors) {
  trend <- fit$space$trend
  local <- measure(fit, queries, "mean", width = 2 * length(trend$values))
  scores <- trend_scores(trend, queries$x) + queries$shift
  scores <- scores[queries$place, , drop = FALSE]
  counts <- local$n_eff * local$value
  trust <- fit$tuning$trust
  chances <- trend_chances(trend, scores)
  p <- corrected_chances(chances, counts, trust)
  if (!errors) {
    return(list(value = p))
  }
  spread <- score_variances(trend, queries$x)[queries$place, , drop = FALSE]
  one <- 1 / (1 + exp(-scores))
  of_log <- along_splits(trend$splits, spread * (1 - one)^2, spread * one^2)
  expected <- counts[, -seq_len(ncol(p)), drop = FALSE]
  of_odds <- of_log /
    (1 - chances)^2 +
    1 / (expected + trust) +
    1 / (local$n_eff - expected + trust)
  beyond <- variance_beyond(fit, queries)[queries$place]
  list(value = p, n_eff = 1 / (p * (1 - p) * of_odds + beyond))
}

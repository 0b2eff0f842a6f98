#' How well a link fit predicts what it has not seen
#'
#' `link_cv()` fits the model again without each fold, with the same tuning
#' values, and scores its predictions for what was held out. Use it to compare
#' formulas, or to see how far the fit's loss is below that of a constant. The
#' held-out loss that `print()` shows costs nothing, but is less exact.
#'
#' With `hold = "nodes"`, each pair is predicted by a fit that has seen neither
#' the fold of its first node nor that of its second. This measures predictions
#' for new nodes. With `hold = "pairs"`, all the nodes stay, and hidden pairs
#' are predicted with `known = TRUE`. This measures the search for missing
#' links, and is not for panels.
#'
#' The folds depend on the data alone, so the result is repeatable. The standard
#' errors count any two pairs that share a node as dependent.
#'
#' @param fit A fit from [link_smooth()].
#' @param hold What to hold out: `"nodes"` or `"pairs"`.
#' @param folds The number of folds.
#' @return A data frame with the rows `fit` and `constant`. Its columns are the
#'   family's mean `loss` (log loss, Poisson deviance or squared error) and its
#'   `std.error`, and for a two-valued outcome the `auc` and the
#'   `average_precision`.
#' @examples
#' net <- simulate_links(40, node_sd = 1)
#' fit <- link_smooth(net$y ~ x, net$nodes)
#' link_cv(fit, folds = 3)
#' link_cv(fit, "pairs", folds = 2)
#' @export
link_cv <- function(fit, hold = c("nodes", "pairs"), folds = 5) {
  watch_progress("link_cv")
  fit <- check_fit(fit, "link_smooth", "link_smooth()")
  hold <- check_choice(hold, "hold", c("nodes", "pairs"))
  folds <- check_count(
    folds,
    "folds",
    if (hold == "nodes") 3 else 2,
    most_folds
  )
  check_varies(fit, "predict")
  if (hold == "pairs") {
    refuse_panel(fit, "only whole nodes can be held out of several times.")
  }
  first <- training_pairs(fit)
  pairs <- first$pairs
  means <- if (hold == "nodes") {
    without_nodes(fit, pairs, folds)
  } else {
    without_pairs(fit, first, folds)
  }
  scores <- lapply(
    list(fit = means, constant = 0 * means + pairs$mean),
    score_means,
    pairs
  )
  do.call(rbind, scores)
}

# Holding out nodes takes a fit for every two folds.
most_folds <- 100

without_nodes <- function(fit, pairs, folds) {
  ends <- observed_ends(fit)
  rows <- unname(pair_visits(pairs))
  nodes <- unname(pairs[c("from", "to")])
  estimate <- function(part, at) {
    estimate_pairs(part, ends, take_links(rows, at), NULL, FALSE)
  }
  mean <- standardise(
    predict_held_out(fit, nodes, estimate, folds)$fit,
    fit$family
  )
  replace(mean, is.na(mean), pairs$mean)
}

without_pairs <- function(fit, first, folds) {
  pairs <- first$pairs
  fold <- pair_folds(pairs, folds)
  fit$trend <- NULL
  means <- map_chunks(as.list(sort(unique(fold))), function(held) {
    if (all(fold == held)) {
      abort("Too few observed pairs are left when these are held out.")
    }
    kept <- pairs$y[fold != held]
    if (all(kept == kept[1])) {
      return(rep(kept[1], sum(fold == held)))
    }
    model <- fit_known(
      fit,
      keep_pairs(first, fold != held),
      in_fold(pairs, folds, 1, held)
    )
    nodes <- take_links(unname(pairs[c("from", "to")]), fold == held)
    pairs$family$inverse(
      training_predictor(model$fit, nodes) + known_change(model, nodes)
    )
  })
  mean <- unstandardise(unsplit(means, fold), fit$family)
  standardise(within_range(mean, fit), fit$family)
}

# What training_pairs() gives, for the pairs that are `kept`.
keep_pairs <- function(first, kept) {
  pairs <- first$pairs
  each <- intersect(c("from", "to", "y", "weight", "offset"), names(pairs))
  pairs[each] <- take_links(pairs[each], kept)
  if (!is.null(pairs$series)) {
    pairs$series <- match(pairs$series[kept], pairs$series[kept])
  }
  pairs$listed <- sum(kept[seq_len(pairs$listed)])
  pairs$count <- pairs$count * mean(kept)
  pairs$mass <- sum(pairs$weight)
  pairs$mean <- weighted_mean(pairs$y, pairs)
  for (k in which(block_field(first$variables, "source") == "own")) {
    first$variables[[k]]$values <- take_links(first$variables[[k]]$values, kept)
  }
  replace(first, "pairs", list(pairs))
}

score_means <- function(mean, pairs) {
  losses <- loss_unit(pairs$family) * pairs$family$loss(pairs$y, mean)
  loss <- mean_with_error(losses, pairs)
  table <- data.frame(loss = loss[1], std.error = loss[2])
  if (pairs$certain) {
    cbind(table, ranking_scores(mean, pairs$y, pairs$weight))
  } else {
    table
  }
}

# Pairs with equal predictions are ranked together.
ranking_scores <- function(mean, y, weight) {
  place <- match(mean, sort(unique(mean), decreasing = TRUE))
  hits <- sum_by(weight * y, place, max(place))
  misses <- sum_by(weight * (1 - y), place, max(place))
  data.frame(
    auc = sum(misses * (cumsum(hits) - hits / 2)) / sum(hits) / sum(misses),
    average_precision = sum(hits * cumsum(hits) / cumsum(hits + misses)) /
      sum(hits)
  )
}

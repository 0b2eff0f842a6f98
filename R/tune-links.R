# Tuning the two smoothers of a link regression, and their blend. Every pair is
# scored with both its nodes left out.
#
# `first` is what first_stage() returns: the pairs, and the trend on them.

# Nodes cannot be left out of a smaller network.
too_few_nodes <- function(network) {
  min(network$size) < if (network$bipartite) 2 else constants$fewest_nodes
}

# Returns list(settings, path, loss, first), for a fit with a `trend` or
# without.
tune_links <- function(fit, settings, trend) {
  numeric <- covariate_kinds(fit$sides)
  few <- too_few_nodes(fit$network)
  if (few || !varies(fit$network) || (!trend && length(numeric) == 0)) {
    return(list(settings = constant_settings(settings, numeric)))
  }
  first <- training_pairs(fit)
  first <- c(first, fit_trend(first$pairs, first$variables, trend, trend))
  settings$tuned <- TRUE
  sizes <- variable_sizes(first$trend$blocks, length(first$variables))
  shape <- smoother_shape(fit$sides, first$variables, sizes, !trend)
  found <- if (trend) {
    tune_blend(fit, first, settings, shape)
  } else {
    tune_plain(fit, first, settings, shape)
  }
  widths <- match(sprintf("h_%s", names(numeric)), names(found$path), 0)
  found$path <- found$path[c(setdiff(seq_along(found$path), widths), widths)]
  family <- first$pairs$family
  constant <- standardise(fit$network$outcome$mean, family)
  found$loss <- list(
    name = family$loss_name,
    fit = loss_unit(family) * found$loss,
    constant = loss_unit(family) * mean_loss(first$pairs, constant)
  )
  c(found, list(first = first))
}

# Is each covariate of the sides a number? The answers are named.
covariate_kinds <- function(sides) {
  c(
    logical(),
    unlist(lapply(sides, function(side) {
      stats::setNames(is_number(side$coding), side$coding$names)
    }))
  )
}

mean_loss <- function(pairs, mean) {
  weighted_mean(pairs$family$loss(pairs$y, mean), pairs)
}

# How much each covariate counts in a smoother's distance, from 0 to 1. With no
# surface to find what acts only together, each gets at least its `even` share.
smoother_shape <- function(sides, variables, importance, even = FALSE) {
  labels <- block_field(variables, "label")
  unlist(lapply(sides, function(side) {
    names <- side$coding$names
    numeric <- is_number(side$coding)
    size <- importance[match(names, labels)]
    shape <- if (any(size > 0)) size / max(size) else size + 1
    shape <- pmax(shape, even / length(size))
    strongest <- steady_order(!numeric, -signif(shape, 6), names)
    weak <- shape < constants$least_share
    shape[weak | (numeric & order(strongest) > constants$numbers)] <- 0
    shape[is_flat(side)] <- 0
    shape[names %in% excess_categories(side, shape)] <- 0
    stats::setNames(shape, names)
  }))
}

# What a search needs of the covariates that have a `shape`: which are
# `numeric`, and the most of those at an end, `d`; their `bins`; and for a
# scale, the bins as sides(), the bandwidths of unit() width, and the engine()
# for some settings.
search_space <- function(
  fit,
  first,
  shape,
  counts = search_bins(fit$network$size[seq_along(fit$sides)])
) {
  all <- covariate_kinds(fit$sides)
  # A search moves one covariate at a time, so where it ends depends on their
  # order. The strongest go first, wherever they stand in the formula.
  used <- steady_order(-signif(shape, 6), as.character(names(all)))
  used <- used[shape[used] > 0]
  widen <- function(bandwidth) replace(ifelse(all, Inf, 1), used, bandwidth)
  bins <- bin_sides(fit$sides, shape, first$orders, counts)
  scaled <- list()
  sides <- function(scale) {
    if (is.null(scaled[[scale]])) {
      scaled[[scale]] <<- Map(
        function(end, side) replace(end$side, "scale", side["scale"]),
        bins,
        scale_sides(fit$sides, scale)
      )
    }
    scaled[[scale]]
  }
  d <- max(vapply(
    fit$sides,
    function(side) sum(shape[side$coding$names[is_number(side$coding)]] > 0),
    0
  ))
  list(
    numeric = all[used],
    d = d,
    bins = bins,
    widen = widen,
    unit = function(scale, kernel) {
      spread <- unlist(lapply(sides(scale), scaled_spread))
      width <- first_width(d, max(fit$network$size), kernel)
      stats::setNames(width * (spread / shape)[used], names(all)[used])
    },
    engine = function(network, settings, ...) {
      settings$bandwidth <- widen(settings$bandwidth)
      link_engine(network, sides(settings$scale), settings, ...)
    }
  )
}

# The smoother's matrix over the nodes or bins, each pair with both left out.
# Without lambda an empty window has no answer, and is given `otherwise`.
left_out_matrix <- function(engine, otherwise) {
  own <- own_queries(engine)
  fit <- smooth_pairs(engine, own[[1]], own[[2]])$fit
  if (anyNA(fit)) replace(fit, is.na(fit), otherwise) else fit
}

# For a matrix of losses with this `weight` in all: each node's part of their
# mean, and the standard error of the sum of differences between such parts.
node_losses <- function(weight, bipartite) {
  by_node <- function(x) {
    if (bipartite) c(rowSums(x), colSums(x)) else rowSums(x) + colSums(x)
  }
  share <- by_node(weight) / (2 * sum(weight))
  list(
    parts = function(loss) by_node(loss) / (2 * sum(weight)),
    noise = function(gain) 2 * sqrt(sum((gain - sum(gain) * share)^2))
  )
}

# The plain smoother's engine() and left_out() matrix on the standard scale, the
# score() and noise() that a search needs, and the pseudo-pairs to start with.
plain_scorer <- function(fit, first, space, summer) {
  family <- first$pairs$family
  network <- outcome_network(fit$network, first$pairs, space$bins, summer)
  y <- standardise(as_dense(network), family)
  weight <- dense_weights(network)
  weight <- replace(if (is.null(weight)) 0 * y + 1 else weight, is.na(y), 0)
  y[is.na(y)] <- 0
  losses <- node_losses(weight, network$bipartite)
  least <- if (is_binned(space$bins)) family$loss(y, y) else 0
  engine <- function(settings) space$engine(network, settings, family$bounds)
  left_out <- function(settings) {
    standardise(left_out_matrix(engine(settings), network$outcome$mean), family)
  }
  # Where events are rare, it takes many pairs to say anything.
  pairs <- first$pairs
  rare <- if (pairs$certain) pairs$mean else weighted_mean(pairs$y != 0, pairs)
  rare <- if (pairs$certain) min(rare, 1 - rare) else rare
  list(
    engine = engine,
    left_out = left_out,
    score = function(settings) {
      losses$parts(weight * (family$loss(y, left_out(settings)) - least))
    },
    noise = losses$noise,
    prior = max(1 / (4 * rare), 1 - pairs$certain) * pairs$mass / pairs$count
  )
}

# The smoother alone gets the whole search of tune-search.R.
tune_plain <- function(fit, first, settings, shape) {
  space <- search_space(fit, first, shape, constants$bins$fitted)
  summer <- cell_summer(first$pairs, space$bins)
  scorer <- plain_scorer(fit, first, space, summer)
  found <- search_bandwidths(
    settings,
    scorer$score,
    scorer$noise,
    space$numeric,
    function(scale) space$unit(scale, settings$kernel),
    scorer$prior
  )
  cell <- attr(summer, "cell")
  held_out <- scorer$left_out(found$settings)[cell]
  found$loss <- mean_loss(first$pairs, held_out)
  found$settings$bandwidth <- space$widen(found$settings$bandwidth)
  found
}

# Tuning the local step, and blending the corrected trend with the plain
# smoother. The trend has said which covariates matter, so these searches are
# short: a few widths, and single settings only where the smoother counts.

tune_blend <- function(fit, first, settings, shape) {
  pairs <- first$pairs
  if (settings$scale == "auto") {
    settings$scale <- "rank"
  }
  if (!any(shape > 0)) {
    settings <- constant_settings(settings, covariate_kinds(fit$sides))
    settings[c("local", "blend")] <- list(list(share = 0), 0)
    return(list(settings = settings, loss = mean_loss(pairs, first$held_out)))
  }
  sizes <- fit$network$size[seq_along(fit$sides)]
  space <- search_space(fit, first, shape, search_bins(sizes))
  summer <- cell_summer(pairs, space$bins)
  cell <- attr(summer, "cell")
  starts <- first_settings(settings, space)
  local <- tune_local(first, space, summer, starts)
  corrected <- pairs$family$correct(first$held_out, local$change[cell])
  scorer <- plain_scorer(fit, first, space)
  search <- bandwidth_search(scorer$score, scorer$noise, space$numeric)
  share_of <- function(settings) {
    blend_share(pairs, corrected, scorer$left_out(settings)[cell])
  }
  plain <- best_start(starts, scorer$prior, search, function(best) {
    share_of(best) > link_search$blend[2]
  })
  blend <- share_of(plain)
  if (blend > link_search$blend[1]) {
    plain <- polish(plain, space$numeric, search$loss, c(2, sqrt(2)))
    blend <- share_of(plain)
  }
  blend <- blend * (blend > link_search$blend[2])
  if (blend > 0) {
    corrected <- corrected + blend * (scorer$left_out(plain)[cell] - corrected)
  }
  plain$bandwidth <- space$widen(plain$bandwidth)
  plain[c("local", "blend")] <- list(local$settings, blend)
  list(settings = plain, path = search$path(), loss = mean_loss(pairs, corrected))
}

# Settings to start from, as list(flat, planes), with windows from the widest to
# the narrowest.
first_settings <- function(settings, space) {
  numeric <- space$numeric
  wanted <- settings$degree
  unit <- space$unit(settings$scale)
  settings$degree <- 0
  settings$bandwidth <- ifelse(numeric, unit, link_search$other_level)
  nodes <- space$engine(NULL, settings)[c("from_nodes", "to_nodes")]
  d <- max(vapply(nodes, `[[`, 0, "d"))
  widths <- 1
  if (d > 0) {
    ends <- vapply(Filter(function(end) end$d > 0, nodes), width_range, c(0, 0))
    ends <- log(apply(ends, 1, max) * kernel_reach(settings$kernel))
    widths <- exp(seq(ends[2], ends[1], length.out = link_search$widths))
  }
  flat <- lapply(unique(widths), scale_bandwidth(numeric), settings = settings)
  planes <- lapply(flat, replace, c("degree", "ridge"), list(1, link_search$ridge))
  planes <- lapply(planes, scale_bandwidth(numeric), 2)
  affordable <- d > 0 && d <= link_search$plane_numbers
  list(
    flat = if (!identical(wanted, 1)) flat,
    planes = if (identical(wanted, 1) || (is.null(wanted) && affordable)) planes
  )
}

# The narrowest and the widest window that are worth trying at one end.
width_range <- function(end) {
  n <- nrow(end$x)
  x <- end$x[, seq_len(end$d), drop = FALSE]
  x <- x[value_order(x[, order(colSums(x)), drop = FALSE]), , drop = FALSE]
  rows <- round(seq.int(1, n, length.out = min(n, link_search$judged_on)))
  apart <- sort.int(stats::dist(x[rows, , drop = FALSE]), method = "quick")
  apart <- apart[apart > negligible_size]
  shares <- c(link_search$fewest_bins / length(rows), link_search$widest_share)
  ends <- if (length(apart) > 0) apart[ceiling(pmin(shares, 1) * length(apart))] else c(1, 1)
  ends * c((length(rows) / n)^(1 / end$d), 1)
}

# The best of the `starts`. Planes cost more, and are tried only if the best
# local constant is `promising()`, from the widest window for as long as they gain.
best_start <- function(starts, prior, search, promising) {
  with_prior <- function(settings) {
    replace(settings, "pseudo_count", settings$pseudo_count * prior)
  }
  lowest <- function(all) all[[first_best(vapply(all, search$loss, 0))]]
  best <- if (!is.null(starts$flat)) lowest(lapply(starts$flat, with_prior))
  if (is.null(starts$planes) || !(is.null(best) || promising(best))) {
    return(best)
  }
  plane <- NULL
  for (narrower in lapply(starts$planes, with_prior)) {
    if (!is.null(plane) && !improves(search$loss(narrower), search$loss(plane))) {
      break
    }
    plane <- narrower
  }
  lowest(c(if (!is.null(best)) list(best), list(plane)))
}

# The share of `other` in a blend with `mean` that best fits the outcomes, by
# weighted least squares.
blend_share <- function(pairs, mean, other) {
  apart <- other - mean
  weight <- pairs$weight * apart /
    (pairs$family$variance((mean + other) / 2) + least_mean)
  clamp(ratio_or_zero(sum(weight * (pairs$y - mean)), sum(weight * apart)), 0, 1)
}

# Returns the local step's `settings`, with the `share` of its correction that is
# applied, and that `change` as a matrix with nodes left out. The loss is the
# quadratic that approximates the family's, so a search never returns to the
# pairs.
tune_local <- function(first, space, summer, starts) {
  pairs <- first$pairs
  network <- residual_network(first, summer)
  held <- residual_sums(pairs, first$held_out, first$trend$dispersion, summer)
  losses <- node_losses(held$weight, pairs$bipartite)
  step <- function(settings) {
    engine <- space$engine(network, local_settings(settings, network, pairs), dispersion = 1)
    change <- left_out_matrix(engine, 0)
    share <- ratio_or_zero(sum(change * held$sums), sum(change^2 * held$weight))
    list(change = change, share = clamp(share, 0, 1))
  }
  score <- function(settings) {
    change <- with(step(settings), share * change)
    losses$parts(change * (change * held$weight - 2 * held$sums))
  }
  search <- bandwidth_search(score, losses$noise, space$numeric)
  evidence <- function(settings) {
    parts <- search$parts(settings)
    2 * ratio_or_zero(-sum(parts), losses$noise(parts))
  }
  clear <- function(settings) evidence(settings) > link_search$evidence[2]
  best <- best_start(starts, link_search$local_prior, search, clear)
  if (clear(best)) {
    best <- polish(best, space$numeric, search$loss, 2)
  }
  found <- step(best)
  trust <- max(1 - (link_search$evidence[1] / evidence(best))^2, 0)
  best <- best[c("bandwidth", "degree", "pseudo_count", "ridge")]
  best$bandwidth <- space$widen(best$bandwidth)
  best$share <- trust * found$share
  list(settings = best, change = best$share * found$change)
}

# Tuning the local step, and blending the corrected trend with the plain
# smoother. The trend has said which covariates matter, so these searches are
# short: a few widths, and single settings only where the smoother counts.

tune_blend <- function(fit, first, settings, shape) {
  pairs <- first$pairs
  if (!any(shape > 0)) {
    settings <- constant_settings(settings, covariate_kinds(fit$sides))
    settings[c("local", "blend")] <- list(list(share = 0), 0)
    return(list(settings = settings, loss = mean_loss(pairs, first$held_out)))
  }
  sizes <- fit$network$size[seq_along(fit$sides)]
  space <- search_space(fit, first, shape, search_bins(sizes))
  summer <- cell_summer(pairs, space$bins)
  starts <- first_settings(settings, space)
  local <- tune_local(first, space, summer, starts)
  held_out <- first$held_out
  if (local$settings$share > 0) {
    held_out <- pairs$family$correct(
      held_out,
      local$change[attr(summer, "cell")]
    )
  }
  plain <- tune_rival(fit, first, space, summer, starts, held_out)
  settings <- plain$settings
  settings$bandwidth <- space$widen(settings$bandwidth)
  settings[c("local", "blend")] <- list(local$settings, plain$share)
  list(
    settings = settings,
    path = plain$path,
    loss = mean_loss(pairs, plain$blended)
  )
}

# Returns the plain smoother's `settings`, the search's `path`, its `share` in a
# blend with the `held_out` trend, and the `blended` means.
tune_rival <- function(fit, first, space, summer, starts, held_out) {
  scorer <- plain_scorer(fit, first, space, summer)
  search <- bandwidth_search(scorer$score, scorer$noise, space$numeric)
  forms <- block_field(fit$terms, "form")
  # The plain smoother has no defence against hubs.
  presumed <- if (length(forms) == 0) {
    alone <- length(space$numeric) <= length(fit$sides)
    link_search[[if (alone) "presumed_alone" else "presumed_blend"]] *
      (1 - sum(first$trend$hub_share))
  }
  blend_at <- function(settings) {
    other <- scorer$left_out(settings)[attr(summer, "cell")]
    blend <- blend_share(first$pairs, held_out, other, presumed)
    # The plain smoother cannot keep to an offset or a straight line.
    share <- blend * (blend > link_search$blend[2] && all(forms == "curve"))
    list(
      settings = settings,
      share = share,
      blended = held_out + share * (other - held_out)
    )
  }
  start <- best_start(starts, scorer$prior, search, \(flat) length(forms) == 0)
  strict <- start
  strict$bandwidth[!space$numeric] <- link_search$strict_level
  best <- blend_at(search$best(list(start, strict)))
  if (best$share > link_search$blend[1]) {
    steps <- c(2, if (length(forms) == 0) sqrt(2))
    polished <- polish(best$settings, space$numeric, search$loss, steps)
    if (
      search$clearly_better(polished, best$settings, link_search$refined[1]) ||
        beats_constant(first$pairs, best$blended, link_search$refined[2])
    ) {
      best$settings <- polished
    }
    best <- blend_at(widest_as_good(best$settings, space$numeric, search))
  }
  c(best, list(path = search$path()))
}

# Is the loss of a `mean` below a constant's by so many standard `errors`?
beats_constant <- function(pairs, mean, errors) {
  loss <- function(mean) pairs$family$loss(tame_outcomes(pairs), mean)
  gain <- mean_with_error(loss(pairs$mean) - loss(mean), pairs)
  gain[1] > errors * gain[2]
}

# Settings to start from, as list(flat, planes), with windows from the widest to
# the narrowest. Ranks suit a local constant, but would bend what a plane fits.
first_settings <- function(settings, space) {
  numeric <- space$numeric
  wanted <- settings$degree
  starts <- function(degree, scale) {
    settings$scale <- if (settings$scale == "auto") scale else settings$scale
    settings[c("degree", "ridge")] <- list(degree, degree * link_search$ridge)
    settings$bandwidth <- ifelse(
      numeric,
      space$unit(settings$scale),
      link_search$other_level
    )
    nodes <- space$engine(NULL, settings)[c("from_nodes", "to_nodes")]
    ends <- vapply(Filter(function(end) end$d > 0, nodes), width_range, c(0, 0))
    if (length(ends) == 0) {
      return(list(settings))
    }
    ends <- log(
      apply(ends, 1, max) * kernel_reach(settings$kernel) * (1 + degree)
    )
    widths <- exp(seq(ends[2], ends[1], length.out = link_search$widths))
    lapply(unique(widths), scale_bandwidth(numeric), settings = settings)
  }
  affordable <- space$d > 0 && space$d <= link_search$plane_numbers
  list(
    flat = if (!identical(wanted, 1)) starts(0, "rank"),
    planes = if (identical(wanted, 1) || (is.null(wanted) && affordable)) {
      function() starts(1, "sd")
    }
  )
}

# The narrowest and the widest window that are worth trying at one end.
width_range <- function(end) {
  n <- nrow(end$x)
  x <- spread_rows(end$x[, seq_len(end$d), drop = FALSE], link_search$judged_on)
  apart <- sort.int(stats::dist(x), method = "quick")
  apart <- apart[apart > negligible_size]
  shares <- c(link_search$fewest_bins / nrow(x), link_search$widest_share)
  ends <- if (length(apart) > 0) {
    apart[ceiling(pmin(shares, 1) * length(apart))]
  } else {
    c(1, 1)
  }
  ends * c((nrow(x) / n)^(1 / end$d), 1)
}

# The best of the `starts`. Planes cost more, and are tried only if the best
# local constant is `promising()`, from the widest window for as long as they
# gain.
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
  for (narrower in lapply(starts$planes(), with_prior)) {
    if (
      !is.null(plane) && !improves(search$loss(narrower), search$loss(plane))
    ) {
      break
    }
    plane <- narrower
  }
  lowest(c(if (!is.null(best)) list(best), list(plane)))
}

# The share of `other` in a blend with `mean` that best fits the outcomes, by
# weighted least squares. It leaves a `presumed` share, which is a mean and a
# standard deviation, only as far as the data can tell.
blend_share <- function(pairs, mean, other, presumed = NULL) {
  left <- tame_outcomes(pairs) - mean
  apart <- other - mean
  weight <- pairs$weight *
    apart /
    (pairs$family$variance((mean + other) / 2) + least_mean)
  size <- sum(weight * apart)
  share <- ratio_or_zero(sum(weight * left), size)
  if (!is.null(presumed)) {
    noise <- dyadic_variance(pairs, weight * (left - share * apart))
    seen <- (size * presumed[2])^2
    share <- presumed[1] + (share - presumed[1]) * seen / (seen + noise)
  }
  clamp(share, 0, 1)
}

# The variance of the sum of some `scores`, one for each pair, when any two
# pairs that share a node may be dependent.
dyadic_variance <- function(pairs, scores) {
  by_node <- effect_sums(replace(pairs, "apart", pairs$bipartite), scores)
  own <- sum(series_sums(pairs, scores)^2)
  max(sum(by_node^2) - own, own, .Machine$double.xmin)
}

# The weighted mean of a value for each pair, and its standard error.
mean_with_error <- function(x, pairs) {
  mean <- weighted_mean(x, pairs)
  c(mean, sqrt(dyadic_variance(pairs, pairs$weight * (x - mean) / pairs$mass)))
}

# From 0, for `evidence` of at most `needed` standard errors, quickly to 1.
trust <- function(evidence, needed) 1 - (needed / max(evidence, needed))^4

# Returns the local step's `settings`, with the `share` of its correction that
# is applied, and that `change` as a matrix with nodes left out. The loss is the
# quadratic that approximates the family's, so a search never returns to the
# pairs.
tune_local <- function(first, space, summer, starts) {
  pairs <- first$pairs
  network <- residual_network(first, summer)
  held <- residual_sums(pairs, first$held_out, first$dispersion, summer)
  losses <- node_losses(held$weight, pairs$bipartite)
  step <- function(settings) {
    engine <- space$engine(
      network,
      local_settings(settings, network, pairs),
      dispersion = 1
    )
    change <- left_out_matrix(engine, 0)
    share <- ratio_or_zero(sum(change * held$sums), sum(change^2 * held$weight))
    list(change = change, share = clamp(share, 0, 1))
  }
  score <- function(settings) {
    found <- step(settings)
    change <- found$share * found$change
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
  trusted <- trust(evidence(best), link_search$evidence[1])
  best <- best[c("bandwidth", "scale", "degree", "pseudo_count", "ridge")]
  best$bandwidth <- space$widen(best$bandwidth)
  best$share <- trusted * found$share
  list(settings = best, change = best$share * found$change)
}

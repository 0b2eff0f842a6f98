# Tuning the local step, and blending the corrected trend with the plain
# smoother. The trend has said how much each covariate matters, so only a common
# width is searched for.

tune_blend <- function(fit, first, settings, shape) {
  pairs <- first$pairs
  if (!any(shape > 0)) {
    settings <- constant_settings(settings, covariate_kinds(fit$sides))
    settings[c("local", "blend")] <- list(list(share = 0), 0)
    return(list(settings = settings, loss = mean_loss(pairs, first$held_out)))
  }
  space <- search_space(fit, first, shape)
  summer <- cell_summer(pairs, space$bins)
  found <- local <- tune_local(first, space, summer, settings)
  blend <- 0
  mean <- local$mean
  # The plain smoother cannot keep to an offset or a straight line.
  if (all(block_field(fit$terms, "form") == "curve")) {
    scorer <- plain_scorer(fit, first, space, summer)
    found <- search_width(settings, scorer, space, TRUE)
    plain <- scorer$left_out(found$settings)[attr(summer, "cell")]
    presumed <- constants$blend /
      c(length(first$variables) / length(fit$sides), 1)
    blend <- best_share(pairs, mean, plain, presumed)
    mean <- mean + blend * (plain - mean)
  }
  widened <- function(x) replace(x, "bandwidth", list(space$widen(x$bandwidth)))
  own <- c("bandwidth", "scale", "degree", "pseudo_count", "ridge")
  settings <- widened(found$settings)
  settings$local <- c(widened(local$settings)[own], share = local$share)
  settings$local$rough <- space$widen(local$rough)
  settings$blend <- blend
  list(settings = settings, path = found$path, loss = mean_loss(pairs, mean))
}

# The best common width, as list(settings, rough, path), where `rough` is the
# narrowest bandwidth worth trying. The smoother is a plane on z-scores if
# `planes` are wanted and affordable, and else a constant on ranks.
search_width <- function(settings, scorer, space, planes) {
  search <- bandwidth_search(scorer$score, scorer$noise, space$numeric)
  widen <- scale_bandwidth(space$numeric)
  planes <- planes && space$d %in% seq_len(constants$plane_numbers)
  degree <- c(settings$degree, as.double(planes))[1]
  if (settings$scale == "auto") {
    settings$scale <- c("rank", "sd")[1 + degree]
  }
  settings[c("degree", "ridge")] <- list(degree, degree * constants$ridge)
  settings$pseudo_count <- settings$pseudo_count * scorer$prior
  settings$bandwidth <- ifelse(
    space$numeric,
    space$unit(settings$scale, settings$kernel) * (1 + degree),
    constants$other_level
  )
  ladder <- lapply(constants$widths, widen, settings = settings)
  best <- ladder[[first_best(vapply(ladder, search$loss, 0))]]
  best <- follow_move(best, widen, 2, search$loss)
  list(
    settings = best,
    rough = pmin(
      widen(best, constants$rougher)$bandwidth,
      widen(settings, min(constants$widths))$bandwidth
    ),
    path = search$path()
  )
}

# The share of `other` in a blend with `mean` that best fits the outcomes, by
# weighted least squares. It leaves a `presumed` share, which is a mean and a
# standard deviation, only as far as the data can tell.
best_share <- function(pairs, mean, other, presumed) {
  left <- pairs$y - mean
  apart <- other - mean
  weight <- pairs$weight *
    apart /
    (pairs$family$variance((mean + other) / 2) + least_mean)
  size <- sum(weight * apart)
  share <- ratio_or_zero(sum(weight * left), size)
  noise <- dyadic_variance(pairs, weight * (left - share * apart))
  seen <- (size * presumed[2])^2
  clamp(presumed[1] + (share - presumed[1]) * seen / (seen + noise), 0, 1)
}

# What search_width() gives for the local step, with the `share` of its
# correction that is applied, and the corrected held-out `mean`. The loss is the
# quadratic that approximates the family's, so a search never returns to the
# pairs.
tune_local <- function(first, space, summer, settings) {
  pairs <- first$pairs
  network <- residual_network(first, summer)
  held <- residual_sums(pairs, first$held_out, first$trend$dispersion, summer)
  losses <- node_losses(held$weight, pairs$bipartite)
  step <- function(settings) {
    settings <- local_settings(settings, network, pairs)
    left_out_matrix(space$engine(network, settings, dispersion = 1), 0)
  }
  score <- function(settings) {
    change <- step(settings)
    share <- ratio_or_zero(sum(change * held$sums), sum(change^2 * held$weight))
    change <- clamp(share, constants$local_share[1], 1) * change
    losses$parts(change * (change * held$weight - 2 * held$sums))
  }
  scorer <- list(
    score = score,
    noise = losses$noise,
    prior = constants$local_prior
  )
  found <- search_width(settings, scorer, space, FALSE)
  change <- step(found$settings)[attr(summer, "cell")]
  corrected <- function(share) {
    pairs$family$correct(first$held_out, share * change)
  }
  share <- best_share(
    pairs,
    first$held_out,
    corrected(1),
    constants$local_share
  )
  c(found, list(share = share, mean = corrected(share)))
}

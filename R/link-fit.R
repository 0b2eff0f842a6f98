# The parts of a link fit, and how they make one prediction:
#
#   trend   a penalised model with node effects: see model-trend.R
#   local   Okuno and Yano's smoother on what the trend leaves
#   plain   their smoother on the outcomes themselves
#
#   fit = (1 - blend) * (trend, corrected locally) + blend * plain
#
# A fit whose tuning has no `local` settings is the plain smoother alone. In a
# tuned fit on many nodes the smoothers work on bins.

# The canonical `orders`, the observed `pairs` on the standard scale, and the
# trend's `variables` at them.
training_pairs <- function(fit) {
  orders <- canonical_orders(fit)
  ends <- observed_ends(fit)
  pairs <- observed_pairs(fit$network, orders, close_places(fit, ends))
  pairs$family <- with_functions(fit$family)
  pairs$y <- standardise(pairs$y, fit$family)
  pairs$mean <- weighted_mean(pairs$y, pairs)
  pairs$certain <- fit$family$name == "binomial" &&
    sum(pairs$y * (1 - pairs$y)) == 0
  variables <- observed_variables(fit, ends, pairs)
  pairs <- with_offset(pairs, variables)
  pairs$least <- dispersion_floor(pairs)
  list(orders = orders, pairs = pairs, variables = variables)
}

# Adds to those the trend, as fit_trend() returns it.
first_stage <- function(fit, held_out = FALSE, first = training_pairs(fit)) {
  c(first, fit_trend(first$pairs, first$variables, held_out))
}

varies <- function(network) network$outcome$low < network$outcome$high

check_varies <- function(fit, verb) {
  if (!varies(fit$network)) {
    abort("The outcome is constant, so there is nothing to ", verb, ".")
  }
}

# Gives a fit the parts that its tuning asks for.
with_estimates <- function(fit, first = NULL) {
  tuning <- unclass(fit$tuning)
  fit[c("trend", "local", "bins")] <- NULL
  fit$sides <- scale_sides(fit$sides, tuning$scale)
  if (!varies(fit$network)) {
    return(fit)
  }
  if (!is.null(tuning$local)) {
    first <- if (is.null(first)) first_stage(fit) else first
    fit$trend <- first$trend
    if (length(covariate_kinds(fit$sides)) > 0) {
      fit$local <- without_bins(local_smoother(fit, first))
    }
  }
  many <- max(fit$network$size) > constants$bins$fitted
  if (tuning$tuned && many && plain_share(fit) > 0) {
    first <- if (is.null(first)) training_pairs(fit) else first
    fit$bins <- without_bins(plain_bins(fit, first))
  }
  fit
}

# A smoother is kept without the bin of each node.
without_bins <- function(smoother) smoother[names(smoother) != "bins"]

plain_bins <- function(fit, first) {
  bins <- smoother_bins(fit$sides, fit$tuning$bandwidth, first$orders)
  list(
    network = outcome_network(fit$network, first$pairs, bins),
    sides = lapply(bins, `[[`, "side"),
    bins = bins
  )
}

plain_share <- function(fit) if (is.null(fit$trend)) 1 else fit$tuning$blend

scale_sides <- function(sides, method) {
  lapply(sides, function(side) {
    # Any scale will do for a constant, so long as there is one.
    x <- side$x
    flat <- is_flat(side)
    x[, flat] <- c(1, numeric(nrow(x) - 1))
    side$scale <- learn_scale(x, side$coding$d, method)
    side
  })
}

# A covariate may vary only over time, or only among nodes that are held out.
is_flat <- function(side) {
  ends <- summarise_columns(side$x)
  ends$low == ends$high
}

# The standard deviation of each covariate on a side's scale.
scaled_spread <- function(side) {
  summarise_columns(apply_scale(side$scale, side$x), TRUE)$sd
}

smoother_bins <- function(sides, bandwidth, orders) {
  reach <- unlist(lapply(sides, function(side) {
    h <- column_bandwidths(bandwidth, side$coding)
    reach <- ifelse(is_number(side$coding), scaled_spread(side) / h, 1 - h)
    reach[side$coding$names %in% excess_categories(side, reach)] <- 0
    stats::setNames(reach, side$coding$names)
  }))
  bin_sides(sides, reach, orders, constants$bins$fitted)
}

local_smoother <- function(fit, first) {
  tuning <- unclass(fit$tuning)
  settings <- utils::modifyList(tuning, tuning$local)
  sides <- scale_sides(fit$sides, settings$scale)
  bins <- smoother_bins(sides, settings$bandwidth, first$orders)
  network <- residual_network(first, cell_summer(first$pairs, bins))
  list(
    network = network,
    sides = lapply(bins, `[[`, "side"),
    bins = bins,
    binned = is_binned(bins),
    settings = local_settings(settings, network, first$pairs)
  )
}

local_engine <- function(local) {
  link_engine(local$network, local$sides, local$settings, dispersion = 1)
}

residual_network <- function(first, summer) {
  left <- residual_sums(first$pairs, first$mean, first$trend$dispersion, summer)
  network_of_sums(left$sums, left$weight, first$pairs)
}

# lambda is a weight for each pair, and the engine counts pairs by their weights
# in the `network`, which here include the variance.
local_settings <- function(settings, network, pairs) {
  if (!is.null(settings$lambda)) {
    count <- (2 - pairs$apart) * pairs$mass
    settings$lambda <- settings$lambda *
      min(count / network$outcome$mass, 1 / least_mean)
  }
  settings
}

# The plain smoother's engine. A given bandwidth keeps the paper's estimator,
# which for counts has no bound but their range.
plain_engine <- function(fit) {
  bounds <- families[[fit$family$name]]$bounds
  part <- if (is.null(fit$bins)) fit else fit$bins
  link_engine(
    part$network,
    part$sides,
    fit$tuning,
    bounds & (fit$tuning$tuned | all(bounds))
  )
}

# A smoother at the pairs `rows` of two ends, or at all their pairs.
smooth_ends <- function(engine, binned, ends, rows, errors) {
  spaces <- engine[c("from_nodes", "to_nodes")]
  queries <- list(end_queries(ends[[1]], spaces[[1]]))
  alike <- !engine$network$bipartite && identical(ends[[1]], ends[[2]])
  queries[[2]] <- if (alike) {
    queries[[1]]
  } else {
    end_queries(ends[[2]], spaces[[2]])
  }
  if (!binned) {
    return(smooth_pairs(engine, queries[[1]], queries[[2]], rows, errors))
  }
  rows <- Map(function(end, rows) end$place[rows], queries, rows)
  interpolate_pairs(engine, lapply(queries, `[[`, "x"), rows, errors)
}

# The plain smoother. One that is tuned and stands alone allows for its bias.
smooth_plain <- function(fit, ends, rows, errors) {
  smooth <- function(fit) {
    smooth_ends(plain_engine(fit), !is.null(fit$bins), ends, rows, errors)
  }
  result <- smooth(fit)
  if (errors && fit$tuning$tuned && is.null(fit$trend)) {
    narrow <- scale_bandwidth(covariate_kinds(fit$sides))
    fit$tuning <- narrow(fit$tuning, constants$rougher)
    rough <- smooth(fit)
    result$total <- result$total +
      squared_bias(rough$fit - result$fit, rough$total - result$total)
  }
  result
}

# The estimates, and for `errors` their variances, at the pairs `rows` of two
# ends whose values are all known. `columns` are further columns of those pairs.
estimate_pairs <- function(fit, ends, rows, columns, errors) {
  plain <- if (plain_share(fit) > 0) {
    smooth_plain(fit, ends, rows, errors)
  }
  if (is.null(fit$trend)) {
    return(plain)
  }
  result <- corrected_trend(fit, ends, rows, columns, errors)
  if (!is.null(plain)) {
    result <- blend_results(result, plain, plain_share(fit))
  }
  if (errors) {
    family <- with_functions(fit$family)
    slope <- family$variance(standardise(result$fit, family))
    each <- fit$trend$dispersion * slope * family$scale^2
    result$n_eff <- effective_pairs(each, result$pair)
  }
  c(result, empty = 0)
}

# From the variance of `one` outcome and that of its estimated `mean`. Both
# vanish where the mean rounds to a bound of its family.
effective_pairs <- function(one, mean) replace(one / mean, mean == 0, Inf)

corrected_trend <- function(fit, ends, rows, columns, errors) {
  family <- with_functions(fit$family)
  variables <- trend_variables(fit, ends, rows, columns)
  result <- predict_trend(
    fit$trend,
    variables,
    pair_rows(ends, rows),
    family,
    errors
  )
  local <- fit$local
  if (!is.null(local)) {
    smooth <- function(local) {
      step <- smooth_ends(local_engine(local), local$binned, ends, rows, errors)
      map_outputs(step, function(x) replace(x, is.na(x), 0))
    }
    step <- smooth(local)
    share <- local$settings$share
    before <- family$variance(result$fit)
    result$fit <- family$correct(result$fit, share * step$fit)
    after <- family$variance(result$fit)
    for (part in intersect(c("pair", "total"), names(result))) {
      result[[part]] <- result[[part]] *
        ratio_or_zero(after, before)^2 +
        (share * after)^2 * step[[part]]
    }
    if (errors && !is.null(local$settings$rough)) {
      local$settings$bandwidth <- local$settings$rough
      rough <- smooth(local)
      result$total <- result$total +
        after^2 * squared_bias(rough$fit - share * step$fit, rough$total)
    }
  }
  result$fit <- unstandardise(result$fit, family)
  result[-1] <- lapply(result[-1], `*`, family$scale^2)
  result$fit <- within_range(result$fit, fit)
  result
}

# Averages of the outcomes stay in their range, but a line need not.
within_range <- function(mean, fit) {
  straight <- any(block_field(fit$terms, "form") != "curve")
  if (straight) {
    return(mean)
  }
  clamp(mean, fit$network$outcome$low, fit$network$outcome$high)
}

pair_rows <- function(ends, rows) {
  list(
    from = as.integer(rows[[1]]),
    to = as.integer(rows[[2]]),
    size = vapply(ends, function(end) nrow(end$x), 0L),
    apart = TRUE
  )
}

# Both estimates rest on the same outcomes, so their errors add, and so does the
# doubt between them. Where the plain smoother has no answer, the other stands
# alone.
blend_results <- function(result, plain, share) {
  mix <- function(a, b) ifelse(is.na(b), a, a + share * (b - a))
  for (part in intersect(c("pair", "total"), names(result))) {
    result[[part]] <- mix(sqrt(result[[part]]), sqrt(plain[[part]]))^2
  }
  if (!is.null(result$total)) {
    doubt <- share * (1 - share) * (result$fit - plain$fit)^2
    result$total <- result$total + replace(doubt, is.na(plain$fit), 0)
  }
  result$fit <- mix(result$fit, plain$fit)
  result
}

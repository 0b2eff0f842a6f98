# Tuning kernel_smooth() by leaving rows out.
#
# With several covariates, the weights that suit nearest neighbours give the
# bandwidths their proportions. Only the leading ones are then searched one by
# one, and the other numbers move together.

kernel_control <- list(
  # The rows that are searched among, and the most that are predicted.
  rows = 5000,
  held = 1000,
  # With more covariates than this, only so many are searched one by one.
  apart = 4,
  # One whose additive effect is this share of the greatest gets at least that
  # share of the greatest weight.
  wanted = 0.1,
  # A plane's cost is the square of its columns. Past this many, fewer rows are
  # predicted, but at least this many.
  columns = 8,
  least_held = 150
)

tune_kernel <- function(model, settings) {
  coding <- model$coding
  flat <- constant_settings(
    settings,
    stats::setNames(is_number(coding), coding$names)
  )
  if (!worth_tuning(model)) {
    return(list(settings = flat))
  }
  if (!is.null(model$response$levels)) {
    settings$degree <- 0
  }
  sorted <- sample_order(model)
  groups <- bandwidth_groups(model, settings, sorted)
  if (all(is.na(groups$group))) {
    flat$bias <- sqrt(unseen_bias(1, 1))
    return(list(settings = flat))
  }
  d <- sum(is.finite(groups$width[is_number(coding)]))
  held <- kernel_control$held * min(kernel_control$columns / d, 1)^2
  trial <- new_trial(
    model,
    sorted,
    NULL,
    kernel_control$rows,
    max(held, kernel_control$least_held)
  )
  losses <- kernel_losses(model, trial)
  spread <- function(settings) {
    width <- groups$width *
      first_width(groups$leading, length(trial$rows), settings$kernel)
    own <- settings$bandwidth[groups$group]
    h <- ifelse(
      is_number(coding),
      own * width / trial$unit(settings$scale),
      own^groups$power
    )
    settings$bandwidth <- stats::setNames(
      ifelse(is.na(own), ifelse(is_number(coding), Inf, 1), h),
      coding$names
    )
    settings
  }
  score <- function(settings) trial$weight * losses(spread(settings))
  groups$power <- groups$power * exact_starts(settings, groups, score)
  found <- search_bandwidths(
    settings,
    score,
    function(gain) stats::sd(gain) * sqrt(length(gain)),
    groups$numeric,
    function(scale) 1,
    prior = 1
  )
  found$loss <- list(
    name = if (is.null(model$response$levels)) {
      "mean squared error"
    } else {
      "Brier score"
    },
    fit = found$loss,
    constant = sum(trial$weight * losses(flat))
  )
  best <- spread(found$settings)
  best$bias <- measure_bias(
    c(best, estimator = "kernel_smooth"),
    model,
    sorted,
    NULL,
    length(trial$rows)
  )[[1]]
  found$settings <- resized(best, coding, nrow(model$y) / length(trial$rows))
  found
}

# The search starts a category's weight at a half. A rare level gains nothing
# from small steps there, so a category that does better at this weight starts
# at it instead.
nearly_exact <- 1e-4

# For each covariate, the power that takes a half to where it is to start.
exact_starts <- function(settings, groups, score) {
  settings$scale <- if (settings$scale == "auto") "sd" else settings$scale
  settings$degree <- 0
  settings$bandwidth <- ifelse(groups$numeric, 1, 1 / 2)
  power <- rep(1, length(groups$group))
  usual <- if (!all(groups$numeric)) sum(score(settings))
  for (group in which(!groups$numeric)) {
    exact <- settings
    exact$bandwidth[group] <- nearly_exact
    if (improves(sum(score(exact)), usual)) {
      power[groups$group %in% group] <- -log2(nearly_exact)
    }
  }
  power
}

# Each covariate's `group` in the search, or NA if it is dropped; whether each
# group is `numeric`; each number's relative `width`, and the `power` of its
# group's weight that a category takes; and how many numbers are `leading`.
bandwidth_groups <- function(model, settings, sorted) {
  coding <- model$coding
  number <- is_number(coding)
  weights <- as.double(!coding$names %in% coding$strata)
  screen <- screen_covariates(model, "kernel_smooth", sorted)
  if (length(number) > kernel_control$apart || !all(screen$evident)) {
    settings$degree <- if (is.null(settings$degree)) 1 else settings$degree
    own <- settings[c("degree", "scale", "ridge")]
    most <- min(nrow(model$x), kernel_control$rows)
    found <- tune_metric(model, "kernel_smooth", own, sorted, most, screen)
    # No trend is there to carry a covariate that the distance had no room for.
    wanted <- screen$evident &
      screen$importance > kernel_control$wanted * max(screen$importance)
    weights <- pmax(
      found$best$relative,
      kernel_control$wanted * wanted * weights
    )
  }
  apart <- is_leading(weights, coding$names, kernel_control$apart)
  label <- ifelse(
    apart,
    coding$names,
    ifelse(number, "(numbers)", "(categories)")
  )
  label[weights == 0] <- NA
  groups <- steady_sort(unique(label))
  top <- max(weights * number)
  list(
    group = match(label, groups),
    numeric = stats::setNames(number[match(groups, label)], groups),
    width = if (top > 0) top / weights else weights,
    power = ifelse(
      apart,
      1,
      (weights / max(weights[!apart & !number], 1e-9))^2
    ),
    leading = max(leading_count(weights[number]), 1)
  )
}

# A function of settings that gives each held row's squared error.
kernel_losses <- function(model, trial) {
  targets <- kernel_targets(model, trial$y)
  held <- targets[trial$held, , drop = FALSE]
  means <- colMeans(targets)
  function(settings) {
    fit <- trial$fit(settings, targets)
    local <- measure(fit, fit$queries, "mean")
    local <- blend_means(fit, fit$queries, local, targets, warn = FALSE)
    # Without lambda an empty window has no answer, and is scored as the mean.
    empty <- is.na(local$value)
    local$value[empty] <- means[col(held)[empty]]
    rowSums((local$value - held)^2)
  }
}

# A few wild responses would widen the window for all, and blur its quantiles.
kernel_targets <- function(model, y) {
  if (is.null(model$response$levels)) fenced(y) else response_targets(model, y)
}

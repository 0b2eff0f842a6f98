# Means, distribution functions and chances, with their intervals.

predict_mean <- function(fit, queries, options) {
  if (has_classes(fit)) {
    return(two_valued_mean(fit, queries, options))
  }
  local <- measure(fit, queries, "mean", errors = options$errors)
  local <- blend_means(fit, queries, local, fit$y)
  if (!options$errors) {
    return(local$value[, 1])
  }
  inflation <- variance_inflation(fit, queries, local$n_eff)
  known <- is.numeric(fit[["sigma"]])
  se <- if (known) fit$sigma / sqrt(local$n_eff) else local$value[, 2]
  result <- with_errors(
    local$value[, 1],
    se * sqrt(inflation),
    local$n_eff / inflation
  )
  thin <- is_thin(fit, result, fit$degree == 0 & local$n_eff < least_shown)
  result <- with_thin_errors(fit, result, thin)
  switch(
    options$interval,
    none = result,
    prediction = with_prediction(fit, queries, result, options$level),
    confidence = with_interval(
      result,
      critical_value(
        options$level,
        options$bias,
        replace(mean_freedom(fit, queries, local), thin, nrow(fit$y) - 1)
      )
    )
  )
}

# With fewer rows than this, a t interval would be wider than the data.
least_shown <- 3

# A tuned neighbourhood may be too thin to show its noise, or rest on too `few`
# rows. It is then no surer than a single response.
is_thin <- function(fit, result, few = FALSE) {
  fit$tuning$tuned & (is.na(result$se.fit) | few) & !is.na(result$fit)
}

with_thin_errors <- function(fit, result, thin) {
  if (any(thin)) {
    result$se.fit[thin] <- stats::sd(fit$y)
  }
  result
}

# The mean of a response with two values follows from the chance of the greater.
two_valued_mean <- function(fit, queries, options) {
  ends <- fit$space$trend$values
  local <- measure_classes(fit, queries, options$errors)
  result <- proportion_result(local$value[, 2], local$n_eff[, 2], options)
  if (!options$errors) {
    return(ends[1] + diff(ends) * result)
  }
  levels <- intersect(c("fit", "lwr", "upr"), names(result))
  result[levels] <- lapply(result[levels], function(p) ends[1] + diff(ends) * p)
  result$se.fit <- diff(ends) * result$se.fit
  if (options$interval == "prediction") {
    tail <- (1 - options$level) / 2
    result$lwr <- ends[1 + (local$value[, 1] < tail)]
    result$upr <- ends[1 + (local$value[, 2] > tail)]
  }
  result
}

# At degree 1 the variance rests on all the neighbours, whatever the weights.
mean_freedom <- function(fit, queries, local) {
  if (fit$degree == 0) {
    return(local$n_eff - 1)
  }
  size <- fit[["k"]]
  if (is.null(size)) {
    size <- measure(fit, queries, "count")$n_eff
  }
  pmax(local$n_eff - 1, size - 1 - length(fit$space$plane), 1)
}

proportion_result <- function(p, n_eff, options) {
  if (!options$errors) {
    return(p)
  }
  result <- with_errors(p, sqrt(p * (1 - p) / n_eff), n_eff)
  if (options$interval == "band") {
    # Dvoretzky, Kiefer and Wolfowitz's bound on the bridge holds at every k.
    half <- (sqrt(log(2 / (1 - options$level)) / 2) + options$bias / 4) /
      sqrt(n_eff)
    result[c("lwr", "upr")] <- list(clamp(p - half, 0), clamp(p + half, 0, 1))
  } else if (options$interval == "confidence") {
    result <- with_wilson(result, options$critical)
  }
  result
}

# The chances of the responses above each of `after` and up to each of `at`, as
# list(value, n_eff).
measure_chances <- function(fit, queries, errors, at, after = NULL) {
  within <- function(y) {
    outer(y, at, "<=") & if (is.null(after)) TRUE else outer(y, after, ">")
  }
  if (has_classes(fit)) {
    local <- measure_classes(fit, queries, errors)
    classes <- within(fit$space$trend$values)
    local$value <- clamp(local$value %*% classes, 0, 1)
    local$n_eff <- local$n_eff[, max.col(t(classes), "first"), drop = FALSE]
    return(local)
  }
  cuts <- sort.int(unique(c(at, after)), method = "quick")
  between <- function(statistic) {
    local <- measure(
      fit,
      queries,
      statistic,
      at = support_edge(fit, cuts),
      errors = errors,
      width = length(cuts)
    )
    below <- if (is.null(after)) {
      0
    } else {
      local$value[, match(after, cuts), drop = FALSE]
    }
    local$value <- clamp(
      local$value[, match(at, cuts), drop = FALSE] - below,
      0
    )
    local
  }
  own <- between("cdf")
  local <- blend_means(fit, queries, own, within(fit$y[, 1]))
  if (errors) {
    local$n_eff <- local$n_eff /
      variance_inflation(fit, queries, local$n_eff, "chance")
    if (!is.null(fit[["weights"]])) {
      local$n_eff <- local$n_eff /
        weighting_effect(own$value, between("squared_cdf")$value)
    }
  }
  local
}

# A proportion's sandwich variance over its usual one, given the same proportion
# of the squared weights.
weighting_effect <- function(p, of_squares) {
  effect <- (p^2 + (1 - 2 * p) * of_squares) / (p * (1 - p))
  replace(effect, !is.finite(effect) | effect <= 0, 1)
}

chance_result <- function(local, names, options) {
  colnames(local$value) <- names
  proportion_result(local$value, local$n_eff, options)
}

predict_cdf <- function(fit, queries, options, at) {
  at <- check_numbers(at, "at", finite = FALSE)
  chance_result(
    measure_chances(fit, queries, options$errors, at),
    number_names(at),
    options
  )
}

# The chance of each class, or of each of the values `at`.
predict_prob <- function(fit, queries, options, at = NULL) {
  names <- fit$response$levels
  if (is.null(names)) {
    at <- check_numbers(at, "at")
    values <- sort(unique(fit$y))
    after <- c(-Inf, values)[findInterval(at, values, left.open = TRUE) + 1]
    names <- number_names(at)
  } else {
    at <- as.double(seq_along(names))
    after <- at - 1
  }
  chance_result(
    measure_chances(fit, queries, options$errors, at, after),
    names,
    options
  )
}

predict_class <- function(fit, queries) {
  p <- predict_prob(fit, queries, list(errors = FALSE))
  # Rounding must not decide between equal shares.
  factor(colnames(p)[max.col(signif(p, 12), "first")], colnames(p))
}

# Figures of fits on rows.

# A plot shows at most this many observations, and a curve has this many steps.
most_points <- 2000
curve_steps <- 300

# A prediction with intervals as rows, one column of it after another.
long_form <- function(result, ...) {
  data.frame(..., y = c(result$fit), lwr = c(result$lwr), upr = c(result$upr))
}

profile_figure <- function(fit, type, slice, queries, options) {
  response <- fit$response$name
  figure <- list(
    geometry = if (is.factor(slice$values)) "point" else "line",
    labels = list(x = slice$name, y = response)
  )
  if (
    type %in%
      c("quantile", "mean", "response") &&
      ncol(fit$x) == 1 &&
      !is.factor(slice$values)
  ) {
    shown <- utils::head(order(scramble(seq_len(nrow(fit$y)))), most_points)
    figure$points <- data.frame(x = slice$column[shown], y = fit$y[shown, 1])
  }
  if (type == "quantile") {
    q <- predict_quantile(fit, queries, list(errors = FALSE), check_probs(NULL))
    group <- factor(
      rep(c("5% to 95%", "25% to 75%"), each = nrow(q)),
      c("5% to 95%", "25% to 75%")
    )
    figure$data <- long_form(
      list(fit = q[, c(3, 3)], lwr = q[, 1:2], upr = q[, 5:4]),
      x = slice$values,
      group = group
    )
    figure$labels$group <- "Median, and"
    figure$fan <- TRUE
    return(figure)
  }
  result <- switch(
    type,
    mean = predict_mean(fit, queries, options),
    prob = predict_prob(fit, queries, options),
    tau = ,
    rho = predict_dependence(fit, queries, options, type, NULL),
    predict_plane(fit, queries, options, type)
  )
  if (type == "gradient") {
    check_choice(slice$name, "along", fit$coding$numbers)
    result <- lapply(result, function(x) x[, slice$name])
  }
  figure$data <- long_form(result, x = slice$values)
  if (type == "prob") {
    figure$data$group <- factor(fit$response$levels)[c(col(result$fit))]
    figure$labels$group <- response
  }
  figure$labels$y <- switch(
    type,
    prob = "Probability",
    gradient = paste("Change in", response, "per unit of", slice$name),
    tau = "Kendall's tau",
    rho = "Spearman's rho",
    paste("Mean of", response)
  )
  figure
}

curve_figure <- function(fit, type, slice, queries, options) {
  y <- fit$y[, 1]
  at <- seq(if (type == "cdf") min(y) else 0, max(y), length.out = curve_steps)
  result <- if (type == "cdf") {
    predict_cdf(fit, queries, options, at)
  } else {
    predict_curve(fit, queries, options, "survival", at)
  }
  list(
    data = long_form(
      result,
      x = at[col(result$fit)],
      group = factor(slice$text, unique(slice$text))[c(row(result$fit))]
    ),
    geometry = "step",
    include = 0:1,
    labels = list(
      x = if (type == "cdf") fit$response$name else fit$response$time,
      y = if (type == "cdf") "Distribution function" else "Survival",
      group = slice$name
    )
  )
}

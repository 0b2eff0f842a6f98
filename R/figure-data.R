# What the plots of a fit show. A figure is plain data, which figure-base.R and
# figure-ggplot.R draw:
#
#   data      x, y, and as needed z, lwr, upr, group and panel
#   geometry  "tile", "line", "step", or "point"
#   labels    x, y, and as needed z, group, note
#   points    optional observations; fan, log_x and diagonal are optional flags

figure_types <- function(fit) {
  own <- switch(fit$tuning$estimator,
    link_smooth = c("surface", "se", "calibration"),
    knn_linear = c("response", "gradient"),
    knn_survival = "survival",
    knn_copula = c("tau", "rho"),
    if (is.null(fit$response$levels)) c("quantile", "mean", "cdf") else "prob"
  )
  c(own, "tuning")
}

make_figure <- function(fit, type, along, at, level) {
  types <- figure_types(check_fit(fit))
  type <- check_choice(if (is.null(type)) types else type, "type", types)
  level <- check_level(level)
  if (type == "tuning") {
    return(tuning_figure(fit))
  }
  if (type == "calibration") {
    return(calibration_figure(fit))
  }
  if (inherits(fit, "link_smooth")) {
    return(surface_figure(fit, type, along, at))
  }
  fit <- check_row_fit(fit)
  curves <- type %in% c("cdf", "survival")
  slice <- covariate_slice(fit, along, at, if (curves) 3 else 100)
  queries <- list(points = place_rows(fit$space, slice$x), place = seq_along(slice$values))
  options <- read_options(fit, TRUE, if (type == "cdf") "band" else "confidence", level, c("confidence", "band"))
  figure <- if (curves) {
    curve_figure(fit, type, slice, queries, options)
  } else {
    profile_figure(fit, type, slice, queries, options)
  }
  figure$labels$note <- slice$note
  figure
}

# Coded covariates that vary along one and hold the others: at `at` where it
# names them, and otherwise at their median or commonest level.
covariate_slice <- function(side, along, at, size) {
  coding <- side$coding
  if (length(coding$names) == 0) {
    abort("The fit has no covariate that varies, so there is nothing to plot along.")
  }
  name <- check_choice(if (is.null(along)) coding$names else along, "along", coding$names)
  k <- match(name, coding$names)
  if (length(at) > 0 && (is.null(names(at)) || !all(names(at) %in% coding$names))) {
    abort("`at` must name covariates among ", backtick(coding$names), ".")
  }
  held <- vapply(seq_along(coding$names), function(j) {
    held_value(side$x[, j], coding$kinds[[coding$names[j]]], coding$names[j], at)
  }, 0)
  column <- side$x[, k]
  levels <- coding$kinds[[name]]$levels
  values <- if (!is.null(levels)) {
    sort(unique(column))
  } else if (size == 3) {
    unique(stats::quantile(column, c(0.1, 0.5, 0.9), names = FALSE, type = 1))
  } else {
    ends <- stats::quantile(column, c(0.01, 0.99), names = FALSE)
    if (ends[1] == ends[2]) ends <- range(column)
    seq(ends[1], ends[2], length.out = size)
  }
  x <- matrix(held, length(values), length(held), byrow = TRUE)
  x[, k] <- values
  shown <- function(j, value) {
    levels <- coding$kinds[[coding$names[j]]]$levels
    if (is.null(levels)) format(value, digits = 3, trim = TRUE) else levels[value]
  }
  others <- vapply(seq_along(held)[-k], function(j) paste(coding$names[j], "=", shown(j, held[j])), "")
  list(
    x = x, name = name, column = column, text = shown(k, values),
    values = if (is.null(levels)) values else factor(levels[values], levels[values]),
    note = if (length(others) > 0) paste("At", toString(others, width = 90))
  )
}

held_value <- function(column, kind, name, at) {
  if (!name %in% names(at)) {
    return(if (is.null(kind$levels)) stats::median(column) else which.max(tabulate(column)))
  }
  value <- at[[name]]
  if (!is.null(kind$levels)) {
    value <- level_codes(value, kind$levels, name)
  }
  check_number(unclass(value), paste0("at$", name))
}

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
  if (type %in% c("quantile", "mean", "response") && ncol(fit$x) == 1 && !is.factor(slice$values)) {
    shown <- utils::head(order(scramble(seq_len(nrow(fit$y)))), 2000)
    figure$points <- data.frame(x = slice$column[shown], y = fit$y[shown, 1])
  }
  if (type == "quantile") {
    q <- predict_quantile(fit, queries, list(errors = FALSE), check_probs(NULL))
    group <- factor(rep(c("5% to 95%", "25% to 75%"), each = nrow(q)), c("5% to 95%", "25% to 75%"))
    figure$data <- long_form(list(fit = q[, c(3, 3)], lwr = q[, 1:2], upr = q[, 5:4]), x = slice$values, group = group)
    figure$labels$group <- "Median, and"
    figure$fan <- TRUE
    return(figure)
  }
  result <- switch(type,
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
  figure$labels$y <- switch(type,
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
  at <- seq(if (type == "cdf") min(y) else 0, max(y), length.out = 300)
  result <- if (type == "cdf") {
    predict_cdf(fit, queries, options, at)
  } else {
    predict_curve(fit, queries, options, "survival", at)
  }
  list(
    data = long_form(
      result,
      x = at[col(result$fit)], group = factor(slice$text, unique(slice$text))[c(row(result$fit))]
    ),
    geometry = "step",
    labels = list(
      x = if (type == "cdf") fit$response$name else fit$response$time,
      y = if (type == "cdf") "Distribution function" else "Survival", group = slice$name
    )
  )
}

surface_figure <- function(fit, type, along, at) {
  sides <- rep_len(fit$sides, 2)
  along <- if (is.null(along)) list(NULL) else along
  slices <- Map(function(side, along) {
    own <- if (fit$network$bipartite) at[names(at) %in% side$coding$names] else at
    covariate_slice(side, along, own, 50)
  }, sides, rep_len(along, 2))
  engine <- link_engine(fit$network, fit$sides, fit$tuning)
  result <- smooth_grid(
    engine, list(x = place_in(engine$from_nodes, slices[[1]]$x)),
    list(x = place_in(engine$to_nodes, slices[[2]]$x)), type == "se"
  )
  data <- expand.grid(x = slices[[1]]$values, y = slices[[2]]$values)
  data$z <- if (type == "se") sqrt(c(result$total)) else c(result$fit)
  ends <- if (network_kind(fit$network) == "directed") c("sender", "receiver") else c("first node", "second node")
  mean <- if (fit$network$outcome$binary) "Link\nprobability" else "Mean\noutcome"
  notes <- c(unique(c(slices[[1]]$note, slices[[2]]$note)), if (!is.null(fit$stage)) "Before the terms of the pair")
  list(data = data, geometry = "tile", labels = list(
    x = paste0(slices[[1]]$name, " (", ends[1], ")"),
    y = paste0(slices[[2]]$name, " (", ends[2], ")"),
    z = if (type == "se") "Standard\nerror" else mean,
    note = if (length(notes) > 0) paste(notes, collapse = ". ")
  ))
}

# The mean outcome against the mean held-out prediction, in bins of prediction.
calibration_figure <- function(fit) {
  pairs <- sample_pairs(fit$network, fit$sides, most_stage_pairs)
  result <- list(fit = held_out_smooth(fit, pairs))
  if (!is.null(fit$stage)) {
    result <- apply_pair_terms(fit, result, training_ends(fit), list(rows = pairs[1:2]))
  }
  sorted <- order(result$fit)
  mass <- pairs$weight * if (fit$network$outcome$binary) sqrt(result$fit * (1 - result$fit)) + 1e-9 else 1
  bin <- ceiling(12 * (1 - 1e-9) * cumsum(mass[sorted]) / sum(mass))
  sums <- rowsum(pairs$weight[sorted] * cbind(1, result$fit, pairs$y)[sorted, , drop = FALSE], bin)
  list(
    data = data.frame(x = sums[, 2] / sums[, 1], y = sums[, 3] / sums[, 1]),
    geometry = "point", diagonal = TRUE,
    labels = list(x = "Prediction with both nodes left out", y = "Mean observed outcome")
  )
}

tuning_figure <- function(fit) {
  path <- fit$cv
  if (!is.data.frame(path)) {
    abort("The fit was not tuned, so it has no search to plot.")
  }
  by_k <- !is.null(path[["k"]])
  list(
    data = data.frame(
      x = if (by_k) path$k else seq_along(path$loss), y = path$loss,
      group = factor(paste0("degree ", path$degree, ", ", path$scale))
    ),
    geometry = "point", log_x = by_k,
    labels = list(
      x = if (by_k) "Neighbours, k" else "Step of the search",
      y = paste("Held-out", fit$loss$name), group = "Settings"
    )
  )
}

# Okuno and Yano's histograms: a panel for each s, on common bins.
experiment_figure <- function(runs) {
  runs <- as.data.frame(check_experiment(runs))
  runs <- runs[is.finite(runs$estimate), ]
  panels <- lapply(split(runs, runs$s), function(panel) {
    breaks <- pretty(c(panel$estimate, panel$estimate[1] + c(-1e-9, 1e-9)), 40)
    do.call(rbind, lapply(split(panel, panel$design), function(one) {
      density <- c(graphics::hist(one$estimate, breaks, plot = FALSE)$density, 0)
      data.frame(
        x = breaks, y = density, lwr = 0, upr = density, group = one$design[1],
        panel = paste("s =", one$s[1])
      )
    }))
  })
  data <- do.call(rbind, panels)
  data[c("group", "panel")] <- lapply(data[c("group", "panel")], function(x) factor(x, unique(x)))
  list(data = data, geometry = "step", labels = list(x = "Estimate", y = "Density", group = "Design"))
}

# Okabe and Ito's colours, which colour-blind readers can tell apart.
group_colours <- function(figure) {
  count <- max(nlevels(figure$data$group), 1)
  palette <- unname(grDevices::palette.colors(palette = "Okabe-Ito"))[c(6, 7, 4, 2, 8, 3, 1, 9)]
  rep_len(if (isTRUE(figure$fan)) palette[1] else palette, count)
}

# Steps as a path through their corners.
step_path <- function(data) {
  rows <- rep(seq_len(nrow(data)), each = 2)
  path <- data[rows[-length(rows)], ]
  path$x <- data$x[rows[-1]]
  path
}

# The data of each group in each panel, ready to be joined by lines.
figure_paths <- function(figure) {
  data <- figure$data
  by <- data[intersect(c("group", "panel"), names(data))]
  parts <- if (length(by) > 0) split(data, by, drop = TRUE) else list(data)
  if (figure$geometry == "step") lapply(parts, step_path) else parts
}

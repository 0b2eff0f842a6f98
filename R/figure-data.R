# What the plots of a fit show. A figure is plain data, which figure-base.R and
# figure-ggplot.R draw:
#
#   data      x, y, and as needed z, lwr, upr, group and panel
#   geometry  "tile", "line", "step", or "point"
#   labels    x, y, and as needed z, group, note
#   points    optional observations, a `rug` with x and any panel, and `include`
#             values for the y axis
#   fan, log_x, diagonal and centred are optional flags

figure_types <- function(fit) {
  own <- switch(
    fit$tuning$estimator,
    link_smooth = link_figure_types(fit),
    knn_linear = c("response", "gradient"),
    knn_survival = "survival",
    knn_copula = c("tau", "rho"),
    if (is.null(fit$response$levels)) c("quantile", "mean", "cdf") else "prob"
  )
  c(own, "tuning")
}

check_slice <- function(along, at) {
  if (!is.null(along) && !is.character(along)) {
    abort("`along` must name a covariate, not ", describe(along), ".")
  }
  if (!is.null(at) && !is.list(at) && !is.atomic(at)) {
    abort("`at` must be a named list of values, not ", describe(at), ".")
  }
}

make_figure <- function(fit, type, along, at, level) {
  types <- figure_types(check_fit(fit))
  type <- check_choice(if (is.null(type)) types else type, "type", types)
  level <- check_level(level)
  check_slice(along, at)
  if (type %in% c("tuning", "calibration")) {
    check_unused(type, along = along, at = at)
  }
  if (type == "tuning") {
    return(tuning_figure(fit))
  }
  if (type == "calibration") {
    return(calibration_figure(check_fit(fit)))
  }
  if (type == "misfit") {
    check_unused(type, at = at)
    return(misfit_figure(check_fit(fit), along))
  }
  if (type == "terms") {
    check_unused(type, at = at)
    return(terms_figure(check_fit(fit), along, level))
  }
  if (inherits(fit, "link_smooth")) {
    return(surface_figure(check_fit(fit), type, along, at))
  }
  fit <- check_row_fit(fit)
  curves <- type %in% c("cdf", "survival")
  slice <- covariate_slice(fit, along, at, if (!curves) slice_rules$steps)
  if (type == "response") {
    fit <- mean_fit(fit)
  }
  queries <- new_queries(fit, slice$x)
  options <- read_options(
    fit,
    TRUE,
    if (type == "cdf") "band" else "confidence",
    level,
    c("confidence", "band")
  )
  figure <- if (curves) {
    curve_figure(fit, type, slice, queries, options)
  } else {
    profile_figure(fit, type, slice, queries, options)
  }
  figure$labels$note <- held_note(slice$held)
  figure
}

tuning_figure <- function(fit) {
  path <- fit$cv
  if (!is.data.frame(path)) {
    abort("The fit was not tuned, so it has no search to plot.")
  }
  by_k <- !is.null(path[["k"]])
  list(
    data = data.frame(
      x = if (by_k) path$k else seq_along(path$loss),
      y = path$loss,
      group = factor(paste0("degree ", path$degree, ", ", path$scale))
    ),
    geometry = "point",
    log_x = by_k,
    labels = list(
      x = if (by_k) "Neighbours, k" else "Step of the search",
      y = paste("Held-out", fit$loss$name),
      group = "Settings"
    )
  )
}

# Okabe and Ito's colours, which colour-blind readers can tell apart.
group_colours <- function(figure) {
  count <- max(nlevels(figure$data$group), 1)
  blue_first <- c(6, 7, 4, 2, 8, 3, 1, 9)
  palette <- unname(grDevices::palette.colors(palette = "Okabe-Ito"))[
    blue_first
  ]
  rep_len(if (isTRUE(figure$fan)) palette[1] else palette, count)
}

band_opacity <- 0.2

# Along a category, a fan's outer and inner bands are lines of these widths.
fan_widths <- c(1, 4)

# Tiles that are `centred` have a neutral colour at zero.
tile_colours <- function(figure) {
  grDevices::hcl.colors(
    64,
    if (isTRUE(figure$centred)) "Blue-Red 3" else "viridis"
  )
}

blank_colour <- function(figure) {
  if (isTRUE(figure$centred)) "grey75" else "transparent"
}

tile_limits <- function(figure) {
  z <- figure$data$z
  finite_range(z, if (isTRUE(figure$centred)) -z) + c(0, 1e-9)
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

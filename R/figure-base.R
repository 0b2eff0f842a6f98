#' Plot a fit
#'
#' `plot()` shows what a fit has learnt, with base graphics.
#' `ggplot2::autoplot()` draws the same data as a ggplot, which is easier to
#' restyle. In most plots one covariate varies, and the others are held at
#' values that the plot states. For a plot of your own, use `predict()`.
#'
#' # Fits of links
#' A fit from [link_smooth()] has these values of `type`:
#'
#' * `"surface"`, the default, is the whole fit's prediction for new nodes, with
#'   one node's covariate on each axis. It is on the scale of the family's link,
#'   except for the paper's estimator. It is masked where there are too few
#'   nodes.
#' * `"se"` is the standard error of that surface.
#' * `"terms"` has each term's curve about its mean, with a pointwise band, and
#'   a rug at its percentiles. It is the plot of distance decay or of homophily,
#'   and the default for a fit with no plain covariate. A term with levels, or
#'   with two values, has a point and an interval for each.
#' * `"misfit"` shows where the trend that [anova()][anova.link_smooth] tests
#'   goes wrong. Red means that outcomes are higher than it says, and blue
#'   lower. Noise alone makes patterns too, so read it beside that test.
#' * `"calibration"` compares the outcomes with their predictions when both
#'   nodes are held out. Points near the diagonal are good.
#'
#' # Fits of rows
#' These have the following values of `type`, the default first:
#'
#' * [knn_cdf()] and [kernel_smooth()]: a `"quantile"` fan, the `"mean"`, and
#'   the `"cdf"` with bands; for a factor response, `"prob"`.
#' * [knn_linear()]: `"response"` and `"gradient"`.
#' * [knn_survival()] has only `"survival"`.
#' * [knn_copula()]: `"tau"` and `"rho"`.
#'
#' Any tuned fit, of links or rows, also has `"tuning"`: the path of the search.
#'
#' @param x,object A fit.
#' @param type What to draw: see the sections below.
#' @param along The covariate that varies, by default the first. A link surface
#'   may have one for each node. Distribution functions and survival curves are
#'   drawn at its 10%, 50% and 90% points. For `"terms"` it picks one term.
#' @param at A named list of values for other covariates. The rest are held at
#'   their median or commonest level, and a panel at its last time.
#' @param level The confidence level of the shaded intervals.
#' @param ... For `plot()`, passed to [plot.default()], such as `main` or
#'   `ylim`.
#' @return `plot()` returns the plotted data invisibly, and `autoplot()` a
#'   ggplot.
#' @examples
#' plot(knn_cdf(accel ~ times, MASS::mcycle))
#' net <- simulate_links(100)
#' plot(link_smooth(net$y ~ x, net$nodes))
#' @export
plot.linksmooth_fit <- function(
  x,
  type = NULL,
  along = NULL,
  at = NULL,
  level = 0.95,
  ...
) {
  draw_figure(make_figure(x, type, along, at, level), ...)
}

#' @rdname link_experiment
#' @export
plot.link_experiment <- function(x, ...) {
  check_dots(...)
  draw_figure(experiment_figure(x))
}

draw_figure <- function(figure, ...) {
  panels <- levels(figure$data$panel)
  if (figure$geometry == "tile") {
    draw_tiles(figure, ...)
  } else if (is.null(panels)) {
    draw_panel(figure, ...)
  } else {
    # Panels that share no x label have their names there, and not as titles.
    named <- is.null(figure$labels$x)
    shape <- graphics::par("din")
    saved <- graphics::par(
      mfrow = grDevices::n2mfrow(length(panels), shape[1] / shape[2]),
      mar = c(4, 4, if (named) 1 else 2, 1)
    )
    on.exit(graphics::par(saved))
    for (name in panels) {
      panel <- figure
      panel$data <- figure$data[figure$data$panel == name, ]
      panel$rug <- figure$rug[figure$rug$panel == name, ]
      level <- panel$data[["level"]]
      if (!all(is.na(level))) {
        panel$data$x <- factor(level, level)
        panel[c("geometry", "rug")] <- list("point", NULL)
      }
      panel$labels[[if (named) "x" else "title"]] <- name
      draw_panel(panel, ...)
    }
  }
  invisible(figure$data)
}

# Opens a plot. Categories stand at whole numbers, under their names.
open_plot <- function(figure, limits, ...) {
  named <- vapply(figure$data[c("x", "y")], is.factor, NA)
  limits[named] <- lapply(figure$data[c("x", "y")][named], function(x) {
    c(0.5, nlevels(x) + 0.5)
  })
  # Long numbers, written horizontally, would run into the axis's title.
  flat <- max(nchar(format(pretty(limits[[2]])))) <= 4
  do.call(
    graphics::plot.default,
    utils::modifyList(
      list(
        x = NA,
        xlim = limits[[1]],
        ylim = limits[[2]],
        main = figure$labels$title,
        font.main = 1,
        cex.main = fitting_size(figure$labels$title, 1.2),
        cex.lab = fitting_size(figure$labels$x),
        xlab = figure$labels$x,
        ylab = figure$labels$y,
        las = as.integer(flat),
        bty = "l",
        log = if (isTRUE(figure$log_x)) "x" else "",
        xaxt = if (named[1]) "n" else "s",
        yaxt = if (named[2] || !is.null(figure$ticks)) "n" else "s"
      ),
      list(...)
    )
  )
  if (!is.null(figure$ticks)) {
    graphics::axis(2, figure$ticks, las = as.integer(flat))
  }
  for (side in which(named)) {
    names <- levels(figure$data[[c("x", "y")[side]]])
    graphics::axis(side, seq_along(names), names)
  }
  if (!is.null(figure$labels$note)) {
    note <- figure$labels$note
    if (fitting_size(note, 0.8) < 0.8) {
      note <- paste(strwrap(note, 0.6 * nchar(note)), collapse = "\n")
    }
    size <- fitting_size(note, 0.8) * graphics::par("cex")
    graphics::mtext(note, line = 0.3, adj = 0, cex = size)
  }
}

# The largest size, up to `cex`, at which a `text` is no wider than its panel.
fitting_size <- function(text, cex = 1) {
  width <- graphics::strwidth(c(text, ""), "inches")
  min(cex, graphics::par("pin")[1] / max(width))
}

finite_range <- function(...) {
  values <- as.double(unlist(list(...), use.names = FALSE))
  if (any(is.finite(values))) range(values, finite = TRUE) else c(0, 1)
}

draw_panel <- function(figure, ...) {
  data <- figure$data
  heights <- finite_range(
    data$y,
    data$lwr,
    data$upr,
    figure$points$y,
    figure$include
  )
  ticks <- pretty(heights)
  ticks <- ticks[ticks <= heights[2] + 0.02 * diff(heights)]
  # The legend gets rows of its own above the data.
  keys <- levels(data$group)
  columns <- min(length(keys), if (sum(nchar(keys)) > 30) 2 else 4)
  lines <- if (length(keys) > 0) 1.2 + ceiling(length(keys) / columns) else 0
  share <- min(
    0.85 * lines * graphics::par("csi") / graphics::par("pin")[2],
    0.5
  )
  heights[2] <- heights[1] + diff(heights) / (1 - share)
  figure$ticks <- if (length(keys) > 0 && !"ylim" %in% ...names()) ticks
  open_plot(figure, list(finite_range(data$x), heights), ...)
  if (isTRUE(figure$diagonal)) {
    graphics::abline(0, 1, col = "grey60", lty = 2)
  }
  if (!is.null(figure$truth)) {
    graphics::segments(figure$truth, 0, figure$truth, max(data$y))
  }
  graphics::points(figure$points, pch = 16, cex = 0.5, col = "#00000050")
  if (!is.null(figure$rug)) {
    graphics::rug(figure$rug$x, col = "#00000080")
  }
  colours <- group_colours(figure)
  for (path in figure_paths(figure)) {
    group <- if (is.null(path$group)) 1 else as.integer(path$group[1])
    draw_path(path, figure, colours[group], group)
  }
  if (length(keys) > 0) {
    draw_legend(figure, keys, columns)
  }
}

# Each key looks like what draw_path() draws for its group.
draw_legend <- function(figure, keys, columns) {
  groups <- seq_along(keys)
  points <- figure$geometry == "point"
  colours <- group_colours(figure)
  look <- if (!isTRUE(figure$fan)) {
    list(col = colours, pch = if (points) group_symbol(groups) else 15)
  } else if (points) {
    list(col = colours, lwd = fan_widths)
  } else {
    # The inner band is drawn over the outer one, and so is darker.
    opacity <- 1 - (1 - band_opacity)^groups
    list(col = mapply(grDevices::adjustcolor, colours, opacity), pch = 15)
  }
  place <- list(
    "top",
    legend = keys,
    title = figure$labels$group,
    ncol = columns
  )
  do.call(graphics::legend, c(place, look, pt.cex = 1.3, bty = "n", cex = 0.85))
}

group_symbol <- function(group) 15 + group %% 4

draw_path <- function(path, figure, colour, group) {
  x <- as.double(path$x)
  if (figure$geometry == "point") {
    fan <- isTRUE(figure$fan)
    if (!is.null(path$lwr)) {
      width <- if (fan) fan_widths[group] else 1
      graphics::segments(x, path$lwr, x, path$upr, colour, lwd = width)
    }
    symbol <- group_symbol(if (fan) 1 else group)
    graphics::points(x, path$y, pch = symbol, col = colour)
    return(invisible())
  }
  known <- is.finite(path$lwr + path$upr)
  for (run in split(which(known), cumsum(!known)[known])) {
    graphics::polygon(
      c(x[run], rev(x[run])),
      c(path$lwr[run], rev(path$upr[run])),
      col = grDevices::adjustcolor(colour, band_opacity),
      border = NA
    )
  }
  graphics::lines(x, path$y, col = colour, lwd = 2)
}

draw_tiles <- function(figure, ...) {
  saved <- graphics::par(mar = pmax(graphics::par("mar"), c(0, 0, 0, 6)))
  on.exit(graphics::par(saved))
  x <- unique(as.double(figure$data$x))
  y <- unique(as.double(figure$data$y))
  z <- matrix(figure$data$z, length(x))
  limits <- tile_limits(figure)
  colours <- tile_colours(figure)
  open_plot(figure, list(range(x), range(y)), xaxs = "i", yaxs = "i", ...)
  area <- graphics::par("usr")
  graphics::rect(area[1], area[3], area[2], area[4], col = blank_colour(figure))
  graphics::image(x, y, z, limits, col = colours, add = TRUE)
  graphics::box()
  across <- function(share) area[2] + share * (area[2] - area[1])
  up <- function(share) area[3] + 0.8 * share * (area[4] - area[3])
  graphics::rect(
    across(0.03),
    up(0:63 / 64),
    across(0.07),
    up(1:64 / 64),
    col = colours,
    border = colours,
    xpd = NA
  )
  ticks <- pretty(limits)
  ticks <- c(ticks[ticks >= limits[1] & ticks <= limits[2]])
  graphics::text(
    across(c(rep(0.08, length(ticks)), 0.03)),
    up(c((ticks - limits[1]) / diff(limits), 1.13)),
    c(format(ticks), figure$labels$z),
    adj = 0,
    cex = 0.8,
    xpd = NA
  )
}

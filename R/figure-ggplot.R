# nolint start: object_name_linter.

#' @rdname plot.linksmooth_fit
#' @exportS3Method ggplot2::autoplot
autoplot.linksmooth_fit <- function(
  object,
  type = NULL,
  along = NULL,
  at = NULL,
  level = 0.95,
  ...
) {
  check_dots(...)
  ggplot_figure(make_figure(object, type, along, at, level))
}

#' @exportS3Method ggplot2::autoplot
autoplot.link_experiment <- function(object, ...) {
  check_dots(...)
  ggplot_figure(experiment_figure(object))
}

# nolint end

# aes() from column names.
columns_as <- function(...) do.call(ggplot2::aes, lapply(list(...), as.name))

# ggplot2 does not wrap text, and a small plot has room for this many letters.
note_width <- 55

ggplot_figure <- function(figure) {
  labels <- figure$labels
  tiles <- figure$geometry == "tile"
  data <- if (tiles) figure$data else do.call(rbind, figure_paths(figure))
  layers <- if (tiles) {
    list(
      ggplot2::geom_tile(columns_as(fill = "z")),
      ggplot2::scale_fill_gradientn(
        name = labels$z,
        colours = tile_colours(figure),
        limits = tile_limits(figure),
        na.value = blank_colour(figure)
      )
    )
  } else {
    ggplot_layers(figure)
  }
  if (!tiles && is.null(data$group)) {
    data$group <- "all"
  }
  if (!all(is.na(data[["level"]]))) {
    layers <- c(layers, level_layers(data[!is.na(data$level), ]))
  }
  note <- if (!is.null(labels$note)) {
    paste(strwrap(labels$note, note_width), collapse = "\n")
  }
  ggplot2::ggplot(data, columns_as(x = "x", y = "y")) +
    layers +
    ggplot2::labs(x = labels$x, y = labels$y, subtitle = note) +
    ggplot2::theme_bw() +
    ggplot2::theme(plot.subtitle = ggplot2::element_text(size = 9))
}

# Facets share one kind of axis, so levels among curves are named beside their
# points.
level_layers <- function(data) {
  list(
    ggplot2::geom_pointrange(
      columns_as(ymin = "lwr", ymax = "upr", colour = "group"),
      data,
      size = 0.2,
      na.rm = TRUE
    ),
    ggplot2::geom_text(
      columns_as(label = "level"),
      data,
      size = 3,
      hjust = "inward",
      vjust = -0.7,
      na.rm = TRUE
    )
  )
}

ggplot_layers <- function(figure) {
  data <- figure$data
  points <- figure$geometry == "point"
  fan <- isTRUE(figure$fan)
  curves <- function(data) {
    if (is.null(data[["level"]])) data else data[is.na(data$level), ]
  }
  scale <- list(
    name = figure$labels$group,
    values = group_colours(figure),
    aesthetics = c("colour", "fill"),
    guide = if (is.null(data$group) || fan) "none" else "legend"
  )
  list(
    if (isTRUE(figure$diagonal)) {
      ggplot2::geom_abline(colour = "grey60", linetype = 2)
    },
    if (!is.null(figure$truth)) ggplot2::geom_vline(xintercept = figure$truth),
    if (!is.null(figure$points)) {
      ggplot2::geom_point(data = figure$points, size = 0.7, alpha = 0.3)
    },
    if (!is.null(figure$rug)) {
      ggplot2::geom_rug(
        columns_as(x = "x"),
        figure$rug,
        alpha = 0.5,
        inherit.aes = FALSE
      )
    },
    if (!is.null(data$lwr) && points) {
      ggplot2::geom_linerange(
        columns_as(ymin = "lwr", ymax = "upr", colour = "group"),
        linewidth = 0.5 * if (fan) fan_widths[data$group] else 1,
        na.rm = TRUE
      )
    } else if (!is.null(data$lwr)) {
      ggplot2::geom_ribbon(
        columns_as(ymin = "lwr", ymax = "upr", fill = "group"),
        curves,
        alpha = band_opacity,
        na.rm = TRUE
      )
    },
    (if (points) ggplot2::geom_point else ggplot2::geom_path)(
      columns_as(colour = "group"),
      curves,
      na.rm = TRUE
    ),
    do.call(ggplot2::scale_colour_manual, scale),
    if (fan) {
      ggplot2::labs(
        caption = paste(figure$labels$group, toString(levels(data$group)))
      )
    },
    if (!is.null(figure$include)) ggplot2::expand_limits(y = figure$include),
    if (isTRUE(figure$log_x)) ggplot2::scale_x_log10(),
    if (!is.null(data$panel)) ggplot2::facet_wrap("panel", scales = "free")
  )
}

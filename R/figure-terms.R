# The figure of a link fit's terms.

# A curve is drawn through this many values, and its rug has as many marks.
term_steps <- 100

# One panel for each term, or for the one named `along`. Among several, levels
# stand at whole numbers, with their names in `level`.
terms_figure <- function(fit, along, level) {
  check_varies(fit, "plot")
  model <- effects_model(fit)
  parts <- Filter(function(part) length(part$blocks) > 0, model$parts)
  labels <- block_field(parts, "label")
  if (length(parts) == 0) {
    abort("The fit has no term to plot.")
  }
  shown <- if (is.null(along)) {
    seq_along(parts)
  } else {
    match(check_choice(along, "along", labels), labels)
  }
  curves <- lapply(
    parts[shown],
    term_curve,
    model,
    critical_value(level, 0, model$freedom)
  )
  joined <- function(name) {
    tables <- lapply(curves, `[[`, name)
    if (length(shown) == 1) {
      return(tables[[1]])
    }
    panels <- factor(labels, labels)
    do.call(
      rbind,
      Map(in_panel, tables, split(panels, panels), USE.NAMES = FALSE)
    )
  }
  link <- families[[fit$family$name]]$link_name
  list(
    data = joined("data"),
    rug = joined("rug"),
    geometry = if (is.factor(joined("data")$x)) "point" else "line",
    labels = list(
      x = if (length(shown) == 1) labels[shown] else NULL,
      y = paste0("Effect", if (link != "identity") paste0(" (", link, ")"))
    )
  )
}

in_panel <- function(table, panel) {
  if (!is.null(table)) {
    level <- if (is.factor(table$x)) as.character(table$x) else NA_character_
    cbind(replace(table, "x", list(as.double(table$x))), panel, level)
  }
}

# A part's effect about its mean over the `rug`, which are its quantiles.
term_curve <- function(part, model, critical) {
  own <- part_values(model, part)
  levels <- part_levels(model, part)
  rug <- weighted_quantiles(own$value, own$weight, stats::ppoints(term_steps))
  at <- if (is.null(levels)) {
    ends <- if (rug[1] < rug[term_steps]) range(rug) else range(own$value)
    sort(unique(c(rug, seq(ends[1], ends[2], length.out = term_steps))))
  } else {
    shown_values(own$value, model$variables[[part$variable]])
  }
  contrasts <- part_basis(model, part, at) -
    rowMeans(part_basis(model, part, rug))
  effects <- contrast_estimates(model, contrasts)
  half <- critical * sqrt(diag(effects$covariance))
  y <- effects$estimate
  x <- if (is.null(levels)) at else factor(levels, levels)
  list(
    data = data.frame(x, y, lwr = y - half, upr = y + half),
    rug = if (is.null(levels)) data.frame(x = rug)
  )
}

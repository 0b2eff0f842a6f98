# The covariates at which a plot evaluates a fit.

slice_rules <- list(
  # A line has this many steps, between these quantiles of its covariate.
  steps = 100,
  ends = c(0.01, 0.99),
  # Whole curves, such as those of survival, are drawn at these quantiles.
  curves = c(0.1, 0.5, 0.9)
)

# Coded covariates that vary along one and hold the others: at `at` where it
# names them, and otherwise at their median or commonest level. A number takes
# so many `steps`, or without them the few values at which curves are drawn.
covariate_slice <- function(side, along, at, steps) {
  coding <- side$coding
  if (length(coding$names) == 0) {
    abort(
      "The fit has no covariate that varies, so there is nothing to plot along."
    )
  }
  name <- check_choice(
    if (is.null(along)) coding$names else along,
    "along",
    coding$names
  )
  k <- match(name, coding$names)
  if (
    length(at) > 0 && (is.null(names(at)) || !all(names(at) %in% coding$names))
  ) {
    abort("`at` must name covariates among ", backtick(coding$names), ".")
  }
  held <- vapply(
    seq_along(coding$names),
    function(j) {
      held_value(
        side$x[, j],
        coding$kinds[[coding$names[j]]],
        coding$names[j],
        at
      )
    },
    0
  )
  column <- side$x[, k]
  levels <- coding$kinds[[name]]$levels
  values <- slice_values(column, coding$kinds[[name]], steps)
  x <- matrix(held, length(values), length(held), byrow = TRUE)
  x[, k] <- values
  shown <- function(j, value) {
    levels <- coding$kinds[[coding$names[j]]]$levels
    if (is.null(levels)) {
      format(value, digits = 3, trim = TRUE)
    } else {
      levels[value]
    }
  }
  others <- vapply(
    seq_along(held)[-k],
    function(j) paste(coding$names[j], "=", shown(j, held[j])),
    ""
  )
  list(
    x = x,
    name = name,
    at = k,
    column = column,
    text = shown(k, values),
    values = if (is.null(levels)) {
      values
    } else {
      factor(levels[values], levels[values])
    },
    held = others
  )
}

slice_values <- function(column, kind, steps) {
  if (!is.null(kind$levels)) {
    return(shown_values(column, kind))
  }
  if (is.null(steps)) {
    return(unique(unname(stats::quantile(
      column,
      slice_rules$curves,
      type = 1
    ))))
  }
  ends <- stats::quantile(column, slice_rules$ends, names = FALSE)
  if (ends[1] == ends[2]) {
    ends <- range(column)
  }
  seq(ends[1], ends[2], length.out = steps)
}

held_note <- function(held) {
  if (length(held) > 0) paste("At", toString(held, width = 180))
}

# A number with no more values than this is held at one of them.
few_values <- 10

# The commonest value of a `category`, and otherwise the median, unless that
# falls where there are no data.
typical_value <- function(x, category) {
  x <- steady_sort(x)
  runs <- rle(x)
  if (category) {
    runs$values[which.max(runs$lengths)]
  } else {
    lower <- x[ceiling(length(x) / 2)]
    middle <- stats::median(x)
    in_gap <- middle - lower > surface_gap * diff(range(x))
    if (length(runs$values) <= few_values || in_gap) lower else middle
  }
}

held_value <- function(column, kind, name, at) {
  if (!name %in% names(at)) {
    return(typical_value(column, !is.null(kind$levels)))
  }
  value <- at[[name]]
  if (!is.null(kind$levels) || (!is.null(kind) && is.object(value))) {
    value <- column_values(value, kind, name)
  }
  check_number(value, paste0("at$", name))
}

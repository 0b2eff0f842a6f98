# The usual methods for a link fit.

#' @export
nobs.link_smooth <- function(object, ...) count_pairs(check_fit(object)$network)

#' @importFrom stats family
#' @export
family.link_smooth <- function(object, ...) {
  getExportedValue("stats", check_fit(object)$family$name)()
}

#' @export
fitted.link_smooth <- function(object, loo = FALSE, ..., known = FALSE) {
  check_dots(...)
  # Pairs that were not observed need have no fitted value.
  fitted <- suppressWarnings(
    predict(object, loo = loo, known = known),
    "linksmooth_unknown_pair"
  )
  fitted[loop_cells(object, fitted)] <- NA_real_
  fitted
}

#' @export
residuals.link_smooth <- function(object, loo = FALSE, ..., type = "response") {
  check_choice(type, "type", "response")
  fitted <- fitted(object, loo = loo, ...)
  residuals <- shown_outcomes(object) - fitted
  residuals[loop_cells(object, fitted)] <- NA_real_
  `attributes<-`(residuals, attributes(fitted))
}

# The cells of a matrix or array `x` that pair a node with itself.
loop_cells <- function(fit, x) {
  if (!fit$network$bipartite) {
    cells <- nrow(x)^2
    c(outer(
      seq.int(1, cells, nrow(x) + 1),
      seq.int(0, length(x) - 1, cells),
      "+"
    ))
  }
}

# The outcomes in the shape of the fitted values, whatever is on the diagonal.
shown_outcomes <- function(fit) {
  shown <- lapply(rep_len(fit$sides, 2), shown_nodes)
  if (is_panel(fit$network)) {
    times <- seen_times(fit$network$panel)
    y <- panel_outcomes(fit$network)
    return(y[shown[[1]], shown[[2]], times, drop = FALSE])
  }
  y <- if (is.null(fit$network[["y"]])) as_dense(fit$network) else fit$network$y
  if (anyNA(shown, TRUE)) {
    y[shown[[1]], shown[[2]], drop = FALSE]
  } else {
    unclass(y)
  }
}

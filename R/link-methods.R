# The usual methods for a link fit.

#' @export
nobs.link_smooth <- function(object, ...) {
  network <- check_fit(object)$network
  network$outcome$pairs / (2 - network$directed)
}

#' @export
fitted.link_smooth <- function(object, loo = FALSE, ...) {
  check_dots(...)
  fitted <- predict(object, loo = loo)
  fitted[loop_cells(object, fitted)] <- NA_real_
  fitted
}

#' @export
residuals.link_smooth <- function(object, loo = FALSE, ...) {
  fitted <- fitted(object, loo = loo, ...)
  residuals <- shown_outcomes(object) - fitted
  residuals[loop_cells(object, fitted)] <- NA_real_
  `attributes<-`(residuals, attributes(fitted))
}

loop_cells <- function(fit, x) {
  if (!fit$network$bipartite) seq.int(1, length(x), nrow(x) + 1)
}

# The outcomes in the shape of the fitted values, whatever is on the diagonal.
shown_outcomes <- function(fit) {
  y <- if (is.null(fit$network[["y"]])) as_dense(fit$network) else fit$network$y
  shown <- lapply(rep_len(fit$sides, 2), shown_nodes)
  if (anyNA(shown, TRUE)) {
    y[shown[[1]], shown[[2]], drop = FALSE]
  } else {
    unclass(y)
  }
}

#' @export
summary.link_smooth <- function(object, ...) {
  check_dots(...)
  fit <- check_fit(object)
  summary <- link_overview(fit)
  if (!is.null(fit$trend)) {
    summary$terms <- term_effects(effects_model(fit))$terms
  }
  summary
}

link_overview <- function(fit) {
  network <- fit$network
  structure(
    list(
      call = fit$call,
      kind = network_kind(network),
      nodes = network$size[seq_along(fit$sides)],
      pairs = network$outcome$pairs / (2 - network$directed),
      dropped = sum(vapply(fit$sides, function(x) length(x$omitted), 0)),
      matched = unlist(lapply(fit$sides, `[[`, "matched")),
      unused = c(fit$dropped, Reduce(`+`, lapply(fit$sides, `[[`, "unused"))),
      outcome = network$outcome,
      family = fit$family$name,
      tuning = fit$tuning,
      loss = fit$loss,
      covariates = settings_table(fit$tuning, lapply(fit$sides, `[[`, "coding"))
    ),
    class = "summary.link_smooth"
  )
}

#' @export
print.link_smooth <- function(x, ...) {
  print(link_overview(check_fit(x)))
  invisible(x)
}

#' @export
print.summary.link_smooth <- function(x, ...) {
  cat("Link regression\n")
  print_call(x$call)
  cat(
    "Network: ", x$kind, ", ",
    paste(vapply(x$nodes, count_of, "", "node"), collapse = " by "), ", ",
    count_of(x$pairs, "observed pair"), ", mean outcome ",
    format(x$outcome$mean, digits = 3), "\n",
    if (x$dropped > 0) {
      paste0(
        "(",
        count_of(x$dropped, "node"),
        " dropped for missing covariates)\n"
      )
    },
    sep = ""
  )
  if (!is.null(x$matched)) {
    cat("Nodes matched by ", toString(unique(x$matched)), "\n", sep = "")
  }
  print_dropped(x$unused)
  print_settings(x$tuning, x$covariates)
  cat("Family: ", x$family, "\n", sep = "")
  print_loss(x$loss)
  if (!is.null(x$terms)) {
    print(x$terms, digits = 3, row.names = FALSE)
  }
  invisible(x)
}

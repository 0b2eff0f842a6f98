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
  network <- check_fit(object)$network
  structure(
    list(
      call = object$call,
      kind = network_kind(network),
      nodes = network$size[seq_along(object$sides)],
      pairs = nobs(object),
      dropped = sum(vapply(object$sides, function(x) length(x$omitted), 0)),
      matched = unlist(lapply(object$sides, `[[`, "matched")),
      unused = c(
        object$dropped,
        Reduce(`+`, lapply(object$sides, `[[`, "unused"))
      ),
      outcome = network$outcome,
      tuning = object$tuning,
      loss = object$loss,
      covariates = settings_table(
        object$tuning,
        lapply(object$sides, `[[`, "coding")
      ),
      staged = !is.null(object$stage),
      terms = pair_term_effects(object$stage)
    ),
    class = "summary.link_smooth"
  )
}

#' @export
print.link_smooth <- function(x, ...) {
  brief <- summary(x)
  brief$terms <- NULL
  print(brief)
  if (!is.null(x$stage)) {
    cat("Terms of the pair: ", toString(names(x$stage$terms)), "\n", sep = "")
  }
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
  print_loss(x$loss, if (x$staged) " of the smooth alone")
  if (!is.null(x$terms)) {
    cat(
      "\nTerms of the pair, on the ",
      if (x$outcome$binary) "logit" else "outcome's",
      " scale, with errors clustered by node:\n", sep = ""
    )
    print(x$terms, digits = 3, row.names = FALSE)
  }
  invisible(x)
}

# Opening fits that were saved in an earlier format.

# `fit` is a bare list of format 1.
from_format_1 <- function(fit) {
  fit$seal <- NULL
  fit$format <- 2L
  if (is.null(fit$network)) {
    return(rows_from_format_1(fit))
  }
  outcome <- fit$network$outcome
  fit$network$outcome$zero_one <- outcome$binary
  name <- if (outcome$binary) "binomial" else "gaussian"
  fit$family <- choose_family(name, fit$network)
  if (is.null(fit$stage)) {
    return(fit)
  }
  # Format 1 put terms of the pair in a regression after the smoother.
  fit$terms <- lapply(fit$stage$terms, function(term) {
    kept <- c("type", "label", "columns", "listed", "recipe")
    c(
      term[intersect(kept, names(term))],
      list(form = "curve", sides = if (term$type != "pair") 1),
      list(key = term$columns[1])
    )
  })
  fit$stage <- NULL
  fit$family <- choose_family(NULL, fit$network)
  fit
}

# Only the trend of a link fit differs in format 2, so it is fitted again.
from_format_2 <- function(fit) {
  fit$format <- fit_format
  if (is.null(fit$network) || length(c(fit[["trend"]], fit$terms)) == 0) {
    return(fit)
  }
  remembered("migration", fit, with_new_trend(fit))
}

with_new_trend <- function(fit) {
  message(
    "This fit was saved by an earlier version of linksmooth, whose trend was ",
    "different. It is being fitted again from its stored data."
  )
  given <- unclass(fit$tuning)
  asked <- c(
    "kernel",
    "lambda",
    intersect(c("degree", "scale"), names(fit$call))
  )
  given <- if (given$tuned) given[asked] else fit["tuning"]
  fit$memory <- new_memory()
  fit_links(
    fit,
    utils::modifyList(list(scale = "auto"), Filter(length, given)),
    TRUE
  )
}

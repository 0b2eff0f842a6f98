# Opening fits that were saved in an earlier format.

# `fit` is a bare list of format 1.
from_format_1 <- function(fit) {
  fit$seal <- NULL
  fit$format <- fit_format
  if (is.null(fit$network)) {
    return(rows_from_format_1(fit))
  }
  outcome <- fit$network$outcome
  fit$network$outcome$zero_one <- outcome$binary
  name <- if (outcome$binary) "binomial" else "gaussian"
  fit$family <- choose_family(name, fit$network)
  if (!is.null(fit$stage)) {
    return(remembered("migration", fit, refit_format_1(fit)))
  }
  fit$tuning$bias <- format_1_bias(fit)
  fit
}

# A tuned fit of format 1 did not store the bias that its intervals allow for.
# This is the rule by which version 0.1 computed it, and must not change.
format_1_bias <- function(fit) {
  coding <- fit$sides[[1]]$coding
  dropped <- coding$d > kernel_space(fit$tuning, coding)$d
  n <- min(fit$network$size)
  smoothing <- 0.8 * sqrt(min(coding$d, 3)) * max((150 / n)^(1 / 3), 0.6)
  fit$tuning$tuned * min(min(smoothing, 0.9 * coding$d) + dropped * 90 / n, 3)
}

# Format 1 put terms of the pair in a regression after the smoother.
refit_format_1 <- function(fit) {
  message(
    "This fit was saved by linksmooth 0.1, and has terms of the pair. It is ",
    "being fitted again from its stored data, with those terms in the trend."
  )
  fit$terms <- lapply(fit$stage$terms, function(term) {
    kept <- c("type", "label", "columns", "listed", "recipe")
    c(
      term[intersect(kept, names(term))],
      list(form = "curve", sides = if (term$type != "pair") 1)
    )
  })
  fit$terms <- lapply(fit$terms, function(term) {
    c(term, list(key = term$columns[1]))
  })
  fit$stage <- NULL
  fit$family <- choose_family(NULL, fit$network)
  given <- unclass(fit$tuning)
  if (given$tuned) {
    given <- list(kernel = given$kernel, lambda = given$lambda, scale = "auto")
  } else {
    given <- list(tuning = fit$tuning, scale = "auto")
  }
  fit_links(fit, given, TRUE)
}

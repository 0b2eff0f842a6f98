# The terms of a fit on rows, and the fit without some of them.

# The columns of the coded covariates that belong to some `terms`, in the order
# of the formula.
term_columns <- function(fit, terms = NULL) {
  owner <- column_terms(fit$coding)
  known <- intersect(names(fit$coding$kinds), owner)
  terms <- if (is.null(terms)) known else check_choices(terms, "terms", known)
  own <- fit$coding$kept <= sum(vapply(fit$coding$kinds, `[[`, 0, "width"))
  unlist(
    lapply(terms, function(term) which(owner == term & own)),
    use.names = FALSE
  )
}

# The term that each coded column comes from. A flag for missing values belongs
# to its number.
column_terms <- function(coding) {
  terms <- rep(names(coding$kinds), vapply(coding$kinds, `[[`, 0, "width"))
  c(terms, terms[coding$gaps$flagged])[coding$kept]
}

without_columns <- function(model, columns) {
  kept <- !seq_len(ncol(model$x)) %in% columns
  model$x <- model$x[, kept, drop = FALSE]
  model$coding$d <- sum(kept & is_number(model$coding))
  model$coding$names <- model$coding$names[kept]
  model
}

# The fit made again without some `columns`, and tuned again if it chose `k`.
fit_without <- function(fit, columns) {
  model <- without_columns(fit, columns)
  tuning <- fit$tuning
  search <- NULL
  if (tuning$tuned && is.null(tuning$bandwidth)) {
    search <- tune_neighbours(
      model,
      tuning$estimator,
      list(scale = "auto", degree = if (tuning$estimator == "knn_linear") 1)
    )
    tuning <- new_tuning(search$settings, tuning$estimator)
    model$k <- tuning$k
  }
  model$masses <- NULL
  check_row_fit(finish_row_fit(model, tuning, search))
}

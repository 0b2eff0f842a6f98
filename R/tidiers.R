#' Fits as data frames
#'
#' Methods for the generics that the packages generics and broom export.
#'
#' @param x A fit.
#' @param newdata A data frame to add predictions to. By default, the training
#'   rows' response and covariates, as the formula evaluated them. For a link
#'   fit, a table of nodes.
#' @param pairs For a link fit, the pairs to predict, as in
#'   [predict.link_smooth()]. By default, all pairs of different nodes.
#' @param ... For `augment()`, passed to `predict()`. Otherwise must be empty.
#' @return `tidy()` has a row for each covariate, with its bandwidth or weight,
#'   and for each term of a link fit's trend, with its effect. `glance()` has
#'   one row, with the settings and the held-out loss. `augment()` adds
#'   `.fitted` and, as asked for, `.se.fit`, `.lower` and `.upper`, with a
#'   suffix for each column of a matrix; and for the training data of a mean,
#'   `.resid`.
#' @examplesIf requireNamespace("generics", quietly = TRUE)
#' fit <- knn_cdf(dist ~ speed, cars)
#' generics::tidy(fit)
#' generics::glance(fit)
#' head(generics::augment(fit, interval = "confidence"))
#' @name tidiers
NULL

# nolint start: object_name_linter.

#' @rdname tidiers
#' @exportS3Method generics::tidy
tidy.linksmooth_fit <- function(x, ...) {
  summary <- summary(x, ...)
  table <- summary$covariates
  names(table)[1] <- "term"
  if (is.null(summary$terms)) {
    return(table)
  }
  table <- merge(summary$terms, table, all = TRUE, sort = FALSE)
  table <- table[order(match(table$term, summary$terms$term)), ]
  terms <- which(is.na(table$type))
  table$type[terms] <- ifelse(summary$of_pairs[terms], "pair", "node")
  `row.names<-`(table, NULL)
}

#' @rdname tidiers
#' @exportS3Method generics::glance
glance.linksmooth_fit <- function(x, ...) {
  check_dots(...)
  tuning <- check_fit(x)$tuning
  settings <- tuning[intersect(
    c("k", "kernel", "degree", "scale", "tuned"),
    names(tuning)
  )]
  data.frame(
    nobs = nobs(x),
    settings,
    loss = c(x$loss$fit, NA_real_)[1],
    null.loss = c(x$loss$constant, NA_real_)[1]
  )
}

#' @rdname tidiers
#' @exportS3Method generics::augment
augment.knn_fit <- function(x, newdata = NULL, ...) {
  table <- add_predictions(
    if (is.null(newdata)) training_table(check_fit(x)) else newdata,
    predict(x, newdata, ...)
  )
  means <- ncol(x$y) == 1 && is.null(newdata) && ".fitted" %in% names(table)
  if (means) {
    table$.resid <- table[[1]] - table$.fitted
  }
  table
}

#' @rdname tidiers
#' @exportS3Method generics::augment
augment.link_smooth <- function(x, newdata = NULL, pairs = NULL, ...) {
  result <- predict(x, newdata, pairs = pairs, ...)
  if (!is.null(pairs)) {
    return(add_predictions(as.data.frame(pairs), result))
  }
  result <- if (is.list(result)) result else list(fit = result)
  cells <- result$fit
  label <- function(end, at) {
    if (is.null(dimnames(cells)[[end]])) at else dimnames(cells)[[end]][at]
  }
  kept <- switch(
    if ("to" %in% ...names()) "bipartite" else network_kind(x$network),
    bipartite = seq_along(cells),
    directed = which(row(cells) != col(cells)),
    undirected = which(upper.tri(cells))
  )
  table <- data.frame(
    from = label(1, row(cells)[kept]),
    to = label(2, col(cells)[kept])
  )
  table <- add_predictions(table, lapply(result, `[`, kept))
  if (is.null(newdata) && !"to" %in% ...names()) {
    table$.observed <- shown_outcomes(x)[kept]
    table$.resid <- table$.observed - table$.fitted
  }
  table
}

# nolint end

add_predictions <- function(table, result) {
  result <- if (is.list(result)) result else list(fit = result)
  names <- c(
    fit = ".fitted",
    se.fit = ".se.fit",
    lwr = ".lower",
    upr = ".upper"
  )
  table <- if (is.data.frame(table)) table else as.data.frame(table)
  for (part in intersect(names(names), names(result))) {
    values <- as.matrix(result[[part]])
    suffix <- if (is.matrix(result[[part]])) {
      paste0("_", colnames(values))
    } else {
      ""
    }
    for (k in seq_len(ncol(values))) {
      table[[paste0(names[[part]], suffix[k])]] <- unname(values[, k])
    }
  }
  table
}

training_table <- function(fit) {
  table <- data.frame(row.names = seq_len(nrow(fit$x)))
  table[[fit$response$name]] <- whole_response(fit)
  for (k in seq_along(fit$coding$names)) {
    levels <- fit$coding$kinds[[fit$coding$names[k]]]$levels
    table[[fit$coding$names[k]]] <- if (is.null(levels)) {
      fit$x[, k]
    } else {
      factor(levels[fit$x[, k]], levels)
    }
  }
  table <- table[
    stats::naresid(fit$na.action, seq_len(nrow(table))),
    ,
    drop = FALSE
  ]
  row.names(table) <- NULL
  table
}

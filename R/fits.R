# What every fit has in common: a format, a seal and a call.

fit_format <- 1L

# Fields that are a record, or a cache, and not part of the estimator.
unsealed <- c("call", "formula", "cv", "index", "seal", "format")

with_seal <- function(fields) {
  fields$seal <- .Call(C_outline, fields[!names(fields) %in% unsealed])
  fields
}

new_fit <- function(fields, class) {
  fields$format <- fit_format
  `class<-`(with_seal(fields), c(class, "linksmooth_fit"))
}

# Returns the fit as a bare list, on which `$` need not look for a method.
check_fit <- function(fit, class = "linksmooth_fit", makers = "this package") {
  if (!inherits(fit, class) || typeof(fit) != "list") {
    abort("`fit` must be a fit made by ", makers, ", not ", describe(fit), ".")
  }
  fit <- unclass(fit)
  if (!identical(fit[["format"]], fit_format)) {
    abort(
      "The fit has format ", describe(fit[["format"]]), ", and this version ",
      "reads format ", fit_format, ". Update linksmooth, or fit it again."
    )
  }
  fit <- .Call(C_check_seal, fit)
  fit$tuning <- unclass(fit$tuning)
  fit
}

# A formula or terms as a record, without the environment it came from.
bare_formula <- function(formula) as_formula(formula, globalenv())

# nolint start: object_name_linter.

#' @export
update.linksmooth_fit <- function(object, formula., ..., evaluate = TRUE) {
  call <- check_fit(object)$call
  if (!missing(formula.)) {
    call$formula <- evaluating(
      "the new formula",
      update_formula(object$formula, stats::as.formula(formula.))
    )
  }
  changes <- match.call(expand.dots = FALSE)$...
  if (sum(nzchar(names(changes))) < length(changes)) {
    abort("Name each argument that update() is to change.")
  }
  call <- as.call(utils::modifyList(as.list(call), as.list(changes)))
  if (check_flag(evaluate, "evaluate")) eval(call, parent.frame()) else call
}

# nolint end

# As update.formula(), but a bipartite formula's two parts are updated apart.
update_formula <- function(old, new) {
  with_right <- function(formula, right) `[[<-`(formula, length(formula), right)
  right <- new[[length(new)]]
  bipartite <- is_divided(old[[3]])
  olds <- split_right_side(old[[3]], bipartite)
  news <- if (identical(right, quote(.))) {
    list(right)
  } else {
    split_right_side(right, bipartite)
  }
  parts <- Map(
    function(before, after) {
      stats::update.formula(with_right(old, before), with_right(new, after))
    },
    olds,
    news
  )
  right <- Reduce(function(a, b) call("|", a, b), lapply(parts, `[[`, 3))
  call("~", parts[[1]][[2]], right)
}

print_call <- function(call) {
  text <- deparse(call, width.cutoff = 70, nlines = 6)
  cat("Call: ", paste(text, collapse = "\n"), "\n", sep = "")
}

# How each covariate is smoothed, as a table.
settings_table <- function(tuning, codings) {
  tables <- lapply(codings, function(coding) {
    table <- data.frame(
      covariate = coding$names,
      type = c("category", "number")[1 + (seq_along(coding$names) <= coding$d)]
    )
    if (is.null(tuning$bandwidth)) {
      table$weight <- column_weights(tuning, coding)
    } else {
      table$bandwidth <- column_bandwidths(tuning$bandwidth, coding)
    }
    table
  })
  do.call(rbind, unname(tables))
}

print_settings <- function(tuning, table) {
  cat(
    if (tuning$tuned) "Tuned: " else "Given: ", "degree ", tuning$degree,
    if (is.null(tuning$bandwidth)) {
      paste0(", k = ", tuning$k)
    } else {
      paste0(", ", tuning$kernel, " kernel")
    },
    ", scale \"", tuning$scale, "\"\n", sep = ""
  )
  if (nrow(table) > 0 && (tuning$tuned || !is.null(tuning$bandwidth))) {
    cat(names(table)[3], ":\n", sep = "")
    print(stats::setNames(signif(table[[3]], 3), table$covariate))
  }
}

print_loss <- function(loss, of = NULL) {
  if (!is.null(loss)) {
    cat(
      "Held-out ", loss$name, of, ": ", format(loss$fit, digits = 4),
      ", against ", format(loss$constant, digits = 4), " for a constant\n",
      sep = ""
    )
  }
}

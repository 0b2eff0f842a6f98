# What every fit has in common: a format and a seal.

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

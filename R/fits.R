# What every fit has in common: a class and a format.

fit_format <- 3L

new_fit <- function(fields, class) {
  fields$format <- fit_format
  `class<-`(fields, c(class, "linksmooth_fit"))
}

# Returns the fit as a bare list, on which `$` need not look for a method.
check_fit <- function(fit, class = "linksmooth_fit", makers = "this package") {
  if (!inherits(fit, class) || typeof(fit) != "list") {
    abort("`fit` must be a fit made by ", makers, ", not ", describe(fit), ".")
  }
  fit <- unclass(fit)
  if (identical(fit[["format"]], 1L)) {
    fit <- from_format_1(fit)
  }
  if (identical(fit[["format"]], 2L)) {
    fit <- from_format_2(fit)
  }
  if (!identical(fit[["format"]], fit_format)) {
    abort(
      "The fit has format ", describe(fit[["format"]]), ", and this version ",
      "reads up to format ", fit_format, ". Update linksmooth, or fit it again."
    )
  }
  fit$tuning <- unclass(fit$tuning)
  fit
}

# A formula or terms as a record, without the environment it came from.
bare_formula <- function(formula) as_formula(formula, globalenv())

# Work that several calls on one fit would otherwise repeat.
#
# A fit is plain data and is never changed in place. So for each kind of such
# work, the package keeps the last fit that needed it, and the result.

last_results <- new.env()

# `result` is evaluated only if `fit` was not the last to ask for this `work`.
remembered <- function(work, fit, result) {
  if (!identical(last_results[[work]]$fit, fit)) {
    last_results[[work]] <- NULL
    last_results[[work]] <- list(fit = fit, result = result)
  }
  last_results[[work]]$result
}

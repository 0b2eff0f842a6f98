# Work that several calls on one fit would otherwise repeat.
#
# A fit is never changed in place. It has a token, under which such work is kept
# for as long as the fit is in use, and is not saved: see src/r-memory.c.

new_memory <- function() .Call(C_memory_token)

# A fit of an earlier format has no token, so the last of those has this place.
last_migration <- new.env()

# `result` is evaluated unless this very `fit` has done this `work`. A copy of
# it that was edited has the same token, but not the same results.
remembered <- function(work, fit, result) {
  memory <- if (is.null(fit[["memory"]])) {
    last_migration
  } else {
    .Call(C_memory_of, fit$memory, new.env(parent = emptyenv()))
  }
  if (!identical(memory[[work]]$fit, fit)) {
    memory[[work]] <- NULL
    memory[[work]] <- list(fit = fit, result = result)
  }
  memory[[work]]$result
}

# Added to the package by tools/check-memory. Only the C code can lose an
# object, so only it is tortured: each routine at its first 20 calls, and then
# ever more rarely.

# nolint start: object_name_linter.
.Call <- local({
  calls <- c(none = 0)
  function(routine, ...) {
    arguments <- list(...)
    count <- calls[routine$name] <<- sum(calls[routine$name], 1, na.rm = TRUE)
    if (count %% ceiling(count / 20) == 0) {
      gctorture(TRUE)
      on.exit(gctorture(FALSE))
    }
    base::.Call(routine, ...)
  }
})
# nolint end

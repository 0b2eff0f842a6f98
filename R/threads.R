# The threads to ask for, where 0 leaves the choice to the C code.
wanted_threads <- function() {
  threads <- getOption("linksmooth.threads")
  if (!is.null(threads)) {
    return(check_count(threads, "options(linksmooth.threads)", high = 256))
  }
  if (is_future_worker()) {
    return(1)
  }
  limit <- tolower(Sys.getenv("_R_CHECK_LIMIT_CORES_"))
  if (nzchar(limit) && limit != "false") 2 else 0
}

# The other workers have the other cores. future tells a worker so by setting
# this option, which is far quicker to read than its availableCores().
is_future_worker <- function() {
  isNamespaceLoaded("future") && isTRUE(getOption("mc.cores") == 1)
}

# Uses vector instructions up to `level`, and reports what is then in use. The
# tests call this to run every version of the loops.
use_instructions <- function(level = c("avx512", "avx2", "plain")) {
  levels <- c("plain", "avx2", "avx512")
  state <- .Call(
    C_machine,
    list(threads = wanted_threads(), level = match(level[1], levels) - 1)
  )
  list(instructions = levels[state[1] + 1], threads = state[2])
}

# Showing that a long call is at work.
#
# A call that may be long starts with watch_progress(). The loops beneath it say
# what they are doing with note_progress(), which rewrites one line of the
# console. That line is gone when the call ends.

# A call that ends within this many seconds shows nothing.
quiet_seconds <- 2

# The name of the `call` that is watched, when it `began`, and whether a line is
# `shown`.
watched <- new.env()

shows_progress <- function() {
  isTRUE(getOption("linksmooth.progress", interactive()))
}

# Only the outermost call is watched.
watch_progress <- function(call, frame = parent.frame()) {
  if (shows_progress() && is.null(watched$call)) {
    do.call(on.exit, list(quote(end_progress()), TRUE), envir = frame)
    list2env(list(call = call, began = Sys.time(), shown = FALSE), watched)
  }
}

note_progress <- function(step) {
  if (is.null(watched$call)) {
    return(invisible())
  }
  seconds <- as.double(Sys.time() - watched$began, "secs")
  if (seconds >= quiet_seconds) {
    watched$shown <- TRUE
    rewrite_line(sprintf("%s(), %.0f s: %s", watched$call, seconds, step))
  }
}

end_progress <- function() {
  watched$call <- NULL
  if (watched$shown) {
    rewrite_line("")
  }
}

rewrite_line <- function(text) {
  width <- getOption("width") - 1
  line <- formatC(strtrim(text, width), width = -width)
  cat("\r", line, "\r", sep = "", file = stderr())
}

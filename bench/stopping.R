# How soon long calls stop when told to, and requests beyond the limits are
# refused. Run it under `ulimit -v` to see that a refusal needs no memory.
#
# CASES, if set, is a pattern that picks some calls. Their names begin with
# "old/" for those of version 0.1.1, and otherwise with "new/". AFTER, such as
# "5 10 20", replaces the seconds after which a call is told to stop.

source("bench/cases.R", local = TRUE)
source("bench/stopping-cases.R", local = TRUE)
inputs <- environment()

# Makes what a call needs, so that only the call itself is stopped.
prepare <- function(call) {
  invisible(mget(all.vars(call), inputs, ifnotfound = list(NULL)))
}

# Both run a call, which is told to stop after `limit` seconds, and return the
# time at which it ended.
time_limit <- function(call, limit) {
  on.exit(setTimeLimit())
  due <- clock() + limit
  setTimeLimit(elapsed = limit, transient = TRUE)
  tryCatch(eval(call, inputs), error = function(e) if (clock() < due) stop(e))
  clock()
}

control_c <- function(call, limit) {
  ended <- NULL
  system(sprintf("(sleep %g; kill -INT %d)", limit, Sys.getpid()), wait = FALSE)
  tryCatch(
    {
      eval(call, inputs)
      ended <- clock()
      Sys.sleep(limit + 10)
    },
    interrupt = identity
  )
  c(ended, clock())[1]
}

# The longest that a call runs on, or NA if it always ended before its limit.
overrun <- function(stop, call, limits) {
  late <- function(limit) {
    due <- clock() + limit
    suppressWarnings(stop(call, limit)) - due
  }
  worst <- max(vapply(limits, late, 0))
  if (worst < 0) NA else worst
}

report_stops <- function(calls, limits) {
  given <- scan(text = Sys.getenv("AFTER"), quiet = TRUE)
  limits <- if (length(given) > 0) given else limits
  for (name in names(picked(calls))) {
    prepare(calls[[name]])
    report(
      name,
      overrun(control_c, calls[[name]], limits),
      overrun(time_limit, calls[[name]], limits)
    )
  }
}

heading("The longest wait for a stop (s)", c("Ctrl-C", "setTimeLimit()"))
report_stops(in_group("old", long), c(0.1, 0.3, 0.7, 1.2, 2, 3))
report_stops(in_group("new", long_new), c(0.2, 0.8, 2))

heading("Refusing", "Time (s)")
refused <- picked(c(
  in_group("old/refuse", large),
  in_group("new/refuse", large_new)
))
for (name in names(refused)) {
  prepare(refused[[name]])
  began <- clock()
  message <- tryCatch(
    is.null(eval(refused[[name]], inputs)),
    linksmooth_error = conditionMessage
  )
  if (!grepl("limit|at most|more than", message)) {
    stop(name, " was not refused for its size: ", message)
  }
  report(name, clock() - began)
}

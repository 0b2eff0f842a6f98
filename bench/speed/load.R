# How one case is timed. A part has a `title` and named `cases`. A case is a
# function that makes its data, and returns the functions to time: `ours`, and
# perhaps one or more of `peer`, of which the quickest counts.

source("bench/common/load.R")
speed_parts <- list()

# A case for each row of a table of the arguments of `case`.
cases_over <- function(label, case, ...) {
  grid <- data.frame(...)
  cases <- lapply(split(grid, seq_len(nrow(grid))), function(arguments) {
    function() do.call(case, arguments)
  })
  setNames(cases, do.call(sprintf, c(label, unname(grid))))
}

scaled <- function(n) max(round(n * getOption("bench.scale")), 40)

# The best elapsed time over a few runs. A quick call is timed in batches, so
# that it pays its share of garbage collection.
seconds <- function(run, budget = min(getOption("bench.scale"), 1)) {
  time <- function(calls) {
    gc()
    began <- Sys.time()
    for (call in seq_len(calls)) {
      run()
    }
    as.double(Sys.time() - began, "secs") / calls
  }
  first <- time(1)
  if (first > 5 * budget) {
    return(first)
  }
  min(first, replicate(3, time(ceiling(budget / 3 / first))))
}

# Of the whole process, data included. Only Linux tells.
peak_megabytes <- function() {
  status <- if (file.exists("/proc/self/status")) readLines("/proc/self/status")
  as.numeric(gsub("\\D", "", grep("^VmHWM", status, value = TRUE)[1])) / 1024
}

time_case <- function(part, case, who, command) {
  options(linksmooth.threads = command$threads, bench.scale = command$scale)
  if (nzchar(command$instructions)) {
    linksmooth:::use_instructions(command$instructions)
  }
  set.seed(1)
  time <- function(run) {
    tryCatch(
      suppressMessages(suppressWarnings(seconds(run))),
      packageNotFoundError = function(e) NA
    )
  }
  times <- vapply(
    unname(c(speed_parts[[part]]$cases[[case]]()[[who]])),
    time,
    0
  )
  c(seconds = sort(times)[1], peak = peak_megabytes())
}

source("bench/speed/links.R")
source("bench/speed/rows.R")

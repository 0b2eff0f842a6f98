# Times the working tree beside another build and beside other packages. From
# the repository's root, on a machine that is otherwise idle:
#
#   Rscript bench/speed.R [other] [part ...] [options]
#
#   other           a commit (by default the last release), a library that holds
#                   the package, or `none`
#   --build=THIS    a commit or a library, in place of the working tree
#   --only=PATTERN  only the cases whose names match
#   --threads=N     for us and for the peers; by default 2
#   --scale=S       multiplies the sizes, as in --scale=0.02 for a quick trial
#   --instructions=plain  switches off the wide vector instructions
#
# Each case runs in a new process. `other` and `peer` are their seconds over
# ours, so above 1 is in our favour. A peer that is not installed is left out.

source("bench/speed/load.R")
command <- read_command(
  build = ".",
  only = "",
  threads = 2,
  scale = 1,
  instructions = ""
)
words <- with_other(command$words, names(speed_parts))
wanted <- chosen_parts(words[-1], names(speed_parts))
this <- find_build(command$build)
other <- if (words[1] != "none") find_build(words[1])

time_line <- function(case, part) {
  time <- function(build, who) {
    script <- "bench/speed/load.R"
    with_build(build, script, "time_case", part, case, who, command)
  }
  ours <- time(this, "ours")
  was <- if (is.null(other)) NA * ours else time(other, "ours")
  c(
    seconds = ours[["seconds"]],
    other = was[["seconds"]] / ours[["seconds"]],
    peer = time(this, "peer")[["seconds"]] / ours[["seconds"]],
    `peak MB` = round(ours[["peak"]]),
    was = round(was[["peak"]])
  )
}

for (part in wanted) {
  cases <- names(speed_parts[[part]]$cases)
  cases <- grep(command$only, cases, value = TRUE)
  if (length(cases) > 0) {
    cat("\n## ", part, ": ", speed_parts[[part]]$title, "\n\n", sep = "")
    lines <- sapply(cases, time_line, part, simplify = FALSE)
    means <- exp(colMeans(log(do.call(rbind, lines)), na.rm = TRUE))
    print_table(c(lines, list(`geometric mean` = replace(means, -(2:3), NA))))
  }
}

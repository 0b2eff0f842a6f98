# Compares the working tree with another build on the same folds and draws, and
# exits with status 1 if a part is clearly worse. From the repository's root:
#
#   Rscript bench/scorecard.R [other] [part ...] [options]
#
#   other           a commit (by default the last release), a library that holds
#                   the package, or a file that --save wrote
#   --build=THIS    any of those, in place of the working tree
#   --save=FILE     writes this build's results, a table for each part
#   --draws=N       N times as many draws; it may be a fraction
#   --only=PATTERN  only the cases whose names match
#   --brief         one line for each part
#   --report        the data and seeds that are kept aside. Choose nothing on
#                   these: they are for the figures in the documentation
#
# In the tables, `loss`, `width` and `time` are over the other build's, and
# `rival` is our loss over the rival's. `se` is the paired standard error of the
# ratio before it, across cases, and `was` is the other build's figure.

source("bench/common/load.R")
command <- read_command(
  build = ".",
  save = "",
  draws = 1,
  only = "",
  brief = FALSE,
  report = FALSE
)
words <- with_other(command$words, names(parts))
wanted <- chosen_parts(words[-1], names(parts))

# Returns a function that gives a part's results on some cases.
results_of <- function(source) {
  if (!file_test("-f", source)) {
    build <- find_build(source)
    return(function(name, cases) part_results(build, name, cases))
  }
  saved <- readRDS(source)
  function(name, cases) {
    rows <- saved[[name]]
    key <- function(x) paste(x$case, x$draw)
    if (!all(key(cases) %in% key(rows))) {
      stop(source, " lacks some cases of ", name, ".", call. = FALSE)
    }
    rows[key(rows) %in% key(cases), ]
  }
}

other <- results_of(words[1])
this <- results_of(command$build)
results <- list()
worse <- character()
for (name in wanted) {
  cases <- parts[[name]]$cases(command$report, command$draws)
  cases <- cases[grep(command$only, cases$case), ]
  if (nrow(cases) == 0) {
    next
  }
  results[[name]] <- this(name, cases)
  if (nzchar(command$save)) {
    saveRDS(results, command$save)
  }
  found <- report_part(name, results[[name]], other(name, cases), command$brief)
  worse <- c(worse, if (length(found) > 0) name)
}
if (length(results) == 0) {
  stop("No case matches --only.")
}
if (length(worse) > 0) {
  cat("\nClearly worse: ", toString(worse), "\n", sep = "")
  quit(status = 1)
}

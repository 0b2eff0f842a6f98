# Default fits of generated problems, against a known truth. From the
# repository's root, with the package installed:
#
#   AUDIT_FROM=1 AUDIT_TO=2000 AUDIT_SAVE=audit.rds Rscript bench/audit.R
#
# AUDIT_MINUTES stops the run after that much CPU time. AUDIT_READ prints a
# saved table, and runs nothing. tests/testthat/helper-audit.R says what a
# problem holds and how it is scored, and `audit_problem(seed)` rebuilds one.

source("bench/common.R")
for (file in Sys.glob("tests/testthat/helper-audit*.R")) {
  source(file)
}
options(linksmooth.threads = 1, width = 160)

run_audit <- function(seeds, minutes, file) {
  cases <- list()
  for (seed in seeds) {
    cases[[length(cases) + 1]] <- audit_case(seed)
    spent <- sum(proc.time()[1:2]) > 60 * minutes
    done <- spent || seed == max(seeds)
    # A long run can be read, or stopped, before it ends.
    if (nzchar(file) && (done || length(cases) %% 50 == 0)) {
      saveRDS(do.call(rbind, cases), file)
    }
    if (done) {
      return(do.call(rbind, cases))
    }
  }
}

report_group <- function(name, cases) {
  report(
    name,
    median(cases$over_oracle, na.rm = TRUE),
    max(cases$over_oracle, 0, na.rm = TRUE),
    sum(cases$over_oracle > 3, na.rm = TRUE),
    median(cases$over_constant, na.rm = TRUE),
    sum(cases$over_constant > 1, na.rm = TRUE),
    sum(cases$over_constant > 1.25, na.rm = TRUE),
    mean(cases$coverage, na.rm = TRUE),
    sum(cases$moved > audit_rounding, na.rm = TRUE),
    sum(nzchar(cases$failure) | cases$unanswered > 0),
    mean(cases$seconds)
  )
}

report_groups <- function(cases, kind) {
  heading(
    paste("Problems on", kind),
    c(
      "Over oracle, median",
      "Worst",
      "Over 3",
      "Over constant, median",
      "Over 1",
      "Over 1.25",
      "Coverage",
      "Moved",
      "Error or NA",
      "CPU (s)"
    )
  )
  report_group(paste0("all (", nrow(cases), ")"), cases)
  cases$decade <- ceiling(log10(cases$size))
  traits <- c(
    "form",
    "storage",
    "family",
    "decade",
    "idle",
    "covariates",
    "signal",
    "missing",
    "nodes"
  )
  for (trait in traits) {
    groups <- split(cases, cases[[trait]])
    for (value in if (length(groups) > 1) names(groups)) {
      group <- groups[[value]]
      report_group(paste0(trait, " ", value, " (", nrow(group), ")"), group)
    }
  }
}

# The cases with the most `badness`, among those with more than `limit`.
report_worst <- function(title, cases, badness, limit, extra = NULL) {
  bad <- which(badness > limit)
  cat("\n### ", title, ": ", length(bad), "\n\n", sep = "")
  columns <- c(
    "seed",
    "form",
    "family",
    "n",
    "active",
    "idle",
    "covariates",
    "signal",
    "missing",
    "nodes",
    "over_oracle",
    "over_constant",
    "coverage",
    extra
  )
  worst <- cases[head(bad[order(-badness[bad])], 15), columns]
  if (nrow(worst) > 0) {
    print(worst, digits = 3, row.names = FALSE)
  }
}

cases <- if (nzchar(Sys.getenv("AUDIT_READ"))) {
  readRDS(Sys.getenv("AUDIT_READ"))
} else {
  run_audit(
    as.integer(Sys.getenv("AUDIT_FROM", 1)):Sys.getenv("AUDIT_TO", 2000),
    as.double(Sys.getenv("AUDIT_MINUTES", Inf)),
    Sys.getenv("AUDIT_SAVE")
  )
}
for (kind in unique(cases$kind)) {
  report_groups(cases[cases$kind == kind, ], kind)
}
report_worst("Errors", cases, nzchar(cases$failure), 0, "failure")
report_worst("Answers with NA", cases, cases$unanswered, 0, "unanswered")
report_worst("Over twice the oracle's error", cases, cases$over_oracle, 2)
report_worst("Worse than a constant", cases, cases$over_constant, 1)
report_worst("Coverage under 70%", cases, 1 - cases$coverage, 0.3, "width")
report_worst("Changed by order", cases, cases$moved, audit_rounding, "moved")
report_worst("Over 5 CPU seconds", cases, cases$seconds, 5, "seconds")

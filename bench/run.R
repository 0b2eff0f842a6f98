# Runs benchmarks on the installed package, from the repository's root:
#
#   Rscript bench/run.R                  all of them
#   Rscript bench/run.R links coverage   some
#
# Peers that are not installed are left out.

source("bench/common.R")
chosen <- commandArgs(trailingOnly = TRUE)
all <- c(
  "products",
  "links",
  "neighbours",
  "interfaces",
  "growth",
  "limits",
  "stopping",
  "link-speed",
  "accuracy-links",
  "accuracy-known",
  "accuracy-rows",
  "truth",
  "coverage-links",
  "coverage",
  "link-variance",
  "row-speed",
  "effects-rows"
)
for (name in if (length(chosen) > 0) match.arg(chosen, all, TRUE) else all) {
  source(file.path("bench", paste0(name, ".R")), local = new.env())
}

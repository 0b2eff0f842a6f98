# The work of tools/coverage, which runs this in a copy of the sources.

# -Og is quicker than covr's -O0, and keeps the lines apart. The vector loops
# are compiled several times and covr counts each copy, so gcov is read below.
options(covr.flags = c(CFLAGS = "-Og --coverage", LDFLAGS = "--coverage"))
filter <- commandArgs(trailingOnly = TRUE)
run_tests <- bquote(testthat::test_dir(
  .(normalizePath("tests/testthat")),
  filter = .(if (length(filter) > 0) filter[1]),
  reporter = testthat::CheckReporter$new(file = .(file.path(getwd(), "log"))),
  package = "linksmooth",
  load_package = "installed",
  stop_on_failure = FALSE
))
Sys.setenv(NOT_CRAN = "true")
counted <- covr::tally_coverage(covr::package_coverage(
  type = "none",
  code = deparse(run_tests),
  clean = FALSE
))
writeLines(readLines("log"))
r_lines <- counted[startsWith(counted$filename, "R/"), ]

# The lines of one object file, which include those of its headers.
lines_of_object <- function(notes) {
  report <- withr::with_dir(
    "src",
    system2("gcov", c("--json-format", "--stdout", notes), stdout = TRUE)
  )
  files <- jsonlite::fromJSON(report)$files
  own <- !startsWith(files$file, "/")
  paths <- normalizePath(file.path("src", files$file[own]))
  lines <- files$lines[own]
  data.frame(
    filename = rep(
      substring(paths, nchar(getwd()) + 2),
      vapply(lines, NROW, 0)
    ),
    line = unlist(lapply(lines, `[[`, "line_number")),
    value = unlist(lapply(lines, `[[`, "count"))
  )
}
objects <- list.files("src", "\\.gcno$", recursive = TRUE)
c_lines <- do.call(rbind, lapply(objects, lines_of_object))
c_lines <- aggregate(value ~ line + filename, c_lines, max)

for (lines in list(r_lines, c_lines)) {
  missed <- lines[lines$value == 0, ]
  missed <- tapply(missed$line, missed$filename, paste, collapse = " ")
  writeLines(sprintf("%s: %s", names(missed), missed))
}
share <- function(lines) {
  sprintf("%.1f%% of %d lines", 100 * mean(lines$value > 0), nrow(lines))
}
cat("R:", share(r_lines), "\nC:", share(c_lines), "\n")

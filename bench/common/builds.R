# A build is a version of the package: a commit, a library in which it is
# installed, or "." for the working tree. Each runs in a process of its own.

# The last release, with which a build is compared by default.
released <- "42cdf28"

# Returns the build's `library`, and for a commit its `hash`.
find_build <- function(name) {
  if (name == ".") {
    return(list(library = install_in(tempfile(), ".")))
  }
  if (dir.exists(file.path(name, "linksmooth"))) {
    return(list(library = normalizePath(name)))
  }
  hash <- tryCatch(
    git("rev-parse", "--verify", "--short=12", paste0(name, "^{commit}")),
    error = \(e) stop(name, " is no part, library or commit.", call. = FALSE)
  )
  library <- in_cache(paste0("R-", getRversion()), hash)
  if (!dir.exists(library)) {
    archive <- tempfile()
    source <- tempfile()
    git("archive", "-o", archive, hash)
    untar(archive, exdir = source)
    file.rename(
      install_in(tempfile(tmpdir = dirname(library)), source),
      library
    )
  }
  list(library = library, hash = hash)
}

git <- function(...) trimws(processx::run("git", c(...))$stdout)

# Objects that load_all() left are not optimised, so none is reused.
install_in <- function(library, source) {
  message("Installing ", source)
  dir.create(library)
  arguments <- c("--preclean", "--no-docs", "-l", library, source)
  callr::rcmd("INSTALL", arguments, fail_on_status = TRUE)
  library
}

# Calls the function `name`, which the script `file` defines, with a build.
with_build <- function(build, file, name, ...) {
  callr::r(
    function(library, file, name, ...) {
      library(linksmooth, lib.loc = library)
      source(file)
      get(name)(...)
    },
    list(build$library, file, name, ...),
    show = TRUE
  )
}

# A part's results on some `cases`. Only a commit's are kept, since a library
# may hold something else tomorrow.
part_results <- function(build, name, cases) {
  folder <- if (is.null(build$hash)) {
    tempfile()
  } else {
    in_cache("results", build$hash, name, code_hash(parts[[name]]$files))
  }
  dir.create(folder, showWarnings = FALSE)
  files <- file.path(folder, paste0(cases$case, "-", cases$draw, ".rds"))
  if (!all(file.exists(files))) {
    with_build(build, "bench/common/load.R", "run_cases", name, cases, files)
  }
  stack_rows(lapply(files, readRDS))
}

run_cases <- function(name, cases, files) {
  for (k in seq_along(files)) {
    kept_in(files[k], score_case(parts[[name]], cases$case[k], cases$draw[k]))
  }
}

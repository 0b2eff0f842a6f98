# What is kept between runs: data, installed commits, and their results. It all
# lies in the folder LINKSMOOTH_CACHE, by default bench/cache, which several
# working trees may share. Any of it may be deleted.

in_cache <- function(...) {
  path <- file.path(Sys.getenv("LINKSMOOTH_CACHE", "bench/cache"), ...)
  dir.create(dirname(path), showWarnings = FALSE, recursive = TRUE)
  file.path(normalizePath(dirname(path)), basename(path))
}

# `value` is evaluated only if `file` does not hold it yet.
kept_in <- function(file, value) {
  if (!file.exists(file)) {
    partial <- tempfile(tmpdir = dirname(file))
    saveRDS(value, partial)
    file.rename(partial, file)
  }
  readRDS(file)
}

# Changes with the code in some files, but not with their comments or layout.
code_hash <- function(files) {
  text <- tempfile()
  code <- lapply(files, parse, keep.source = FALSE)
  writeLines(unlist(lapply(code, as.character)), text)
  substr(tools::md5sum(text), 1, 10)
}

# A data set of a CRAN package, read from its source so that nothing need be
# installed.
cran_data <- function(package, name) {
  folder <- in_cache("downloads", package)
  if (!dir.exists(folder)) {
    tarball <- download.packages(package, tempdir(), type = "source")[1, 2]
    untar(tarball, file.path(package, "data"), exdir = dirname(folder))
  }
  files <- list.files(file.path(folder, "data"), full.names = TRUE)
  saved_data(files[tools::file_path_sans_ext(basename(files)) == name], name)
}

saved_data <- function(file, name) {
  found <- new.env()
  load(file, found)
  x <- found[[name]]
  if (is.data.frame(x)) as.data.frame(x) else unclass(x)
}

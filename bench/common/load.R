# Loads all that the commands share, and reads their arguments.

source("bench/common/cache.R")
source("bench/common/parts.R")
source("bench/common/builds.R")
source("bench/common/report.R")
for (file in Sys.glob("bench/peers/*.R")) {
  source(file)
}
options(linksmooth.threads = 1, width = 120)

# The peers have as many threads as we do.
peer_threads <- function() getOption("linksmooth.threads")

# The arguments are the defaults of the options, `--name=value` or `--name`.
# What is not an option is returned as `words`.
read_command <- function(...) {
  command <- list(...)
  given <- commandArgs(TRUE)
  for (option in given[startsWith(given, "--")]) {
    name <- gsub("^--|=.*", "", option)
    if (!name %in% names(command)) {
      stop("The options are ", toString(paste0("--", names(command))), ".")
    }
    value <- if (grepl("=", option)) sub("^[^=]*=", "", option) else TRUE
    command[[name]] <- as.vector(value, mode(command[[name]]))
  }
  c(command, list(words = given[!startsWith(given, "--")]))
}

chosen_parts <- function(words, all) {
  if (!all(words %in% all)) {
    stop("The parts are ", toString(all), ".", call. = FALSE)
  }
  if (length(words) > 0) words else all
}

# The first word names the other build, unless it is a part.
with_other <- function(words, all) {
  if (length(words) == 0 || words[1] %in% all) c(released, words) else words
}

# Installs whichever of the named R packages are missing: from Debian where it
# has them built and this is root, and otherwise from the configured `repos`.
# With no names, those that DESCRIPTION imports or suggests.

wanted <- commandArgs(trailingOnly = TRUE)
if (length(wanted) == 0) {
  fields <- read.dcf("DESCRIPTION", c("Imports", "Suggests"))
  wanted <- trimws(sub("\\(.*", "", unlist(strsplit(fields, ","))))
}
absent <- function() {
  wanted[
    !nzchar(vapply(wanted, function(name) system.file(package = name), ""))
  ]
}

if (
  length(absent()) > 0 &&
    nzchar(Sys.which("apt-get")) &&
    Sys.info()[["user"]] == "root"
) {
  system2("apt-get", c("update", "-qq"))
  built <- intersect(
    paste0("r-cran-", tolower(absent())),
    system2("apt-cache", c("pkgnames", "r-cran-"), stdout = TRUE)
  )
  system2(
    "apt-get",
    c("install", "-y", "-qq", "--no-install-recommends", built),
    stdout = FALSE,
    env = "DEBIAN_FRONTEND=noninteractive"
  )
}
if (length(absent()) > 0) {
  install.packages(absent())
}
if (length(absent()) > 0) {
  stop("Could not install ", toString(absent()), call. = FALSE)
}

# Sourced by the scripts beside it. Moves to the repository's root, shares the
# work between two cores, and makes sure that R has a library to install into.
set -eu
cd "$(dirname "$0")/.."
. tools/parallel.sh
Rscript -e 'if (file.access(.libPaths()[1], 2) != 0)
  invisible(dir.create(Sys.getenv("R_LIBS_USER"), recursive = TRUE))'

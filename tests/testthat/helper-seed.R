# A test must hold at any seed. LINKSMOOTH_TEST_SEED adds an offset to each one.

offset_seed <- function(seed) {
  seed + as.integer(Sys.getenv("LINKSMOOTH_TEST_SEED", "0"))
}

set.seed <- function(seed, ...) base::set.seed(offset_seed(seed), ...)

with_seed <- function(seed, code) withr::with_seed(offset_seed(seed), code)

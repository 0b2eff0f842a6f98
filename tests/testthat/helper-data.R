random_nodes <- function(n, d = 1) {
  x <- matrix(runif(n * d), n, d, dimnames = list(NULL, paste0("x", 1:d)))
  as.data.frame(x)
}

# Outcomes with a share `zeros` of zeros and `missing` of NA.
random_outcomes <- function(n, directed = FALSE, zeros = 0, missing = 0) {
  y <- matrix(rnorm(n^2, 1) * (runif(n^2) >= zeros), n)
  y[runif(n^2) < missing] <- NA
  if (!directed) {
    y[lower.tri(y)] <- t(y)[lower.tri(y)]
  }
  diag(y) <- 0
  y
}

pair_table <- function(y, listed = !is.na(y)) {
  at <- which(listed & row(y) != col(y), arr.ind = TRUE)
  data.frame(from = at[, 1], to = at[, 2], y = y[at])
}

# One network of each way that the C code holds them, as list(y, network).
storage_cases <- function(n) {
  cases <- list()
  for (directed in c(FALSE, TRUE)) {
    full <- random_outcomes(n, directed)
    gaps <- random_outcomes(n, directed, missing = 0.3)
    sparse <- random_outcomes(n, directed, zeros = 0.95)
    holed <- random_outcomes(n, directed, zeros = 0.96, missing = 0.02)
    few <- random_outcomes(n, directed, missing = 0.94)
    linked <- function(y) {
      dyads(
        pair_table(y, is.na(y) | y != 0),
        y,
        absent = "zero",
        directed = directed
      )
    }
    cases <- c(
      cases,
      list(
        list(y = full, network = full),
        list(y = gaps, network = gaps),
        list(y = sparse, network = linked(sparse)),
        list(y = holed, network = linked(holed)),
        list(y = few, network = dyads(pair_table(few), y, absent = "missing"))
      )
    )
  }
  cases
}

all_pairs <- function(rows, columns = rows) {
  expand.grid(from = seq_len(rows), to = seq_len(columns))
}

expect_close <- function(object, expected, tolerance = 1e-10) {
  expect_equal(object, expected, tolerance = tolerance, ignore_attr = TRUE)
}

expect_refusal <- function(object, pattern = NULL) {
  expect_error(object, pattern, class = "linksmooth_error")
}

expect_caution <- function(object, pattern = NULL) {
  expect_warning(object, pattern, class = "linksmooth_warning")
}

expect_between <- function(object, low, high) {
  expect_gte(min(object), low)
  expect_lte(max(object), high)
}

# The value of `compute()` under every instruction set and thread count.
on_every_machine <- function(compute) {
  withr::defer(use_instructions())
  settings <- expand.grid(
    level = c("plain", "avx2", "avx512"),
    threads = 1:2,
    stringsAsFactors = FALSE
  )
  Map(
    function(level, threads) {
      withr::local_options(linksmooth.threads = threads)
      use_instructions(level)
      compute()
    },
    settings$level,
    settings$threads
  )
}

# The rows that the parts on effects and tests return, one for each term.

# `truth` is named, and `half` is half of each interval. Errors are relative.
effect_rows <- function(estimate, half, truth) {
  data.frame(
    term = names(truth),
    loss = (estimate / truth - 1)^2,
    bias = estimate / truth - 1,
    coverage = abs(estimate - truth) < half,
    width = 2 * half / abs(truth),
    unanswered = is.na(estimate + half)
  )
}

# From named p-values, of hypotheses that are true and of those that are false.
test_rows <- function(size, power = NULL) {
  rejected <- c(size, power) < 0.05
  true <- seq_along(rejected) <= length(size)
  data.frame(
    term = names(rejected),
    size = ifelse(true, rejected, NA),
    power = ifelse(true, NA, rejected),
    unanswered = is.na(rejected)
  )
}

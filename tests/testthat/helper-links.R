# A symmetric matrix of outcomes with means `mean`.
symmetric_draw <- function(mean, family = "binomial", sd = 1) {
  y <- mean
  y[] <- switch(
    family,
    binomial = rbinom(length(y), 1, mean),
    poisson = rpois(length(y), mean),
    gaussian = rnorm(length(y), mean, sd)
  )
  replace(y, lower.tri(y), t(y)[lower.tri(y)])
}

# `count` draws of two nodes, each with a chance in proportion to its `weight`.
draw_links <- function(weight, count) {
  ends <- sample(length(weight), 2 * count, TRUE, weight)
  data.frame(from = ends[seq_len(count)], to = ends[-seq_len(count)])
}

# Every pair of `n` nodes, in one order or both.
every_pair_of <- function(n, directed = FALSE) {
  pairs <- all_pairs(n)
  pairs <- pairs[
    if (directed) pairs$from != pairs$to else pairs$from < pairs$to,
  ]
  `rownames<-`(pairs, NULL)
}

off_diagonal <- function(x) x[row(x) != col(x)]

term_row <- function(fit, term) {
  terms <- summary(fit)$terms
  terms[terms$term == term, ]
}

# Runs `code` with some `changes` to the package's constants.
with_constants <- function(changes, code) {
  before <- constants
  use <- function(value) {
    utils::assignInNamespace("constants", value, "linksmooth")
  }
  withr::defer(use(before))
  use(modifyList(before, changes))
  code
}

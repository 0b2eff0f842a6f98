# How the trend reads a smoothed covariate that has a long tail.
#
# On the covariate's own scale, its line, its gap and their products would all
# describe its one or two farthest nodes, and would give those nodes' own
# effects to any new node near them. So beyond the quartiles it is read on a log
# scale. Its own line, gap and products are still tried, but presumed idle.

tail_rules <- list(
  # A tail is long if it passes its quartile by this many times the distance
  # between the quartiles, which is Tukey's "far out".
  long = 3,
  # The log scale begins with this share of that distance as its unit.
  unit = 0.5,
  # Outcomes follow a tail if they do so by this many standard errors.
  evidence = 3
)

# The least and the greatest value that the trend tells apart, followed by the
# quartiles if a tail is long. For a far outlier, a covariate's curve and its
# gap can be large and cancel, so they must turn level at the same value.
value_limits <- function(variable, pairs) {
  if (variable$form != "smooth" || !is.null(variable$levels)) {
    return(NULL)
  }
  values <- variable$values[[variable$ends[1]]]
  ends <- range(values)
  quartiles <- stats::quantile(values, c(0.25, 0.75), names = FALSE)
  body <- diff(quartiles)
  long <- body > 0 && max(abs(ends - quartiles)) > tail_rules$long * body
  shortened <- long && !follows_tail(variable, quartiles, pairs)
  c(widened(ends), if (shortened) quartiles)
}

# Do the sizes of the nodes' outcomes follow a covariate's own scale, and more
# closely than the shorter one? The farthest node could do so by chance. Under a
# log link, such outcomes are a line in its logarithm, which the shorter suits.
follows_tail <- function(variable, quartiles, pairs) {
  if (pairs$family$name != "gaussian") {
    return(FALSE)
  }
  x <- variable$values[[variable$ends[1]]]
  by_node <- function(values) {
    ends <- pair_visits(pairs)[variable$ends]
    Reduce(`+`, lapply(ends, sum_by, x = values, groups = length(x)))
  }
  weight <- by_node(pairs$weight)
  size <- sqrt(by_node(pairs$weight * (pairs$y - pairs$mean)^2) / weight)
  far <- abs(x - stats::median(x))
  kept <- weight > 0 & far < max(far)
  closeness <- function(x) {
    suppressWarnings(stats::cor(abs(x - stats::median(x))[kept], size[kept]))
  }
  own <- closeness(x)
  isTRUE(
    own > closeness(short_tails(x, quartiles)) &&
      own * sqrt(sum(kept)) > tail_rules$evidence
  )
}

# The `variables` with the values that the trend reads. One whose tails are
# shortened also keeps its `long` values.
within_limits <- function(variables, limits) {
  for (k in which(lengths(limits) > 0)) {
    each <- function(f, ...) {
      lapply(variables[[k]]$values, function(x) if (!is.null(x)) f(x, ...))
    }
    variables[[k]]$values <- each(clamp, limits[[k]][1], limits[[k]][2])
    if (length(limits[[k]]) > 2) {
      variables[[k]]$long <- variables[[k]]$values
      variables[[k]]$values <- each(short_tails, limits[[k]][3:4])
    }
  }
  variables
}

short_tails <- function(x, quartiles) {
  inner <- clamp(x, quartiles[1], quartiles[2])
  unit <- tail_rules$unit * diff(quartiles)
  inner + sign(x - inner) * unit * log1p(abs(x - inner) / unit)
}

# A log link would make such a line an exponential, which one hub can set off.
bears_long_lines <- function(pairs) pairs$family$name != "poisson"

# The line in a covariate's `long` values, if it has them.
long_line <- function(variable, reach = line_reach) {
  if (!is.null(variable[["long"]])) {
    line_basis(typical_values(variable$long[[variable$ends[1]]]), reach)
  }
}

# The product of two covariates' lines on their own scales, if either is read on
# a shorter one. `from` and `to` are their features.
long_product <- function(from, to, symmetric) {
  if (is.null(c(from$long, to$long))) {
    return(NULL)
  }
  own_scale <- function(x) list(line = if (is.null(x$long)) x$line else x$long)
  block <- product_block(own_scale(from), own_scale(to), FALSE, symmetric)
  lapply(block, replace, "kind", "long product")
}

# The line in the gap between a covariate's `long` values, if it has them.
long_gap <- function(variable) {
  if (!is.null(variable[["long"]])) {
    variable$values <- variable$long
    line <- line_basis(typical_pair_values(variable))
    new_block("gap", line, "long gap", role = "long")
  }
}

# The trend of a panel. A node has one effect at all times, while its covariates
# belong to its visits, and the observations of one pair are not independent.

# Marks the variables of the nodes that differ between the visits of some node.
mark_moving <- function(variables, size) {
  lapply(variables, function(variable) {
    differs <- function(end) {
      values <- variable$values[[end]]
      any(values != values[seq_len(size[end])])
    }
    variable$moves <- any(vapply(variable$ends, differs, NA))
    variable
  })
}

# Binds a block of the nodes in a panel.
bind_over_time <- function(block, variables, pairs) {
  moves <- vapply(variables[block_variables(block)], `[[`, NA, "moves")
  if (!any(moves)) {
    at_first <- lapply(variables, function(variable) {
      for (read in intersect(c("values", "long"), names(variable))) {
        variable[[read]] <- Map(utils::head, variable[[read]][1:2], pairs$size)
      }
      variable
    })
    return(bind_block(block, at_first, pairs$size))
  }
  size <- pairs$visits$size
  with_pair_form(bind_block(block, variables, size), size)
}

# Node effects cannot absorb a block that moves, so it is fitted `as_pairs`: its
# columns at one end, times 1 at the other. There are `size` visits at each.
with_pair_form <- function(block, size) {
  features <- lapply(1:2, function(end) {
    columns <- if (end %in% block$ends) {
      design_columns(list(count = size[end]), list(block_at_end(block, end)))
    }
    rbind(columns, rep(1, size[end]))
  })
  own <- seq_len(block$width)
  ones <- lapply(features, function(x) rep(nrow(x), block$width))
  block$as_pairs <- list(
    source = match("products", block_sources),
    width = block$width,
    values = features[[1]],
    partners = features[[2]],
    first = if (1 %in% block$ends) own else ones[[1]],
    second = if (1 %in% block$ends) ones[[2]] else own,
    symmetric = length(block$ends) == 2,
    timed = TRUE
  )
  block
}

# A block as the passes over pairs take it.
fitted_form <- function(block) {
  if (is.null(block$as_pairs)) block else block$as_pairs
}

is_of_pairs <- function(block) is.null(fitted_form(block)$ends)

# How many times larger the variance of a sum of `scores` is than if each pair's
# observations were independent, given the sum of their `squares`.
persistence_of <- function(pairs, scores, squares = sum(scores^2)) {
  if (is.null(pairs$series)) {
    return(1)
  }
  alike <- sum(series_sums(pairs, scores)^2) - sum(scores^2)
  1 + ratio_or_zero(alike, squares)
}

# A contrast keeps this share of the variance that independent times would give.
least_persistence <- 0.01

# The dispersion allows for the persistence of the residuals, which is right for
# a term that is fixed in time, and too much for one that changes within a pair.
# This is each contrast's own persistence over that, given its `pull` on the
# terms of the pair.
relative_persistence <- function(fit, pairs, pull) {
  if (is.null(pairs$series)) {
    return(1)
  }
  own <- apply(pull, 2, function(pull) {
    mimicked <- drop(pull %*% fit$curvature$split$shares)
    left <- design_times(pairs, fit$model$pairs, pull, effects = -mimicked)
    persistence_of(pairs, left * fit$score$residual)
  })
  pmax(own, least_persistence) / fit$state$persistence
}

# Covariates that act only together have no effect of their own, so they are not
# among the strongest, whose interactions the trend tries. They are found by the
# products of their ranks with the residuals, each over its sandwich error.

# Idle covariates give a product that counts as clear with this chance in all.
false_product <- 0.01

# The squared z-score that one of so many products needs.
clear_product <- function(count) stats::qchisq(1 - false_product / count, 1)

interacting <- function(variables, pairs, end) {
  which(vapply(variables, can_interact, NA, end, pairs$bipartite))
}

# The centred ranks of the nodes at one `end`, with a row for each variable. A
# panel's nodes are ranked at its first time.
node_ranks <- function(variables, pairs, end) {
  nodes <- seq_len(pairs$size[end])
  ranks <- lapply(variables, function(x) rank(x$values[[end]][nodes]))
  do.call(rbind, ranks) - mean(nodes)
}

# The variables with a clear product across the two ends, the clearest first.
crossed_covariates <- function(variables, fit, pairs) {
  usable <- lapply(1:2, interacting, variables = variables, pairs = pairs)
  count <- lengths(usable)
  all_tried <- max(count) <= interactions$covariates[[1 + pairs$bipartite]]
  if (all_tried || min(count) == 0 || max(count) > pair_room(pairs)) {
    return(NULL)
  }
  ranks <- lapply(1:2, function(end) {
    node_ranks(variables[usable[[end]]], pairs, end)
  })
  totals <- function(power) {
    x <- cbind(matrix(0, count[2], pairs$size[1] * pairs$apart), ranks[[2]])
    sums <- partner_sums(pairs, fit$score$residual^power, x^power)
    tcrossprod(ranks[[1]]^power, sums[, seq_len(pairs$size[1]), drop = FALSE])
  }
  # A covariate's product with itself is the same for a pair and its mirror.
  mirrored <- if (pairs$apart) fit$state$reciprocity else 1
  twice <- 1 + mirrored * outer(usable[[1]], usable[[2]], "==")
  z2 <- ratio_or_zero(totals(1)^2, totals(2) * twice * fit$state$persistence)
  best <- numeric(length(variables))
  for (end in 1:2) {
    at <- usable[[end]]
    best[at] <- pmax(best[at], apply(z2, end, max))
  }
  labels <- as.character(block_field(variables, "label"))
  clearest <- steady_order(-signif(best, 6), labels)
  clearest[best[clearest] > clear_product(prod(count))]
}

# The features of the two variables with the clearest product within the nodes
# of one `end`, if it is clear.
joined_features <- function(variables, fit, pairs, end) {
  labels <- as.character(block_field(variables, "label"))
  usable <- intersect(steady_order(labels), interacting(variables, pairs, end))
  count <- length(usable)
  if (count <= interactions$leading || count > pair_room(pairs)) {
    return(NULL)
  }
  pull <- effects_by_end(node_pulls(fit, pairs$layout)$pull, pairs$size)
  pull <- if (pairs$bipartite) pull[[end]] else pull[[1]] + pull[[2]]
  ranks <- node_ranks(variables[usable], pairs, end)
  totals <- function(power) ranks^power %*% (t(ranks) * pull)^power
  z2 <- ratio_or_zero(totals(1)^2, totals(2)) * upper.tri(diag(count))
  if (max(z2) > clear_product(choose(count, 2))) {
    two <- usable[arrayInd(which.max(signif(z2, 6)), dim(z2))]
    lapply(two, function(at) node_features(variables[[at]], at))
  }
}

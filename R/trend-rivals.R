# The gaps that the trend tries by itself can restate a term that was asked for,
# as those of longitude and latitude restate a distance. That does no harm to
# predictions, but they would take much of the term's effect. Such rivals are
# left out where effects are read or tested. Any other gap stays, since it may
# be a confounder.

rival_rules <- list(
  # Gaps restate a term if they explain this share of the variance of its ranks.
  # Those of a distance's coordinates explain about 0.9.
  restated = 0.7,
  # A gap has a part in that if it adds this share.
  part = 0.01,
  # A gap is read through this many powers of its rank, as that of a longitude
  # turns back at 180 degrees.
  powers = 3,
  # About this many pairs are enough to tell.
  pairs = 4000
)

# Marks each covariate that is the `rival` of a term of the pair.
mark_rivals <- function(variables, pairs) {
  tried <- which(vapply(variables, is_tried, NA, pairs))
  terms <- Filter(
    function(x) x$source != "node" && x$form != "offset" && is.null(x$levels),
    variables
  )
  if (length(tried) == 0 || length(terms) == 0) {
    return(variables)
  }
  few <- pair_lots(pairs) * length(pairs$y) < rival_rules$pairs
  ranks <- function(variable) {
    rank(pair_values(variable, pairs)[few]) / sum(few) - 0.5
  }
  gaps <- lapply(variables[tried], function(variable) {
    variable$source <- tried_source(variable)
    outer(ranks(variable), seq_len(rival_rules$powers), "^")
  })
  keys <- block_field(variables[tried], "key")
  for (term in terms) {
    rivals <- keys %in% term$reads | restating_gaps(ranks(term), gaps)
    variables[tried[rivals]] <- lapply(
      variables[tried[rivals]],
      replace,
      "rival",
      TRUE
    )
  }
  variables
}

# Which of the `gaps` must go for the rest not to restate `y`.
restating_gaps <- function(y, gaps) {
  gone <- logical(length(gaps))
  while (!all(gone) && any(y != y[1])) {
    best <- best_gaps(y, gaps[!gone])
    if (best$explained < rival_rules$restated) {
      break
    }
    gone[which(!gone)[best$chosen]] <- TRUE
  }
  gone
}

# Forward selection, by the adjusted share of the variance that is `explained`.
best_gaps <- function(y, gaps) {
  share <- function(at) {
    fit <- stats::.lm.fit(do.call(cbind, c(1, gaps[at])), y)
    left <- sum(fit$residuals^2) / (length(y) - fit$rank)
    if (fit$rank < length(y)) 1 - left / stats::var(y) else 0
  }
  best <- list(chosen = integer(), explained = 0)
  repeat {
    shares <- vapply(seq_along(gaps), function(k) share(c(best$chosen, k)), 0)
    if (max(shares) < best$explained + rival_rules$part) {
      return(best)
    }
    best$chosen <- c(best$chosen, which.max(shares))
    best$explained <- max(shares)
  }
}

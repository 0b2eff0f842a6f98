#' Draw networks from a link fit
#'
#' `simulate()` draws new outcomes for the pairs that the fit observed, to check
#' whether the model reproduces what you care about in the network.
#'
#' With `known = TRUE` each node keeps its own effects, up to their uncertainty,
#' and in a directed network a pair depends on its mirror. Strong reciprocity is
#' reproduced only in part, since the factors absorb some of it. With `known =
#' FALSE`, pairs are drawn independently about the mean for new nodes.
#'
#' Outcomes have the family's variance, times the dispersion of the fit's
#' residuals. Counts are Poisson or negative binomial, other flows are multiples
#' of a Poisson count, and proportions are binomial shares. The mean of every
#' pair is held in memory, as in `fitted()`. Panels cannot be drawn.
#'
#' @param object A fit from [link_smooth()].
#' @param nsim The number of networks.
#' @param seed If given, the draws use this seed, and leave the session's random
#'   numbers alone.
#' @param known Use what the network has shown of each node?
#' @param ... Must be empty.
#' @return A list of networks in the form that the fit was given: matrices,
#'   sparse matrices, `dist` objects, graphs, or data frames with the columns
#'   `from`, `to` and `value`. A graph's edges carry `weight` unless they are
#'   mere links.
#' @examples
#' net <- simulate_links(100, node_sd = 1)
#' fit <- link_smooth(net$y ~ x, net$nodes)
#' degree_spread <- function(y) sd(rowSums(y, na.rm = TRUE))
#' degree_spread(net$y)
#' sapply(simulate(fit, 5, seed = 1), degree_spread)
#' @export
simulate.link_smooth <- function(
  object,
  nsim = 1,
  seed = NULL,
  known = TRUE,
  ...
) {
  check_dots(...)
  watch_progress("simulate")
  fit <- check_fit(object)
  refuse_panel(
    fit,
    "has no model of how a pair's outcomes hang together over time. Fit ",
    "a single time to draw networks from it."
  )
  nsim <- check_count(nsim, "nsim")
  seed <- if (!is.null(seed)) check_count(seed, "seed", -.Machine$integer.max)
  check_varies(fit, "draw")
  check_size(
    numbers_per_pair *
      prod(fit$network$size) +
      nsim * as.double(max(lengths(fit$network[c("y", "from")]))),
    "The simulation",
    "Lower `nsim`, or fit a part of the network."
  )
  links <- every_pair(fit$network)
  links <- c(
    links[c("from", "to")],
    list(value = link_values(links), weight = link_weights(links))
  )
  draw <- network_sampler(fit, links, check_flag(known, "known"))
  draw_all <- function(count) {
    lapply(seq_len(count), function(i) {
      note_progress(paste("network", i, "of", count))
      in_given_form(replace(links, "value", list(draw())), fit)
    })
  }
  run_chunk(nsim, draw_all, list(), seed)
}

# A function that draws the outcomes of the observed `links`.
network_sampler <- function(fit, links, known) {
  nodes <- unname(links[c("from", "to")])
  family <- with_functions(fit$family)
  if (!known) {
    mean <- estimate_pairs(fit, training_ends(fit), nodes, NULL, FALSE)$fit
    mean <- standardise(
      replace(mean, is.na(mean), fit$network$outcome$mean),
      family
    )
    draw <- outcome_sampler(links, mean, family)
    return(function() draw(mean))
  }
  model <- known_model(fit)
  eta <- training_predictor(model$fit, nodes) +
    known_change(model, nodes, FALSE)
  draw <- outcome_sampler(links, family$inverse(eta), family)
  answer <- mirror_sampler(fit, links, eta, model$noise)
  function() {
    drawn <- eta + effect_errors(model, nodes)
    answer(draw(family$inverse(drawn)), drawn)
  }
}

# Estimated effects are shrunk, and alone would make the degrees too alike. This
# draws what they may have missed, for pairs of `nodes`.
effect_errors <- function(model, nodes) {
  errors <- lapply(attr(model$factors, "information"), function(x) {
    variance <- model$noise / x[1, ]
    # Under a log link, errors about 0 would raise the mean.
    stats::rnorm(
      ncol(x),
      -variance / 2 * (model$fit$family$name == "poisson"),
      sqrt(variance)
    )
  })
  errors[[1]][nodes[[1]]] + errors[[1 + model$fit$network$directed]][nodes[[2]]]
}

standard_links <- function(links, family) {
  y <- standardise(links$value, family)
  list(y = y, weight = links$weight, family = family)
}

# Reciprocity. Each observed outcome is regressed on its predictor `eta` and on
# its mirror's residual. Returns a function of drawn outcomes and their
# predictors, which draws one direction of each pair again from that regression.
mirror_sampler <- function(fit, links, eta, noise) {
  directed <- network_kind(fit$network) == "directed"
  mirror <- if (directed) find_mirrors(links, fit$network$size[1])
  mutual <- which(!is.na(mirror))
  if (length(mutual) == 0) {
    return(function(y, eta) y)
  }
  family <- with_functions(fit$family)
  features <- function(y, eta, at) {
    other <- mirror[at]
    y <- standardise(y[other], family)
    cbind(1, eta[at], surprise(y, family$inverse(eta[other]), family, noise))
  }
  seen <- features(links$value, eta, mutual)
  weights <- stack_features(
    standard_links(links, family),
    mutual,
    0,
    seen,
    noise
  )
  # The factors shrink the residuals, which inflates their coefficient. A pair
  # cannot respond to its mirror by more than copying it.
  if (family$name != "binomial") {
    weights[3] <- clamp(weights[3], -1, 1)
  }
  mean_at <- function(features) family$inverse(drop(features %*% weights))
  draw <- outcome_sampler(take_links(links, mutual), mean_at(seen), family)
  at <- which(mirror[mutual] < mutual)
  function(y, eta) {
    mean <- mean_at(features(y, eta, mutual[at]))
    if (family$name == "poisson") {
      # Reciprocity moves flows between pairs, and must not change their total.
      mean <- mean * sum(exp(eta[mutual[at]])) / sum(mean)
    }
    replace(y, mutual[at], draw(mean, at))
  }
}

# A function that draws the outcomes `at` some links, given their means on the
# standard scale. The dispersion is that of the observed outcomes about
# `fitted`.
outcome_sampler <- function(links, fitted, family) {
  pairs <- standard_links(links, family)
  squares <- pairs$weight * (pairs$y - fitted)^2
  dispersion <- max(sum(squares) / sum(family$variance(fitted)), least_mean)
  certain <- all(pairs$y %in% 0:1)
  counts <- all(links$value == round(links$value))
  function(mean, at = TRUE) {
    n <- length(mean)
    noise <- dispersion / pairs$weight[at]
    if (family$name == "poisson" && counts) {
      excess <- pmax(noise * family$scale - 1, least_mean)
      mean <- pmax(mean * family$scale, least_mean)
      return(stats::rnbinom(n, mean / excess, mu = mean))
    }
    trials <- if (certain) 1 else pmax(round(1 / noise), 1)
    unstandardise(
      switch(
        family$name,
        gaussian = stats::rnorm(n, mean, sqrt(noise)),
        binomial = stats::rbinom(n, trials, clamp(mean, 0, 1)) / trials,
        poisson = noise * stats::rpois(n, mean / noise)
      ),
      family
    )
  }
}

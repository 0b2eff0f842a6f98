# The families of outcome. A family alone decides the link, the loss, the
# variance and the interval. Its functions take outcomes on a standard scale:
# 0 to 1 for binomial, mean 1 for poisson, and z-scores for gaussian.

# Keeps the loss of a sure prediction that is wrong finite.
least_mean <- 1e-15

# `code` is the C code's, and `bounds` says whether there is a lower and an
# upper one. correct() moves a mean by a working residual `r`, and interval()
# adds limits to a fit and its error, given the `dispersion` over the effective
# pairs.
families <- list(
  gaussian = list(
    code = 1,
    link_name = "identity",
    loss_name = "mean squared error",
    bounds = c(FALSE, FALSE),
    link = identity,
    inverse = identity,
    variance = function(mu) 0 * mu + 1,
    loss = function(y, mu) (y - mu)^2,
    correct = function(mu, r) mu + r,
    interval = function(result, critical) with_interval(result, critical)
  ),
  binomial = list(
    code = 2,
    link_name = "logit",
    loss_name = "log loss",
    bounds = c(TRUE, TRUE),
    link = stats::qlogis,
    inverse = function(eta) 1 / (1 + exp(-eta)),
    variance = function(mu) mu * (1 - mu),
    loss = function(y, mu) {
      (y - 1) * log(1 + least_mean - mu) - y * log(mu + least_mean)
    },
    correct = function(mu, r) {
      yes <- mu * clamp(1 + r * (1 - mu), constants$kept_off_bounds)
      yes / (yes + (1 - mu) * clamp(1 - r * mu, constants$kept_off_bounds))
    },
    # Wilson's interval, on as many trials as would give this variance.
    interval = function(result, critical) {
      trials <- result$fit * (1 - result$fit) / result$se.fit^2
      trials[which(result$se.fit == 0)] <- Inf
      with_wilson(result, critical, pmin(trials, result$n_eff))
    }
  ),
  poisson = list(
    code = 3,
    link_name = "log",
    loss_name = "Poisson deviance",
    bounds = c(TRUE, FALSE),
    link = log,
    inverse = exp,
    variance = identity,
    loss = function(y, mu) {
      2 * (y * log((y + least_mean) / (mu + least_mean)) - y + mu)
    },
    correct = function(mu, r) mu * clamp(1 + r, constants$kept_off_bounds),
    # The score interval. A window of zeros has seen no spread, and is taken to
    # have the variance of its mean.
    interval = function(result, critical) {
      ratio <- result$se.fit^2 / result$fit
      empty <- which(result$fit == 0)
      ratio[empty] <- 1 / result$n_eff[empty]
      pull <- critical^2 * ratio / 2
      result$upr <- result$fit + pull + sqrt(pull * (pull + 2 * result$fit))
      result$lwr <- replace(result$fit^2 / result$upr, empty, 0)
      result[c("fit", "se.fit", "n_eff", "lwr", "upr")]
    }
  )
)

# A fit's family: its `name`, and the `centre` and `scale` that take outcomes to
# the standard scale. The user may be `told` of a choice that is in doubt.
choose_family <- function(family, network, terms = NULL, told = FALSE) {
  outcome <- outcome_shape(network)
  usual <- if (is.null(family)) usual_family(outcome, network, terms)
  name <- if (is.null(family)) usual$name else family_name(family)
  if (told && !is.null(usual$reason)) {
    message(
      "The outcomes are never negative, and have ",
      usual$reason,
      ", so the ",
      "family is ",
      name,
      ". Name `family = gaussian` or `family = poisson` to ",
      "choose it yourself."
    )
  }
  span <- outcome$high - outcome$low
  unit <- outcome$low >= 0 && outcome$high <= 1
  if (name == "binomial" && !outcome$two_valued && !unit) {
    abort(
      "The binomial family needs two values, or proportions, but the outcomes ",
      "run from ", describe(outcome$low), " to ", describe(outcome$high),
      ". For counts out of some trials, give their shares and ",
      "dyads(weights = trials)."
    )
  }
  if (name == "poisson" && outcome$low < 0) {
    abort(
      "The poisson family needs outcomes that are not negative, but one is ",
      describe(outcome$low), "."
    )
  }
  # Two proportions are themselves the chances, if the family was asked for.
  coded <- outcome$two_valued && (is.null(family) || !unit)
  standard <- switch(
    name,
    gaussian = c(outcome$mean, outcome$sd),
    binomial = if (coded) c(outcome$low, span) else 0:1,
    poisson = c(0, outcome$mean)
  )
  list(
    name = name,
    centre = as.double(standard[1]),
    scale = if (standard[2] > 0) as.double(standard[2]) else 1
  )
}

# The family that the kind of outcome calls for, and for an amount that may not
# be a count the `reason`, which the user should hear.
usual_family <- function(outcome, network, terms) {
  certain <- outcome$low == outcome$high && outcome$low %in% 0:1
  if (outcome$two_valued || certain) {
    list(name = "binomial")
  } else if (outcome$low < 0 || outcome$low == outcome$high) {
    list(name = "gaussian")
  } else if (is_counted(network)) {
    list(name = "poisson", reason = if (outcome$low > 0) "only whole values")
  } else if (any(block_field(terms, "logged"))) {
    list(name = "poisson", reason = "an offset that is a logarithm")
  } else {
    skewed <- outcome$skewness > constants$skewness
    reason <- paste("a skewness of", signif(outcome$skewness, 2))
    list(name = c("gaussian", "poisson")[1 + skewed], reason = reason)
  }
}

is_counted <- function(network) {
  y <- if (is.null(network[["y"]])) link_values(network) else as_dense(network)
  all(y == round(y), na.rm = TRUE)
}

# From a name, a function or an object, as glm() takes them.
family_name <- function(family) {
  if (is.function(family)) {
    family <- evaluating("`family`", family())
  }
  given <- if (inherits(family, "family")) family$family else family
  if (is.character(given)) {
    given <- sub("^quasi(binomial|poisson)$", "\\1", given)
  }
  name <- check_choice(given, "family", names(families))
  link <- families[[name]]$link_name
  if (inherits(family, "family") && !identical(family$link, link)) {
    abort(
      "The ", name, " family is fitted with the ", link, " link, not ",
      describe(family$link), "."
    )
  }
  name
}

with_functions <- function(family) c(family, families[[family$name]])

standardise <- function(y, family) (y - family$centre) / family$scale

unstandardise <- function(y, family) family$centre + family$scale * y

# What a unit of the standard scale's linear predictor is on the user's.
link_unit <- function(family) if (family$name == "gaussian") family$scale else 1

# The same for the loss.
loss_unit <- function(family) {
  family$scale^switch(family$name, gaussian = 2, binomial = 0, poisson = 1)
}

# Which covariates of an additive model matter at all.
#
# A variance that is fitted to each block leaves about a third of the idle
# covariates in the model. So each covariate also gets a Bayes factor for having
# an effect against having none. The share of covariates that have one is
# unknown too: many weak effects vouch for each other, and one lucky covariate
# among twenty idle ones does not get in.

evidence_control <- list(
  # A block of a covariate that matters has any of these variances, which span
  # effects from a sixteenth of the response's spread to all of it.
  variances = 4^(-4:0),
  # The share of covariates that matter is any of these, with a chance that
  # falls as this power of it. Real tables do best near 0, and tables with idle
  # covariates near 1.
  shares = (1:20 - 0.5) / 20,
  sparsity = 0.5,
  # A model is flat unless the data are this many times as likely with some
  # covariate as with none.
  odds = 1.5,
  # An effect is shrunk by this power of its chance. It is less than 1 because
  # the block's own variance has done part of that already.
  doubt = 0.5,
  # No covariate is doubted if that loses this much held-out log likelihood, and
  # so much more for each covariate.
  cost = c(6, 0.25)
)

# The chance that each covariate matters to one of some `fits` to so many rows.
inclusion_chances <- function(fits, layout, rows) {
  if (length(layout$kind) == 1) {
    return(numeric())
  }
  factors <- lapply(fits, covariate_factors, layout, rows)
  chances_of_factors(log_row_means(do.call(cbind, factors)))
}

# The log of each covariate's Bayes factor.
covariate_factors <- function(fit, layout, rows) {
  # A fit that has used up its rows is too sure of itself.
  sureness <- max(1 - sum(fit$freedom) / rows, 0)
  factors <- function(information, score) {
    own <- pmax(information - fit$precision, 0)
    log_bayes_factors(sureness * own, sureness * score, layout)
  }
  # Given all the others, a pair that matters only by its difference shows.
  variances <- diag(fit$covariance)
  beside_all <- signif(factors(1 / variances, fit$beta / variances), 6)
  # Given only the stronger ones, the first of several near copies shows.
  at <- order(-c(Inf, beside_all)[layout$covariate])
  root <- steady_root(fit$information[at, at])
  beside_stronger <- factors(
    diag(root)[order(at)]^2,
    (diag(root) * drop(root %*% fit$beta[at]))[order(at)]
  )
  both <- log_row_means(cbind(beside_all, beside_stronger))
  # Exact copies share a factor, whichever of them came first.
  tie <- match(beside_all, beside_all)
  vapply(split(both, tie), max, 0)[as.character(tie)]
}

# One for each covariate, from each coefficient's `information` and its `score`
# at zero.
log_bayes_factors <- function(information, score, layout) {
  variance <- rep(evidence_control$variances, each = length(score))
  spread <- 1 + variance * information
  each <- matrix(score^2 * variance / spread - log(spread), length(score)) / 2
  blocks <- log_row_means(rowsum(each, layout$block))
  rowsum(blocks, layout$covariate[!duplicated(layout$block)])[-1]
}

# The log of each row's mean of exp(x), which itself would overflow.
log_row_means <- function(x) {
  top <- x[cbind(seq_len(nrow(x)), max.col(x, "first"))]
  top + log(rowMeans(exp(x - top)))
}

chances_of_factors <- function(log_factors) {
  shares <- evidence_control$shares
  prior <- shares^-evidence_control$sparsity
  prior <- prior / mean(prior)
  odds <- outer(unname(log_factors), stats::qlogis(shares), "+")
  # How likely each share and the data are, beside the data with no effects.
  none <- log(prior) + length(log_factors) * log1p(-shares)
  likely <- none - colSums(stats::plogis(-odds, log.p = TRUE))
  overall <- log_row_means(rbind(likely))
  flat <- mean(exp(none))
  if (overall < log(flat + (1 - flat) * evidence_control$odds)) {
    return(numeric(length(log_factors)))
  }
  drop(stats::plogis(odds) %*% exp(likely - overall)) / length(shares)
}

# The prior precision that shrinks each coefficient of a fit further, as
# averaging the fits with and without its covariate would.
doubted_precision <- function(fit, layout, chances) {
  kept <- c(1, chances)[layout$covariate]^evidence_control$doubt
  kept <- pmax(kept, additive_control$range[1])
  own <- pmax(1 / diag(fit$covariance) - fit$precision, 0)
  (fit$precision + own * (1 - kept)) / kept
}

# Many related covariates may say much together, while none says much beside the
# rest. The `whole` fit then predicts rows that are left out far better than the
# `doubted` one does. It cannot if it does not even fit them better.
doubt_is_costly <- function(
  whole,
  doubted,
  z,
  likelihood,
  covariates,
  dispersion
) {
  margin <- dispersion * sum(evidence_control$cost * c(1, covariates))
  held_out <- function(fit) {
    likelihood(drop(z %*% fit$beta) + shift_without(fit, z))$value
  }
  isTRUE(
    whole$at$value - doubted$at$value > margin &&
      held_out(whole) - held_out(doubted) > margin
  )
}

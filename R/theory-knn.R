#' Portier's bounds on the radius and the error
#'
#' Says how far away the `k`-th neighbour lies, and how large the error of the
#' nearest-neighbour measure can be, according to Portier (2025). Use it to
#' study the theory. Its bound on the error is far from sharp, so for the
#' uncertainty of a real fit use the intervals of [predict.knn_cdf()].
#'
#' The results assume a covariate density between `density_min` and
#' `density_max`, on a support that holds at least the share `corner` of every
#' ball of radius up to `reach` centred in it. The defaults describe uniform
#' covariates on the unit cube, and the class of cells \eqn{\{y \le t\}} that
#' gives distribution functions.
#'
#' Two constants differ from those stated in the paper, which its proofs do not
#' reach. Theorem 5 has \eqn{C = 12} in place of 9. The lower limits on `k` in
#' Lemma 3 and Theorem 5 have \eqn{8(d + 1)} in place of \eqn{8d}. The appendix
#' of `vignette("neighbour-processes", package = "linksmooth")` derives both.
#'
#' @param n,k The numbers of rows and of neighbours. `k` may be a vector.
#' @param d The number of covariates.
#' @param delta The probability with which the bounds may fail.
#' @param density The density at the query.
#' @param density_min,density_max,corner,reach The paper's \eqn{b_X}, \eqn{U_X},
#'   \eqn{c} and \eqn{T}.
#' @param smoothness 1 for a Lipschitz target, 2 for a twice differentiable one.
#' @param sigma A bound on the conditional standard deviation of the functions.
#' @param v,A The class's Vapnik-Chervonenkis parameters, for an envelope of 1.
#' @return A data frame with a row for each `k`, and these further columns:
#'
#' * `radius` is the typical distance to the `k`-th neighbour (Lemma 1).
#' * `max_radius` is a distance that it exceeds at no query (Lemma 3), provided
#'   that `radius_condition` is `TRUE`.
#' * `bias` is the order of the bias, without its constant (Theorem 4).
#' * `bound` limits the random error at all queries at once (Theorem 5),
#'   provided that `condition` is `TRUE`.
#' * `trivial` says whether that bound exceeds 1, and so says nothing about a
#'   probability. It does until `k` is in the millions.
#' @seealso [k_schedule()] for a `k` that balances the bias and the error.
#' @examples
#' knn_bound(n = 1e5, k = c(100, 1000), d = 2)
#' @export
knn_bound <- function(
  n,
  k,
  d = 1,
  delta = 0.05,
  density = 1,
  density_min = density,
  density_max = density,
  corner = 2^-d,
  reach = 1,
  smoothness = 1,
  sigma = 0.5,
  v = 2,
  A = 2
) {
  positive <- function(x, name) check_number(x, name, 0, 1e100, open = TRUE)
  n <- check_count(n, "n", high = 1e100)
  k <- check_numbers(k, "k", 1, n, whole = TRUE)
  d <- check_count(d, "d", high = 200)
  delta <- check_number(delta, "delta", 0, 1, open = TRUE)
  volume <- ball_volume(d)
  radius <- (k / (n * positive(density, "density") * volume))^(1 / d)
  least <- positive(density_min, "density_min") *
    check_number(corner, "corner", 1e-100, 1)
  sigma <- check_number(sigma, "sigma", 1e-100, 1)
  spread <- sigma^2 *
    check_number(density_max, "density_max", density_min) /
    least
  most <- positive(reach, "reach")^d * n * least * volume / 2
  complexity <- (d + 1 + positive(v, "v")) /
    k *
    log(52 * exp(2) * check_number(A, "A", 1) * n / (sigma * delta))
  root_term <- 10 * chaining_constant * sqrt(spread * complexity)
  bound <- root_term + 256 * chaining_constant^2 * complexity
  data.frame(
    n = n,
    k = k,
    radius = radius,
    max_radius = (2 * k / (n * least * volume))^(1 / d),
    bias = (k / n)^(check_count(smoothness, "smoothness", 1, 2) / d),
    bound = bound,
    radius_condition = k >= fewest_neighbours(n, d, delta) & k <= most,
    # Theorem 5 spends half of `delta` on Lemma 3.
    condition = k >= fewest_neighbours(n, d, delta / 2) &
      k <= min(most, 2 * n / spread),
    trivial = bound > 1
  )
}

# The C of Portier's Theorem 2. Its proof needs 6 (1 + sqrt(pi) / 2) = 11.3.
chaining_constant <- 12

# The least k for which the proof of Lemma 3 holds. Balls have the
# Vapnik-Chervonenkis dimension d + 1.
fewest_neighbours <- function(n, d, delta) 8 * (d + 1) * log(12 * n / delta)

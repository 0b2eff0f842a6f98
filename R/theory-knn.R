#' Portier's bounds on the radius and the error
#'
#' Evaluates the paper's results for a covariate density between `density_min`
#' and `density_max`, on a support that holds at least the share `corner` of
#' every ball of radius up to `reach` centred in it. The defaults are the unit
#' cube, and the class of cells \eqn{\{y \le t\}} that gives distribution
#' functions.
#'
#' Two constants differ from the printed paper, where they fall short of its own
#' proofs: \eqn{C = 12} in Theorem 5, and its condition on `k` has
#' \eqn{8(d + 1)\log(24n/\delta)} as the lower limit.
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
#' @return A data frame with a row for each `k`: the typical `radius` (Lemma 1);
#'   `max_radius`, which no query exceeds (Lemma 3); the order of the `bias`
#'   (Theorem 4); the `bound` on the uniform error (Theorem 5); whether the
#'   conditions on `k` of Lemma 3 and of Theorem 5 hold, in `radius_condition`
#'   and `condition`; and `trivial`, whether the bound exceeds 1 and so says
#'   nothing, as it does until `k` is in the millions.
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
  constant <- 12
  bound <- 2 *
    5 *
    constant *
    sqrt(spread * complexity) +
    4 * 64 * constant^2 * complexity
  data.frame(
    n = n,
    k = k,
    radius = radius,
    max_radius = (2 * k / (n * least * volume))^(1 / d),
    bias = (k / n)^(check_count(smoothness, "smoothness", 1, 2) / d),
    bound = bound,
    radius_condition = k >= 8 * d * log(12 * n / delta) & k <= most,
    condition = k >= 8 * (d + 1) * log(24 * n / delta) &
      k <= min(most, 2 * n / spread),
    trivial = bound > 1
  )
}

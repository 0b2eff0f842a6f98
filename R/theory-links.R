#' Okuno and Yano's rates for the bias, variance and risk
#'
#' Says how fast the error of link regression shrinks as the network grows,
#' according to Theorems 2.1 to 2.3 of Okuno and Yano (2020). Use it to compare
#' the theory with a [link_experiment()]. For the variance of a real fit, use
#' [link_variance()].
#'
#' The bandwidth is \eqn{h = n^{-1/(s + d)}}. The squared bias `rho_1` then has
#' the order \eqn{h^{2\beta}}, and the variance given the covariates, `rho_2`,
#' has the order \eqn{(nh^d)^{-2}}. A random design adds the variance `rho_3`,
#' of the order \eqn{h^{2\beta}/(nh^d)}, which is the larger of the two when
#' \eqn{s > 2\beta}. The risk, which is the sum of all three, is smallest at
#' \eqn{s = \beta}.
#'
#' The theorems give no constants. So compare how a column changes with `n`, and
#' do not read its values as errors to expect.
#'
#' @param n Numbers of nodes.
#' @param d The number of covariates.
#' @param s Values of the bandwidth's exponent.
#' @param beta The Hoelder smoothness of the link function, in (0, 1].
#' @param lambda The regularisation, by default \eqn{1/n}.
#' @return A data frame with a row for each `n`, `s` and design, and the columns
#'   `h`, `rho_1`, `rho_2`, `rho_3`, `variance` and `risk`. The variance and the
#'   risk shrink as \eqn{n} to the powers `variance_exponent` and
#'   `risk_exponent`. `condition` says whether their condition (2) holds:
#'   \eqn{n^{-1/d} \le h \le 1}, and \eqn{(nh^d)^{-\nu} \le \lambda \le h^d} for
#'   some \eqn{\nu > 0}.
#' @seealso `vignette("link-variance", package = "linksmooth")` checks the rates
#'   by simulation.
#' @examples
#' link_rates(500, d = 1, s = c(1, 3))
#' @export
link_rates <- function(n, d = 1, s = 1, beta = 1, lambda = NULL) {
  n <- check_numbers(n, "n", 2, 1e100)
  d <- check_count(d, "d")
  s <- check_numbers(s, "s", 0, open = TRUE)
  beta <- check_number(beta, "beta", 1e-9, 1)
  lambda <- if (is.null(lambda)) 1 / n else check_numbers(lambda, "lambda", 0)
  if (!length(lambda) %in% c(1, length(n))) {
    abort("`lambda` must be one number, or one for each `n`.")
  }
  check_size(24 * length(n) * length(s), "The table", "Ask for fewer rows.")
  rates <- expand.grid(
    n = n,
    s = s,
    design = c("fixed", "random"),
    stringsAsFactors = FALSE,
    KEEP.OUT.ATTRS = FALSE
  )
  s <- rates$s
  random <- rates$design == "random"
  rates$h <- rates$n^(-1 / (s + d))
  nodes <- rates$n * rates$h^d
  rates$rho_1 <- rates$h^(2 * beta)
  rates$rho_2 <- nodes^-2
  rates$rho_3 <- random * rates$rho_1 / nodes
  rates$variance <- rates$rho_2 + rates$rho_3
  rates$risk <- rates$rho_1 + rates$variance
  rates$variance_exponent <- -ifelse(random, pmin(2 * s, 2 * beta + s), 2 * s) /
    (s + d)
  rates$risk_exponent <- -2 * pmin(s, beta) / (s + d)
  rates$condition <- nodes > 1 & lambda > 0 & lambda <= rates$h^d * (1 + 1e-12)
  rates
}

#' @section Options:
#' * `linksmooth.threads`: the number of threads. The default is the cores that
#'   the process may use, at most 8, and always 1 in a forked child. Results do
#'   not depend on it.
#' * `linksmooth.progress`: show a progress bar for long work? The default is
#'   `interactive()`.
#'
#' Replicates, bootstraps and very large predictions run on a `future` plan if
#' one is set.
#'
#' @section Conditions and limits:
#' Errors have the class `linksmooth_error`, and warnings `linksmooth_warning`.
#' A result may hold up to 2^30 numbers, a formula 1,000 covariates, and a value
#' may be up to 1e150 in size. Anything larger is refused at once.
#'
#' @keywords internal
#' @useDynLib linksmooth, .registration = TRUE, .fixes = "C_"
#' @importFrom stats anova coef confint drop1 fitted nobs predict
#' @importFrom stats quantile residuals simulate update vcov
"_PACKAGE"

#' US airports and their flights in December 2010
#'
#' The scheduled and charter passenger flights within the United States, summed
#' over carriers and aircraft. Flights that returned to their own airport are
#' left out, as is one airport with no recorded position.
#'
#' @format `airports` has a row for each airport:
#' \describe{
#'   \item{code}{The three-letter code.}
#'   \item{city}{The city and state.}
#'   \item{lon, lat}{The position, in degrees east and north.}
#' }
#' `flights` has a row for each ordered pair of airports with a flight:
#' \describe{
#'   \item{from, to}{The airports' codes.}
#'   \item{departures, passengers}{The totals for the month.}
#' }
#' @source The Research and Innovative Technology Administration of the US
#'   Department of Transportation, in the public domain, by way of `USairports`
#'   in Gabor Csardi's package igraphdata.
#' @examples
#' plot(lat ~ lon, airports)
#' head(flights)
"airports"

#' @rdname airports
#' @format NULL
"flights"

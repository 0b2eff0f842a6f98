#' @section Where to start:
#' If your outcome belongs to a pair of nodes, as a link, a flow or a similarity
#' does, describe the network with [dyads()] and fit it with [link_smooth()].
#' [link_top()] then finds missing links, and [link_cv()] says how well the fit
#' predicts.
#'
#' If you have an ordinary table of rows, [knn_cdf()] estimates the whole
#' distribution of a response, and so its mean, quantiles or class
#' probabilities. [knn_linear()] gives local slopes, [knn_survival()] survival
#' curves, and [knn_copula()] the dependence between two responses.
#'
#' `vignette("linksmooth")` works through one analysis of each kind.
#'
#' @section Options:
#' * `linksmooth.threads` is the number of threads. The default is the number of
#'   cores that the process may use, up to 8. Results do not depend on it.
#' * `linksmooth.progress` says whether long work shows its progress. The
#'   default is `interactive()`.
#'
#' @section Parallel work:
#' Replicates, bootstraps and very large predictions run on a `future` plan if
#' you have set one. Each worker then uses one thread, unless you have set
#' `linksmooth.threads`, which the package passes on to it.
#'
#' A worker also uses one thread in futures that you or another package create,
#' as in `tune::tune_grid()`. To give it more, set the option inside the future.
#' A forked child, as in [parallel::mclapply()], always uses one.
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
#' `airports` and `flights` are the nodes and the pairs of a directed network,
#' for trying out [link_smooth()]. `vignette("flights")` analyses them.
#'
#' They cover scheduled and charter passenger flights within the United States,
#' summed over carriers and aircraft. Flights that returned to their own airport
#' are left out, as is one airport with no recorded position. The positions are
#' those of the source, which misplaces a few small airstrips: BVU, in Alaska,
#' has that of Boulder City in Nevada.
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

# Values that many rows share, such as the zeros of a count. A tuned fit's plane
# moves responses to the query, and must not smear these.

mass_shares <- list(
  # No value is a mass with fewer rows than this.
  rows = 10,
  # It is one if it has this share of the rows,
  any = 0.05,
  # or this share if it is a floor or a cap,
  end = 0.01,
  # or this share if it is also so many times as common as most values.
  spike = c(0.02, 5),
  # If the masses have this share in all, other responses stay between them.
  dividing = 0.25,
  # One or two masses with this share would flatten a plane, which is then
  # fitted to the other rows alone. Those of a count are what it has to follow.
  apart = 0.1
)

# A plane is fitted to responses that are held within fences, so that one wild
# value cannot tilt it. They stand as far again beyond the quantiles that leave
# this share in each tail. A small sample leaves so many rows, up to a limit.
fenced_tail <- c(share = 0.025, rows = 5, most = 0.1)

find_fences <- function(y) {
  tail <- clamp(
    fenced_tail[["rows"]] / length(y),
    fenced_tail[["share"]],
    fenced_tail[["most"]]
  )
  ends <- stats::quantile(y, c(tail, 1 - tail), names = FALSE, type = 1)
  if (ends[1] < ends[2]) widened(ends, 1) else range(y)
}

fenced <- function(y, fences = find_fences(y)) clamp(y, fences[1], fences[2])

# For a single response, its `fences`, the `value` of each mass, whether those
# are set `apart`, and the `floor` and `ceiling` of the other responses before,
# between and after them. One that is whole or mostly tied has a `support`.
find_masses <- function(y) {
  if (ncol(y) > 1) {
    return(NULL)
  }
  runs <- rle(sort.int(y, method = "radix"))
  values <- runs$values
  share <- runs$lengths / length(y)
  usual <- stats::median(share)
  mass <- runs$lengths >= mass_shares$rows &
    (share >= mass_shares$any |
      share >= mass_shares$end & values %in% range(values) |
      share >= max(mass_shares$spike * c(1, usual)))
  at <- which(mass)
  floor <- values[pmin(c(0, at) + 1, length(values))]
  ceiling <- values[pmax(c(at - 1, length(values)), 1)]
  if (sum(share[at]) < mass_shares$dividing) {
    floor[] <- min(values[!mass])
    ceiling[] <- max(values[!mass])
  }
  list(
    fences = find_fences(y),
    value = values[at],
    floor = floor,
    ceiling = ceiling,
    share = sum(share[at]),
    apart = length(at) <= 2 && sum(share[at]) >= mass_shares$apart,
    support = if (usual > 1 / length(y) || all(values %% 1 == 0)) values
  )
}

# Moved responses count as the nearest value of the support. These give that
# value, and the greatest moved response that counts as no more than `at`.
nearest_support <- function(fit, x) {
  support <- fit$masses$support
  if (!is.null(support)) {
    x[] <- support[findInterval(x, middles(support), left.open = TRUE) + 1]
  }
  x
}

support_edge <- function(fit, at) {
  support <- fit$masses$support
  if (!is.null(support)) {
    at[] <- c(-Inf, middles(support), Inf)[findInterval(at, support) + 1]
  }
  at
}

middles <- function(x) x[-1] / 2 + x[-length(x)] / 2

is_continuous <- function(y) {
  shares <- apply(y, 2, function(y) find_masses(cbind(y))$share)
  all(shares < mass_shares$any)
}

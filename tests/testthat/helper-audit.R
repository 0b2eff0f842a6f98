# The audit draws whole problems with a known truth, for the default fits to
# solve. The scorecard in bench/ draws many, and test-audit.R a few.
#
# A problem is a list:
#   about      its traits, each one value
#   data       a table of rows; or a network's `y` and its tables of `nodes`
#   terms      all the covariates
#   queries    fresh rows, or the two ends of fresh pairs
#   truth      the estimand at each query
#   constant   the estimate that ignores the covariates
#   fit        function(data, terms): the default fit
#   predict    function(fit): `fit`, `lwr` and `upr` at the queries
#   shuffle    function(data): the same data in another order

audit_queries <- 200

# A small problem: up to 300 rows, or 47 nodes.
audit_problem <- function(seed) {
  set.seed(seed)
  size <- 10^runif(1)
  if (runif(1) < 0.35) audit_links(size) else audit_rows(size)
}

# One of the arguments' names, with its value as its odds.
one_of <- function(...) {
  odds <- c(...)
  sample(names(odds), 1, prob = odds)
}

# Covariates ------------------------------------------------------------------

# Each covariate has a position in (0, 1), which the truth is a function of.
# The fit sees only `value`, from which the position could be recovered.
audit_shapes <- local({
  number <- function(value, position = identity) {
    list(value = value, position = position, category = FALSE)
  }
  category <- function(odds) {
    count <- length(odds)
    list(
      value = function(u) letters[ceiling(u * count)],
      position = function(u) {
        (findInterval(u, cumsum(odds) / sum(odds)) + 0.5) / count
      },
      category = TRUE
    )
  }
  list(
    uniform = number(identity),
    normal = number(function(u) qnorm(u, 50, 10)),
    skewed = number(function(u) qlnorm(u, 8, 1.5)),
    wild = number(qcauchy),
    tied = number(function(u) ceiling(5 * u), \(u) (floor(5 * u) + 0.5) / 5),
    mass = number(function(u) qexp(u) - qexp(0.5), \(u) pmax(u, 0.5)),
    category = category(c(3, 2, 2)),
    rare = category(1 / (1:10)^1.5)
  )
})

# Each has about mean 0 and variance 1 over uniform positions.
audit_curves <- list(
  line = function(u) sqrt(12) * (u - 0.5),
  wave = function(u) sqrt(2) * sin(2 * pi * u),
  bowl = function(u) sqrt(180) * ((u - 0.6)^2 - 0.093) / 1.27,
  ramp = function(u) 2.4 * (plogis(15 * (u - 0.6)) - 0.4)
)

# Truths that are not sums of those curves, from the positions `u` and `v` of
# two covariates. These too have about mean 0 and variance 1.
audit_surfaces <- list(
  interactions = function(u, v) audit_curves$wave(u) * audit_curves$line(v),
  thresholds = function(u, v) ((u > 0.4 & v < 0.6) - 0.36) / 0.48,
  waves = function(u, v) sqrt(2) * sin(2 * pi * (2.5 * u + 0.5 * v))
)

# Which covariates there are. The first `active` of them matter, by their curves
# or mostly by a `surface`.
audit_design <- function(surface = "curves") {
  active <- max(sample(3, 1, prob = c(4, 4, 2)), 1 + (surface != "curves"))
  idle <- sample(c(0, 1, 3, 8, 20), 1, prob = c(3, 6, 6, 4, 1))
  flavour <- sample(c(names(audit_shapes)[-(1:2)], "plain", "mixed"), 1)
  shapes <- switch(
    flavour,
    plain = c("uniform", "normal"),
    mixed = names(audit_shapes),
    c("uniform", "normal", rep(flavour, 4))
  )
  list(
    surface = surface,
    active = active,
    idle = idle,
    covariates = flavour,
    correlation = sample(c(0, 0.6), 1, prob = c(3, 1)),
    signal = sample(c(0.5, 1, 2), 1),
    interaction = active > 1 && runif(1) < 0.4,
    shapes = sample(shapes, active + idle, TRUE),
    curves = sample(names(audit_curves), active, TRUE),
    # Neither its name nor its place in the formula tells that a term matters.
    names = sample(paste0("x", seq_len(active + idle)))
  )
}

# A table of `n` rows, some with a value missing at random, and one of queries.
# `at` and `query_at` are the positions of their active covariates.
audit_covariates <- function(design, n, missing) {
  total <- n + audit_queries
  rows <- seq_len(n)
  holed <- if (missing) sample(n, ceiling(n / 10)) else integer()
  whole <- setdiff(rows, holed)
  shared <- sqrt(design$correlation) * rnorm(total)
  shapes <- setNames(audit_shapes[design$shapes], design$names)
  at <- lapply(shapes, function(shape) {
    u <- pnorm(shared + sqrt(1 - design$correlation) * rnorm(total))
    u <- shape$position(u)
    if (shape$category) {
      # A level that was never seen has no estimand.
      u[-rows] <- u[sample(whole, audit_queries, TRUE)]
    }
    u
  })
  values <- as.data.frame(Map(function(shape, u) shape$value(u), shapes, at))
  table <- values[rows, , drop = FALSE]
  table[cbind(holed, sample(ncol(table), length(holed), TRUE))] <- NA
  queries <- values[-rows, , drop = FALSE]
  row.names(queries) <- NULL
  at <- do.call(cbind, at[seq_len(design$active)])
  list(
    table = table,
    queries = queries,
    at = at[rows, , drop = FALSE],
    query_at = at[-rows, , drop = FALSE]
  )
}

# The covariates' joint effect at each row of positions, of about variance 1.
audit_effect <- function(design, at) {
  parts <- lapply(seq_len(design$active), function(j) {
    audit_curves[[design$curves[j]]](at[, j])
  })
  if (design$interaction) {
    line <- audit_curves$line
    parts <- c(parts, list(line(at[, 1]) * line(at[, 2])))
  }
  curves <- Reduce(`+`, parts) / sqrt(length(parts))
  if (design$surface == "curves") {
    return(curves)
  }
  0.5 * curves + 0.85 * audit_surfaces[[design$surface]](at[, 1], at[, 2])
}

# Standard normal noise, of which 3% is 30 times as large. Being symmetric, it
# moves neither the mean nor the median.
wild_noise <- function(n) rnorm(n) * ifelse(runif(n) < 0.03, 30, 1)

# The fields that problems on rows and on links have in common.
audit_fields <- function(design, about) {
  traits <- c(
    "surface",
    "active",
    "idle",
    "covariates",
    "correlation",
    "signal",
    "interaction"
  )
  list(
    about = c(about, design[traits]),
    design = design,
    terms = sort(design$names)
  )
}

# The parts on whole generated problems, with idle covariates, skew, ties, rare
# levels, hubs, outliers and missing values. tests/testthat/helper-audit.R says
# what a problem holds. link_problem() and row_problem() rebuild one.

# Half of the truths are sums of curves.
surface_of <- function(seed) {
  c(rep("curves", 3), names(audit_surfaces))[1 + seed %% 6]
}

log_uniform <- function(low, high) exp(runif(1, log(low), log(high)))

link_problem <- function(seed) {
  set.seed(seed)
  audit_links((log_uniform(20, 250) / 15)^2, surface_of(seed))
}

row_problem <- function(seed) {
  set.seed(seed)
  if (seed %% 7 == 0) {
    return(clustered_problem(round(log_uniform(20, 400)), surface_of(seed)))
  }
  audit_rows(log_uniform(50, 5000) / 30, surface_of(seed))
}

# Five rows in each cluster share their covariates and half of their noise. The
# fit is not told of the clusters.
clustered_problem <- function(clusters, surface) {
  design <- audit_design(surface)
  drawn <- audit_covariates(design, clusters, FALSE)
  mean <- design$signal * audit_effect(design, drawn$at)
  at <- rep(seq_len(clusters), 5)
  data <- drawn$table[at, , drop = FALSE]
  data$y <- rnorm(at, rnorm(clusters, mean, sqrt(0.5))[at], sqrt(0.5))
  about <- list(form = "knn_cdf", family = "clustered", n = nrow(data))
  c(
    audit_fields(design, about),
    list(
      data = data,
      truth = design$signal * audit_effect(design, drawn$query_at),
      constant = mean(data$y),
      fit = function(data, terms) knn_cdf(reformulate(terms, "y"), data),
      predict = function(fit) {
        predict(fit, drawn$queries, interval = "confidence")
      }
    )
  )
}

# The loss is the root mean squared error against the truth.
problem_scorer <- function(problem_of, sizes) {
  function(seed, draw) {
    problem <- problem_of(seed)
    run <- timed(problem$predict(problem$fit(problem$data, problem$terms)))
    got <- lapply(run$value, as.vector)
    truth <- as.vector(problem$truth)
    error <- function(estimate) sqrt(mean((estimate - truth)^2))
    data.frame(
      problem$about[names(problem$about) != "size"],
      band = cut(problem$about$n, sizes, dig.lab = 4),
      loss = error(got$fit),
      rival = error(problem$constant),
      coverage = mean(got$lwr <= truth & truth <= got$upr, na.rm = TRUE),
      width = median(got$upr - got$lwr, na.rm = TRUE),
      unanswered = anyNA(got$lwr + got$upr),
      seconds = run$seconds
    )
  }
}

parts[["links"]] <- list(
  title = "Generated networks of 20 to 250 nodes",
  cases = seeded(300),
  score = problem_scorer(link_problem, c(0, 45, 110, 250)),
  groups = c(
    "surface",
    "family",
    "nodes",
    "form",
    "band",
    "idle",
    "covariates"
  ),
  traits = c("surface", "family", "nodes", "form", "n", "idle", "covariates"),
  rival = "a constant"
)

parts[["rows"]] <- list(
  title = "Generated tables of 50 to 5,000 rows",
  cases = seeded(420),
  score = problem_scorer(row_problem, c(0, 200, 1000, 5000)),
  groups = c("surface", "family", "form", "band", "idle", "covariates"),
  traits = c("surface", "family", "form", "n", "idle", "covariates"),
  rival = "a constant"
)

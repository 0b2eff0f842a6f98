# The figure of link_experiment().

# Okuno and Yano's histograms: a panel for each s, on common bins.
experiment_figure <- function(runs) {
  truth <- attr(check_experiment(runs), "truth")
  runs <- as.data.frame(runs)
  runs <- runs[is.finite(runs$estimate), ]
  panels <- lapply(split(runs, runs$s), function(panel) {
    breaks <- histogram_breaks(panel)
    do.call(
      rbind,
      lapply(split(panel, panel$design), function(one) {
        density <- c(
          graphics::hist(one$estimate, breaks, plot = FALSE)$density,
          0
        )
        data.frame(
          x = breaks,
          y = density,
          lwr = 0,
          upr = density,
          group = one$design[1],
          panel = paste("s =", one$s[1])
        )
      })
    )
  })
  data <- do.call(rbind, panels)
  data[c("group", "panel")] <- lapply(data[c("group", "panel")], function(x) {
    factor(x, unique(x))
  })
  list(
    data = data,
    geometry = "step",
    truth = truth,
    labels = list(x = "Estimate", y = "Density", group = "Design")
  )
}

histogram_rules <- list(
  # A panel has at most about this many bins, which are never narrower than
  # `least_width`, even if all the estimates are equal.
  bins = 40,
  least_width = 1e-9,
  # So many estimates are enough to find a lattice.
  sample = 2000,
  # The steps that are tried, as so many to a standard deviation.
  steps_per_sd = seq(1, 40, 0.05),
  # Estimates on a lattice also fit one with half its step. Multiplying each
  # score by the step to this power favours the longer.
  longer_step = 0.1,
  # The mean phase has a modulus near 1 on a lattice, and otherwise near 0.
  in_phase = 0.7
)

# In a fixed design the estimates of a share lie close to a lattice. Bins are
# then whole steps of it, or they would catch unequal numbers of its points.
histogram_breaks <- function(runs) {
  rules <- histogram_rules
  ends <- range(runs$estimate)
  width <- max(diff(ends) / rules$bins, rules$least_width)
  fixed <- utils::head(runs$estimate[runs$design == "fixed"], rules$sample)
  origin <- ends[1]
  if (length(unique(fixed)) > 1) {
    # The step is the period at which the estimates are most nearly in phase.
    steps <- stats::sd(fixed) / rules$steps_per_sd
    phase <- colMeans(exp(2i * pi * outer(fixed, steps, "/")))
    best <- which.max(Mod(phase) * steps^rules$longer_step)
    if (Mod(phase[best]) > rules$in_phase) {
      width <- steps[best] * ceiling(width / steps[best])
      origin <- steps[best] * (Arg(phase[best]) / (2 * pi) + 0.5)
    }
  }
  origin +
    width *
      seq(
        floor((ends[1] - origin) / width) - 1,
        ceiling((ends[2] - origin) / width)
      )
}

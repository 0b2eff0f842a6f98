# Figures of link fits and experiments.

surface_figure <- function(fit, type, along, at) {
  sides <- rep_len(fit$sides, 2)
  along <- if (is.null(along)) list(NULL) else along
  slices <- Map(
    function(side, along) {
      own <- if (fit$network$bipartite) {
        at[names(at) %in% side$coding$names]
      } else {
        at
      }
      covariate_slice(side, along, own, 50)
    },
    sides,
    rep_len(along, 2)
  )
  engine <- link_engine(fit$network, fit$sides, fit$tuning)
  result <- smooth_pairs(
    engine,
    distinct_queries(place_in(engine$from_nodes, slices[[1]]$x)),
    distinct_queries(place_in(engine$to_nodes, slices[[2]]$x)),
    errors = type == "se"
  )
  data <- expand.grid(x = slices[[1]]$values, y = slices[[2]]$values)
  data$z <- if (type == "se") sqrt(c(result$total)) else c(result$fit)
  ends <- if (network_kind(fit$network) == "directed") {
    c("sender", "receiver")
  } else {
    c("first node", "second node")
  }
  mean <- if (fit$network$outcome$binary) {
    "Link\nprobability"
  } else {
    "Mean\noutcome"
  }
  notes <- c(
    unique(c(slices[[1]]$note, slices[[2]]$note)),
    if (!is.null(fit$stage)) "Before the terms of the pair",
    if (anyNA(data$z)) "Blank: too few nodes"
  )
  list(
    data = data,
    geometry = "tile",
    labels = list(
      x = paste0(slices[[1]]$name, " (", ends[1], ")"),
      y = paste0(slices[[2]]$name, " (", ends[2], ")"),
      z = if (type == "se") "Standard\nerror" else mean,
      note = if (length(notes) > 0) paste(notes, collapse = ". ")
    )
  )
}

# The mean outcome against the mean held-out prediction, in bins of prediction.
calibration_figure <- function(fit) {
  pairs <- sample_pairs(fit$network, fit$sides, most_stage_pairs)
  result <- list(fit = held_out_smooth(fit, pairs))
  if (!is.null(fit$stage)) {
    result <- apply_pair_terms(
      fit,
      result,
      training_ends(fit),
      list(rows = pairs[1:2])
    )
  }
  sorted <- order(result$fit)
  mass <- pairs$weight *
    if (fit$network$outcome$binary) {
      sqrt(result$fit * (1 - result$fit)) + 1e-9
    } else {
      1
    }
  bin <- ceiling(12 * (1 - 1e-9) * cumsum(mass[sorted]) / sum(mass))
  sums <- rowsum(
    pairs$weight[sorted] *
      cbind(1, result$fit, pairs$y)[sorted, , drop = FALSE],
    bin
  )
  list(
    data = data.frame(x = sums[, 2] / sums[, 1], y = sums[, 3] / sums[, 1]),
    geometry = "point",
    diagonal = TRUE,
    labels = list(
      x = "Prediction with both nodes left out",
      y = "Mean observed outcome"
    )
  )
}

# Okuno and Yano's histograms: a panel for each s, on common bins.
experiment_figure <- function(runs) {
  runs <- as.data.frame(check_experiment(runs))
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
    labels = list(x = "Estimate", y = "Density", group = "Design")
  )
}

# In a fixed design the estimates of a share lie close to a lattice. Bins are
# then whole steps of it, or they would catch unequal numbers of its points.
histogram_breaks <- function(runs) {
  ends <- range(runs$estimate)
  width <- max(diff(ends) / 40, 1e-9)
  fixed <- sort(runs$estimate[runs$design == "fixed"])
  gaps <- diff(fixed)
  steps <- gaps[gaps > width / 10]
  origin <- ends[1]
  if (
    length(steps) > 5 &&
      sum(steps) > 0.9 * sum(gaps) &&
      length(steps) < length(gaps) / 4
  ) {
    step <- stats::median(steps)
    width <- step * ceiling(width / step)
    origin <- fixed[length(fixed) %/% 2] + step / 2
  }
  origin +
    width *
      seq(
        floor((ends[1] - origin) / width) - 1,
        ceiling((ends[2] - origin) / width)
      )
}

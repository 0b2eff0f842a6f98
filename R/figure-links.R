# Figures of a link fit's surface and calibration.

# A surface has this many steps along each axis. With a trend, it is blank where
# no node is within this share of an axis.
surface_steps <- 50
surface_gap <- 0.1

# With nothing to smooth over there is no surface.
link_figure_types <- function(fit) {
  types <- c("surface", "se", "terms", "misfit", "calibration")
  if (length(covariate_kinds(fit$sides)) > 0) types else union("terms", types)
}

surface_figure <- function(fit, type, along, at) {
  panel <- fit$network[["panel"]]
  at <- as.list(at)
  time <- if (!is.null(panel)) held_time(panel, at)
  at[panel$name] <- NULL
  slices <- surface_slices(fit, along, at)
  held <- hold_terms(fit, slices, time)
  rows <- grid_rows(seq_len(prod(slices$size)), slices$size)
  errors <- type == "se" || is.null(fit$trend)
  result <- estimate_pairs(held$fit, held$ends, rows, NULL, errors)
  family <- with_functions(fit$family)
  # The paper's estimator can be 0 or 1, which have no place on the link scale.
  linked <- family$name != "gaussian" &&
    (fit$tuning$tuned || !is.null(fit$trend))
  # Two values, such as 1 and 2, must become 0 and 1 before the logit is taken.
  unit <- if (family$name == "binomial") family else list(centre = 0, scale = 1)
  mean <- standardise(result$fit, unit)
  z <- switch(
    paste(type, linked),
    "surface TRUE" = family$link(mean),
    "surface FALSE" = result$fit,
    "se TRUE" = sqrt(result$total) / unit$scale / family$variance(mean),
    sqrt(result$total)
  )
  blank <- if (is.null(fit$trend)) {
    is.na(result$total)
  } else {
    beyond_nodes(slices, rows)
  }
  name <- if (type == "se") {
    "Standard\nerror"
  } else if (family$name == "binomial") {
    "Link\nprobability"
  } else {
    "Mean\noutcome"
  }
  label <- paste0(name, if (linked) paste0("\n(", family$link_name, ")"))
  tile_figure(
    fit,
    slices,
    replace(z, blank | !is.finite(z), NA),
    label,
    held$notes
  )
}

# A panel is shown at the time that `at` names, or else at its last.
held_time <- function(panel, at) {
  time <- if (is_by_time(at, panel)) {
    known_times(at, panel, "at")
  } else {
    max(seen_times(panel))
  }
  check_count(time, paste0("at$", panel$name))
}

# The slice of each end, and the `size` of their grid.
surface_slices <- function(fit, along, at) {
  slices <- Map(
    function(side, along) {
      own <- !fit$network$bipartite | names(at) %in% side$coding$names
      if (!is.null(side$visits)) {
        side$x <- side$visits$x[side$visits$present, , drop = FALSE]
      }
      covariate_slice(side, along, at[own], surface_steps)
    },
    rep_len(fit$sides, 2),
    rep_len(if (is.null(along)) list(NULL) else along, 2)
  )
  list(ends = slices, size = vapply(slices, function(slice) nrow(slice$x), 0L))
}

beyond_nodes <- function(slices, rows) {
  far <- lapply(slices$ends, function(slice) {
    if (is.factor(slice$values)) {
      return(logical(length(slice$values)))
    }
    reach <- surface_gap * diff(range(slice$values))
    vapply(slice$values, function(x) min(abs(slice$column - x)) > reach, NA)
  })
  far[[1]][rows[[1]]] | far[[2]][rows[[2]]]
}

tile_figure <- function(fit, slices, z, label, notes = NULL) {
  slices <- slices$ends
  data <- expand.grid(x = slices[[1]]$values, y = slices[[2]]$values)
  data$z <- z
  ends <- if (network_kind(fit$network) == "directed") {
    c("sender", "receiver")
  } else {
    c("first node", "second node")
  }
  held <- unique(c(slices[[1]]$held, slices[[2]]$held, notes))
  notes <- c(held_note(held), if (anyNA(z)) "Masked: too few nodes")
  list(
    data = data,
    geometry = "tile",
    labels = list(
      x = paste0(slices[[1]]$name, " (", ends[1], ")"),
      y = paste0(slices[[2]]$name, " (", ends[2], ")"),
      z = label,
      note = if (length(notes) > 0) paste(notes, collapse = ". ")
    )
  )
}

# The two `ends` of a surface, and the `fit` to evaluate there. A term that
# reads a covariate follows it, and any other is held at a typical value, which
# the `notes` state.
hold_terms <- function(fit, slices, time = NULL) {
  panel <- fit$network[["panel"]]
  unheld <- fit
  notes <- if (!is.null(time)) paste(panel$name, "=", panel$times[time])
  hold <- function(values, label, levels = NULL) {
    typical <- typical_value(values, is.character(values) || !is.null(levels))
    shown <- if (is.null(levels)) {
      format(typical, digits = 3)
    } else {
      levels[typical]
    }
    notes <<- c(notes, paste(label, "=", shown))
    typical
  }
  ends <- Map(
    function(slice, side) {
      end <- list(x = slice$x, complete = rep(TRUE, nrow(slice$x)))
      end$time <- rep(time, nrow(slice$x))
      for (term in fit$terms) {
        for (k in which(value_keys(term) %in% names(side$values))) {
          key <- value_keys(term)[k]
          name <- if (length(term$columns) == 1) term$key else term$columns[k]
          levels <- category_kind(term)$levels
          end$values[[key]] <- following(
            side,
            slice,
            term$columns[k],
            key,
            levels
          )
          if (is.null(end$values[[key]])) {
            typical <- hold(side$values[[key]], name, levels)
            end$values[[key]] <- rep(typical, nrow(slice$x))
          }
        }
      }
      end
    },
    slices$ends,
    rep_len(fit$sides, 2)
  )
  for (k in which(block_field(fit$terms, "type") == "pair")) {
    term <- fit$terms[[k]]
    values <- c(term$listed$value, term[["matrix"]])
    fit$terms[[k]]$held <- hold(values, term$label, category_kind(term)$levels)
  }
  # Two nodes that are held at one place have no logarithm of their distance.
  rows <- grid_rows(seq_len(prod(slices$size)), slices$size)
  for (term in shown_terms(fit)) {
    if (
      term$type == "derived" &&
        all(is.na(term_variable(term, fit, ends, rows, NULL)$values[[1]]))
    ) {
      own <- training_pairs(unheld)$variables
      own <- own[[match(term$label, block_field(own, "label"))]]
      fit$terms[[term$label]]$held <- hold(own$values[[1]], term$label)
    }
  }
  list(fit = fit, ends = ends, notes = notes)
}

# The values along a `slice` of a term's `column`, which a side keeps under
# `key`. It follows the covariate that reads the same data, as gap(x) follows
# log(x), and is NULL if there is none.
following <- function(side, slice, column, key, levels) {
  terms <- side$recipe$terms
  reads <- lapply(as.list(attr(terms, "variables"))[-1], all.vars)
  names(reads) <- names(attr(terms, "dataClasses"))
  coding <- side$coding
  covariates <- rep(names(coding$kinds), block_field(coding$kinds, "width"))
  own <- match(reads[column], reads[covariates[coding$kept]])
  if (is.na(own)) {
    return(NULL)
  }
  nodes <- if (is.null(side$visits)) side else side$visits
  x <- nodes$x[, own]
  values <- nodes$values[[key]]
  if (own <= coding$d && is.null(levels) && is.numeric(values)) {
    sorted <- order(x, na.last = NA)
    sorted <- sorted[!duplicated(x[sorted])]
    drop(between_rows(x[sorted], cbind(values[sorted]), slice$x[, own]))
  } else {
    values[vapply(slice$x[, own], function(at) which.min(abs(x - at)), 0)]
  }
}

# The calibration plot has this many points.
calibration_bins <- 12

# The mean outcome against the mean held-out prediction, in bins of prediction
# that are about equally precise.
calibration_figure <- function(fit) {
  check_varies(fit, "calibrate")
  first <- held_out_stage(fit)
  pairs <- first$pairs
  mean <- held_out_means(fit, first)
  sorted <- order(mean)
  mass <- (pairs$weight * sqrt(pairs$family$variance(mean) + least_mean))[
    sorted
  ]
  bin <- pmin(
    ceiling(calibration_bins * cumsum(mass) / sum(mass)),
    calibration_bins
  )
  sums <- rowsum(
    (pairs$weight * cbind(1, mean, pairs$y))[sorted, , drop = FALSE],
    bin
  )
  means <- unstandardise(sums[, -1, drop = FALSE] / sums[, 1], fit$family)
  list(
    data = data.frame(x = unname(means[, 1]), y = unname(means[, 2])),
    geometry = "point",
    diagonal = TRUE,
    labels = list(
      x = "Prediction with both nodes left out",
      y = "Mean observed outcome"
    )
  )
}

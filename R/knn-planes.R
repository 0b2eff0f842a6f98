# The planes of knn_linear(), and tests of their slopes.

# The level and the slope of every numeric term, in its own units. With
# `errors`, also their covariance, a row of it for each query. If the `slopes`
# are wanted, a tuned fit looks further where it must, and others warn.
local_planes <- function(fit, queries, errors, slopes = TRUE) {
  local <- measure_planes(fit, queries, errors)
  if (slopes && fit$tuning$tuned) {
    local <- widen_planes(fit, queries, errors, local)
  }
  names <- c("(Intercept)", fit$coding$numbers)
  at <- match(names, c("(Intercept)", fit$coding$names))
  unit <- c(1, 1 / fit$space$slope_scale$spread)[at]
  each <- function(x) rep(x, each = length(local$n_eff))
  planes <- list(
    coefficients = local$coefficients[, at, drop = FALSE] * each(unit),
    n_eff = local$n_eff
  )
  colnames(planes$coefficients) <- names
  if (errors) {
    cells <- c(outer(at, (at - 1) * ncol(local$coefficients), "+"))
    planes$covariance <- local$covariance[, cells, drop = FALSE] *
      each(c(outer(unit, unit)))
    planes$se <- planes$coefficients
    planes$se[] <- sqrt(planes$covariance[, seq(
      1,
      length(at)^2,
      length(at) + 1
    )])
    planes$freedom <- local$freedom
  }
  if (slopes) {
    warn_unidentified(fit, planes)
  }
  planes
}

# The C code's results in named parts, for the level and the numbers only.
# `looseness` is each slope's variance under noise of variance 1.
measure_planes <- function(fit, queries, errors) {
  size <- length(fit$space$plane) + 1
  robust <- is.null(fit$sigma)
  local <- measure(
    fit,
    queries,
    "linear",
    errors = errors,
    robust = robust,
    width = size^(1 + errors)
  )
  own <- seq_len(fit$coding$d + 1)
  part <- function(columns) local$value[, columns, drop = FALSE]
  planes <- list(
    coefficients = part(own),
    looseness = part(size + own[-1]),
    n_eff = local$n_eff
  )
  if (errors) {
    known <- is.numeric(fit$sigma)
    freedom <- local$value[, 2 * size + 1] + if (known) Inf else 0
    planes$freedom <- replace(freedom, freedom < 1e-9, NA)
    noise <- if (known) {
      fit$sigma^2
    } else if (robust) {
      1
    } else {
      local$value[, size + 1]
    }
    noise <- replace(rep_len(noise, length(freedom)), is.na(planes$freedom), NA)
    planes$covariance <- noise *
      part(2 * size + 1 + c(outer(own, (own - 1) * size, "+")))
  }
  planes
}

widening <- list(
  # A slope must rest on as much as this many rows one usual step away would
  # give, or else on this share of what all the rows give.
  rows = 8,
  share = 1 / 8,
  # Until it does, the weight of coarse covariates is divided by this, and k is
  # multiplied by this.
  weight = 2,
  k = 1.5
)

# A neighbourhood can hold a single value of a coarse covariate, such as years
# of schooling. Those queries are asked again with wider ones.
widen_planes <- function(fit, queries, errors, local) {
  most <- nrow(fit$x) - !is.null(queries$omitted)
  limits <- slope_limits(fit)
  loose <- function(planes) {
    which(
      rowSums(
        planes$looseness > rep(limits$looseness, each = nrow(planes$looseness))
      ) >
        0
    )
  }
  open <- loose(local)
  while (length(open) > 0 && fit$k < most) {
    fit$k <- fit$tuning$k <- as.integer(min(ceiling(fit$k * widening$k), most))
    fit$space$factor[limits$coarse] <- fit$space$factor[limits$coarse] /
      widening$weight
    rows <- omitted_rows(fit, queries)[open]
    fit$index <- fit_index(fit)
    again <- new_queries(fit, queries$x[queries$place[open], , drop = FALSE])
    again$omitted <- if (!is.null(queries$omitted)) row_places(fit$index)[rows]
    wider <- measure_planes(fit, again, errors)
    for (part in names(wider)) {
      local[[part]][
        open +
          rep(seq_len(NCOL(wider[[part]])) - 1, each = length(open)) *
            length(local$n_eff)
      ] <- wider[[part]]
    }
    open <- open[loose(wider)]
  }
  local
}

# The greatest `looseness` that each slope may have, and which numbers are
# `coarse`. A slope that all the rows together do not identify has no limit.
slope_limits <- function(fit) {
  numbers <- seq_len(fit$coding$d)
  x <- apply_scale(fit$space$slope_scale, fit$x[, numbers, drop = FALSE])
  steps <- vapply(
    numbers,
    function(k) {
      values <- unique(typical_values(x[, k]))
      c(stats::median(diff(values)), length(values))
    },
    c(0, 0)
  )
  fit$tuning$k <- nrow(x)
  whole <- measure_planes(
    fit,
    new_queries(fit, fit$x[which.min(rowSums(x^2)), , drop = FALSE]),
    FALSE
  )
  list(
    looseness = pmax(
      1 / (widening$rows * steps[1, ]^2),
      c(whole$looseness) / widening$share
    ),
    coarse = which(steps[2, ] < min(nrow(x), constants$quantiles[["own"]]) / 2)
  )
}

warn_unidentified <- function(fit, planes) {
  varying <- fit$coding$names[seq_len(fit$coding$d)]
  lost <- is.na(planes$coefficients[, varying, drop = FALSE]) &
    (planes$n_eff > 0) %in% TRUE
  if (any(lost)) {
    warn(
      "At ", count_of(sum(rowSums(lost) > 0), "query", "queries"),
      " the neighbours do not identify the slope of ",
      backtick(colnames(lost)[colSums(lost) > 0]), ", so it is NA. Raise `k`, ",
      "or drop a covariate that others determine."
    )
  }
}

# The bias that the slope of each numeric term allows for.
slope_biases <- function(fit) {
  bias <- c(fit$tuning$slope_bias, 0)[fit$coding$numbers]
  unname(replace(bias, is.na(bias), 0))
}

# `compute(bias, k)` for each slope k, end to end.
by_slope <- function(fit, compute) {
  bias <- slope_biases(fit)
  as.double(unlist(Map(compute, bias, seq_along(bias))))
}

# A test of each slope at each query, and one of all its slopes together, in
# which the bias counts as more variance.
slope_tests <- function(fit, planes) {
  widened <- sqrt(1 + slope_biases(fit)^2)
  slopes <- t(planes$coefficients[, -1, drop = FALSE])
  se <- t(planes$se[, -1, drop = FALSE])
  tested <- colSums(!is.na(slopes))
  wald <- vapply(
    seq_len(ncol(slopes)),
    function(i) {
      known <- which(se[, i] > 0)
      if (length(known) == 0) {
        return(NA_real_)
      }
      covariance <- matrix(planes$covariance[i, ], nrow(slopes) + 1)
      z <- slopes[known, i] / se[known, i] / widened[known]
      correlation <- stats::cov2cor(covariance[
        known + 1,
        known + 1,
        drop = FALSE
      ])
      sum(z * qr.coef(qr(correlation, tol = 1e-13), z))
    },
    0
  )
  p_values <- by_slope(fit, function(bias, k) {
    biased_p_value(slopes[k, ] / se[k, ], bias, planes$freedom)
  })
  list(
    data.frame(
      row = c(col(slopes)),
      term = as.character(rownames(slopes))[row(slopes)],
      estimate = c(slopes),
      std.error = c(se),
      statistic = c(slopes / se),
      p.value = c(t(matrix(p_values, ncol(slopes))))
    ),
    data.frame(
      row = seq_along(wald),
      statistic = wald / tested,
      df1 = tested,
      df2 = planes$freedom,
      p.value = stats::pf(
        wald / tested,
        tested,
        planes$freedom,
        lower.tail = FALSE
      )
    )
  )
}

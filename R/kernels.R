# Kernels and bandwidths, for link_smooth() and kernel_smooth().

kernel_names <- c("boxcar", "epanechnikov", "biweight", "gaussian")

ball_volume <- function(d) pi^(d / 2) / gamma(d / 2 + 1)

# K_h(0), for the kernel as a density. The C code's kernels have height 1.
kernel_height <- function(kernel, h) {
  d <- length(h)
  height <- switch(
    kernel,
    boxcar = 1 / ball_volume(d),
    epanechnikov = (d + 2) / (2 * ball_volume(d)),
    biweight = (d + 2) * (d + 4) / (8 * ball_volume(d)),
    gaussian = (2 * pi)^(-d / 2)
  )
  height / prod(h)
}

# Checks the user's bandwidth for `n` rows, and evaluates a schedule.
read_bandwidth <- function(bandwidth, codings, n) {
  if (is.function(bandwidth)) {
    d <- max(vapply(codings, `[[`, 0, "d"))
    bandwidth <- unname(evaluating("`bandwidth`", bandwidth(n, d)))
  }
  names <- names(bandwidth)
  bandwidth <- check_numbers(bandwidth, "bandwidth", 0, finite = FALSE)
  if (!is.null(names) || length(bandwidth) > 1) {
    names(bandwidth) <- check_bandwidth_names(names, codings)
  }
  for (coding in codings) {
    h <- column_bandwidths(bandwidth, coding)
    numeric <- is_number(coding)
    if (any(h[numeric] == 0, h[!numeric] > 1)) {
      abort(
        "`bandwidth` must be above 0 for a number, and between 0 and 1 for a ",
        "category, not ", describe(bandwidth), "."
      )
    }
  }
  bandwidth
}

# One bandwidth may go unnamed, for the numbers that have none of their own.
check_bandwidth_names <- function(names, codings) {
  numbers <- unlist(lapply(codings, function(x) x$names[seq_len(x$d)]))
  known <- unlist(lapply(codings, function(coding) {
    single <- Filter(function(kind) kind$width == 1, coding$kinds)
    c(coding$names, coding$numbers, names(single))
  }))
  wrong <- c(setdiff(names, c(known, "")), names[duplicated(names)])
  if (
    length(wrong) > 0 ||
      !("" %in% names || all(numbers %in% names)) ||
      is.null(names)
  ) {
    abort(
      "`bandwidth` must be one number, or name each of ", backtick(numbers),
      " once", if (length(wrong) > 0) paste0(", but has ", backtick(wrong)), "."
    )
  }
  names
}

# A bandwidth for each number and a mismatch weight for each category.
column_bandwidths <- function(bandwidth, coding) {
  names <- if (is.null(names(bandwidth))) "" else names(bandwidth)
  h <- rep(0, length(coding$names))
  h[seq_len(coding$d)] <- bandwidth[match("", names)]
  at <- match(coding$names, names, 0L)
  h[at > 0] <- bandwidth[at]
  replace(h, coding$names %in% coding$strata, 0)
}

# The squared distance between two levels of a category, by which the tree sorts
# points. The kernel's weights come from `mismatch`. Levels that must match
# exactly are kept far apart, and others are left mixed.
tree_penalty <- c(soft = 0.01, exact = 1e4)

# What the C code needs to know of a kernel on one set of covariates. Those
# with an infinite bandwidth, or a mismatch weight of 1, take no part.
kernel_space <- function(tuning, coding) {
  h <- column_bandwidths(tuning$bandwidth, coding)
  numeric <- is_number(coding)
  used <- is.finite(h) & (numeric | h < 1)
  mismatch <- h[used & !numeric]
  list(
    used = used,
    factor = 1 / h,
    d = sum(used & numeric),
    shape = match(tuning$kernel, kernel_names),
    mismatch = mismatch,
    penalty = unname(tree_penalty[ifelse(mismatch == 0, "exact", "soft")]),
    height = kernel_height(tuning$kernel, h[used & numeric])
  )
}

# The settings in a fitting function's `frame`. The kernel has a default, so it
# matters whether it was `named`.
kernel_arguments <- function(frame) {
  settings <- c("bandwidth", "kernel", "degree", "lambda", "scale", "tuning")
  given <- lapply(stats::setNames(nm = settings), get, frame)
  c(given, list(named = if (!eval(quote(missing(kernel)), frame)) "kernel"))
}

# Returns list(tuning, ...) for a kernel fit on `n` nodes or rows. If the
# settings `given` leave the bandwidth open, `search(settings)` is called, and
# all else that it returns is passed on.
kernel_tuning <- function(given, estimator, codings, n, search) {
  if (!is.null(given$tuning)) {
    return(list(tuning = read_kernel_tuning(given, estimator, codings)))
  }
  settings <- list(
    kernel = check_choice(given$kernel, "kernel", kernel_names),
    degree = check_degree(given$degree),
    lambda = if (!is.null(given$lambda)) {
      check_number(given$lambda, "lambda", 0, 1e100)
    },
    scale = check_choice(given$scale, "scale", scale_methods),
    pseudo_count = as.double(is.null(given$lambda)),
    ridge = 0
  )
  if (is.null(given$bandwidth)) {
    found <- search(settings)
  } else {
    settings$bandwidth <- read_bandwidth(given$bandwidth, codings, n)
    found <- list(
      settings = as_given(
        settings,
        if (is.function(given$bandwidth)) "range" else "none"
      )
    )
  }
  c(list(tuning = new_tuning(found$settings, estimator)), found[-1])
}

read_kernel_tuning <- function(given, estimator, codings) {
  names <- unlist(lapply(codings, `[[`, "names"))
  beside <- c("bandwidth", "degree", "lambda", "scale")
  beside <- given[intersect(c(beside, given$named), names(given))]
  tuning <- read_tuning(given$tuning, estimator, beside, names)
  check_choice(tuning$kernel, "tuning$kernel", kernel_names)
  check_number(tuning$pseudo_count, "tuning$pseudo_count", 0)
  check_numbers(c(tuning$lambda, 0), "tuning$lambda", 0, 1e100)
  read_bandwidth(tuning$bandwidth, codings, NA)
  tuning
}

# lambda on the scale of a kernel of height 1.
relative_lambda <- function(tuning, height) {
  lambda <- if (is.null(tuning$lambda)) 0 else tuning$lambda
  if (lambda > 0) min(lambda / height, 1e200) else 0
}

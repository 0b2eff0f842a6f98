# Covariates as one matrix: the numbers that vary, then the categories' codes.

most_covariates <- 1000

# Returns list(x, coding). `rows` are the frame's row numbers, for messages.
encode_covariates <- function(frame, rows) {
  kinds <- Map(variable_kind, frame, names(frame))
  columns <- encode_variables(kinds, frame, rows)
  if (length(columns) > most_covariates) {
    abort(
      "The formula has ", length(columns), " covariates, and the limit is ",
      most_covariates, "."
    )
  }
  category <- rep(
    vapply(kinds, function(kind) kind$type == "category", NA),
    vapply(kinds, function(kind) kind$width, 0)
  )
  varies <- vapply(
    columns,
    function(x) {
      ends <- summarise_columns(as.double(x))
      ends$low < ends$high
    },
    NA
  )
  kept <- c(which(varies & !category), which(varies & category))
  coding <- list(
    kinds = kinds,
    kept = unname(kept),
    names = as.character(names(columns)[kept]),
    d = sum(varies & !category),
    numbers = names(columns)[!category]
  )
  list(x = bind_columns(columns[kept], length(rows)), coding = coding)
}

# New data's covariates, with NA where they are missing.
encode_new <- function(coding, frame) {
  if (nrow(frame) == 0) {
    return(matrix(0, 0, length(coding$kept)))
  }
  rows <- seq_len(nrow(frame))
  columns <- encode_variables(coding$kinds, frame[names(coding$kinds)], rows)
  x <- bind_columns(columns[coding$kept], length(rows))
  if (length(coding$kept) < length(columns) && ncol(x) > 0) {
    x[!stats::complete.cases(columns), ] <- NA
  }
  x
}

# Each row's number among those that are `kept`, and NA for the others.
places_among <- function(kept) replace(cumsum(kept), !kept, NA)

bind_columns <- function(columns, n, p = length(columns)) {
  x <- as.double(unlist(columns, use.names = FALSE))
  dim(x) <- c(n, p)
  x
}

variable_type <- function(x) {
  if (is.ordered(x)) {
    "ordered"
  } else if (is.factor(x) || is.character(x) || is.logical(x)) {
    "category"
  } else if (inherits(x, c("Date", "POSIXct", "difftime"))) {
    intersect(class(x), c("Date", "POSIXct", "difftime"))
  } else if (is.numeric(x)) {
    "number"
  } else {
    class(x)[1]
  }
}

variable_kind <- function(x, name) {
  type <- variable_type(x)
  usable <- c("ordered", "category", "Date", "POSIXct", "difftime", "number")
  if (
    !type %in% usable ||
      (NCOL(x) != 1 && type != "number") ||
      length(dim(x)) > 2
  ) {
    abort(
      "`", name, "` is ", describe(x), ". A covariate must be numbers, dates ",
      "or categories."
    )
  }
  levels <- switch(
    type,
    ordered = levels(x),
    category = sort(enc2utf8(as.character(unique(x))), method = "radix")
  )
  if (type == "category") {
    check_category(x, levels, name)
  }
  list(type = type, levels = levels, width = NCOL(x))
}

encode_variables <- function(kinds, frame, rows) {
  columns <- Map(encode_variable, kinds, frame, names(kinds), list(rows))
  c(list(), unlist(unname(columns), recursive = FALSE))
}

encode_variable <- function(kind, x, name, rows) {
  if (!is.null(kind$levels)) {
    return(stats::setNames(list(level_codes(x, kind$levels, name)), name))
  }
  if (is.logical(x) && all(is.na(x))) {
    x <- matrix(NA_real_, length(rows), kind$width)
  } else if (variable_type(x) != kind$type || NCOL(x) != kind$width) {
    abort(
      "`", name, "` was of type ", kind$type, " in the fit, but is now ",
      describe(x), ". Convert it."
    )
  }
  values <- if (inherits(x, "difftime")) as.double(x, "secs") else as.double(x)
  check_finite(values, name, rows)
  if (kind$width == 1) {
    return(stats::setNames(list(values), name))
  }
  labels <- if (is.null(colnames(x))) seq_len(kind$width) else colnames(x)
  columns <- lapply(seq_len(kind$width) - 1, function(k) {
    values[k * length(rows) + seq_along(rows)]
  })
  stats::setNames(columns, make.unique(paste0(name, labels)))
}

# Squares of larger numbers would overflow.
largest_value <- 1e150

largest_size <- function(x) {
  ends <- summarise_columns(x)
  max(-ends$low, ends$high, 0)
}

check_finite <- function(values, name, rows = seq_len(NROW(values))) {
  if (is.double(values) && largest_size(values) > largest_value) {
    at <- which(abs(values) > largest_value)[1]
    abort(
      "`", name, "` is ", values[at], " in row ",
      rows[(at - 1) %% length(rows) + 1], ". Drop that row, or use a ",
      "transformation that stays finite, such as log1p()."
    )
  }
}

level_codes <- function(x, levels, name) {
  if (!is.atomic(x) || NCOL(x) != 1) {
    abort("`", name, "` must be a category, not ", describe(x), ".")
  }
  codes <- if (is.factor(x)) {
    match(levels(x), levels)[x]
  } else {
    match(as.character(x), levels)
  }
  new <- blank_to_na(as.character(x[is.na(codes)]))
  if (!all(is.na(new))) {
    abort(
      "`", name, "` has the new level ", describe(unique(new[!is.na(new)])),
      ". The fit knows ", describe(levels, 8), "."
    )
  }
  codes
}

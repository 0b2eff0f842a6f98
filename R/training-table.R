# The data of a fit on rows, rebuilt from the numbers that it keeps.

training_table <- function(fit) {
  classes <- attr(fit$recipe$terms, "dataClasses")
  table <- data.frame(row.names = seq_len(nrow(fit$x)))
  name <- fit$response$name
  table[[name]] <- as_before(
    whole_response(fit),
    fit$prototypes[[name]],
    classes[name]
  )
  names <- fit$coding$names
  # A column that only marks another's missing values goes back into that one.
  marks <- match(sprintf("is.na(%s)", names), names)
  marks[names[marks] %in% names(fit$coding$kinds)] <- NA
  for (k in setdiff(seq_along(names), marks)) {
    name <- names[k]
    x <- replace(fit$x[, k], which(fit$x[, marks[k]] == 2), NA)
    column <- decode_column(x, fit$coding$kinds[[name]])
    table[[name]] <- as_before(column, fit$prototypes[[name]], classes[name])
  }
  table
}

# Undoes column_values(). A column of a matrix has no kind of its own.
decode_column <- function(x, kind) {
  switch(
    c(kind$type, "number")[1],
    category = factor(kind$levels[x], kind$levels),
    ordered = ordered(kind$levels[x], kind$levels),
    Date = .Date(x),
    POSIXct = .POSIXct(x),
    difftime = .difftime(x, c(kind$units, "secs")[1]),
    if (is.null(kind$units)) {
      x
    } else {
      structure(x, units = kind$units, class = "units")
    }
  )
}

# A column like its `prototype`. A fit of format 1 has none, and knows only the
# `class` that the model frame recorded, or NA.
as_before <- function(x, prototype, class) {
  if (is.factor(prototype)) {
    return(factor(x, distinct_text(name_levels(levels(prototype)))))
  }
  if (inherits(prototype, "POSIXct")) {
    attr(x, "tzone") <- attr(prototype, "tzone")
  }
  if (is.integer(prototype) && !is.object(prototype)) {
    class <- "integer"
  }
  if (class %in% c("logical", "character", "integer")) {
    x <- as.vector(if (is.factor(x)) as.character(x) else x, class)
  }
  x
}

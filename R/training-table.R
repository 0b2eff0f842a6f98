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
  coding <- fit$coding
  owner <- rep(names(coding$kinds), vapply(coding$kinds, `[[`, 0, "width"))
  flagged <- coding$gaps$flagged
  marks <- length(owner) + seq_along(flagged)
  constants <- as.double(coding$constants)[c(seq_along(owner), marks)]
  x <- matrix(constants, nrow(fit$x), length(constants), byrow = TRUE)
  x[, coding$kept] <- fit$x
  # A column that only marks another's missing values goes back into that one.
  x[, flagged][which(x[, marks] == 2)] <- NA
  for (name in names(coding$kinds)) {
    column <- x[, which(owner == name), drop = sum(owner == name) == 1]
    # A fit saved before format 3 has lost its constant columns.
    if (!all(is.na(column))) {
      column <- decode_column(column, coding$kinds[[name]])
      table[[name]] <- as_before(column, fit$prototypes[[name]], classes[name])
    }
  }
  table
}

# Undoes column_values().
decode_column <- function(x, kind) {
  switch(
    kind$type,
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
  if (is.matrix(prototype) && is.matrix(x) && !is.object(x)) {
    return(`colnames<-`(x, colnames(prototype)))
  }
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

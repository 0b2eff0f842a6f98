# Giving a trend's blocks the values that they read, at the fit or at a
# prediction. model-blocks.R says what blocks and variables are.

bind_blocks <- function(blocks, variables, rows) {
  lapply(blocks, function(block) {
    variable <- if (!is.null(block$variable)) variables[[block$variable]]
    values <- if (is.null(variable)) {
      lapply(rows$size, rep, x = 1)
    } else if (is.null(block$sizes)) {
      variable$values
    } else {
      Map(leading_functions, variable$values, block$sizes)
    }
    # A block that was timed at the fit stays so, to keep its place.
    if (!is.null(block$ends) && is.null(block$timed)) {
      block$timed <- isTRUE(variable$moves) || !is.null(block$tilted)
    }
    if (!is.null(rows$visits) && !is_of_rows(block)) {
      values <- Map(first_visits, values, rows$size)
    }
    block[c("values", "partners")] <- values[1:2]
    if (isTRUE(block$timed)) {
      block$term <- summed_ends(block, variables, rows)
    }
    block
  })
}

leading_functions <- function(x, size) {
  if (any(size > 0)) x[which(size > 0), , drop = FALSE] * size[size > 0]
}

first_visits <- function(x, count) {
  if (is.matrix(x)) x[, seq_len(count), drop = FALSE] else x[seq_len(count)]
}

# A block of the nodes as a term of the pair: the sum of its columns at the two
# ends, times any line that it has `tilted`.
summed_ends <- function(block, variables, rows) {
  size <- (if (is.null(rows$visits)) rows else rows$visits)$size
  columns <- lapply(1:2, function(end) {
    if (!end %in% block$ends) {
      return(matrix(0, block$width, size[end]))
    }
    design_columns(list(count = size[end]), list(block_at_side(block, end)))
  })
  list(
    source = source_code("ends"),
    width = block$width,
    tilted = block$tilted,
    values = columns[[1]],
    partners = columns[[2]],
    scale = if (!is.null(block$tilted)) {
      design_times(rows, bind_blocks(block$tilted, variables, rows), 1)
    }
  )
}

# What a fit keeps of its blocks.
unbind_blocks <- function(blocks) {
  spent <- c("values", "partners", "term", "coefficients")
  lapply(blocks, function(block) block[!names(block) %in% spent])
}

# A trend as a model of some `rows` whose ends are apart.
bound_model <- function(trend, variables, rows) {
  variables <- with_surface(variables, trend$surface)
  blocks <- lapply(trend$blocks, allow_new_levels, variables)
  arrange_blocks(bind_blocks(blocks, variables, rows), rows)
}

# The lines that every printed fit shares.

print_call <- function(call) {
  text <- deparse(call, width.cutoff = 70, nlines = 6)
  cat("Call: ", paste(text, collapse = "\n"), "\n", sep = "")
}

# How each covariate is smoothed, as a table.
settings_table <- function(tuning, codings) {
  tables <- lapply(codings, function(coding) {
    table <- data.frame(
      covariate = coding$names,
      type = c("category", "number")[1 + is_number(coding)]
    )
    if (is.null(tuning$bandwidth)) {
      table$weight <- column_weights(tuning, coding)
      table$weight[coding$names %in% coding$strata] <- Inf
    } else {
      table$bandwidth <- column_bandwidths(tuning$bandwidth, coding)
    }
    table
  })
  do.call(rbind, unname(tables))
}

print_settings <- function(tuning, table) {
  cat(
    if (tuning$tuned) "Tuned: " else "Given: ", "degree ", tuning$degree,
    if (is.null(tuning$bandwidth)) {
      paste0(", k = ", tuning$k)
    } else {
      paste0(", ", tuning$kernel, " kernel")
    },
    ", scale \"", tuning$scale, "\"\n", sep = ""
  )
  if (nrow(table) > 0 && (tuning$tuned || !is.null(tuning$bandwidth))) {
    cat(names(table)[3], ":\n", sep = "")
    print(stats::setNames(signif(table[[3]], 3), table$covariate))
  }
}

print_loss <- function(loss) {
  if (!is.null(loss)) {
    cat(
      "Held-out ", loss$name, ": ", format(loss$fit, digits = 4),
      ", against ", format(loss$constant, digits = 4), " for a constant\n",
      sep = ""
    )
  }
}

# From two builds' results on one part to its tables and its verdict.

limits <- list(
  # A change is clear beyond this many standard errors.
  errors = 2,
  # A loss must also have risen by this share.
  loss = 0.005,
  # Coverage, or a test's size or power, must also be out of its range.
  coverage = c(0.92, 0.98),
  size = c(0, 0.075),
  power = c(0.99, 1)
)

# The mean of a column within each case.
by_case <- function(rows, column, cases = unique(rows$case)) {
  values <- if (is.null(rows[[column]])) {
    NA_real_ * rows$draw
  } else {
    rows[[column]]
  }
  c(tapply(values, factor(rows$case, cases), mean, na.rm = TRUE))
}

mean_with_error <- function(x) {
  x <- x[is.finite(x)]
  c(mean = mean(x), error = sd(x) / sqrt(length(x)))
}

log_ratio <- function(new, old, column) {
  log(by_case(new, column) / by_case(old, column, unique(new$case)))
}

over_rival <- function(rows) {
  paired <- rows[!is.na(rows$rival), ]
  by_case(paired, "loss", unique(rows$case)) /
    by_case(paired, "rival", unique(rows$case))
}

# Gives each row, as its `rival`, the loss of the best `peer` on its case, if
# bench/peers.R has run them on the same folds.
with_best_peer <- function(rows, name) {
  files <- list.files(in_cache("peers", name), "[.]rds$", full.names = TRUE)
  if (length(files) == 0) {
    return(rows)
  }
  peers <- stack_rows(lapply(files, readRDS))
  key <- function(x) paste(x$case, x$draw, x$folds)
  peers <- peers[key(peers) %in% key(rows) & is.finite(peers$loss), ]
  peers <- peers[order(ave(peers$loss, peers$case, peers$peer)), ]
  best <- peers[peers$peer == peers$peer[match(peers$case, peers$case)], ]
  at <- match(key(rows), key(best))
  cbind(rows, rival = best$loss[at], peer = best$peer[at])
}

# One line of a table. Ratios are geometric means over the cases.
summarise <- function(new, old) {
  geometric <- function(logs) {
    found <- mean_with_error(logs)
    exp(found[["mean"]]) * c(now = 1, se = found[["error"]])
  }
  ratio_of <- function(column) geometric(log_ratio(new, old, column))
  mean_of <- function(column) {
    sapply(list(now = new, was = old), \(x) {
      mean(by_case(x, column), na.rm = TRUE)
    })
  }
  c(
    cases = length(unique(new$case)),
    loss = ratio_of("loss"),
    rival = geometric(log(over_rival(new))),
    rival.was = geometric(log(over_rival(old)))[["now"]],
    bias = mean_of("bias"),
    coverage = mean_of("coverage"),
    width = ratio_of("width")[["now"]],
    size = mean_of("size"),
    power = mean_of("power"),
    time = ratio_of("seconds")[["now"]]
  )
}

# Leaves out the columns that a part does not measure.
print_table <- function(lines) {
  table <- do.call(rbind, lines)
  colnames(table) <- sub("[.]now$|^.*[.](was|se)$", "\\1", colnames(table))
  measured <- colSums(is.finite(table)) > 0
  table[!is.finite(table)] <- NA
  print(round(table[, measured, drop = FALSE], 3), na.print = "")
}

group_lines <- function(new, old, trait) {
  values <- as.character(sort(unique(new[[trait]])))
  lines <- lapply(values, function(value) {
    among <- function(rows) rows[rows[[trait]] %in% value, ]
    summarise(among(new), among(old))
  })
  setNames(
    lines,
    if (trait == "case") values else sprintf("%s %s", trait, values)
  )
}

print_worst <- function(title, ratios, rows, traits) {
  worst <- head(sort(ratios, decreasing = TRUE), 5)

  about <- rows[match(names(worst), rows$case), c("case", traits), FALSE]
  cat("\nWorst ", title, ":\n", sep = "")
  print(cbind(ratio = round(worst, 3), about), row.names = FALSE)
}

# Has a share, such as coverage, clearly moved farther out of its range?
has_strayed <- function(new, old, column) {
  now <- by_case(new, column)
  change <- mean_with_error(now - by_case(old, column, names(now)))
  level <- mean(now, na.rm = TRUE)
  side <- (level > limits[[column]][2]) - (level < limits[[column]][1])
  isTRUE(side * change[["mean"]] > limits$errors * change[["error"]])
}

# The ways in which the `new` results are clearly worse.
faults <- function(new, old) {
  loss <- mean_with_error(log_ratio(new, old, "loss"))
  allowed <- max(limits$errors * loss[["error"]], log1p(limits$loss))
  failed <- function(rows) paste(rows$case, rows$draw)[nzchar(rows$failure)]
  unanswered <- function(rows) sum(rows$unanswered, na.rm = TRUE)
  names(which(c(
    loss = isTRUE(loss[["mean"]] > allowed),
    coverage = has_strayed(new, old, "coverage"),
    size = has_strayed(new, old, "size"),
    power = has_strayed(new, old, "power"),
    errors = !all(failed(new) %in% failed(old)),
    `missing answers` = unanswered(new) > unanswered(old)
  )))
}

total_seconds <- function(rows) {
  sum(rows$seconds[!duplicated(rows[c("case", "draw")])], na.rm = TRUE)
}

# Returns the faults.
report_part <- function(name, new, old, brief) {
  part <- parts[[name]]
  if (!is.null(part$peers)) {
    new <- with_best_peer(new, name)
    old <- with_best_peer(old, name)
  }
  cat("\n## ", name, ": ", part$title, "\n", sep = "")
  cat(sprintf("The rival is %s.\n", part$rival), "\n", sep = "")
  groups <- if (!brief) lapply(part$groups, group_lines, new = new, old = old)
  print_table(c(list(all = summarise(new, old)), unlist(groups, FALSE)))
  traits <- intersect(c(part$traits, "peer"), names(new))
  if (!brief && any(is.finite(new$loss))) {
    ratios <- exp(log_ratio(new, old, "loss"))
    print_worst("against the other build", ratios, new, traits)
  }
  if (!brief && any(is.finite(new$rival))) {
    print_worst("against the rival", over_rival(new), new, traits)
  }
  if (!is.null(part$peers) && anyNA(over_rival(new))) {
    cat("\nSome cases have no peer's result: bench/peers.R makes those.\n")
  }
  failed <- new[nzchar(new$failure), ]
  if (nrow(failed) > 0) {
    cat("\nErrors in", nrow(failed), "draws, such as:\n")
    print(head(failed[c("case", "draw", "failure")], 5), row.names = FALSE)
  }
  found <- faults(new, old)
  cat(sprintf(
    "\n%s. The fits took %.0f CPU seconds, against %.0f.\n",
    if (length(found) > 0) paste("WORSE in", toString(found)) else "Passed",
    total_seconds(new),
    total_seconds(old)
  ))
  found
}

# Every call at a usual size and at ten times that, beside the quickest thing
# that a user could do instead. growth-cases.R lists the cases, and says how to
# profile one. These variables may be set:
#
#   CASES   a pattern that picks cases by name, such as "^new/" or "drop1"
#   SAVE    an .rds file for the table, whose other cases are kept
#   PEERS   such a file, to take the peers' times from instead of timing them

source("bench/growth-cases.R", local = TRUE)

# A peer that takes longer at the usual size is not run at the larger one.
slowest_peer <- 0.5

# A call over two seconds is run once. Of others the best run counts, since any
# one may meet a whole collection of garbage.
rough_seconds <- function(run) {
  if (is.null(run)) {
    return(NA_real_)
  }
  once <- function() {
    began <- clock()
    suppressWarnings(run())
    clock() - began
  }
  times <- tryCatch(once(), packageNotFoundError = function(error) NA_real_)
  if (isTRUE(times < 2)) {
    times <- c(times, replicate(min(ceiling(0.05 / times), 10), once()))
  }
  min(times)
}

# One side is timed throughout before the other, whose threads could disturb it.
side_times <- function(cases, side, wanted = TRUE) {
  times <- rep(NA_real_, length(cases))
  if (any(wanted)) {
    gc()
    runs <- lapply(cases[wanted], `[[`, side)
    times[wanted] <- vapply(runs, rough_seconds, 0)
  }
  times
}

# A row for each picked case of a group, with its times in seconds.
time_group <- function(group, saved) {
  cases <- picked(group_cases(group, 1))
  if (length(cases) == 0) {
    return(NULL)
  }
  table <- data.frame(instead = vapply(cases, `[[`, "", "instead"))
  table$ours_1 <- side_times(cases, "ours")
  table$peer_1 <- side_times(cases, "peer", is.null(saved))
  cases <- picked(group_cases(group, 10))
  table$ours_10 <- side_times(cases, "ours")
  quick <- !is.na(table$peer_1) & table$peer_1 < slowest_peer
  table$peer_10 <- side_times(cases, "peer", quick)
  if (!is.null(saved)) {
    peers <- c("peer_1", "peer_10")
    table[peers] <- saved[match(names(cases), rownames(saved)), peers]
  }
  table$ratio_1 <- table$peer_1 / table$ours_1
  table$ratio_10 <- table$peer_10 / table$ours_10
  table$growth <- table$ours_10 / table$ours_1
  table
}

report_cases <- function(title, table) {
  heading(
    title,
    c("Instead", "Ours (ms)", "At 10x", "Peer / ours", "At 10x", "Growth")
  )
  for (name in rownames(table)) {
    report(
      paste(name, "|", table[name, "instead"]),
      1000 * unlist(table[name, c("ours_1", "ours_10")]),
      unlist(table[name, c("ratio_1", "ratio_10", "growth")])
    )
  }
}

# A call under 10 ms is quick enough, whatever its peer takes.
report_worst <- function(table) {
  worst <- pmin(
    ifelse(table$ours_1 > 0.01, table$ratio_1, NA),
    ifelse(table$ours_10 > 0.01, table$ratio_10, NA),
    na.rm = TRUE
  )
  report_cases(
    "Over 10 ms and less than twice as fast, the worst first",
    table[intersect(order(worst), which(worst < 2)), ]
  )
  steep <- which(table$ours_10 > 0.01 & table$growth > 13)
  report_cases(
    "Over 10 ms and growing more than 13 times, the worst first",
    table[intersect(order(-table$growth), steep), ]
  )
}

save_rows <- function(table, file) {
  before <- if (file.exists(file)) readRDS(file)
  saveRDS(rbind(before[!rownames(before) %in% rownames(table), ], table), file)
}

saved <- if (nzchar(Sys.getenv("PEERS"))) readRDS(Sys.getenv("PEERS"))
if (is.null(saved)) {
  # Loading a package is no part of a peer's time.
  invisible(lapply(c("mgcv", "fixest", "ranger", "nabor", "splines"), has))
}
pdf(NULL)
tables <- lapply(names(groups), function(group) {
  began <- Sys.time()
  table <- time_group(group, saved)
  if (!is.null(table)) {
    took <- as.double(Sys.time() - began, "secs")
    sizes <- paste(groups[[group]]$sizes, collapse = " and ")
    report_cases(
      sprintf("%s %s (%.0f s in all)", sizes, groups[[group]]$unit, took),
      table
    )
    if (nzchar(Sys.getenv("SAVE"))) save_rows(table, Sys.getenv("SAVE"))
  }
  table
})
invisible(dev.off())
if (all(lengths(tables) == 0)) {
  stop("CASES matches no case.")
}
report_worst(do.call(rbind, tables))

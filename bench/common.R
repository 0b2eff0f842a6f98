# Timing and reporting, shared by the benchmarks.

suppressPackageStartupMessages({
  library(linksmooth)
  library(Matrix)
  library(survival)
})
options(linksmooth.threads = 2)

# The best elapsed time over a few runs. A quick call is timed in batches, so
# that it pays its share of garbage collection.
seconds <- function(run, budget = 1) {
  time <- function(calls) {
    began <- Sys.time()
    for (call in seq_len(calls)) {
      run()
    }
    as.double(Sys.time() - began, "secs")
  }
  gc()
  Sys.sleep(0.2) # lets BLAS threads go idle
  times <- time(1)
  if (times < 0.05) {
    calls <- ceiling(budget / 5 / time(1))
    return(min(replicate(5, time(calls))) / calls)
  }
  while (length(times) < 2 - (sum(times) > 5) || sum(times) < budget) {
    gc()
    times <- c(times, time(1))
  }
  min(times)
}

heading <- function(title, columns = c("Ours (s)", "Peer (s)", "Ratio")) {
  cat(
    "\n### ", title, "\n\n| Case | ", paste(columns, collapse = " | "), " |\n",
    "|---|", strrep("--:|", length(columns)), "\n", sep = ""
  )
}

report <- function(case, ...) {
  figures <- vapply(
    c(...),
    function(x) format(signif(x, 3), scientific = FALSE),
    ""
  )
  cat("| ", case, " | ", paste(figures, collapse = " | "), " |\n", sep = "")
}

compare <- function(case, ours, peer) {
  times <- c(seconds(ours), if (is.function(peer)) seconds(peer) else peer)
  report(case, times, times[2] / times[1])
  invisible(times)
}

has <- function(package) requireNamespace(package, quietly = TRUE)

as_table <- function(x) {
  stats::setNames(as.data.frame(x), paste0("x", seq_len(ncol(x))))
}

# Runs `code`, a function's body, in a new R process. Returns its value and the
# process's peak memory in MB (Linux only).
in_new_process <- function(code, ...) {
  callr::r(
    function(code, ...) {
      library(linksmooth)
      options(linksmooth.threads = 2)
      peak <- function() {
        line <- grep("VmHWM", readLines("/proc/self/status"), value = TRUE)
        as.numeric(gsub("\\D", "", line)) / 1024
      }
      code(peak, ...)
    },
    list(code, ...)
  )
}

# The matrix algebra that a careful R user would write for equation (1).
peer_kernel <- function(query, x, h, kernel = "epanechnikov") {
  r2 <- tcrossprod(
    cbind(-2 * query, rowSums(query^2), 1) / h^2,
    cbind(x, 1, rowSums(x^2))
  )
  if (kernel == "gaussian") exp(-r2 / 2) else pmax(1 - r2, 0)
}

peer_links <- function(y, a, mean) {
  sums <- rowSums(a)
  top <- as.matrix(tcrossprod(a %*% y, a))
  (top + mean) / (outer(sums, sums) - as.matrix(tcrossprod(a)) + 1)
}

dense_network <- function(n, d) {
  net <- simulate_links(n, d = d)
  list(y = net$y, nodes = as_table(net$nodes), x = as.matrix(net$nodes))
}

sparse_links <- function(n, links) {
  x <- matrix(runif(2 * n), n)
  ends <- matrix(
    sample.int(n, 2 * links, TRUE, 0.2 + x[, 1] + sin(3 * x[, 2])),
    links
  )
  list(x = x, nodes = as_table(x), ends = ends[ends[, 1] != ends[, 2], ])
}

# Runs the other packages on the scorecard's real data, and keeps their results
# for it. From the repository's root:
#
#   Rscript bench/peers.R [part ...] [--report] [--only=PATTERN]
#
# It needs mgcv, ranger, lightgbm and grf, but not linksmooth, so it may use
# another R than the scorecard does. What is already kept is not run again:
# after changing a peer, delete its results from the cache's folder `peers`.

source("bench/common/load.R")
command <- read_command(report = FALSE, only = "")
with_peers <- names(Filter(function(part) !is.null(part$peers), parts))

# The draws after the first are run only where the first took less than this.
cheap_seconds <- 8

for (name in chosen_parts(command$words, with_peers)) {
  part <- parts[[name]]
  peers <- get(part$peers)
  cases <- part$cases(command$report, 1)
  for (case in grep(command$only, unique(cases$case), value = TRUE)) {
    for (draw in cases$draw[cases$case == case]) {
      results <- stack_rows(lapply(names(peers), function(peer) {
        file <- in_cache("peers", name, paste0(case, draw, peer, ".rds"))
        kept_in(file, cbind(score_case(part, case, draw, peers[[peer]]), peer))
      }))
      print(results[c("case", "peer", "loss", "seconds", "failure")])
      if (sum(results$seconds, na.rm = TRUE) > cheap_seconds && draw == 1) {
        break
      }
    }
  }
}

# Hidden pairs of known nodes: loss and time, against amen and boosted trees.

source("bench/networks.R", local = TRUE)
source("bench/link-peers.R", local = TRUE)
source("bench/known-peers.R", local = TRUE)

peers <- list(amen = peer_amen, lightgbm = peer_boosted)
peers <- peers[vapply(names(peers), has, NA)]

# amen has no bipartite model, and takes many minutes on more nodes than this.
most_for_amen <- 200

score_task <- function(task) {
  split <- list(pair_split(task))
  suits <- length(task$nodes) == 1 && nrow(task$nodes[[1]]) <= most_for_amen
  methods <- c(ours = ours_known, peers)
  vapply(
    names(methods),
    function(name) {
      if (name == "amen" && !suits) {
        c(NA, NA) + 0
      } else {
        score_method(methods[[name]], split)
      }
    },
    c(loss = 0, seconds = 0)
  )
}

invisible(score_method(ours_known, list(pair_split(tuning_tasks[[1]]()))))
report_tasks(
  "Networks on which constants were chosen",
  tuning_tasks,
  score_task,
  names(peers),
  names(peers)
)
report_tasks(
  "Networks that chose nothing",
  further_tasks,
  score_task,
  names(peers),
  names(peers)
)

# Links among new nodes: held-out loss and time, against five peers.

source("bench/networks.R", local = TRUE)
source("bench/link-peers.R", local = TRUE)

needed <- c(ranger = "ranger", lightgbm = "lightgbm")
peers <- link_peers[!names(link_peers) %in% needed[!vapply(needed, has, NA)]]
ours <- function(train, test) predict_task(fit_task(train), test)

timed <- intersect(c("bam, nodes", "lightgbm"), names(peers))

score_task <- function(task) {
  splits <- node_splits(task)
  vapply(c(ours = ours, peers), score_method, c(loss = 0, seconds = 0), splits)
}

invisible(score_method(ours, node_splits(tuning_tasks[[1]]())[1]))
report_tasks(
  "Networks on which constants were chosen",
  tuning_tasks,
  score_task,
  names(peers),
  timed
)
report_tasks(
  "Networks that chose nothing",
  further_tasks,
  score_task,
  names(peers),
  timed
)

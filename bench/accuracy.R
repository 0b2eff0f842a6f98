# Held-out accuracy of default fits, on the same folds as their peers.

source("bench/accuracy-links.R", local = TRUE)
source("bench/accuracy-rows.R", local = TRUE)

# A parallel worker reads the helpers, this one first, before R attaches stats.
library(stats)

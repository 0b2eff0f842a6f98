# Builds data/airports.rda and data/flights.rda. Needs igraph and igraphdata.
# Run from the package's root: Rscript data-raw/airports.R

source_data <- new.env()
utils::data("USairports", package = "igraphdata", envir = source_data)
graph <- igraph::upgrade_graph(source_data$USairports)
tables <- igraph::as_data_frame(graph, "both")

# Degrees from text such as "N444827" or "W0684941".
degrees <- function(text) {
  digits <- suppressWarnings(as.numeric(substring(text, 2)))
  size <- digits %/% 1e4 + digits %/% 100 %% 100 / 60 + digits %% 100 / 3600
  round(ifelse(substr(text, 1, 1) %in% c("S", "W"), -size, size), 4)
}

position <- strsplit(tables$vertices$Position, " ")
airports <- stats::na.omit(data.frame(
  code = tables$vertices$name,
  city = tables$vertices$City,
  lon = degrees(vapply(position, `[`, "", 2)),
  lat = degrees(vapply(position, `[`, "", 1))
))
airports <- data.frame(airports[order(airports$code), ], row.names = NULL)

edges <- tables$edges
known <- edges$from %in% airports$code & edges$to %in% airports$code
flights <- stats::aggregate(
  cbind(departures = Departures, passengers = Passengers) ~ to + from,
  edges[known & edges$from != edges$to, ],
  sum
)[c("from", "to", "departures", "passengers")]

dir.create("data", showWarnings = FALSE)
save(airports, file = "data/airports.rda", compress = "xz")
save(flights, file = "data/flights.rda", compress = "xz")

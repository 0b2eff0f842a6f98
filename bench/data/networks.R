# Real networks, from the packages that publish them.
#
# A task has `nodes`, a table or for a bipartite network two; `pairs`, with the
# columns from, to and y, and then the terms of the pair; and its `loss`.

# `y` and the terms of the pair in `...` are matrices.
new_task <- function(y, nodes, loss, ...) {
  bipartite <- !is.data.frame(nodes)
  directed <- bipartite || !isSymmetric(unname(y + 0))
  wanted <- bipartite | if (directed) row(y) != col(y) else upper.tri(y)
  at <- which(wanted & !is.na(y), arr.ind = TRUE, useNames = FALSE)
  cells <- lapply(list(y = y, ...), function(x) as.double(x[at]))
  list(
    nodes = lapply(if (bipartite) nodes else list(nodes), `rownames<-`, NULL),
    pairs = data.frame(from = at[, 1], to = at[, 2], cells),
    directed = directed,
    loss = loss
  )
}

layer <- function(x, name) asplit(x, 3)[[name]]

spread <- function(from, to, value, ids, absent = 0) {
  y <- matrix(absent, length(ids), length(ids))
  y[cbind(match(from, ids), match(to, ids))] <- value
  y
}

log_km <- function(place) {
  radians <- as.matrix(place) * pi / 180
  chord <- as.matrix(dist(cbind(
    cos(radians[, 2]) * cos(radians[, 1]),
    cos(radians[, 2]) * sin(radians[, 1]),
    sin(radians[, 2])
  )))
  log(0.1 + 2 * 6371 * asin(chord / 2))
}

with_factors <- function(x, names) {
  x <- as.data.frame(x)
  x[names] <- lapply(x[names], factor)
  x
}

lawyer_task <- function(tie) {
  firm <- cran_data("amen", "lazegalaw")
  categories <- c("status", "female", "office", "practice", "school")
  y <- layer(firm$Y, tie)
  if (tie == "cowork") {
    y <- pmax(y, t(y))
  }
  new_task(y, with_factors(firm$X, categories), "log")
}

country_task <- function(outcome, loss) {
  world <- cran_data("amen", "IR90s")
  nodes <- with(
    as.data.frame(world$nodevars),
    data.frame(gdp = log(gdp), pop = log(pop), polity = polity)
  )
  distance <- log(layer(world$dyadvars, "distance") + 0.01)
  new_task(outcome(world$dyadvars), nodes, loss, distance = distance)
}

own_data <- function(name) saved_data(sprintf("data/%s.rda", name), name)

flight_task <- function() {
  airports <- own_data("airports")
  flights <- own_data("flights")
  y <- spread(flights$from, flights$to, 1, airports$code)
  place <- airports[c("lon", "lat")]
  new_task(pmax(y, t(y)), place, "log", distance = log_km(place))
}

trade_task <- function() {
  trade <- cran_data("gravity", "gravity_zeros")
  ids <- unique(trade$iso_o)
  cells <- function(x) spread(trade$iso_o, trade$iso_d, x, ids, NA)
  new_task(
    cells(trade$flow),
    data.frame(gdp = log(trade$gdp_o[match(ids, trade$iso_o)])),
    "poisson",
    distance = cells(log(trade$distw)),
    rta = cells(trade$rta),
    border = cells(trade$contig),
    language = cells(trade$comlang_off)
  )
}

# Sorensen's dissimilarity between sites, from the species `present` at each.
site_task <- function(present, sites, distance) {
  shared <- tcrossprod(as.matrix(present))
  y <- 1 - 2 * shared / outer(diag(shared), diag(shared), "+")
  names(sites) <- make.names(names(sites), unique = TRUE)
  new_task(y, sites, "squared", distance = distance)
}

log_apart <- function(place) log(as.matrix(dist(place)))

plant_task <- function() {
  plants <- cran_data("gdm", "southwest")
  present <- unclass(table(plants$site, plants$species)) > 0
  sites <- plants[match(rownames(present), plants$site), ]
  site_task(present, sites[3:12], log_km(sites[c("Long", "Lat")]))
}

# `sizes` are the body mass M and the abundance N.
food_web_task <- function(name, sizes = c("M", "N"), kinds = TRUE) {
  web <- cran_data("cheddar", name)
  nodes <- web$nodes[which(apply(web$nodes[sizes] > 0, 1, all)), ]
  eats <- web$trophic.links
  eats <- eats[eats$resource %in% nodes$node & eats$consumer %in% nodes$node, ]
  traits <- log(nodes[sizes])
  traits$kind <- if (kinds) factor(nodes$category)
  new_task(spread(eats$resource, eats$consumer, 1, nodes$node), traits, "log")
}

# The number of contacts between people on a ward. The file is an igraph object,
# which lists the links' ends third and fourth, and the attributes ninth.
hospital_task <- function() {
  ward <- cran_data("igraphdata", "rfid")
  people <- data.frame(role = factor(ward[[9]][[3]]$Status))
  ends <- lapply(ward[3:4], factor, seq_len(nrow(people)) - 1)
  y <- unclass(table(ends))
  new_task(y + t(y), people, "poisson")
}

commuter_task <- function() {
  trips <- cran_data("od", "od_data_df_medium")
  zones <- cran_data("od", "od_data_centroids")
  place <- do.call(rbind, lapply(zones$geometry, unclass))
  place <- data.frame(lon = place[, 1], lat = place[, 2])
  y <- spread(trips$geo_code1, trips$geo_code2, trips$all, zones$geo_code)
  new_task(y, place, "poisson", distance = log_km(place))
}

nine_tasks <- list(
  cowork = function() lawyer_task("cowork"),
  friendship = function() lawyer_task("friendship"),
  exports = function() {
    country_task(function(x) log1p(1000 * layer(x, "exports")), "squared")
  },
  conflict = function() {
    country_task(function(x) layer(x, "conflicts") > 0, "log")
  },
  flights = flight_task,
  trade = trade_task,
  plants = plant_task,
  "food web" = function() food_web_task("YthanEstuary"),
  commuters = commuter_task
)

# Rules and constants may be chosen on these.
choosing_networks <- c(
  nine_tasks,
  college = function() {
    college <- cran_data("amen", "dutchcollege")
    students <- with_factors(college$X, colnames(college$X))
    new_task(layer(college$Y, 7) >= 2, students, "log")
  },
  sheep = function() {
    herd <- cran_data("amen", "sheep")
    new_task(herd$dom, data.frame(age = herd$age), "poisson")
  },
  hospital = hospital_task,
  "sea food web" = function() food_web_task("Benguela", "M"),
  "stream food web" = \() food_web_task("BroadstoneStream", kinds = FALSE),
  marsh = function() {
    marsh <- cran_data("ade4", "mafragh")
    site_task(marsh$flo > 0, marsh$env[-3], log_apart(marsh$xy))
  },
  fish = function() {
    river <- cran_data("ade4", "doubs")
    kept <- rowSums(river$fish) > 0
    distance <- log_apart(river$xy[kept, ])
    site_task(river$fish[kept, ] > 0, river$env[kept, c(1:4, 8, 10)], distance)
  },
  forest = function() {
    plots <- cran_data("vegan", "BCI.env")
    present <- cran_data("vegan", "BCI") > 0
    site_task(present, plots[7:9], log_apart(plots[1:2]))
  },
  birds = function() {
    town <- cran_data("ade4", "aviurba")
    new_task(as.matrix(town$fau) > 0, list(town$mil, town$traits), "log")
  },
  savanna = function() {
    range <- cran_data("ade4", "piosphere")
    plots <- seq(1, nrow(range$env), 3)
    sides <- list(range$env[plots, 3:7], range$traits[c(1, 5, 6, 8, 10, 11)])
    new_task(as.matrix(range$veg)[plots, ] > 0, sides, "log")
  }
)

# These are kept aside, and must choose nothing.
reporting_networks <- list(
  advice = function() lawyer_task("advice"),
  "shared organisations" = function() {
    country_task(function(x) layer(x, "shared_igos"), "squared")
  },
  "lake food web" = function() food_web_task("TL84"),
  school = function() {
    school <- cran_data("amen", "addhealthc9")
    pupils <- with_factors(school$X[1:254, ], c("female", "race"))
    known <- complete.cases(pupils)
    new_task(school$Y[known, known] > 0, pupils[known, ], "log")
  },
  "cold war" = function() {
    war <- cran_data("amen", "coldwar")
    nodes <- data.frame(gdp = log(war$gdp[, 8]), polity = war$polity[, 8])
    known <- complete.cases(nodes)
    new_task(
      apply(war$cc, 1:2, mean)[known, known],
      nodes[known, ],
      "squared",
      distance = log(war$distance + 0.01)[known, known]
    )
  },
  passengers = function() {
    east <- subset(own_data("airports"), lon > -90)
    flights <- own_data("flights")
    inside <- flights[flights$from %in% east$code & flights$to %in% east$code, ]
    y <- spread(inside$from, inside$to, inside$passengers, east$code)
    place <- east[c("lon", "lat")]
    new_task(y, place, "poisson", distance = log_km(place))
  },
  mites = function() {
    soil <- cran_data("ade4", "oribatid")
    site_task(soil$fau > 0, soil$envir, log_apart(soil$xy))
  },
  aravo = function() {
    alps <- cran_data("ade4", "aravo")
    new_task(as.matrix(alps$spe) > 0, list(alps$env, alps$traits), "log")
  }
)

# Real networks, read from the source tarballs of their CRAN packages.
#
# A task has `nodes`, a table or for a bipartite network two; `pairs`, with the
# columns from, to and y, and then the terms of the pair; and its `loss`.

# The tarballs are kept in the folder LINKSMOOTH_DOWNLOADS, if that is set.
cran_data <- function(package, name) {
  folder <- Sys.getenv("LINKSMOOTH_DOWNLOADS", tempdir())
  if (!dir.exists(file.path(folder, package))) {
    tarball <- download.packages(package, folder, type = "source", quiet = TRUE)
    untar(tarball[1, 2], file.path(package, "data"), exdir = folder)
  }
  files <- list.files(file.path(folder, package, "data"), full.names = TRUE)
  found <- new.env()
  load(files[tools::file_path_sans_ext(basename(files)) == name], found)
  unclass(found[[name]])
}

# `y` and the terms of the pair in `...` are matrices.
new_task <- function(y, nodes, loss, ..., repeats = 3) {
  bipartite <- !is.data.frame(nodes)
  directed <- bipartite || !isSymmetric(unname(y + 0))
  wanted <- bipartite | if (directed) row(y) != col(y) else upper.tri(y)
  at <- which(wanted & !is.na(y), arr.ind = TRUE, useNames = FALSE)
  cells <- lapply(list(y = y, ...), function(x) as.double(x[at]))
  list(
    nodes = lapply(if (bipartite) nodes else list(nodes), `rownames<-`, NULL),
    pairs = data.frame(from = at[, 1], to = at[, 2], cells),
    directed = directed,
    loss = loss,
    repeats = repeats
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

flight_task <- function() {
  y <- spread(flights$from, flights$to, 1, airports$code)
  place <- airports[c("lon", "lat")]
  new_task(pmax(y, t(y)), place, "log", distance = log_km(place), repeats = 1)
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

dissimilarity <- function(present) {
  shared <- tcrossprod(present)
  1 - 2 * shared / outer(diag(shared), diag(shared), "+")
}

plant_task <- function() {
  plants <- as.data.frame(cran_data("gdm", "southwest"))
  present <- unclass(table(plants$site, plants$species)) > 0
  sites <- plants[match(rownames(present), plants$site), ]
  distance <- log_km(sites[c("Long", "Lat")])
  new_task(dissimilarity(present), sites[3:12], "squared", distance = distance)
}

food_web_task <- function(name) {
  web <- cran_data("cheddar", name)
  nodes <- web$nodes[which(web$nodes$M > 0 & web$nodes$N > 0), ]
  eats <- web$trophic.links
  eats <- eats[eats$resource %in% nodes$node & eats$consumer %in% nodes$node, ]
  new_task(
    spread(eats$resource, eats$consumer, 1, nodes$node),
    with(nodes, data.frame(M = log(M), N = log(N), kind = factor(category))),
    "log"
  )
}

commuter_task <- function() {
  trips <- cran_data("od", "od_data_df_medium")
  zones <- cran_data("od", "od_data_centroids")
  place <- do.call(rbind, lapply(zones$geometry, unclass))
  place <- data.frame(lon = place[, 1], lat = place[, 2])
  y <- spread(trips$geo_code1, trips$geo_code2, trips$all, zones$geo_code)
  new_task(y, place, "poisson", distance = log_km(place))
}

# The defaults' constants were chosen on these, and on simulations.
tuning_tasks <- list(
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

# These chose nothing.
further_tasks <- list(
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
    east <- airports[airports$lon > -90, ]
    inside <- flights[flights$from %in% east$code & flights$to %in% east$code, ]
    y <- spread(inside$from, inside$to, inside$passengers, east$code)
    place <- east[c("lon", "lat")]
    new_task(y, place, "poisson", distance = log_km(place), repeats = 1)
  },
  mites = function() {
    soil <- cran_data("ade4", "oribatid")
    y <- dissimilarity(as.matrix(soil$fau) > 0)
    new_task(y, soil$envir, "squared", distance = log(as.matrix(dist(soil$xy))))
  },
  aravo = function() {
    alps <- cran_data("ade4", "aravo")
    new_task(as.matrix(alps$spe) > 0, list(alps$env, alps$traits), "log")
  }
)

# A task on the nodes that are `kept`, a list with flags for each table.
task_among <- function(task, kept) {
  ends <- rep_len(kept, 2)
  pairs <- task$pairs
  pairs <- pairs[ends[[1]][pairs$from] & ends[[2]][pairs$to], ]
  pairs$from <- cumsum(ends[[1]])[pairs$from]
  pairs$to <- cumsum(ends[[2]])[pairs$to]
  nodes <- Map(
    function(x, rows) `rownames<-`(x[rows, , drop = FALSE], NULL),
    task$nodes,
    kept
  )
  replace(task, c("nodes", "pairs"), list(nodes, pairs))
}

# Holds out nodes, in three folds. Each split has the tasks `train` and `test`,
# with the pairs among their own nodes.
node_splits <- function(task) {
  splits <- lapply(seq_len(task$repeats), function(round) {
    set.seed(round)
    folds <- lapply(task$nodes, function(x) sample(rep_len(1:3, nrow(x))))
    lapply(1:3, function(held) {
      train <- task_among(task, lapply(folds, `!=`, held))
      test <- task_among(task, lapply(folds, `==`, held))
      list(train = train, test = without_new_levels(test, train))
    })
  })
  unlist(splits, recursive = FALSE)
}

# A level that training never saw becomes the commonest, for every method.
without_new_levels <- function(test, train) {
  for (end in seq_along(test$nodes)) {
    for (name in names(Filter(is.factor, test$nodes[[end]]))) {
      seen <- table(train$nodes[[end]][[name]])
      x <- test$nodes[[end]][[name]]
      test$nodes[[end]][[name]][seen[x] == 0] <- names(which.max(seen))
    }
  }
  test
}

# Predictions are kept off 0, so that one sure mistake is not a whole loss.
task_loss <- function(loss, y, fit) {
  least <- mean(y) * 1e-4
  mean(switch(
    loss,
    squared = (y - fit)^2,
    poisson = poisson()$dev.resids(y, pmax(fit, least), 1),
    log = -dbinom(y, 1, pmin(pmax(fit, least), 1 - 1e-4), log = TRUE)
  ))
}

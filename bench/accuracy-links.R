# Links, against mgcv and ranger. Nodes are held out, and the pairs among them
# are scored. docs/accuracy.md says where the further networks come from.

read_network <- function(name, file) {
  read.csv(file.path(
    Sys.getenv("LINKSMOOTH_NETWORKS"),
    name,
    paste0(file, ".csv")
  ))
}

as_matrix <- function(from, to, value, ids, mirror = FALSE) {
  y <- matrix(0, length(ids), length(ids))
  at <- cbind(match(from, ids), match(to, ids))
  y[at] <- value
  if (mirror) pmax(y, t(y)) else y
}

# A task has outcomes `y`, `nodes`, and perhaps a matrix `z` for the pairs,
# which is `term` in our formula.
link_tasks <- function() {
  place <- airports[c("lon", "lat")]
  km <- outer(seq_len(nrow(place)), seq_len(nrow(place)), function(i, j) {
    linksmooth:::great_circle_km(
      place$lon[i],
      place$lat[i],
      place$lon[j],
      place$lat[j]
    )
  })
  routes <- list(
    y = as_matrix(flights$from, flights$to, 1, airports$code, TRUE),
    nodes = place
  )
  tasks <- list(
    airports = routes,
    "airports, distance" = c(
      routes,
      list(z = log(km + 1), term = "great_circle(lon, lat)")
    )
  )
  if (!nzchar(Sys.getenv("LINKSMOOTH_NETWORKS"))) {
    return(tasks)
  }
  nodes <- read_network("lazega", "nodes")
  y <- with(
    read_network("lazega", "dyads"),
    as_matrix(from, to, cowork, nodes$id)
  )
  nodes[c("office", "practice")] <- lapply(
    nodes[c("office", "practice")],
    factor
  )
  tasks$lazega <- list(y = y, nodes = nodes[c("age", "seniority")], repeats = 4)
  tasks$"lazega, categories" <- list(
    y = y,
    nodes = nodes[c("age", "seniority", "office", "practice")],
    repeats = 4
  )
  nodes <- read_network("ir90s", "nodes")
  pairs <- read_network("ir90s", "dyads")
  tasks$ir90s <- list(
    y = as_matrix(pairs$from, pairs$to, log1p(1000 * pairs$exports), nodes$id),
    nodes = data.frame(
      gdp = log(nodes$gdp),
      pop = log(nodes$pop),
      polity = nodes$polity
    ),
    repeats = 2
  )
  distance <- as_matrix(pairs$from, pairs$to, pairs$distance, nodes$id)
  tasks$"ir90s, distance" <- c(
    tasks$ir90s,
    list(z = log(distance + 0.01), term = "pair(z)")
  )
  nodes <- read_network("twitch_engb", "nodes")
  tasks$twitch <- list(
    y = with(
      read_network("twitch_engb", "edges"),
      as_matrix(from, to, 1, nodes$new_id, TRUE)
    ),
    nodes = data.frame(days = nodes$days, views = log(nodes$views)),
    folds = 5,
    used = 1
  )
  tasks
}

# The pairs among some nodes, as rows. Both orders are listed.
stack_pairs <- function(task, rows) {
  at <- expand.grid(from = seq_along(rows), to = seq_along(rows))
  at <- at[at$from != at$to, ]
  cell <- cbind(rows[at$from], rows[at$to])
  at$y <- task$y[cell]
  at$z <- task$z[cell]
  at
}

with_nodes <- function(pairs, nodes) {
  ends <- lapply(nodes, function(x) list(a = x[pairs$from], b = x[pairs$to]))
  cbind(pairs[-(1:2)], as.data.frame(ends))
}

# Peers see every link, and about 300,000 reweighted zeros.
thin_zeros <- function(pairs) {
  share <- min(1, 3e5 / nrow(pairs))
  pairs$weight <- ifelse(pairs$y == 0, 1 / share, 1)
  pairs[runif(nrow(pairs)) < 1 / pairs$weight, ]
}

link_methods <- list(
  ours = function(task, train, test, old, new) {
    network <- task$y[train, train]
    if (identical(task$term, "pair(z)")) {
      network <- dyads(old, y)
    }
    formula <- reformulate(c(names(task$nodes), task$term), "network")
    nodes <- data.frame(task$nodes[train, ], row.names = NULL)
    fit <- link_smooth(formula, nodes)
    suppressWarnings(predict(fit, task$nodes[test, ], pairs = new))
  },
  mgcv = function(task, train, test, old, new) {
    data <- with_nodes(thin_zeros(old), task$nodes[train, ])
    terms <- vapply(
      names(task$nodes),
      function(x) {
        form <- if (is.factor(task$nodes[[x]])) {
          "%s.a * %s.b"
        } else {
          "te(%s.a, %s.b, k = 5)"
        }
        sprintf(form, x, x)
      },
      ""
    )
    fit <- mgcv::bam(
      reformulate(c(terms, if (!is.null(task$z)) "s(z)"), "y"),
      if (task$binary) binomial else gaussian,
      data,
      weights = round(data$weight),
      discrete = TRUE
    )
    c(predict(fit, with_nodes(new, task$nodes[test, ]), type = "response"))
  },
  ranger = function(task, train, test, old, new) {
    data <- with_nodes(thin_zeros(old), task$nodes[train, ])
    zero <- max(data$weight)
    data$weight <- NULL
    forest <- ranger::ranger(
      y ~ .,
      data,
      num.trees = 200,
      num.threads = 2,
      verbose = FALSE,
      min.node.size = if (task$binary) max(100, nrow(data) / 250) else 20
    )
    p <- predict(forest, with_nodes(new, task$nodes[test, ]))$predictions
    if (task$binary) p / (p + (1 - p) * zero) else p
  }
)

held_out <- function(task, method) {
  task <- modifyList(list(folds = 3, repeats = 1, used = 3), task)
  task$binary <- all(task$y %in% c(0, 1, NA))
  scored <- NULL
  for (round in seq_len(task$repeats)) {
    set.seed(round)
    fold <- sample(rep_len(seq_len(task$folds), nrow(task$y)))
    for (held in seq_len(task$used)) {
      train <- which(fold != held)
      test <- which(fold == held)
      new <- stack_pairs(task, test)
      new$fit <- method(task, train, test, stack_pairs(task, train), new)
      scored <- rbind(scored, new)
    }
  }
  p <- pmin(pmax(scored$fit, mean(scored$y) / 100), 1 - 1e-4)
  structure(
    if (task$binary) {
      -mean(dbinom(scored$y, 1, p, TRUE))
    } else {
      sqrt(mean((scored$fit - scored$y)^2))
    },
    near = colMeans(scored[scored$z < log(51), c("fit", "y")])
  )
}

heading(
  "Links: held-out log loss, or RMSE for ir90s",
  c(names(link_methods), "Ours / better")
)
tasks <- link_tasks()
losses <- lapply(names(tasks), function(name) {
  loss <- lapply(link_methods, held_out, task = tasks[[name]])
  report(name, unlist(loss), loss$ours / min(loss$mgcv, loss$ranger))
  loss
})
ratios <- vapply(
  losses,
  function(loss) loss$ours / min(loss$mgcv, loss$ranger),
  0
)
near <- attr(losses[[2]]$ours, "near")
cat(
  sprintf(
  "\nGeometric mean: %.3f. Under 50 km: %.0f%% predicted, %.0f%% observed.\n",
  exp(mean(log(ratios))),
  100 * near[1],
  100 * near[2]
)
)

# A small fit of each class, with a function that predicts from it.
example_fits <- function() {
  nodes <- data.frame(x = sin(1:30), g = rep(c("a", "b"), 15))
  y <- outer(nodes$x, nodes$x) + outer(cos(1:30), cos(1:30))
  lung <- survival::lung
  list(
    link_smooth = link_smooth(y ~ x + g + gap(x), nodes),
    link_sparse = link_smooth(y > 0.9 ~ x, nodes, 0.5),
    knn_cdf = knn_cdf(mpg ~ log(wt) + factor(am), mtcars),
    knn_linear = knn_linear(mpg ~ wt + hp, mtcars, 15),
    knn_survival = knn_survival(Surv(time, status) ~ age, lung, 40),
    knn_copula = knn_copula(cbind(mpg, hp) ~ wt, mtcars, 15),
    kernel_smooth = kernel_smooth(dist ~ speed, cars),
    classes = knn_cdf(
      factor(gear) ~ wt + strata(vs),
      mtcars,
      weights = mtcars$hp
    ),
    risks = knn_survival(
      Surv(age / 9, time + 9, factor(status * sex %% 3)) ~ ph.ecog,
      lung[1:60, ],
      na.action = na.pass
    )
  )
}

# Flows among 12 nodes in three years, with a weight and a distance for each.
example_flows <- function() {
  nodes <- data.frame(id = letters[1:12], x = sin(1:12), g = c("u", "v"))
  pairs <- expand.grid(from = 1:12, to = 1:12, year = 2001:2003)
  pairs <- pairs[pairs$from != pairs$to, ]
  row <- seq_len(nrow(pairs))
  pairs$km <- 1 + abs(pairs$from - pairs$to)
  pairs$w <- 1 + row %% 3
  mean <- exp(2 + nodes$x[pairs$from] + cos(pairs$to)) / pairs$km
  pairs$y <- qpois((row * sqrt(2)) %% 1, mean)
  pairs[1:2] <- lapply(pairs[1:2], function(node) nodes$id[node])
  list(nodes = nodes, pairs = pairs, first = pairs[pairs$year == 2001, ])
}

# Fits with the fields that those above lack.
further_fits <- function() {
  net <- example_flows()
  years <- merge(net$nodes, list(year = 2001:2003))
  years$x <- years$x + cos(seq_len(nrow(years))) / 4
  shares <- plogis(outer(net$nodes$x, cos(1:9)) + sin(1:108))
  lung <- survival::lung
  list(
    flows = link_smooth(
      dyads(net$first, y, weights = w) ~ x +
        linear(x) +
        same(g) +
        linear(pair(log(km))) +
        offset(to(x)),
      net$nodes,
      family = gaussian
    ),
    panel = link_smooth(
      dyads(net$pairs, y, time = year) ~ x + g + pair(km),
      years
    ),
    bipartite = link_smooth(
      dyads(shares, bipartite = TRUE) ~ x | z,
      list(net$nodes[-1], data.frame(z = cos(1:9))),
      family = binomial
    ),
    masses = knn_cdf(pmax(stations - 20, 0) ~ mag + depth, quakes[1:300, ]),
    slopes = knn_linear(Ozone ~ ., airquality, na.action = na.exclude),
    curves = knn_survival(Surv(time, status) ~ age + ph.karno + sex, lung)
  )
}

# What can be asked of a fit besides its predictions. Each may be refused.
fit_questions <- function() {
  survives <- function(fit) inherits(fit, "knn_survival")
  questions <- list(
    summary = summary,
    coef = coef,
    confint = confint,
    anova = anova,
    drop1 = drop1,
    residuals = residuals,
    frame = model.frame,
    effects = function(fit) {
      do.call(average_effects, c(list(fit), if (survives(fit)) c(times = 300)))
    }
  )
  of_links <- list(
    ranef = ranef,
    known = function(fit) predict(fit, known = TRUE, se.fit = TRUE),
    top = function(fit) link_top(fit, 2),
    nodes = function(fit) link_cv(fit, folds = 3),
    pairs = function(fit) link_cv(fit, "pairs", 2),
    draws = function(fit) simulate(fit, seed = 1)
  )
  only_links <- function(ask) {
    function(fit) if (inherits(fit, "link_smooth")) ask(fit)
  }
  c(questions, lapply(of_links, only_links))
}

# The class of each answer, or the message of an error that is not a refusal.
answer_classes <- function(fit) {
  lapply(fit_questions(), function(ask) {
    tryCatch(
      class(suppressWarnings(suppressMessages(ask(fit)), "linksmooth_warning")),
      linksmooth_error = function(error) "refusal",
      error = function(error) c(error = conditionMessage(error))
    )
  })
}

# Those errors, among a named list of such answers, as one text.
foreign_answers <- function(answers) {
  answers <- unlist(answers)
  toString(paste(names(answers), answers)[endsWith(names(answers), ".error")])
}

predict_example <- function(fit, ...) {
  if (inherits(fit, "knn_survival")) {
    predict(fit, times = 300, interval = "confidence", ...)
  } else {
    predict(fit, interval = "confidence", ...)
  }
}

# Every place in a nested list, as indices for `[[`.
list_paths <- function(x, path = NULL) {
  inner <- if (is.list(x)) {
    lapply(seq_along(x), function(i) list_paths(.subset2(x, i), c(path, i)))
  }
  c(if (!is.null(path)) list(path), unlist(inner, recursive = FALSE))
}

# NULL if a call succeeds or is refused, and otherwise its error's message.
foreign_error <- function(code) {
  tryCatch(
    {
      utils::capture.output(suppressWarnings(suppressMessages(force(code))))
      NULL
    },
    linksmooth_error = function(error) NULL,
    error = conditionMessage
  )
}

# The outcome that a very narrow window finds for the pair with covariates `at`.
sharp_at <- function(formula, ..., at = 1:2) {
  fit <- link_smooth(formula, ..., bandwidth = 0.1, lambda = 0)
  c(predict(fit, list(x = at[1]), list(x = at[2])))
}

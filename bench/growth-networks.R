# The cases of growth.R for default link fits, on dense and sparse networks. The
# peers are given their table of pairs ready made. bam has no node effects here:
# they make it many times slower, and new nodes have no use for them.

telling_nodes <- function(n) {
  data.frame(x = runif(n), z = rnorm(n), g = factor(sample(3, n, TRUE)))
}

pair_table <- function(nodes, from, to) {
  data.frame(
    from = from,
    to = to,
    a = lapply(nodes, `[`, from),
    b = lapply(nodes, `[`, to),
    gap = abs(nodes$z[from] - nodes$z[to]),
    same = (nodes$g[from] == nodes$g[to]) + 0
  )
}

# Every ordered pair, with an outcome of each family.
telling_pairs <- function(nodes) {
  at <- which(diag(nrow(nodes)) == 0, arr.ind = TRUE)
  pairs <- pair_table(nodes, at[, 1], at[, 2])
  own <- sin(4 * nodes$x) + rnorm(nrow(nodes), sd = 0.4)
  eta <- own[pairs$from] + own[pairs$to] - pairs$gap / 2 + pairs$same / 2 - 1
  pairs$y <- rbinom(nrow(at), 1, plogis(eta))
  pairs$count <- rpois(nrow(at), exp(eta + 1))
  pairs$amount <- eta + rnorm(nrow(at))
  pairs$trials <- sample(10, nrow(at), TRUE)
  pairs$share <- rbinom(nrow(at), pairs$trials, plogis(eta)) / pairs$trials
  pairs
}

default_fit <- function(network, nodes, ...) {
  link_smooth(network ~ x + linear(gap(z)) + same(g), nodes, ...)
}

link_bam <- function(response, family, pairs, more = NULL, prior = NULL) {
  terms <- c("s(a.x, bs = 'cr')", "s(b.x, bs = 'cr')", "gap", "same", more)
  mgcv::bam(
    reformulate(terms, response),
    family,
    pairs,
    weights = prior,
    discrete = TRUE,
    nthreads = 2
  )
}

# A logistic regression, by default with an effect for each node.
link_feglm <- function(pairs, model = y ~ gap + same | from + to) {
  fixest::feglm(model, pairs, "binomial", nthreads = 2, notes = FALSE)
}

# The leading factors of a matrix of residuals, by a few power steps.
peer_factors <- function(left, rank = 4) {
  v <- matrix(rnorm(ncol(left) * rank), ncol = rank)
  for (step in 1:8) {
    v <- qr.Q(qr(as.matrix(crossprod(left, left %*% v))))
  }
  list(as.matrix(left %*% v), v)
}

# Node effects, and then factors of what they leave.
peer_known <- function(pairs, n) {
  model <- link_feglm(pairs)
  used <- fixest::obs(model)
  left <- sparseMatrix(
    pairs$from[used],
    pairs$to[used],
    x = residuals(model),
    dims = c(n, n)
  )
  effects <- lapply(fixest::fixef(model, notes = FALSE), function(x) {
    replace(rep(min(x), n), as.integer(names(x)), x)
  })
  list(slopes = coef(model), effects = effects, factors = peer_factors(left))
}

known_means <- function(model, pairs) {
  latent <- model$factors[[1]][pairs$from, ] * model$factors[[2]][pairs$to, ]
  plogis(
    model$effects$from[pairs$from] +
      model$effects$to[pairs$to] +
      model$slopes[["gap"]] * pairs$gap +
      model$slopes[["same"]] * pairs$same +
      rowSums(latent)
  )
}

# Scores every partner of each node in turn, and keeps the best ten.
peer_top <- function(model, nodes, links) {
  linked <- split(links$to, factor(links$from, seq_len(nrow(nodes))))
  g <- as.integer(nodes$g)
  vapply(
    seq_len(nrow(nodes)),
    function(i) {
      score <- model$effects$to +
        model$slopes[["gap"]] * abs(nodes$z - nodes$z[i]) +
        model$slopes[["same"]] * (g == g[i]) +
        model$factors[[2]] %*% model$factors[[1]][i, ]
      score[c(i, linked[[i]])] <- -Inf
      best <- which(score >= -sort.int(-score, partial = 10)[10])
      best[order(-score[best])[1:10]]
    },
    integer(10)
  )
}

network_cases <- function(n) {
  nodes <- telling_nodes(n)
  pairs <- telling_pairs(nodes)
  lazily(
    upper = pairs[pairs$from < pairs$to, ],
    years = cbind(rbind(pairs, pairs, pairs), year = gl(3, nrow(pairs))),
    yearly = transform(years, y = rbinom(length(y), 1, 0.05 + 0.8 * share)),
    panel = default_fit(dyads(yearly, y, time = year), nodes),
    panel_bam = link_bam("y", binomial, yearly, "year")
  )
  list(
    "binomial" = case(
      "bam",
      default_fit(dyads(pairs, y), nodes),
      link_bam("y", binomial, pairs)
    ),
    "poisson" = case(
      "bam",
      default_fit(dyads(pairs, count), nodes),
      link_bam("count", poisson, pairs)
    ),
    "gaussian" = case(
      "bam",
      default_fit(dyads(pairs, amount), nodes),
      link_bam("amount", gaussian, pairs)
    ),
    "Undirected" = case(
      "bam",
      default_fit(dyads(upper, y, directed = FALSE), nodes),
      link_bam("y", binomial, upper)
    ),
    "Weights" = case(
      "bam",
      default_fit(dyads(pairs, share, weights = trials), nodes),
      link_bam("share", binomial, pairs, prior = pairs$trials)
    ),
    "Bipartite" = case(
      "bam",
      link_smooth(
        dyads(pairs, y, absent = "missing", bipartite = TRUE) ~ x +
          linear(pair(gap)) +
          pair(same) |
          x,
        list(nodes, nodes)
      ),
      link_bam("y", binomial, pairs)
    ),
    "Gravity equation, with coef" = case(
      "fixest",
      coef(link_smooth(dyads(pairs, count) ~ linear(pair(gap)) + pair(same))),
      coef(fixest::fepois(count ~ gap + same | from + to, pairs, nthreads = 2))
    ),
    "No trend" = case(
      "bam, tensor",
      link_smooth(dyads(pairs, y) ~ x, nodes, trend = FALSE),
      mgcv::bam(y ~ te(a.x, b.x), binomial, pairs, discrete = TRUE)
    ),
    "Panel" = case(
      "bam",
      default_fit(dyads(yearly, y, time = year), nodes),
      link_bam("y", binomial, yearly, "year")
    ),
    "Panel, predict" = case(
      "bam",
      predict(panel, pairs = yearly[c("from", "to", "year")]),
      predict(panel_bam, yearly, "response")
    ),
    "Panel, summary, first call" = case(
      "bam",
      summary(afresh(panel)),
      summary(panel_bam)
    ),
    "dyads, print" = case(
      "Matrix",
      capture.output(dyads(pairs, count)),
      isSymmetric(sparseMatrix(pairs$from, pairs$to, x = pairs$count))
    )
  )
}

# The peers take the links and four times as many other pairs, drawn at random.
sparse_cases <- function(n) {
  nodes <- telling_nodes(n)
  own <- exp(sin(4 * nodes$x) + rnorm(n, sd = 0.7))
  draw <- function(count, ...) {
    pair_table(nodes, sample(n, count, TRUE, ...), sample(n, count, TRUE, ...))
  }
  lazily(
    offered = draw(10 * n, own),
    taken = runif(10 * n) < exp(offered$same / 2 - offered$gap / 3 - 0.5),
    links = unique(offered[taken & offered$from != offered$to, 1:2]),
    pairs = rbind(
      cbind(pair_table(nodes, links$from, links$to), y = 1),
      cbind(draw(4 * nrow(links)), y = 0)
    ),
    fit = default_fit(dyads(links, directed = TRUE), nodes),
    known = with_factors_kept(fit),
    bam = link_bam("y", binomial, pairs),
    latent = peer_known(pairs, n)
  )
  shift <- function() log(4 * nrow(links) / n^2)
  list(
    "Fit" = case(
      "bam",
      default_fit(dyads(links, directed = TRUE), nodes),
      link_bam("y", binomial, pairs)
    ),
    "Pairs" = case(
      "bam",
      predict(fit, pairs = links),
      plogis(predict(bam, pairs[pairs$y == 1, ]) + shift())
    ),
    "Pairs, errors" = case(
      "bam",
      predict(fit, pairs = links, se.fit = TRUE),
      predict(bam, pairs[pairs$y == 1, ], se.fit = TRUE)
    ),
    "Known nodes, first call" = case(
      "fixest, power steps",
      with_factors_kept(afresh(fit)),
      peer_known(pairs, n)
    ),
    "link_top" = case(
      "a partial sort for each node",
      link_top(known),
      peer_top(latent, nodes, links),
      n < 1e4
    ),
    "summary, first call" = case("bam", summary(afresh(fit)), summary(bam)),
    "average_effects" = case(
      "bam, delta method, on the sample",
      average_effects(fit),
      link_effects(bam, pairs),
      n < 1e4
    )
  )
}

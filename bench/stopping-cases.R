# The calls of stopping.R: some that are long, and some that are too large.

set.seed(1)
n <- 1e6
rows <- as_table(matrix(runif(6 * n), n))
rows[c("y", "z", "tied")] <- list(rnorm(n), rnorm(n), sample(3, n, TRUE))
rows$bent <- sin(4 * rows$x1) + rows$x2 * rows$x3 + rows$y / 3
by_k <- function(fit, formula, k = 5e4) fit(formula, rows, k)
all <- y ~ x1 + x2 + x3 + x4 + x5 + x6
bent <- update(all, bent ~ .)

# This has just more pairs than a result may hold.
net <- sparse_links(33000, 330000)
net$nodes$group <- factor(seq_len(nrow(net$nodes)) %% 1001)
edges <- data.frame(net$ends, year = sample(3, nrow(net$ends), TRUE))
ties <- dyads(edges[1:2], directed = FALSE)
yearly <- dyads(edges, 1, directed = FALSE, time = year)
grouped <- transform(rows[1:20000, ], group = factor(1:20000 %% 501))

lazily(
  ends = as.data.frame(matrix(sample(n, 20 * n, TRUE), ncol = 2)),
  links = dyads(ends, directed = TRUE),
  wide = link_smooth(links ~ x1 + x2, rows, 0.1),
  dense = dense_network(4000, 2),
  cdf = by_k(knn_cdf, y ~ x1 + x2),
  sparse = link_smooth(ties ~ x1 + x2 + linear(gap(x1)), net$nodes),
  known = with_factors_kept(sparse),
  panel = link_smooth(yearly ~ x1, net$nodes),
  small = dense_network(700, 1),
  drawn = with_factors_kept(link_smooth(small$y ~ x1, small$nodes)),
  curves = by_k(knn_survival, Surv(x2, y > 0) ~ x1),
  tuned = knn_cdf(bent, rows),
  by_group = knn_cdf(y ~ x1 + group, grouped, 50)
)

long <- alist(
  "dyads" = dyads(ends, directed = FALSE),
  "link_smooth, tuned" = link_smooth(links ~ x1 + x2, rows),
  "Links, grid" = predict(wide, rows[1:5000, ]),
  "Links, left-out pairs" = predict(
    wide,
    pairs = ends[1:1e5, ],
    se.fit = TRUE,
    loo = TRUE
  ),
  "Links, errors on 4,000 nodes" = predict(
    link_smooth(dense$y ~ ., dense$nodes, 1, "gaussian"),
    se.fit = TRUE
  ),
  "knn_search" = knn_search(rows[1:6], k = 50),
  "knn_cdf, tuned" = quantile(knn_cdf(all, rows)),
  "knn_linear" = predict(by_k(knn_linear, all)),
  "knn_survival" = predict(by_k(knn_survival, Surv(x2, y > 0) ~ x1), times = 1),
  "knn_copula, tied" = predict(
    by_k(knn_copula, cbind(y, z) ~ tied, 5),
    se.fit = TRUE,
    loo = TRUE
  ),
  "kernel_smooth" = quantile(kernel_smooth(all, rows, 5)),
  "knn_apply" = knn_apply(cdf, rows, weighted.mean),
  "link_experiment" = link_experiment(n = 5000)
)

long_new <- alist(
  "link_smooth" = link_smooth(ties ~ x1 + x2 + gap(x1), net$nodes),
  "Panel" = link_smooth(yearly ~ x1 + x2, net$nodes),
  "Known nodes" = with_factors_kept(afresh(sparse)),
  "link_top" = link_top(known, 100),
  "link_cv, nodes" = link_cv(sparse),
  "link_cv, pairs" = link_cv(sparse, "pairs"),
  "drop1, links" = drop1(sparse),
  "anova" = anova(sparse),
  "summary" = summary(sparse),
  "average_effects, links" = average_effects(sparse),
  "link_change" = link_change(sparse, transform(net$nodes, x1 = x1 / 2)),
  "Predictions with errors" = predict(
    sparse,
    net$nodes[1:3000, ],
    se.fit = TRUE
  ),
  "simulate" = simulate(drawn, 200),
  "knn_cdf" = knn_cdf(bent, rows),
  "knn_survival" = knn_survival(Surv(exp(bent), z > 0) ~ x1 + x2 + x3, rows),
  "kernel_smooth" = kernel_smooth(bent, rows),
  "fitted, rows" = fitted(tuned),
  "drop1, rows" = drop1(tuned),
  "average_effects, rows" = average_effects(tuned)
)

large <- alist(
  "All pairs of a million nodes" = fitted(wide),
  "2,000 values of a million distribution functions" = predict(
    cdf,
    type = "cdf",
    at = 1:2000
  ),
  "Their weights" = knn_weights(cdf),
  "1,000 neighbours of each row" = knn_search(rows[1:2], k = 1000),
  "Simulating a million nodes" = simulate_links(n)
)

large_new <- alist(
  "fitted" = fitted(sparse),
  "residuals, known nodes" = residuals(sparse, known = TRUE),
  "fitted, panel" = fitted(panel),
  "augment" = generics::augment(sparse),
  "model.frame" = model.frame(sparse),
  "simulate" = simulate(sparse),
  "link_top" = link_top(sparse, nrow(net$nodes)),
  "average_effects, all pairs" = average_effects(sparse, newdata = net$nodes),
  "1,001 levels in a trend" = link_smooth(ties ~ x1 + group, net$nodes),
  "average_effects, 501 levels" = average_effects(by_group, "group"),
  "survfit" = survfit(curves, rows)
)

# The cases of growth.R for calls on an existing link fit, against those on a
# peer's. growth-networks.R has the data and the peers' fits.

link_effects <- function(bam, pairs) {
  design <- function(rows) predict(bam, rows, "lpmatrix")
  both <- lapply(0:1, function(same) replace(pairs, "same", same))
  cbind(
    sapply(c("a.x", "b.x", "gap"), function(name) {
      100 * peer_effect(bam, design, pairs, nudged(pairs, name))
    }),
    peer_effect(bam, design, both[[1]], both[[2]])
  )
}

spline_model <- y ~ splines::ns(a.x, 4) + splines::ns(b.x, 4) + gap + same

log_loss <- function(y, mean) -mean(dbinom(y, 1, mean, log = TRUE))

# Each pair's mean from a regression without the folds of its two nodes.
peer_held_out <- function(pairs, folds, model = spline_model) {
  x <- model.matrix(model, pairs)
  ends <- list(pairs$from %% folds, pairs$to %% folds)
  groups <- do.call(pmin, ends) * folds + do.call(pmax, ends)
  mean <- numeric(nrow(pairs))
  for (at in split(seq_along(mean), groups)) {
    held <- c(ends[[1]][at[1]], ends[[2]][at[1]])
    kept <- !ends[[1]] %in% held & !ends[[2]] %in% held
    part <- fixest::feglm.fit(
      pairs$y[kept],
      x[kept, ],
      family = "binomial",
      nthreads = 2
    )
    mean[at] <- plogis(x[at, ] %*% coef(part))
  }
  mean
}

link_method_cases <- function(n) {
  nodes <- telling_nodes(n)
  pairs <- telling_pairs(nodes)
  new <- telling_nodes(n)
  lazily(
    network = dyads(pairs, y),
    fit = link_smooth(network ~ x + linear(gap(z)) + same(g), nodes),
    known = with_factors_kept(fit),
    bam = link_bam("y", binomial, pairs),
    feglm = link_feglm(pairs),
    latent = peer_known(pairs, n),
    grid = pair_table(new, rep(1:n, n), rep(1:n, each = n)),
    some = pairs[sample(nrow(pairs), nrow(pairs) / 10), ]
  )
  c(
    link_prediction_cases(environment()),
    link_test_cases(environment()),
    link_display_cases(environment())
  )
}

# These three take the `inputs` that link_method_cases() has made.
link_prediction_cases <- function(inputs) {
  with(inputs, {
    list(
      "New nodes" = case(
        "bam",
        predict(fit, new),
        predict(bam, grid, "response")
      ),
      "New nodes, interval" = case(
        "bam",
        predict(fit, new, interval = "confidence"),
        predict(bam, grid, "response", se.fit = TRUE)
      ),
      "Pairs" = case(
        "bam",
        predict(fit, pairs = some[1:2]),
        predict(bam, some, "response")
      ),
      "link_variance" = case(
        "bam",
        link_variance(fit, pairs = some[1:2]),
        predict(bam, some, "response", se.fit = TRUE)
      ),
      "Left-out nodes" = case(
        "fixest, for every two folds",
        predict(fit, loo = TRUE),
        peer_held_out(pairs, 5)
      ),
      "fitted" = case("bam's stored values", fitted(fit), fitted(bam)),
      "residuals" = case("bam", residuals(fit), residuals(bam, "response")),
      "Known nodes, first call" = case(
        "fixest, power steps",
        with_factors_kept(afresh(fit)),
        peer_known(pairs, n)
      ),
      "Known nodes" = case(
        "effects and factors by hand",
        predict(known, known = TRUE),
        known_means(latent, pairs)
      ),
      "Known nodes, interval" = case(
        "bam, with no node effects",
        predict(known, known = TRUE, interval = "confidence"),
        predict(bam, pairs, "response", se.fit = TRUE)
      ),
      "link_top" = case(
        "a partial sort for each node",
        link_top(known),
        peer_top(latent, nodes, pairs[pairs$y == 1, 1:2])
      ),
      "simulate" = case("rbinom", simulate(known, 10), {
        mean <- known_means(latent, pairs)
        at <- cbind(pairs$from, pairs$to)
        draw <- function() rbinom(length(mean), 1, mean)
        replicate(10, replace(matrix(NA, n, n), at, draw()), FALSE)
      })
    )
  })
}

link_test_cases <- function(inputs) {
  with(inputs, {
    list(
      "coef" = case("fixest", coef(fit), coef(feglm)),
      "vcov" = case("fixest, two-way", vcov(fit), vcov(feglm, "twoway")),
      "confint" = case(
        "fixest, two-way",
        confint(fit),
        confint(feglm, vcov = "twoway")
      ),
      "ranef" = case("fixest", ranef(fit), fixest::fixef(feglm, notes = FALSE)),
      "summary, first call" = case("bam", summary(afresh(fit)), summary(bam)),
      "anova" = case("bam with more curves", anova(fit), {
        more <- c("ti(a.x, b.x)", "s(gap, bs = 'cr', m = c(2, 0))")
        anova(link_bam("y", binomial, pairs, more))
      }),
      "drop1" = case("fixest, in three folds, for each term", drop1(fit), {
        without <- c(. ~ ., . ~ gap + same, . ~ . - gap, . ~ . - same)
        sapply(without, function(change) {
          model <- update(spline_model, change)
          log_loss(pairs$y, peer_held_out(pairs, 3, model))
        })
      }),
      "link_cv, nodes" = case(
        "fixest, for every two folds",
        link_cv(fit),
        log_loss(pairs$y, peer_held_out(pairs, 5))
      ),
      "link_cv, pairs" = case(
        "fixest and power steps, for each fold",
        link_cv(fit, "pairs"),
        tapply(seq_along(pairs$y), sample(5, n^2 - n, TRUE), function(i) {
          model <- peer_known(pairs[-i, ], n)
          log_loss(pairs$y[i], known_means(model, pairs[i, ]))
        })
      ),
      "average_effects" = case(
        "bam, delta method",
        average_effects(fit),
        link_effects(bam, pairs)
      ),
      "link_change" = case(
        "bam, delta method",
        link_change(fit, transform(nodes, x = 0.9 * x)),
        nrow(pairs) *
          peer_effect(
            bam,
            function(rows) predict(bam, rows, "lpmatrix"),
            pairs,
            transform(pairs, a.x = 0.9 * a.x, b.x = 0.9 * b.x)
          )
      ),
      "update, same tuning" = case(
        "bam, same smoothing",
        update(fit, tuning = fit$tuning),
        mgcv::bam(formula(bam), binomial, pairs, sp = bam$sp, discrete = TRUE)
      )
    )
  })
}

link_display_cases <- function(inputs) {
  with(inputs, {
    list(
      "print, glance, nobs, terms" = case(
        "bam",
        list(capture.output(fit), generics::glance(fit), nobs(fit), terms(fit)),
        list(capture.output(bam), nobs(bam), terms(bam))
      ),
      "tidy" = case("summary of bam", generics::tidy(fit), summary(bam)),
      "augment" = case(
        "bam, cbind",
        generics::augment(fit),
        cbind(pairs, fitted(bam), residuals(bam, "response"))
      ),
      "model.frame, weights" = case(
        "indexing",
        list(model.frame(fit), weights(fit)),
        pair_table(nodes, pairs$from, pairs$to)
      ),
      "plot" = case(
        "vis.gam",
        plot(fit),
        mgcv::vis.gam(bam, c("a.x", "b.x"), n.grid = 60, plot.type = "contour")
      ),
      "plot, se" = case("bam, image", plot(fit, "se"), {
        at <- expand.grid(a.x = 1:60 / 60, b.x = 1:60 / 60, gap = 1, same = 0)
        image(matrix(predict(bam, at, se.fit = TRUE)$se.fit, 60))
      }),
      "plot, terms" = case("bam", plot(fit, "terms"), plot(bam, pages = 1)),
      "plot, misfit" = case("bam on the residuals", plot(fit, "misfit"), {
        left <- cbind(pairs, left = residuals(bam, "response"))
        plot(mgcv::bam(left ~ te(a.x, b.x), data = left, discrete = TRUE))
      }),
      "plot, calibration" = case(
        "fixest, for every two folds",
        plot(fit, "calibration"),
        {
          mean <- peer_held_out(pairs, 5)
          bin <- findInterval(mean, quantile(mean, 1:9 / 10))
          plot(rowsum(cbind(mean, pairs$y), bin) / tabulate(bin + 1))
        }
      ),
      "autoplot" = case("bam, ggplot2", print(ggplot2::autoplot(fit)), {
        at <- expand.grid(a.x = 1:60 / 60, b.x = 1:60 / 60, gap = 1, same = 0)
        at$fit <- predict(bam, at)
        print(
          ggplot2::ggplot(at, ggplot2::aes(a.x, b.x, fill = fit)) +
            ggplot2::geom_raster()
        )
      })
    )
  })
}

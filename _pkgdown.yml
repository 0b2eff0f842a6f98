destination: site
template:
  bootstrap: 5
reference:
  - title: The package
    contents: [linksmooth-package, reexports]
  - title: Link regression
    contents:
      - link_smooth
      - dyads
      - summary.link_smooth
      - predict.link_smooth
      - link_top
      - link_cv
      - simulate.link_smooth
      - coef.link_smooth
      - model.frame.link_smooth
      - airports
  - title: Nearest neighbours
    contents:
      - knn_cdf
      - predict.knn_cdf
      - knn_linear
      - knn_survival
      - knn_copula
      - knn_weights
      - knn_search
      - kernel_smooth
  - title: Effects and tests
    contents:
      - average_effects
      - link_change
      - anova.link_smooth
      - drop1.link_smooth
      - drop1.knn_fit
  - title: Plots and tables
    contents: [plot.linksmooth_fit, tidiers, augment.knn_fit, nearest_neighbor_linksmooth]
  - title: Theory and simulation
    contents: [bw_schedule, link_rates, knn_bound, simulate_links, link_experiment]
articles:
  - title: Articles
    navbar: ~
    contents: [linksmooth, flights, link-variance, neighbour-processes, methods]

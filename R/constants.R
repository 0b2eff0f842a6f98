# The constants that affect a link fit's result, each with its reason. Those
# that trade bias for variance were chosen on the scorecard. Variances and sizes
# are on the link scale, where a Gaussian outcome has a standard deviation of 1.

constants <- list(
  # The engine: see Control and Model in src/model/fit.h.
  engine = list(
    # Fits need three to six rounds, so these only bound the time.
    rounds = 20,
    steps = 6,
    # An update of the variances is cheaper than a pass over the pairs.
    updates = 3,
    # Estimates end within about a sixth of a standard error of their optimum.
    tolerance = 0.03,
    precision = 0.01,
    # Weights that are off by less than this share give nearly the same errors.
    drift = 0.3,
    # A node variance that is estimated at zero is not known to be zero. This
    # keeps it about one of its own errors above.
    prior_levels = 0.25,
    # Under Student's t, a hub is not credited to the covariates that happen to
    # set it apart.
    tails = 5,
    # Every node keeps half a say, so that a few hubs which a covariate does
    # mark are still found.
    most_stretch = 2
  ),
  # The additive fit only weighs the covariates, and starts the whole one.
  rough = list(tolerance = 0.3, precision = 0.1, drift = 1),
  # Tests need scores of zero, and their theory has normal effects.
  exact = list(steps = 30, tolerance = 1e-3, precision = 1e-6, tails = Inf),
  # Outcomes with no noise at all are given this much.
  least_dispersion = 1e-10,

  # The priors. An unshrunk coefficient has this variance for each standard
  # deviation of its term, which keeps it finite if it separates the outcomes.
  unshrunk_variance = 1e4,
  # A block's log variance is centred here: lower for a gap, which most
  # covariates lack, and higher for a curve that the formula asks for.
  centre = c(tried = -5, compared = -6, asked = -3),
  # The standard deviations of its parts. Most of the doubt is whether a
  # covariate matters at all, so its blocks stand or fall together.
  pooling = c(kind = 1.5, variable = 4, own = 0.7),
  # The node variances start at a typical size.
  first_variance = 0.1,

  # The bases. A curve has this many functions, enough for three waves.
  curve = 8,
  # The curves of many covariates share this many, since the time goes with the
  # cube of the columns.
  curve_columns = 200,
  # Columns times node effects stay near these, which bounds the memory.
  cells = c(curves = 1.2e7, surface = 6e6),
  # A curve is straight between this many knots. That follows a whole sine wave
  # to a thousandth of its height.
  knots = 62,
  # They come from this many quantiles, and a gap's from so many at each end.
  quantiles = c(own = 256, gap = 48),
  # Values that agree to this many digits of their range differ by rounding.
  tied_digits = 7,
  # Beyond the data a function goes on as a line for this share of their range,
  # and is then level. An unshrunk line goes on as far as anyone would ask.
  reach = c(shrunk = 0.25, unshrunk = 1e3),
  # Distances are on a log scale above this share of their mean. Among more
  # nodes than this, links can be felt at ever smaller ones.
  near = c(share = 0.2, nodes = 500),

  # The surface. Its kernel has this range, in the nodes' root mean square
  # distance. A test must see a bump that is a fifth of a covariate's range.
  range = c(fitted = 0.8, tested = 0.4),
  # The kernel in which all covariates count alike has this share. With more,
  # idle covariates cost more; with less, pure interactions go unseen.
  alike = 0.2,
  # Its functions are found on this many nodes, and end where an eigenvalue is
  # this share of the first.
  surface_anchors = 64,
  least_size = 1e-4,
  # So many act at each end, in products, and on each term of the pair, and so
  # many lines have products. More cost time and gain nothing.
  functions = c(ends = 24, products = 8, tilts = 5, lines = 3),

  # A new pair's chance is averaged over `draws` node effects within `reach`
  # standard deviations, at `knots` out to a `logit` beyond which the change is
  # level.
  marginal = list(draws = 65, reach = 8, knots = 64, logit = 8),
  # An amount that is not a count is Poisson above this skewness.
  skewness = 3,
  # A correction could overshoot to a mean with an infinite loss. It keeps this
  # share of the first estimate's distance from each bound of the family.
  kept_off_bounds = 1 / 8,

  # The smoothers. A window suffers from each covariate, so it leaves out those
  # below this share of the greatest size, and numbers beyond the strongest few.
  least_share = 0.25,
  numbers = 6,
  # A plane's time goes with the square of the numbers.
  plane_numbers = 2,
  # The search starts from these multiples of a rule-of-thumb width, with this
  # weight for another level and this ridge for slopes.
  widths = c(2, 1, 0.5, 0.25),
  other_level = 0.25,
  ridge = 0.001,
  # The local step has this many pseudo-pairs: it expects corrections of about a
  # third.
  local_prior = 10,
  # The prior mean and standard deviation of its share, and of the plain
  # smoother's. The latter mean is divided by the number of terms at an end.
  local_share = c(0.05, 0.2),
  blend = c(0.9, 0.2),
  # Nodes cannot be left out of a network with fewer.
  fewest_nodes = 5,
  # `loo = TRUE` fits again without a tenth of the nodes at each end of a pair.
  folds = 10,

  # Intervals. Tuning balances bias and variance, so a tuned estimate is off by
  # about this many standard errors.
  bias = 1.2,
  # A smoother is compared with one of at most this relative width.
  rougher = 0.5,
  # Noise explains this many times the variance of their difference. With less,
  # the rough one's own noise would widen most intervals.
  explained = 3,
  # A contrast in a panel keeps this share of the variance of independent times.
  least_dependence = 0.01,

  # Smoothers on many nodes: see link-bins.R.
  bins = list(
    # A fitted smoother has this many bins at each end.
    fitted = 512,
    # A search has this many for the square root of the nodes, up to as many.
    searched = 8,
    # Each combination of levels gets this many, if it has the nodes. Categories
    # are left out, the weakest first, while there are more combinations than
    # this.
    per_group = 3,
    groups = 256
  ),

  # Interpolation between bins: see link-anchors.R.
  anchors = list(
    # A query uses this many anchors for each number, and this many besides.
    per_number = 2,
    besides = 1,
    most = 9,
    # Another level is as far away as this, squared, in bandwidths.
    other_level = 1e6,
    # A direction in which the anchors spread less than this share of their
    # distance gives no slope.
    ridge = 0.01
  ),

  # Sparse networks: see network-zeros.R.
  zeros = list(
    # All zeros are kept up to this many, or this many for each other pair.
    all_up_to = 1e6,
    all_per_listed = 10,
    # A sample has this many for each other pair, within these limits, and at
    # least this many for each node.
    per_listed = 4,
    limits = c(5e5, 2e6),
    per_node = 2,
    # Two nodes are `close` in a covariate if they are within this share of its
    # ranks. If close pairs are `excess` times as common among links as among
    # all pairs, more zeros are drawn among them. That is judged on so many
    # pairs.
    close = 0.01,
    excess = 3,
    judged_on = 5e4
  ),

  # Effects: see effects-model.R.
  effects = list(
    # A curve's effect is from the first of these quantiles to the second.
    shown = c(0.1, 0.9),
    # The test of a curve takes its line and this many bends, whatever the data
    # made of them, so that choosing the curve does not bias the test.
    tested_bends = 2,
    # An effect that keeps this share of its prior variance is not identified.
    unidentified = 0.01,
    # Zeros are separated if they get less than this share of the fitted total.
    stray = 0.01,
    # Tests keep this many degrees of freedom, however few nodes there are.
    least_freedom = 2,
    # A term is estimated within effects that leave this share of its variation.
    # Less is more often an error of measurement than a change.
    real_share = 1e-3,
    # With fewer times, the correction of a logit's effects of pairs fails.
    least_times = 4,
    # Less than this share is rounding.
    absorbed = 1e-9,
    # A mean this far out on the link scale is at its bound, to 13 digits.
    settled = 30,
    # No data move a coefficient with this prior variance.
    held_variance = 1e-30,
    # Scores within effects need the weights of the final estimates.
    drift = 0.02,
    # An effect with less information is all but infinite, and biases nothing.
    least_information = 0.01,
    # The chance that summary() names any idle gap or match as added.
    added = 0.01
  ),

  # Average slopes: see effects-moves.R.
  slopes = list(
    # A curve is a function of its values' ranks, so it is rough between close
    # values. Its slope is read from a parabola through three points on it,
    # which are this share of the ranks apart, and at least this many values. A
    # chord would be too flat where the curve steepens at one end, as a
    # logarithm does.
    reach = 0.02,
    values = 6,
    # The term moves along that slope by this share of its range.
    step = 1e-5,
    # A bend that is freed keeps this prior variance, in case nothing identifies
    # it.
    bend_variance = 0.1
  ),

  # Known nodes: see known.R.
  known = list(
    # A fifth of the pairs is held out, up to this many times, until so many
    # pairs have been.
    folds = 5,
    most_folds = 3,
    enough_held = 5000,
    # The prior precision of the shift, of the share about 1, and of the mirror.
    stacking = c(100, 10, 1),
    # Their regression takes this many Newton steps, none longer than 1.
    stacking_steps = 10
  ),

  # Their latent factors: see known-factors.R.
  factors = list(
    # Each node has the first number of factors, or above `many_pairs` the
    # second. Their cost is quadratic, and the later ones are nearly always
    # shrunk away.
    rank = c(12, 6),
    many_pairs = 1e5,
    # The ridge is tried at these shares of the least that leaves no factor at
    # all, until the held-out loss has risen twice.
    ridges = 0.65^(1:10),
    # The alternating steps for each ridge, and for the final fit.
    steps = c(3, 8),
    # Factors start at about this size.
    first_size = 0.05,
    # No Newton step moves a node's factors further than this.
    longest_step = 1,
    # The steps of the power method that finds the least ridge.
    power_steps = 8
  )
)

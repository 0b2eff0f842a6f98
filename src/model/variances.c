/* The variances, by the update of Fellner and Schall, and the dispersion.
 *
 * At the optimum a block's |beta|^2 / tau equals its degrees of freedom, and
 * the update multiplies tau by their ratio. It is made on the working linear
 * model, so it takes no pass over the rows. */
#include "fit.h"

/* A log variance moves by at most this in one update, and stays in this range.
 */
static const double LONGEST_STEP = 3, LEAST_LOG = -28, MOST_LOG = 14;

/* Less than this is rounding, in degrees of freedom. */
static const double LEAST_FREEDOM = 1e-9;

/* The columns may use up at most this share of the freedom that the effects
 * leave to the residuals. */
static const double MOST_USED = 0.8;

/* A set's update is quickened by taking at most this share of what its effects
 * show, and half as much if they are worth only so many exact levels. */
static const double MOST_TAKEN = 0.8, HALF_SURE = 50;

/* (a - b) / log(a / b). */
static double logarithmic_mean(double a, double b) {
  return fabs(a - b) < 1e-6 * b ? b : (a - b) / log(a / b);
}

/* One Newton step in the log variances. Its curvature is the one under which,
 * with no pooling, that step is the update above. */
static void update_blocks(Host *host, Fit *fit, const double *beta) {
  const Model *const model = fit->model;
  const int64_t blocks = model->blocks, size = padded(blocks);
  double *const squares = ALLOCATE(host, size, double);
  double *const freedom = ALLOCATE(host, size, double);
  double *const step = ALLOCATE(host, size, double);
  double *const theta = RESERVE(host, size, double);
  double *const curvature = ALLOCATE(host, size * size, double);
  double *const root = RESERVE(host, size * size, double);
  for (int64_t c = 0; c < model->width; c++) {
    const double own = column_freedom(fit, c);
    squares[model->block[c] - 1] += beta[c] * beta[c] * fit->precision[c];
    freedom[model->block[c] - 1] += own;
    fit->used += own;
  }
  for (int64_t b = 0; b < blocks; b++) {
    theta[b] = log(fit->variance[b]);
  }
  for (int64_t b = 0; b < size; b++) {
    double *const row = curvature + b * size;
    if (b >= blocks || !model->learnt[b]) {
      row[b] = 1;
      continue;
    }
    const double seen = squares[b] + LEAST_FREEDOM;
    const double expected = freedom[b] + LEAST_FREEDOM;
    step[b] = seen - expected;
    for (int64_t k = 0; k < blocks; k++) {
      if (model->learnt[k]) {
        row[k] = 2 * model->pooling[b * blocks + k];
        step[b] -= row[k] * (theta[k] - model->centre[k]);
      }
    }
    row[b] += logarithmic_mean(seen, expected);
  }
  inverse_root(curvature, size, root);
  times_inverse(root, size, step, squares);
  for (int64_t b = 0; b < blocks; b++) {
    if (model->learnt[b]) {
      fit->variance[b] =
          exp(clamp(theta[b] + clamp(step[b], -LONGEST_STEP, LONGEST_STEP),
                    LEAST_LOG, MOST_LOG));
    }
  }
}

typedef struct {
  const Fit *fit;
  const Set *set;
  const double *effect;
  Couple unit; /* the root of the set's variance */
} Levels;

/* What a level adds to its set's update. In units in which the set's variance
 * is 1, it shows u u' / stretch, and the model expects its degrees of freedom.
 */
enum {
  SEEN = 0,
  EXPECTED = 3,
  SQUARED = 6,
  SPREAD = 9,
  INFORMATION = 12,
  LEVEL_SUMS = 14
};

static void add_couple(double *sum, double factor, Couple x) {
  sum[0] += factor * x.a;
  sum[1] += factor * x.b;
  sum[2] += factor * x.ab;
}

static Couple mean_couple(const double *sum, double count) {
  return (Couple){sum[0] / count, sum[1] / count, sum[2] / count};
}

/* `fitted` is the variance of P beta at the level. */
static void add_level(const Levels *job, int64_t level, Couple fitted,
                      double *sum) {
  const Set *const set = job->set;
  const Level known = level_at(set, job->fit->information, level);
  const Couple weight = level_weight(known);
  const Couple left = plus_couple(weight, -1, sandwich(weight, fitted));
  const double stretch = set->stretch[level], tails = job->fit->model->tails;
  const Twins pull = level_pull(set, job->effect, level);
  const Couple seen = outer_twins(times_twins(job->unit, pull));
  const Couple expected = sandwich(job->unit, left);
  add_couple(sum + SEEN, stretch, seen);
  add_couple(sum + EXPECTED, stretch, expected);
  add_couple(sum + SQUARED, stretch * stretch,
             sandwich(expected, (Couple){1, 1, 0}));
  add_couple(sum + SPREAD, stretch * stretch, plus_couple(seen, -1, expected));
  add_couple(sum + SPREAD, stretch, (Couple){1, 1, 0});
  sum[INFORMATION] += known.information.a;
  sum[INFORMATION + 1] += known.information.b;
  if (tails < INFINITY) {
    const double wanted = (tails + stretch * stretch * trace(seen)) /
                          (tails + stretch * trace(expected));
    set->stretch[level] = lesser(wanted, job->fit->model->most_stretch);
  }
}

static void take_levels(const void *context, const Run *run) {
  const Levels *const job = context;
  const Fit *const fit = job->fit;
  const Set *const set = job->set;
  const int64_t stride = fit->stride, apart = padded(run->count) * stride;
  for (int twin = 0; twin <= set->twins; twin++) {
    multiply(fit->shares + twin_row(set, twin, run->first) * stride, stride,
             run->count, square(fit->root, stride, UPPER),
             run->room + twin * apart);
  }
  for (int64_t i = 0; i < run->count; i++) {
    const double *const a = run->room + i * stride, *const b = a + apart;
    const Couple fitted = {simd->dot(a, a, stride),
                           set->twins ? simd->dot(b, b, stride) : 0,
                           set->twins ? simd->dot(a, b, stride) : 0};
    add_level(job, run->first + i, fitted, run->sum);
  }
}

/* With no information left, as under separation, a variance would run off. */
static int is_usable(Couple variance) {
  return variance.a > 0 && trace(variance) < exp(MOST_LOG) &&
         determinant(variance) > exp(LEAST_LOG) * variance.a * variance.b;
}

/* The same update for a 2 x 2 variance, in units in which that is 1. */
static void update_set(Host *host, Fit *fit, Set *set, const double *effect) {
  const int64_t twins = 1 + set->twins, stride = fit->stride;
  if (set->fixed) {
    for (int64_t i = 0; i < twins * set->levels; i++) {
      fit->used += fit->information[set->first + i] > 0;
    }
    return;
  }
  const Couple unit = root_couple(set->variance);
  const Levels job = {fit, set, effect, unit};
  const Rows levels = {.count = set->levels};
  const double count = (double)set->levels;
  double sum[LEVEL_SUMS] = {0};
  run_pass(host,
           &(Pass){&levels, NULL, take_levels, &job,
                   twins * padded(min_count(RUN, set->levels)) * stride,
                   LEVEL_SUMS, (double)(twins * stride * stride) / 32},
           sum);
  fit->used += trace(mean_couple(sum + EXPECTED, 1));
  const double prior = fit->model->prior_levels + LEAST_FREEDOM;
  const Couple noise = {count / sum[INFORMATION],
                        set->twins ? count / sum[INFORMATION + 1] : 1, 0};
  Couple seen = plus_couple(mean_couple(sum + SEEN, 1), prior,
                            sandwich(inverse_couple(unit), noise));
  Couple expected = mean_couple(sum + EXPECTED, 1);
  /* Where each level says little the update is slow. Taking the same from both
   * sides of the ratio turns it toward Fisher's scoring. */
  const Couple slack = plus_couple(expected, -1, mean_couple(sum + SQUARED, 1));
  const double size =
      largest_eigenvalue(sandwich(inverse_couple(root_couple(seen)), slack));
  const double sure = trace(mean_couple(sum + SQUARED, 1));
  const double taken =
      MOST_TAKEN / greater(size, MOST_TAKEN) * sure / (sure + HALF_SURE);
  seen = plus_couple(seen, -taken, slack);
  expected = plus_couple(plus_couple(expected, -taken, slack), prior,
                         (Couple){1, 1, 0});
  const Couple variance =
      sandwich(unit, sandwich(inverse_couple(root_couple(expected)), seen));
  const Couple spread = fit->model->tails < INFINITY
                            ? sandwich(unit, mean_couple(sum + SPREAD, count))
                            : variance;
  if (is_usable(variance) && is_usable(spread)) {
    set_variance(set, variance);
    set->spread = spread;
  }
}

void update_variances(Host *host, Fit *fit) {
  const Block *const mark = host->blocks;
  const int64_t size = fit->stride + fit->model->rows.effects;
  double *const slope = RESERVE(host, size, double);
  double *const mode = RESERVE(host, size, double);
  penalised_slope(fit, slope);
  newton_step(host, fit, slope, mode);
  simd->add_multiple(mode, 1, fit->value, size);
  /* The sides' constants are one parameter. */
  fit->used = (double)min_count(1 - fit->model->sides, 0);
  update_blocks(host, fit, mode);
  for (int k = 0; k < fit->sets; k++) {
    update_set(host, fit, fit->set + k, mode + fit->stride);
  }
  host_release(host, mark);
}

/* The mean over the rows of 1 - leverage, from their effects alone, and that
 * mean weighted by their variances. They differ where a few large counts have
 * their nodes' effects to themselves. */
static Twins residual_shares(Host *host, const Fit *fit, double total) {
  const Block *const mark = host->blocks;
  const Rows *const rows = &fit->model->rows;
  const double *const variance = fit->score.variance;
  double *const doubt = ALLOCATE(host, rows->effects, double);
  simd->add_multiple(doubt, 1 / fit->dispersion, fit->score.information,
                     rows->effects);
  for (const Set *set = fit->set; set < fit->set + fit->sets; set++) {
    for (int64_t level = 0; level < set->levels; level++) {
      const Couple own = level_posterior(level_at(set, doubt, level));
      put_twins(set, doubt, level,
                (Twins){own.a / fit->dispersion, own.b / fit->dispersion});
    }
  }
  Twins fitted = {0, 0};
  for (int64_t i = 0; i < fit->model->outcomes.listed; i++) {
    double odds = 0;
    for (int k = 0; k < rows->indexes; k++) {
      const double own = variance[i] * doubt[effect_at(rows, k, i)];
      odds += own / greater(1 - own, LEAST_FREEDOM);
    }
    fitted.a += odds / (1 + odds);
    fitted.b += odds / (1 + odds) * variance[i];
  }
  host_release(host, mark);
  return (Twins){1 - fitted.a / fit->model->observed, 1 - fitted.b / total};
}

/* The squared residuals' sum over what it would be at dispersion 1, times the
 * factor by which summing the residuals of each series first would raise it. */
void update_dispersion(Host *host, Fit *fit) {
  const Model *const model = fit->model;
  const double *const residual = fit->score.residual;
  const double *const variance = fit->score.variance;
  const double *const weight = model->outcomes.weight;
  const int64_t count = model->rows.count, listed = model->outcomes.listed;
  double low = 0, high = 0, squares = simd->dot(residual, residual, listed);
  double expected = simd->dot(weight, variance, listed);
  for (int64_t i = listed; i < count; i++) {
    squares += residual[i] * residual[i] / weight[i];
    expected += variance[i];
  }
  fit->dependence = 1;
  if (model->series != NULL && squares > 0) {
    simd->fill(fit->by_series, 0, model->serieses);
    for (int64_t i = 0; i < count; i++) {
      fit->by_series[model->series[i] - 1] += residual[i];
    }
    const double alike =
        simd->dot(fit->by_series, fit->by_series, model->serieses) -
        simd->dot(residual, residual, count);
    fit->dependence += greater(alike / squares, 0);
  }
  const double total = simd->extent(variance, variance, count, &low, &high);
  if (!model->certain) {
    const Twins share = residual_shares(host, fit, total);
    const double left = 1 - fit->used * fit->dependence / model->observed;
    expected = squares / greater(share.b, LEAST_FREEDOM) /
               greater(left / greater(share.a, LEAST_FREEDOM), 1 - MOST_USED);
  }
  fit->noise = greater(expected / total, model->least_dispersion);
  fit->dispersion = fit->noise * fit->dependence;
}

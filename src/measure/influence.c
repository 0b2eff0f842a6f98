/* The infinitesimal jackknife for curves: the sum of each row's squared weight
 * times its squared influence.
 *
 * At a step, a row at risk has the martingale increment m = (dN - h) / n, for
 * the hazard h and the weight n at risk. Its influence on log S is -b, where b
 * sums m / (1 - h). On an area or an incidence A it is a - A b, where a sums
 * A m / (1 - h), and for an incidence also S times the cause's own m. On the
 * cause's hazard it is c, the sum of that m.
 *
 * All spared rows gain alike, so the squares are updated through sums over the
 * risk set, and a row is visited only when it enters and when it leaves. */
#include "curve.h"

enum { B, A, C, PARTS };

typedef struct {
  double part[PARTS];
} Influence;

/* Rows whose squared weights sum to `size`, with their influences' sum. */
typedef struct {
  double size;
  Influence sum;
} Group;

static void add_to(Influence *sum, double factor, const Influence *x) {
  for (int j = 0; j < PARTS; j++) {
    sum->part[j] += factor * x->part[j];
  }
}

static Influence increment(const Instant *now, const Step *step, int incidence,
                           int event, int wanted) {
  const double risk = now->spared + now->events;
  const double b =
      now->spared > 0 ? (event - now->events / risk) / now->spared : 0;
  const double c = (wanted - now->wanted / risk) / risk;
  return (Influence){
      {b, step->area * b + incidence * step[-1].survival * c, c}};
}

/* How much the group's sum of products of two parts grows by a `gain`. */
static double growth(const Group *group, const Influence *gain, int j, int k) {
  return group->sum.part[j] * gain->part[k] +
         gain->part[j] * (group->sum.part[k] + group->size * gain->part[k]);
}

static void grow_squares(const Group *group, const Influence *gain,
                         Step *squares) {
  squares->greenwood[0] += growth(group, gain, B, B);
  squares->greenwood[1] += growth(group, gain, A, B);
  squares->greenwood[2] += growth(group, gain, A, A);
  squares->hazard_variance += growth(group, gain, C, C);
}

/* `spared` is the influence of a row that has been at risk from the start, and
 * `entry` what that was when each row entered. */
typedef struct {
  const Risk *risk;
  Influence spared, *entry;
  Group at_risk;
  int64_t entered;
} Sweep;

static void enter_before(Sweep *sweep, double time) {
  const Risk *const risk = sweep->risk;
  for (; sweep->entered < risk->rows->count &&
         (risk->entering == NULL || risk->entering[sweep->entered].key < time);
       sweep->entered++) {
    const int64_t i =
        risk->entering ? risk->entering[sweep->entered].id : sweep->entered;
    sweep->entry[i] = sweep->spared;
    sweep->at_risk.size += risk->rows->weight[i] * risk->rows->weight[i];
  }
}

/* Takes row i from the risk set, and returns it as a group. */
static Group leave(Sweep *sweep, int64_t i) {
  const double weight = sweep->risk->rows->weight[i];
  Group own = {weight * weight, {{0}}};
  add_to(&own.sum, own.size, &sweep->spared);
  add_to(&own.sum, -own.size, sweep->entry + i);
  sweep->at_risk.size -= own.size;
  add_to(&sweep->at_risk.sum, -1, &own.sum);
  return own;
}

void use_influences(const Risk *risk, int incidence, Step *table) {
  const Neighbourhood *const rows = risk->rows;
  Sweep sweep = {
      .risk = risk,
      .entry = (Influence *)scratch_array(rows, RISK_ARRAYS + STEP_ARRAYS)};
  Step squares = {0};
  for (int64_t first = 0; first < rows->count;) {
    const Instant now = instant_from(risk, first);
    enter_before(&sweep, now.time);
    for (; first < now.end; first++) {
      const int64_t i = risk->sorted[first].id;
      const Group own = leave(&sweep, i);
      if (now.events > 0) {
        const Influence gain = increment(
            &now, table, incidence, risk->status[i] != 0, is_wanted(risk, i));
        grow_squares(&own, &gain, &squares);
      }
    }
    if (now.events > 0) {
      const Influence gain = increment(&now, table, incidence, 0, 0);
      grow_squares(&sweep.at_risk, &gain, &squares);
      add_to(&sweep.at_risk.sum, sweep.at_risk.size, &gain);
      add_to(&sweep.spared, 1, &gain);
      for (int j = 0; j < 3; j++) {
        table->greenwood[j] = squares.greenwood[j];
      }
      table->greenwood[0] = greater(table->greenwood[0], 0);
      table++->hazard_variance = greater(squares.hazard_variance, 0);
    }
  }
}

#include "curve.h"
#include "../simd/simd.h"

/* With no events, only the time and the area move. */
static inline Step step_after(const Step *last, Instant now, double n_eff) {
  const double per_risk = 1 / greater(now.spared + now.events, 1e-300);
  const double rate = now.events * per_risk, wanted = now.wanted * per_risk;
  const double increment = now.spared > 0 ? rate / (now.spared * n_eff) : 0;
  const double area = area_until(last, now.time);
  return (Step){now.time,
                last->survival * (now.events > 0 ? now.spared * per_risk : 1),
                area,
                {last->greenwood[0] + increment,
                 last->greenwood[1] + increment * area,
                 last->greenwood[2] + increment * area * area},
                last->hazard + wanted,
                last->hazard_variance + wanted * per_risk / n_eff};
}

static Step *table_of(const Neighbourhood *rows, int64_t which) {
  return (Step *)scratch_array(rows, RISK_ARRAYS + which * STEP_ARRAYS) + 1;
}

static Curve empty_curve(Step *table) {
  table[-1] = (Step){.survival = 1};
  return (Curve){.head = table};
}

/* `step` is the state at the last time, whether or not that had an event. */
static inline void add_instant(Curve *curve, Step *table, Step *step,
                               Instant now, double n_eff) {
  table[curve->steps] = *step = step_after(step, now, n_eff);
  curve->heads = curve->steps += now.events > 0;
  curve->last_time = now.time;
}

/* Fills table `which`, with `absent` less weight in every risk set. */
static Curve fill_table(const Risk *risk, int64_t which, double absent) {
  const Neighbourhood *const rows = risk->rows;
  Step *const table = table_of(rows, which);
  Curve curve = empty_curve(table);
  Step step = table[-1];
  for (int64_t first = 0; first < rows->count;) {
    Instant now = instant_from(risk, first);
    now.spared -= absent;
    add_instant(&curve, table, &step, now, rows->n_eff);
    first = now.end;
  }
  return curve;
}

static Curve fill_from_grid(const Request *request, const Neighbourhood *rows) {
  Instant instant[LONGEST_GRID + 1];
  tally_instants(rows, request->cause, request->grid, instant);
  Step *const table = table_of(rows, 0);
  Curve curve = empty_curve(table);
  Step step = table[-1];
  for (int at = 0; at <= request->grid; at++) {
    if (instant[at].events > 0) {
      add_instant(&curve, table, &step, instant[at], rows->n_eff);
    }
  }
  return curve;
}

Curve curve_make(const Request *request, const Neighbourhood *rows,
                 int incidence) {
  const int tallied = request->grid > 0 && !request->errors;
  const Risk risk = tallied ? (Risk){0} : risk_make(rows, request->cause);
  Curve curve =
      tallied ? fill_from_grid(request, rows) : fill_table(&risk, 0, 0);
  curve.n_eff = rows->n_eff;
  curve.irregular = risk.entering != NULL || rows->sample->weight != NULL;
  curve.at = request_at(request, rows);
  Step *const table = table_of(rows, 0);
  for (int64_t s = 0; incidence && s < curve.steps; s++) {
    const Step *const last = table + s - 1;
    table[s].area =
        last->area + last->survival * (table[s].hazard - last->hazard);
  }
  if (request->errors && (incidence || rows->sample->weight != NULL)) {
    use_influences(&risk, incidence, table);
  }
  return curve;
}

/* Carries `joint` on, as a table goes from `from` to `to`. */
static Step splice(const Step *joint, const Step *from, const Step *to) {
  const double scale = joint->survival / from->survival;
  const double shift = joint->area - scale * area_until(from, joint->time);
  double sums[3];
  for (int j = 0; j < 3; j++) {
    sums[j] = to->greenwood[j] - from->greenwood[j];
  }
  return (Step){
      to->time,
      scale * to->survival,
      shift + scale * to->area,
      {joint->greenwood[0] + sums[0],
       joint->greenwood[1] + shift * sums[0] + scale * sums[1],
       joint->greenwood[2] + shift * (shift * sums[0] + 2 * scale * sums[1]) +
           scale * scale * sums[2]},
      joint->hazard + (to->hazard - from->hazard),
      joint->hazard_variance + (to->hazard_variance - from->hazard_variance)};
}

Step step_at(const Curve *curve, int64_t number) {
  const int64_t later = number - curve->heads - curve->falls;
  return number < curve->heads ? curve->head[number]
         : later < 0
             ? curve->joint
             : splice(&curve->joint, curve->tail - 1, curve->tail + later);
}

Step step_until(const Curve *curve, double time) {
  const int64_t joined = curve->heads + curve->falls;
  if (curve->tail == NULL || time < curve->joint.time) {
    return curve
        ->head[count_through(curve->head, sizeof(Step), curve->heads, time) -
               1];
  }
  return step_at(curve, joined - 1 +
                            count_through(curve->tail, sizeof(Step),
                                          curve->steps - joined, time));
}

void read_without(const Request *request, Neighbourhood *twins,
                  double *const *result, CurveReader *read) {
  /* Whole subjects, so that a risk set can be emptied exactly. */
  simd->fill(twins->weight, 1, twins->count);
  twins->n_eff = 1;
  const Risk risk = risk_make(twins, 0);
  const Curve all = fill_table(&risk, 0, 0), fewer = fill_table(&risk, 1, 1);
  const int64_t last = twins->count - 1;
  for (int64_t first = 0, before = 0; first <= last;) {
    const Instant now = instant_from(&risk, first);
    const int64_t after = before + (now.events > 0);
    for (; first < now.end; first++) {
      const int64_t row = risk.sorted[first].id;
      double *const out = result[row];
      if (out == NULL) {
        continue;
      }
      Instant own = now;
      own.wanted = own.events -= risk.status[row] != 0;
      own.spared -= risk.status[row] == 0;
      const Curve curve = {before + (own.events > 0) + all.steps - after,
                           before,
                           own.events > 0,
                           fewer.head,
                           all.head + after,
                           step_after(fewer.head + before - 1, own, 1),
                           risk.sorted[last - (first == last)].key,
                           (double)last,
                           0,
                           request_at(request, twins)};
      read(request, &curve, out);
    }
    before = after;
  }
}

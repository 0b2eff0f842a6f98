#include "risk.h"

Risk risk_make(const Neighbourhood *rows, int cause) {
  double *const time = scratch_array(rows, 0);
  double *const status = scratch_array(rows, 1);
  double *const beyond = scratch_array(rows, 2);
  Risk risk = {rows, NULL, NULL, status, beyond, cause};
  if (rows->sample->columns > 2) {
    gather_response(rows, 2, time);
    risk.entering = sort_rows(rows, time, 1);
  }
  gather_response(rows, 0, time);
  gather_response(rows, 1, status);
  risk.sorted = sort_rows(rows, time, 0);
  /* Going back in time, a row joins at its time and leaves at its entry. Rows
   * are counted too, so that an empty set has no weight left by rounding. */
  double later = 0;
  for (int64_t i = rows->count - 1, gone = i; i >= 0; i--) {
    for (; risk.entering != NULL && gone >= 0 &&
           risk.entering[gone].key >= risk.sorted[i].key;
         gone--) {
      later -= rows->weight[risk.entering[gone].id];
    }
    beyond[i] = later = gone > i ? greater(later, 0) : 0;
    later += rows->weight[risk.sorted[i].id];
  }
  return risk;
}

/* In range whatever the time, which a damaged fit could make NaN. */
static int64_t grid_place(double time, int grid) {
  return (int64_t)lesser(greater(time, 0), grid);
}

void tally_instants(const Neighbourhood *rows, int cause, int grid,
                    Instant *instant) {
  enum { CENSORED, OTHER, WANTED, ENTERED, KINDS };
  double tally[LONGEST_GRID + 1][KINDS] = {{0}};
  const int64_t n = rows->sample->index.rows;
  const double *const time = rows->sample->y, *const status = time + n;
  for (int64_t i = 0; i < rows->count; i++) {
    const int64_t place = rows->place[i];
    const int kind = (status[place] != 0) + is_cause(status[place], cause);
    tally[grid_place(time[place], grid)][kind] += rows->weight[i];
  }
  for (int64_t i = 0; i < rows->count && rows->sample->columns > 2; i++) {
    tally[grid_place(status[n + rows->place[i]], grid)][ENTERED] +=
        rows->weight[i];
  }
  double later = 0;
  for (int at = grid; at >= 0; at--) {
    const double *const here = tally[at];
    const double events = here[OTHER] + here[WANTED];
    later += here[CENSORED] - here[ENTERED];
    instant[at] = (Instant){0, at, events, here[WANTED], greater(later, 0)};
    later += events;
  }
}

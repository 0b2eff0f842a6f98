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

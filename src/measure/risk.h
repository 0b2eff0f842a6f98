/* Who is at risk among a neighbourhood's rows, one time after another. The
 * responses are the time, the status, and optionally the time of entry. A row
 * is at risk after its entry, up to and at its time. Status 0 is censoring, and
 * each other value is a cause. */
#ifndef LINKSMOOTH_RISK_H
#define LINKSMOOTH_RISK_H

#include "statistic.h"

/* The scratch arrays that a Risk holds. */
enum { RISK_ARRAYS = 3 };

/* The rows in order of time, and of entry or NULL. For the last row at each
 * time, `beyond` is the weight that is at risk then and has a later time. */
typedef struct {
  const Neighbourhood *rows;
  const Item *sorted, *entering;
  const double *status, *beyond;
  int cause;
} Risk;

/* The rows with one time, which stand before `end` in the order: the weight
 * that has an event, that has one of the cause wanted, and that is spared. */
typedef struct {
  int64_t end;
  double time, events, wanted, spared;
} Instant;

Risk risk_make(const Neighbourhood *rows, int cause);

static inline int is_cause(double status, int cause) {
  return cause == 0 ? status != 0 : status == cause;
}

static inline int is_wanted(const Risk *risk, int64_t row) {
  return is_cause(risk->status[row], risk->cause);
}

static inline Instant instant_from(const Risk *risk, int64_t first) {
  const Neighbourhood *const rows = risk->rows;
  Instant now = {first, risk->sorted[first].key, 0, 0, 0};
  do {
    const int64_t i = risk->sorted[now.end].id;
    now.events += rows->weight[i] * (risk->status[i] != 0);
    now.wanted += rows->weight[i] * is_wanted(risk, i);
    now.spared += rows->weight[i] * (risk->status[i] == 0);
  } while (++now.end < rows->count && risk->sorted[now.end].key == now.time);
  now.spared += risk->beyond[now.end - 1];
  return now;
}

/* Where times are whole numbers up to `grid`, this fills the instant at each of
 * them without sorting. */
void tally_instants(const Neighbourhood *rows, int cause, int grid,
                    Instant *instant);

#endif

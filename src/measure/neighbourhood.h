/* Portier's measure at one query: some rows, with weights that sum to 1.
 *
 * Squared distances within TIE_TOLERANCE of the k-th are tied. Nearer rows get
 * 1 / k each. The tied rows share what is left equally, or it goes to the
 * lowest of them. A kernel smoother is the same with kernel weights.
 *
 * A statistic that needs only means and variances may ask for a `compact`
 * neighbourhood. A large group of identical rows is then two stand-ins, at its
 * mean plus and minus its standard deviation, and a row left out of it is one
 * more with a negative weight. */
#ifndef LINKSMOOTH_NEIGHBOURHOOD_H
#define LINKSMOOTH_NEIGHBOURHOOD_H

#include "../core/order.h"
#include "../search/nearest.h"

/* The rows, with their responses (rows x columns) and any sampling weights
 * listed by place. */
typedef struct {
  Index index;
  int columns;
  const double *y, *weight;
} Sample;

enum { STAND_IN_HIGH = -1, STAND_IN_LOW = -2, REMEMBERED_GROUPS = 64 };

typedef struct {
  int64_t key;
  double mean, spread;
} GroupMoments;

typedef struct {
  const Sample *sample;
  int compact, first_ties;
  int64_t capacity;
  const double *query;
  int64_t query_row;
  int64_t omitted, omitted_point; /* see omit_place() */

  int64_t count;
  int32_t *point, *place;
  int64_t *offset; /* of each point in the tree; see locate_rows() */
  double *weight;
  double *unit;     /* the weight of one row: `weight`, but for stand-ins */
  double *distance; /* squared */
  double n_eff, kernel_mass;
  double taper; /* per unit of distance; see taper_rows() */

  /* The weights by which to average squared residuals. They are `weight`
   * itself, unless sampling weights call for a sandwich. */
  double *noise_weight;

  GroupMoments *moments;
  double *scratch; /* arrays of `capacity`, then squares, as a statistic asks */
  Item *items;     /* 3 x capacity */
  int32_t *tally;
} Neighbourhood;

/* Leaves out the row at a place, or for -1 none. */
void omit_place(Neighbourhood *rows, int64_t place);

/* Is the omitted row among these candidates? */
int finds_omitted(const Neighbourhood *rows, const Candidates *found);

/* These return 0 if the neighbourhood needs more than its capacity. */
int nearest_rows(Neighbourhood *rows, const Candidates *found, int64_t k);
int kernel_rows(Neighbourhood *rows, const Kernel *kernel, double *packet,
                int32_t *leaves);

/* All the rows at one point, equally weighted. They must fit. */
void point_alone(Neighbourhood *rows, int64_t point);

/* These multiply the weights, by (1 - taper * distance)^2 or by the sampling
 * weights, and rescale them. */
void taper_rows(Neighbourhood *rows);
void weigh_rows(Neighbourhood *rows);

/* Copies one column of the neighbours' responses to `y`. */
void gather_response(const Neighbourhood *rows, int column, double *y);

static inline double *scratch_array(const Neighbourhood *rows, int64_t which) {
  return rows->scratch + which * rows->capacity;
}

/* The neighbours in order of `key`, in the first or second list of items. */
Item *sort_rows(const Neighbourhood *rows, const double *key, int list);

#endif

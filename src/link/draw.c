#include <string.h>

#include "../simd/simd.h"
#include "loops.h"
#include "draw.h"

void draw_links(Host *host, const Points *points, int d, int64_t kept,
                uint64_t seed, double *y, double *mean, double sums[2]) {
  const int64_t n = points->n;
  double *const chance = ALLOCATE(host, n, double);
  double *const drawn = ALLOCATE(host, n, double);
  /* An odd multiplier sends neighbouring seeds far apart in the stream. */
  uint64_t next = seed * 0xd1342543de82ef95U;
  sums[0] = sums[1] = 0;
  for (int64_t j = 0; j < n; j++) {
    const int64_t rows = max_count(j, kept);
    simd->fill(chance, 0, rows);
    for (int64_t k = 0; k < d; k++) {
      simd->add_multiple(chance, points->x[k * n + j] / d, points->x + k * n,
                         rows);
    }
    sums[0] += link_loops()->bernoulli(chance, j, next, drawn, sums + 1);
    next += (uint64_t)j;
    if (j < kept) {
      for (int64_t i = 0; i < j; i++) {
        y[j * kept + i] = y[i * kept + j] = drawn[i];
      }
      y[j * kept + j] = 0;
    }
    if (j < kept && mean != NULL) {
      memcpy(mean + j * kept, chance, (size_t)kept * sizeof(double));
    }
    if (j % 1024 == 1023) {
      host->poll();
    }
  }
}

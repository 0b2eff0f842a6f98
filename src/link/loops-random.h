/* Uniform numbers by SplitMix64 (Steele, Lea and Flood, 2014). A draw depends
 * only on its number in the stream, so every width gives the same ones. */
#include "../simd/vector.h"
#include "loops.h"

INLINE Vector uniform(uint64_t first) {
  Bits z = (__builtin_convertvector(counting_from(0), Bits) + first) *
           0x9e3779b97f4a7c15U;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
  z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
  return (Vector)(((z ^ (z >> 31)) >> 12) | (Bits)spread(1)) - 1;
}

LOOP double bernoulli(const double *p, int64_t n, uint64_t first, double *y,
                      double *expected) {
  Vector ones = spread(0), chances = spread(0);
  for (int64_t i = 0; i < n; i += WIDTH) {
    const Vector chance = load_some(p + i, n - i, 0);
    const Vector drawn =
        where((Mask)(uniform(first + (uint64_t)i) < chance), spread(1));
    store_some(y + i, n - i, drawn);
    ones += drawn;
    chances += chance;
  }
  *expected += total(chances);
  return total(ones);
}

/* Prints what two threads can do at best: GFLOP/s, and GB/s read from memory.
 */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

typedef double Vector __attribute__((vector_size(64), aligned(8)));
enum { CHAINS = 12, ROUNDS = 100000000, VECTORS = 1 << 21 };

int main(void) {
  double sink = 0, began = omp_get_wtime();
#pragma omp parallel num_threads(2) reduction(+ : sink)
  {
    Vector sum[CHAINS];
    for (int k = 0; k < CHAINS; k++) {
      sum[k] = (Vector){0} + began * k;
    }
    for (int round = 0; round < ROUNDS; round++) {
#pragma GCC unroll 12
      for (int k = 0; k < CHAINS; k++) {
        sum[k] = sum[k] * 0.5 + 1;
      }
    }
    for (int k = 0; k < CHAINS; k++) {
      for (int lane = 0; lane < 8; lane++) {
        sink += sum[k][lane];
      }
    }
  }
  printf("%f\n", 2.0 * 16 * CHAINS * ROUNDS / 1e9 / (omp_get_wtime() - began));

  Vector *const data = malloc(sizeof(Vector) * VECTORS);
  for (int i = 0; i < VECTORS; i++) {
    data[i] = (Vector){0} + i;
  }
  began = omp_get_wtime();
#pragma omp parallel num_threads(2) reduction(+ : sink)
  for (int pass = 0; pass < 20; pass++) {
    Vector sum = {0};
#pragma omp for
    for (int i = 0; i < VECTORS; i++) {
      sum += data[i];
    }
    for (int lane = 0; lane < 8; lane++) {
      sink += sum[lane];
    }
  }
  printf("%f\n",
         20.0 * sizeof(Vector) * VECTORS / 1e9 / (omp_get_wtime() - began));
  free(data);
  return sink == 0;
}

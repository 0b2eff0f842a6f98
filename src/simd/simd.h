/* The choice of vector instructions, and loops along plain arrays.
 *
 * A folder that has vector loops declares them as a table of functions in its
 * loops.h, with SIMD_TABLES, and writes them once in its loops.c, on the types
 * of vector.h. That file compiles to the plain table. loops-avx2.c and
 * loops-avx512.c, which are alike in every folder, include it to make the other
 * two. The loops are thread-safe; simd_select() is not. */
#ifndef LINKSMOOTH_SIMD_H
#define LINKSMOOTH_SIMD_H

#include <stdint.h>

/* MinGW does not align the stack for spilled AVX registers. */
#if defined(__x86_64__) && !defined(_WIN32)
#define HAVE_X86_VECTORS
#endif

/* The instruction set in use: 0 plain, 1 AVX2, 2 AVX-512. */
extern int simd_level;

/* Uses the widest set that the processor has, up to `level`, and returns the
 * level chosen. */
int simd_select(int level);

/* Declares a table for each instruction set, and name(), the one in use. */
#define SIMD_TABLES(Type, name)                                                \
  extern const Type name##_plain, name##_avx2, name##_avx512;                  \
  static inline const Type *name(void) {                                       \
    static const Type *const tables[] = {&name##_plain, &name##_avx2,          \
                                         &name##_avx512};                      \
    return tables[simd_level];                                                 \
  }

/* What one pass learns about a cut through some values. */
typedef struct {
  double mass;  /* of the values at or below it */
  double below; /* the largest of those */
  double above; /* the smallest of the others */
} Cut;

typedef struct {
  void (*add_product)(double *sum, double sign, const double *a,
                      const double *b, int64_t n);
  void (*add_multiple)(double *sum, double factor, const double *a, int64_t n);
  void (*multiply)(double *product, const double *a, int64_t n);
  void (*fill)(double *x, double value, int64_t n);
  void (*rescale)(double *x, double centre, double factor, int64_t n);
  /* Takes away the mean under weights that sum to 1, and returns it. Equal
   * values become exactly zero. */
  double (*centre)(double *x, const double *weight, int64_t n);
  /* Replaces each value but zero by `step`. */
  void (*indicate)(double *x, double step, int64_t n);
  /* Holds each `x` within bounds, and adds what that takes off to `beyond`. */
  void (*hold_within)(double *x, double low, double high, double *beyond,
                      int64_t n);
  /* `count` marks, in order, part the values into gaps. Each `x` that is on no
   * mark becomes `to`, held within the `low` and `high` of its own gap. */
  void (*move_within_gaps)(double *x, const double *to, const double *mark,
                           const double *low, const double *high, int64_t count,
                           int64_t n);
  /* Divides x by 1 - min(a * b, most). */
  void (*inflate)(double *x, const double *a, const double *b, double most,
                  int64_t n);
  double (*dot)(const double *a, const double *b, int64_t n);
  double (*dot_sizes)(const double *a, const double *b, int64_t n); /* a |b| */
  double (*dot3)(const double *a, const double *b, const double *c, int64_t n);
  /* For `count` arrays that start `stride` apart: the product of each with `a`;
   * and their sum, each times its `factor`, added to `sum`. */
  void (*dots)(const double *a, const double *arrays, int64_t stride,
               int64_t count, int64_t n, double *products);
  void (*add_combination)(double *sum, const double *factor,
                          const double *arrays, int64_t stride, int64_t count,
                          int64_t n);
  /* The first place of a value, or `n` if it has none. */
  int64_t (*find)(const int32_t *x, int32_t value, int64_t n);
  /* Is any a <= factor * b? `n` is a multiple of 8. */
  int (*any_below)(const double *a, double factor, const double *b, int64_t n);
  /* Finds the range of the values, and returns their mass. In both of these,
   * NULL gives each value a mass of 1. */
  double (*extent)(const double *value, const double *mass, int64_t n,
                   double *low, double *high);
  Cut (*cut)(const double *value, const double *mass, int64_t n, double at);
} ArrayLoops;

SIMD_TABLES(ArrayLoops, array_loops)

/* array_loops(), under a short name because it is used everywhere. */
extern const ArrayLoops *simd;

#endif

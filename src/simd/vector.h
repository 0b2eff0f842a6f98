/* Vectors of WIDTH doubles, on the compiler's generic vector types, for the
 * instruction set that SIMD_LEVEL names. Only a loops.c includes this. */
#ifndef LINKSMOOTH_VECTOR_H
#define LINKSMOOTH_VECTOR_H

#include <math.h>
#include <string.h>

#include "simd.h"

#ifndef SIMD_LEVEL
#define SIMD_LEVEL 0
#endif

#if SIMD_LEVEL == 2
#define TABLE(name) name##_avx512
#elif SIMD_LEVEL == 1
#define TABLE(name) name##_avx2
#else
#define TABLE(name) name##_plain
#endif

/* On other processors all three tables are plain, and only the first is used.
 */
#if SIMD_LEVEL > 0 && defined(HAVE_X86_VECTORS)
#include <immintrin.h>
#endif
#if SIMD_LEVEL == 2 && defined(HAVE_X86_VECTORS)
#define WIDTH 8
#define TARGET __attribute__((target("avx512f,avx512dq,avx512vl,fma")))
#elif SIMD_LEVEL == 1 && defined(HAVE_X86_VECTORS)
#define WIDTH 4
#define TARGET __attribute__((target("avx2,fma")))
#else
#define WIDTH 2
#define TARGET
#endif

typedef double Vector __attribute__((vector_size(WIDTH * 8)));
typedef int64_t Mask __attribute__((vector_size(WIDTH * 8)));
typedef uint64_t Bits __attribute__((vector_size(WIDTH * 8)));
typedef int32_t Integers __attribute__((vector_size(WIDTH * 4)));

#define LOOP TARGET static
#define INLINE LOOP inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")
#ifdef _OPENMP
#define SIMD_LOOP _Pragma("omp simd")
#else
#define SIMD_LOOP
#endif

INLINE Vector load(const double *from) {
  Vector v;
  memcpy(&v, from, sizeof v);
  return v;
}

INLINE void store(double *to, Vector v) {
  memcpy(to, &v, sizeof v);
}

INLINE Vector spread(double x) {
  return x - (Vector){0};
}

INLINE Integers counting_from(int64_t first) {
  static const int32_t counting[] = {0, 1, 2, 3, 4, 5, 6, 7};
  Integers v;
  memcpy(&v, counting, sizeof v);
  return v + (int32_t)first;
}

/* The first `n` values at `from`, then `filler`. */
INLINE Vector load_some(const double *from, int64_t n, double filler) {
  if (n >= WIDTH) {
    return load(from);
  }
#if WIDTH == 8
  return _mm512_mask_loadu_pd(spread(filler), (__mmask8)((1U << n) - 1), from);
#elif WIDTH == 4
  const Mask wanted = (Mask){0, 1, 2, 3} < n;
  return _mm256_blendv_pd(spread(filler),
                          _mm256_maskload_pd(from, (__m256i)wanted),
                          (Vector)wanted);
#else
  Vector v = spread(filler);
  for (int64_t i = 0; i < n; i++) {
    v[i] = from[i];
  }
  return v;
#endif
}

INLINE void store_some(double *to, int64_t n, Vector v) {
  if (n >= WIDTH) {
    store(to, v);
    return;
  }
#if WIDTH == 8
  _mm512_mask_storeu_pd(to, (__mmask8)((1U << n) - 1), v);
#else
  for (int64_t i = 0; i < n; i++) {
    to[i] = v[i];
  }
#endif
}

/* `v` where the mask is set, and zero elsewhere. */
INLINE Vector where(Mask mask, Vector v) {
  return (Vector)(mask & (Mask)v);
}

INLINE Vector choose(Mask mask, Vector yes, Vector no) {
  return (Vector)((mask & (Mask)yes) | (~mask & (Mask)no));
}

/* Both give `b` where `a` is NaN. */
INLINE Vector lower(Vector a, Vector b) {
#if WIDTH == 8
  return _mm512_min_pd(a, b);
#elif WIDTH == 4
  return _mm256_min_pd(a, b);
#else
  return choose((Mask)(a < b), a, b);
#endif
}

INLINE Vector upper(Vector a, Vector b) {
#if WIDTH == 8
  return _mm512_max_pd(a, b);
#elif WIDTH == 4
  return _mm256_max_pd(a, b);
#else
  return choose((Mask)(a > b), a, b);
#endif
}

/* Folds the lanes in halves, which keeps the chain of operations short. */
#define FOLD_LANES(name, combine)                                              \
  INLINE double name(Vector v) {                                               \
    double lane[WIDTH];                                                        \
    store(lane, v);                                                            \
    UNROLLED                                                                   \
    for (int half = WIDTH / 2; half > 0; half /= 2) {                          \
      UNROLLED                                                                 \
      for (int i = 0; i < half; i++) {                                         \
        lane[i] = combine(lane[i], lane[i + half]);                            \
      }                                                                        \
    }                                                                          \
    return lane[0];                                                            \
  }

INLINE double plus(double a, double b) {
  return a + b;
}

INLINE double smaller(double a, double b) {
  return a < b ? a : b;
}

INLINE double larger(double a, double b) {
  return a > b ? a : b;
}

FOLD_LANES(total, plus)
FOLD_LANES(lowest, smaller)
FOLD_LANES(highest, larger)

/* exp(x) to within two units in the last place, for x in [-708, 0]. With
 * x = m log(2) + r, a Taylor series gives exp(r) and m goes to the exponent. */
INLINE Vector exponential(Vector x) {
  const double rounder = 0x1.8p52;
  const Vector shifted = x * 0x1.71547652b82fep0 + rounder;
  const Vector m = shifted - rounder;
  const Vector r = x - m * 0x1.62e42feep-1 - m * 0x1.a39ef35793c76p-33;
  double coefficient = 1.0 / 6227020800; /* 1 / 13! */
  Vector series = spread(coefficient);
  UNROLLED
  for (int power = 13; power > 0; power--) {
    coefficient *= power;
    series = series * r + (power > 2 ? coefficient : 1.0);
  }
  return (Vector)((Bits)series + ((Bits)shifted << 52));
}

/* log(x) for a positive normal x, and NaN for NaN. With x = 2^e m and m near 1,
 * log(m) is the series of 2 atanh((m - 1) / (m + 1)). */
INLINE Vector logarithm(Vector x) {
  const Bits one = (Bits)spread(1), rounder = (Bits)spread(0x1p52);
  const Bits biased =
      ((Bits)x + (one - (Bits)spread(0x1.6a09e667f3bcdp-1))) >> 52;
  const Vector e = (Vector)(biased | rounder) - (0x1p52 + 1023);
  const Vector m = (Vector)((Bits)x - (biased << 52) + one);
  const Vector s = (m - 1) / (m + 1);
  Vector series = 0 * x;
  UNROLLED
  for (int power = 21; power > 0; power -= 2) {
    series = series * (s * s) + 2.0 / power;
  }
  return e * 0x1.62e42fefa39efp-1 + s * series;
}

#endif

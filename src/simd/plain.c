#define WIDTH 2
#define TABLE simd_plain
#define TARGET
#include "table.h"

const Simd *simd = &simd_plain;

int simd_select(int level) {
  simd = &simd_plain;
#ifdef HAVE_X86_VECTORS
  if (level >= 2 && __builtin_cpu_supports("avx512f") &&
      __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl")) {
    simd = &simd_avx512;
    return 2;
  }
  if (level >= 1 && __builtin_cpu_supports("avx2") &&
      __builtin_cpu_supports("fma")) {
    simd = &simd_avx2;
    return 1;
  }
#else
  (void)level;
#endif
  return 0;
}

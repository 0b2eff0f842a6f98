#include "simd.h"

int simd_level = 0;
const ArrayLoops *simd = &array_loops_plain;

static int widest_level(void) {
#ifdef HAVE_X86_VECTORS
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    return __builtin_cpu_supports("avx512f") &&
                   __builtin_cpu_supports("avx512dq") &&
                   __builtin_cpu_supports("avx512vl")
               ? 2
               : 1;
  }
#endif
  return 0;
}

int simd_select(int level) {
  const int widest = widest_level();
  simd_level = level < widest ? level : widest;
  simd = array_loops();
  return simd_level;
}

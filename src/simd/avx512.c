#include "simd.h"

#ifdef HAVE_X86_VECTORS
#include <immintrin.h>
#define WIDTH 8
#define TABLE simd_avx512
#define TARGET __attribute__((target("avx512f,avx512dq,avx512vl,fma")))
#include "table.h"
#endif

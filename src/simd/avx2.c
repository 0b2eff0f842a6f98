#include "simd.h"

#ifdef HAVE_X86_VECTORS
#include <immintrin.h>
#define WIDTH 4
#define TABLE simd_avx2
#define TARGET __attribute__((target("avx2,fma")))
#include "table.h"
#endif

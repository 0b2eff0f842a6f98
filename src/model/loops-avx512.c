#define SIMD_LEVEL 2
#include "loops.c" /* NOLINT(bugprone-suspicious-include) */

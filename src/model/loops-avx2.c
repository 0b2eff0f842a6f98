#define SIMD_LEVEL 1
#include "loops.c" /* NOLINT(bugprone-suspicious-include) */

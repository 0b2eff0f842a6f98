#include <stdint.h>
#include <unistd.h>
#ifdef _OPENMP
#include <omp.h>
#endif

#include "host.h"
#include "threads.h"

enum { DEFAULT_LIMIT = 8 };
static int64_t loading_process;

void threads_init(void) {
  loading_process = getpid();
}

int thread_count(int wanted) {
#ifdef _OPENMP
  if (getpid() == loading_process) {
    const int64_t usual = min_count(omp_get_max_threads(), DEFAULT_LIMIT);
    return (int)min_count(wanted > 0 ? wanted : usual, omp_get_thread_limit());
  }
#else
  (void)wanted;
#endif
  return 1;
}

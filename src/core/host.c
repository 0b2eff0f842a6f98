#ifdef __linux__
#define _DEFAULT_SOURCE /* NOLINT: the name that asks libc for madvise() */
#include <sys/mman.h>
#endif
#include <stdlib.h>
#include <time.h>
#ifdef _OPENMP
#include <omp.h>
#endif

#include "host.h"

enum { CACHE_LINE = 64, SMALL_ROUND = 16, LARGE_PAGE = 1 << 21 };
static const double LARGEST_BLOCK = 0x1p40;
static const double SMALL_JOB = 1e5;
static const double POLL_SECONDS = 0.05;

struct Block {
  Block *older;
};

static char *round_up(void *address, size_t alignment) {
  return (char *)address + (-(uintptr_t)address & (alignment - 1));
}

void expect_full_use(void *memory, size_t bytes) {
#ifdef MADV_HUGEPAGE
  if (bytes >= (size_t)2 * LARGE_PAGE) {
    char *const first = round_up(memory, LARGE_PAGE);
    const size_t rest = bytes - (size_t)(first - (char *)memory);
    madvise(first, rest - rest % LARGE_PAGE, MADV_HUGEPAGE);
  }
#else
  (void)memory;
  (void)bytes;
#endif
}

void *host_alloc(Host *host, int64_t count, size_t size, int zeroed) {
  const size_t bytes = (size_t)count * size;
  const int possible =
      count >= 0 && (double)count * (double)size < LARGEST_BLOCK;
  const size_t padded = bytes + sizeof(Block) + CACHE_LINE;
  Block *const block = !possible ? NULL
                       : zeroed  ? calloc(padded, 1)
                                 : malloc(padded);
  if (block == NULL && host->escape != NULL) {
    longjmp(*host->escape, 1);
  }
  if (block == NULL) {
    host->fail("There is not enough memory for this request. "
               "Ask for fewer predictions at a time.");
    __builtin_unreachable();
  }
  block->older = host->blocks;
  host->blocks = block;
  expect_full_use(block, bytes);
  return round_up(block + 1, CACHE_LINE);
}

void host_release(Host *host, const Block *mark) {
  while (host->blocks != mark) {
    Block *const older = host->blocks->older;
    free(host->blocks);
    host->blocks = older;
  }
}

static void never_interrupted(void) {
}

static int completes(Host *host, void (*job)(Host *, void *), void *context) {
  if (setjmp(*host->escape) != 0) {
    return 0;
  }
  job(host, context);
  return 1;
}

int run_alone(void (*job)(Host *host, void *context), void *context) {
  jmp_buf escape;
  Host host = {1, never_interrupted, NULL, NULL, &escape};
  const int completed = completes(&host, job, context);
  host_release(&host, NULL);
  return completed;
}

static void run_items(int threads, int64_t first, int64_t end, Task task,
                      void *context) {
#ifdef _OPENMP
  if (threads > 1 && end - first > 1) {
    const int64_t grain = 1 + (end - first) / (32 * (int64_t)threads);
#pragma omp parallel for num_threads(threads) schedule(dynamic, grain)
    for (int64_t item = first; item < end; item++) {
      task(context, item, omp_get_thread_num());
    }
    return;
  }
#else
  (void)threads;
#endif
  for (int64_t item = first; item < end; item++) {
    task(context, item, 0);
  }
}

int threads_for(const Host *host, double work) {
  return work < SMALL_JOB ? 1 : host->threads;
}

void parallel_for(const Host *host, int64_t count, double work, Task task,
                  void *context) {
  const int threads = threads_for(host, work);
  int64_t round = work < SMALL_JOB ? min_count(count, SMALL_ROUND) : threads;
  for (int64_t first = 0; first < count;) {
    const int64_t end = min_count(count, first + round);
    const clock_t began = end < count ? clock() : 0;
    run_items(threads, first, end, task, context);
    host->poll();
    if (end == count) {
      break;
    }
    const double seconds = (double)(clock() - began) / CLOCKS_PER_SEC / threads;
    const double growth = POLL_SECONDS / greater(seconds, POLL_SECONDS / 8);
    round = threads * (1 + (int64_t)((double)round * growth) / threads);
    first = end;
  }
}

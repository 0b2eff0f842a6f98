/* What the numerical code asks of its caller: memory, threads and a way out.
 *
 * Every block from host_alloc() belongs to the Host, which the caller empties
 * however the call ends. `poll` and `fail` may therefore jump away. Tasks
 * must not use the Host. */
#ifndef LINKSMOOTH_HOST_H
#define LINKSMOOTH_HOST_H

#include <setjmp.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Block Block;

typedef struct {
  int threads;
  void (*poll)(void);                /* checks for an interrupt */
  void (*fail)(const char *message); /* does not return */
  Block *blocks;                     /* the newest allocation */
  jmp_buf *escape; /* taken in place of `fail`, if there is one */
} Host;

/* Memory for `count` items, aligned to a cache line. ALLOCATE zeroes it. */
void *host_alloc(Host *host, int64_t count, size_t size, int zeroed);
#define ALLOCATE(host, count, type)                                            \
  ((type *)host_alloc(host, count, sizeof(type), 1))
#define RESERVE(host, count, type)                                             \
  ((type *)host_alloc(host, count, sizeof(type), 0))

/* Frees all that was allocated since `host->blocks` was `mark`. */
void host_release(Host *host, const Block *mark);

/* Runs `job` with a Host of its own, on one thread and never interrupted. This
 * alone may be called from a task. Returns 0 if memory ran out. */
int run_alone(void (*job)(Host *host, void *context), void *context);

/* Asks the system for large pages under memory that is about to be filled. */
void expect_full_use(void *memory, size_t bytes);

/* The threads for a job of roughly `work` operations: one if it is small. */
int threads_for(const Host *host, double work);

/* Runs task(context, item, thread) for each item below `count`, on that many
 * threads, polling about twenty times a second. */
typedef void (*Task)(void *context, int64_t item, int thread);
void parallel_for(const Host *host, int64_t count, double work, Task task,
                  void *context);

static inline int64_t min_count(int64_t a, int64_t b) {
  return a < b ? a : b;
}

static inline int64_t max_count(int64_t a, int64_t b) {
  return a > b ? a : b;
}

/* The NaN that R reads as NA, for results that do not exist. */
#define NOT_AVAILABLE __builtin_nan("1954")

/* How many groups of `size` hold `count` items. */
static inline int64_t groups_of(int64_t size, int64_t count) {
  return (count + size - 1) / size;
}

/* Unlike fmin() and fmax(), these compile to one instruction. */
static inline double lesser(double a, double b) {
  return a < b ? a : b;
}

static inline double greater(double a, double b) {
  return a > b ? a : b;
}

static inline double clamp(double x, double low, double high) {
  return lesser(high, greater(low, x));
}

/* Position of (row, column) in a symmetric matrix packed by rows. */
static inline int packed(int row, int column) {
  return row > column ? row * (row + 1) / 2 + column
                      : column * (column + 1) / 2 + row;
}

#endif

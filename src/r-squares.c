/* Weighted least squares on a tall matrix, a block of rows at a time so that
 * each block stays in the cache. The reference BLAS is ten times slower. */
#include "core/squares.h"
#include "r-call.h"
#include "simd/simd.h"

/* Sums are kept in a fixed number of parts, so that threads change no bit. */
enum { BLOCK_ROWS = 256, PARTS = 8 };

typedef struct {
  Regressors z;
  const double *given; /* the weights, or the matrix of the form */
  double *spare, *out;
} Squares;

static Regressors read_regressors(SEXP arguments) {
  SEXP z = field(arguments, "z");
  require(Rf_isMatrix(z), "z");
  const int64_t n = Rf_nrows(z), q = Rf_ncols(z);
  return (Regressors){reals_field(arguments, "z", n * q), n, q, n};
}

static Regressors block_from(const Regressors *z, int64_t first) {
  return (Regressors){z->z + first, min_count(BLOCK_ROWS, z->rows - first),
                      z->columns, z->stride};
}

static double products_in(const Regressors *z) {
  return (double)z->rows * (double)(z->columns * z->columns) / 16;
}

static void sum_part(void *context, int64_t part, int thread) {
  const Squares *const job = context;
  const int64_t size = job->z.columns * job->z.columns;
  double *const own = job->spare + thread * size;
  double work[BLOCK_ROWS];
  for (int64_t first = part * BLOCK_ROWS; first < job->z.rows;
       first += (int64_t)PARTS * BLOCK_ROWS) {
    const Regressors block = block_from(&job->z, first);
    cross_products(&block, job->given + first, work, own);
    simd->add_multiple(job->out + part * size, 1, own, size);
  }
}

SEXP weighted_products(Host *host, SEXP arguments) {
  const Regressors z = read_regressors(arguments);
  const int64_t size = z.columns * z.columns;
  const int64_t parts = min_count(PARTS, groups_of(BLOCK_ROWS, z.rows));
  Squares job = {z, reals_field(arguments, "weight", z.rows),
                 RESERVE(host, host->threads * size, double),
                 ALLOCATE(host, max_count(parts, 1) * size, double)};
  parallel_for(host, parts, products_in(&z), sum_part, &job);
  SEXP result = Rf_allocMatrix(REALSXP, (int)z.columns, (int)z.columns);
  simd->fill(REAL(result), 0, size);
  for (int64_t part = 0; part < parts; part++) {
    simd->add_multiple(REAL(result), 1, job.out + part * size, size);
  }
  return result;
}

static void form_block(void *context, int64_t item, int thread) {
  const Squares *const job = context;
  const Regressors block = block_from(&job->z, item * BLOCK_ROWS);
  double *const out = job->out + item * BLOCK_ROWS;
  double work[BLOCK_ROWS];
  (void)thread;
  simd->fill(out, 0, block.rows);
  add_quadratic_forms(&block, job->given, work, out);
}

SEXP quadratic_forms(Host *host, SEXP arguments) {
  const Regressors z = read_regressors(arguments);
  const double *const a = reals_field(arguments, "a", z.columns * z.columns);
  SEXP result = PROTECT(Rf_allocVector(REALSXP, z.rows));
  Squares job = {z, a, NULL, REAL(result)};
  parallel_for(host, groups_of(BLOCK_ROWS, z.rows), products_in(&z), form_block,
               &job);
  UNPROTECT(1);
  return result;
}

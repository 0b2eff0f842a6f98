#include "survey.h"
#include "loops.h"

typedef struct {
  const Matrix *matrix;
  int bipartite;
  double *parts; /* a result for each band of columns */
} Survey;

static void start_survey(double *result) {
  for (int field = 0; field < SURVEY_FIELDS; field++) {
    result[field] = 0;
  }
  result[OUTCOME_LOW] = INFINITY;
  result[OUTCOME_HIGH] = -INFINITY;
}

static void survey_band(void *context, int64_t band, int thread) {
  const Survey *const job = context;
  const int64_t column = band * SURVEY_TILE;
  const int64_t end = job->bipartite ? job->matrix->rows : column + 1;
  double *const result = job->parts + band * SURVEY_FIELDS;
  (void)thread;
  start_survey(result);
  for (int64_t row = 0; row < end; row += SURVEY_TILE) {
    link_loops()->survey_tile(job->matrix, job->bipartite, row, column, result);
  }
}

void survey_matrix(Host *host, const Matrix *matrix, int bipartite,
                   double *result) {
  const int64_t bands = groups_of(SURVEY_TILE, matrix->columns);
  Survey job = {matrix, bipartite,
                ALLOCATE(host, bands * SURVEY_FIELDS, double)};
  parallel_for(host, bands, (double)(matrix->rows * matrix->columns),
               survey_band, &job);
  start_survey(result);
  for (int64_t band = 0; band < bands; band++) {
    const double *const part = job.parts + band * SURVEY_FIELDS;
    for (int field = 0; field <= OUTCOME_SUM; field++) {
      result[field] += part[field];
    }
    result[OUTCOME_LOW] = lesser(result[OUTCOME_LOW], part[OUTCOME_LOW]);
    result[OUTCOME_HIGH] = greater(result[OUTCOME_HIGH], part[OUTCOME_HIGH]);
  }
}

void survey_shape(const Matrix *matrix, int loops, const double range[2],
                  double mean, double *result) {
  const double unit = 1 / (range[1] - range[0]);
  double inside = 0, squares = 0, cubes = 0;
  for (int64_t column = 0; column < matrix->columns; column++) {
    for (int64_t row = 0; row < matrix->rows; row++) {
      const double y = matrix_entry(matrix, row, column);
      if (!isnan(y) && (row != column || !loops)) {
        const double z = (y - mean) * unit;
        inside += (y > range[0]) & (y < range[1]);
        squares += z * z;
        cubes += z * z * z;
      }
    }
  }
  result[SHAPE_INSIDE] = inside;
  result[SHAPE_SQUARES] = squares;
  result[SHAPE_CUBES] = cubes;
}

/* Reading the user's matrix, in squares of WIDTH x WIDTH cells. */
#ifndef LINKSMOOTH_LOOPS_MATRIX_H
#define LINKSMOOTH_LOOPS_MATRIX_H

#include "../simd/vector.h"
#include "loops.h"

/* WIDTH cells down a column, with NaN for those outside the matrix. */
INLINE Vector load_cells(const Matrix *matrix, int64_t row, int64_t column) {
  const int64_t at = column * matrix->rows + row;
  if (row + WIDTH > matrix->rows || column >= matrix->columns) {
    double cell[WIDTH];
    for (int i = 0; i < WIDTH; i++) {
      cell[i] = row + i < matrix->rows && column < matrix->columns
                    ? matrix_entry(matrix, row + i, column)
                    : NAN;
    }
    return load(cell);
  }
  if (matrix->real != NULL) {
    return load(matrix->real + at);
  }
  Integers whole;
  memcpy(&whole, matrix->integer + at, sizeof whole);
  const Vector y = __builtin_convertvector(whole, Vector);
  return choose((Mask)(y == (double)INT32_MIN), spread(NAN), y);
}

#if WIDTH == 8
#define EVENS 0, 2, 4, 6, 8, 10, 12, 14
#define ODDS 1, 3, 5, 7, 9, 11, 13, 15
#elif WIDTH == 4
#define EVENS 0, 2, 4, 6
#define ODDS 1, 3, 5, 7
#else
#define EVENS 0, 2
#define ODDS 1, 3
#endif
#ifdef __clang__
#define PICK(a, b, lanes) __builtin_shufflevector(a, b, lanes)
#else
#define PICK(a, b, lanes) __builtin_shuffle(a, b, (Mask){lanes})
#endif

/* Dealing the cells into evens and odds, log2(WIDTH) times, transposes. */
INLINE void transpose(Vector *square) {
  UNROLLED
  for (int round = 1; round < WIDTH; round *= 2) {
    Vector dealt[WIDTH];
    UNROLLED
    for (int64_t i = 0; i < WIDTH / 2; i++) {
      dealt[i] = PICK(square[2 * i], square[2 * i + 1], EVENS);
      dealt[WIDTH / 2 + i] = PICK(square[2 * i], square[2 * i + 1], ODDS);
    }
    UNROLLED
    for (int i = 0; i < WIDTH; i++) {
      square[i] = dealt[i];
    }
  }
}

/* square[c][r] is cell (row + r, column + c), or with `turned` its mirror. */
INLINE void load_square(const Matrix *matrix, int64_t row, int64_t column,
                        int turned, Vector *square) {
  UNROLLED
  for (int i = 0; i < WIDTH; i++) {
    square[i] = turned ? load_cells(matrix, column, row + i)
                       : load_cells(matrix, row, column + i);
  }
  if (turned) {
    transpose(square);
  }
}

INLINE Mask is_observed(Vector y) {
  return (Mask)(y <= INFINITY);
}

/* source_value(), for a vector. */
INLINE Vector source_values(Source source, Vector y, Vector mirror) {
  Vector value = source == VALUE ? y : source == SQUARE ? y * y : spread(1);
  if (source == ASYMMETRY) {
    value = where((Mask)(y != 0) & is_observed(mirror),
                  (y - mirror) * (y - mirror) *
                      choose((Mask)(mirror == 0), spread(1), spread(0.5)));
  }
  return where(is_observed(y), value);
}

/* weigh_source(), for a vector. */
INLINE Vector weigh_sources(Source source, Vector value, Vector w,
                            Vector mirror_w) {
  if (source == COUNT) {
    return value;
  }
  return where((Mask)(value != 0),
               value * (source == ASYMMETRY ? 2 / (1 / w + 1 / mirror_w) : w));
}

/* A square of a matrix, and where the source reads them, its mirrors. */
INLINE void load_pairs(const Matrix *matrix, Source source, int64_t row,
                       int64_t column, int turned, Vector *own,
                       Vector *mirror) {
  load_square(matrix, row, column, turned, own);
  if (source == ASYMMETRY) {
    load_square(matrix, row, column, !turned, mirror);
  }
}

INLINE void pack_strip(const Network *network, int weighted, End end,
                       Source source, int64_t first, int64_t width,
                       double *strip) {
  const Matrix matrix = network->matrix, weights = network->weights;
  const int32_t *const position = network->nodes[end].position;
  const int64_t n = network->nodes[end].tree.n;
  const double centre = network->centre;
  const int turned = end == FROM || network->symmetric;
  for (int64_t node = 0; node < n; node += WIDTH) {
    for (int64_t lane = 0; lane < width; lane += WIDTH) {
      Vector y[WIDTH], mirror[WIDTH] = {{0}};
      Vector w[WIDTH] = {{0}}, mirror_w[WIDTH] = {{0}};
      load_pairs(&matrix, source, first + lane, node, turned, y, mirror);
      if (weighted) {
        load_pairs(&weights, source, first + lane, node, turned, w, mirror_w);
      }
      UNROLLED
      for (int i = 0; i < WIDTH; i++) {
        if (node + i < n) {
          const Vector value =
              source_values(source, y[i] - centre, mirror[i] - centre);
          store(strip + (int64_t)position[node + i] * STRIP + lane,
                weighted ? weigh_sources(source, value, w[i], mirror_w[i])
                         : value);
        }
      }
    }
  }
  for (int64_t lane = 0; lane < width && !network->bipartite; lane++) {
    strip[(int64_t)position[first + lane] * STRIP + lane] = 0;
  }
}

/* The loop is compiled twice, so that without weights it never tests for them.
 */
LOOP void pack_columns(const Network *network, End end, Source source,
                       int64_t first, int64_t width, double *strip) {
  if (network->weighted) {
    pack_strip(network, 1, end, source, first, width, strip);
  } else {
    pack_strip(network, 0, end, source, first, width, strip);
  }
}

INLINE void survey_cells(Vector y, int triangle, Vector *field) {
  const Mask observed = is_observed(y), nonzero = observed & (Mask)(y != 0);
  field[UPPER_OBSERVED + triangle] += where(observed, spread(1));
  field[UPPER_NONZERO + triangle] += where(nonzero, spread(1));
  field[NONBINARY] += where(nonzero & (Mask)(y != 1), spread(1));
  field[OUTCOME_SUM] += where(observed, y);
  field[OUTCOME_LOW] = lower(y, field[OUTCOME_LOW]);
  field[OUTCOME_HIGH] = upper(y, field[OUTCOME_HIGH]);
}

INLINE void survey_mirrors(Vector y, Vector mirror, Vector *field) {
  const Vector gap = upper(y - mirror, mirror - y);
  survey_cells(mirror, 1, field);
  field[MUTUAL] += where(is_observed(y) & is_observed(mirror), spread(1));
  field[DIFFERING] +=
      where((Mask)(gap > MIRROR_TOLERANCE * upper(y, -y)), spread(1));
}

LOOP void survey_tile(const Matrix *shared, int bipartite, int64_t top,
                      int64_t left, double *result) {
  const Matrix matrix = *shared;
  Vector field[SURVEY_FIELDS] = {{0}};
  field[OUTCOME_LOW] = spread(INFINITY);
  field[OUTCOME_HIGH] = spread(-INFINITY);
  for (int64_t column = left;
       column < min_count(left + SURVEY_TILE, matrix.columns);
       column += WIDTH) {
    const int64_t bottom =
        min_count(top + SURVEY_TILE, bipartite ? matrix.rows : column + 1);
    for (int64_t row = top; row < bottom; row += WIDTH) {
      Vector y[WIDTH], mirror[WIDTH] = {{0}};
      load_square(&matrix, row, column, 0, y);
      if (!bipartite) {
        load_square(&matrix, row, column, 1, mirror);
      }
      UNROLLED
      for (int i = 0; i < WIDTH; i++) {
        if (!bipartite && row == column) {
          const Mask above = (Mask)(__builtin_convertvector(
                                        counting_from(0), Vector) < (double)i);
          y[i] = choose(above, y[i], spread(NAN));
          mirror[i] = choose(above, mirror[i], spread(NAN));
        }
        survey_cells(y[i], 0, field);
        if (!bipartite) {
          survey_mirrors(y[i], mirror[i], field);
        }
      }
    }
  }
  UNROLLED
  for (int f = 0; f <= OUTCOME_SUM; f++) {
    result[f] += total(field[f]);
  }
  result[OUTCOME_LOW] = lesser(result[OUTCOME_LOW], lowest(field[OUTCOME_LOW]));
  result[OUTCOME_HIGH] =
      greater(result[OUTCOME_HIGH], highest(field[OUTCOME_HIGH]));
}

#endif

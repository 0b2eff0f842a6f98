/* The one product of matrices. Only loops.c includes this. */

/* AVX-512 has the registers for a tile that is two vectors wide. */
enum { WIDEST_TILE = WIDTH == 8 ? 2 : 1 };

/* TILE rows by some `vectors` of the sum, which stay in registers. */
INLINE void add_tile(const Band *band, int64_t column, int vectors) {
  Vector tile[TILE][WIDEST_TILE] = {{{0}}};
  const double *a = band->a, *b = band->b + column;
  for (int64_t k = 0; k < band->depth; k++) {
    const double weight = band->weight != NULL ? band->weight[k] : band->scale;
    Vector row[WIDEST_TILE];
    UNROLLED
    for (int v = 0; v < vectors; v++) {
      row[v] = weight * load(b + (int64_t)v * WIDTH);
    }
    UNROLLED
    for (int64_t r = 0; r < TILE; r++) {
      UNROLLED
      for (int v = 0; v < vectors; v++) {
        tile[r][v] += a[r * band->a_row] * row[v];
      }
    }
    a += band->a_depth;
    b += band->b_depth;
  }
  UNROLLED
  for (int64_t r = 0; r < TILE; r++) {
    UNROLLED
    for (int v = 0; v < vectors; v++) {
      double *const sum =
          band->sum + r * band->stride + column + (int64_t)v * WIDTH;
      store(sum, load(sum) + tile[r][v]);
    }
  }
}

LOOP void add_band(const Band *band) {
  const int64_t wide = (int64_t)WIDEST_TILE * WIDTH;
  int64_t column = 0;
  for (; column + wide <= band->columns; column += wide) {
    add_tile(band, column, WIDEST_TILE);
  }
  if (column < band->columns) {
    add_tile(band, column, 1);
  }
}

// The first look at every pair of genes, which passes those whose sum stands out.
#include "glue/stats_routines.h"

#include "glue/fits.h"

enum { MOMENTS = 3 };

// A piece is a gene's SNPs on one chromosome. The rows' pieces are the first of the columns'.
typedef struct {
  size_t rows, columns;
  const double *sums;   // [column][row]
  const double *traces; // [moment][piece]
  const int32_t *genes, *chromosomes;
  double ratio, bar;
} Screen;

typedef struct {
  int32_t *genes[2];
  double *moments[MOMENTS];
} Passed;

static size_t gene_end(const Screen *screen, size_t piece) {
  size_t end = piece + 1;
  while (end < screen->columns && screen->genes[end] == screen->genes[piece]) end++;
  return end;
}

// The sum less its mean, and the sums of its weights' squares and cubes.
static void add_pieces(const Screen *screen, size_t row, size_t column, double moments[MOMENTS]) {
  if (screen->chromosomes[row] == screen->chromosomes[column]) return;
  const double *traces = screen->traces;
  moments[0] +=
      screen->sums[column * screen->rows + row] / screen->ratio - traces[row] * traces[column];
  for (size_t k = 1; k < MOMENTS; k++)
    moments[k] += traces[k * screen->columns + row] * traces[k * screen->columns + column];
}

// Counts the pairs that pass, and lists them if there is a place.
static size_t pass_pairs(const Screen *screen, const Passed *passed, double *tested) {
  size_t count = 0, varying = 0;
  for (size_t column = 0, end = 0; column < screen->columns; column = end) {
    end = gene_end(screen, column);
    for (size_t row = 0; row < screen->rows && row < column;) {
      const int32_t gene = screen->genes[row];
      double moments[MOMENTS] = {0};
      for (; row < screen->rows && screen->genes[row] == gene; row++)
        for (size_t other = column; other < end; other++) add_pieces(screen, row, other, moments);
      if (!(moments[1] > 0)) continue;
      varying++;
      if (!(moments[0] > screen->bar * sqrt(2 * moments[1]))) continue;
      if (passed) {
        passed->genes[0][count] = gene;
        passed->genes[1][count] = screen->genes[column];
        for (size_t k = 0; k < MOMENTS; k++) passed->moments[k][count] = moments[k];
      }
      count++;
    }
  }
  *tested = (double)varying;
  return count;
}

SEXP screen_set_pairs(SEXP given) {
  SEXP sums = list_element(given, "sums", REALSXP), traces = list_element(given, "traces", REALSXP);
  SEXP genes = list_element(given, "genes", INTSXP);
  SEXP chromosomes = list_element(given, "chromosomes", INTSXP);
  const R_xlen_t pieces = Rf_ncols(sums);
  require(Rf_nrows(sums) <= pieces && XLENGTH(traces) == MOMENTS * pieces &&
          XLENGTH(genes) == pieces && XLENGTH(chromosomes) == pieces);
  const Screen screen = {.rows = (size_t)Rf_nrows(sums),
                         .columns = (size_t)pieces,
                         .sums = REAL(sums),
                         .traces = REAL(traces),
                         .genes = INTEGER(genes),
                         .chromosomes = INTEGER(chromosomes),
                         .ratio = number_in(given, "ratio"),
                         .bar = number_in(given, "bar")};
  SEXP found = PROTECT(Rf_mkNamed(
      VECSXP, (const char *[]){"first", "second", "excess", "squares", "cubes", "tested", ""}));
  double *tested = real_column(found, 2 + MOMENTS, 1);
  const size_t count = pass_pairs(&screen, NULL, tested);
  Passed passed;
  for (R_xlen_t i = 0; i < 2; i++) passed.genes[i] = integer_column(found, i, count);
  for (R_xlen_t k = 0; k < MOMENTS; k++) passed.moments[k] = real_column(found, 2 + k, count);
  pass_pairs(&screen, &passed, tested);
  UNPROTECT(1);
  return found;
}

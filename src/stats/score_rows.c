// Turns a tuple's calls and the null model into the rows of a fit.
#include "stats/score_work.h"

#include "base/portable_math.h"
#include "base/wide_vectors.h"

// Chi-squares of 1 and 2 df that say that a SNP changes the variance. From p = 0.05 a genotype may
// get a larger variance, and from p = 0.0001 a smaller one too.
static const double doubt_bars[] = {3.841, 5.991}, proof_bars[] = {15.14, 18.42};
// Samples of ordinary variance that are added to each genotype.
static const double spread_prior = 5;

static Sums cell_total(const ScoreWork *work, uint32_t cell) {
  Sums total = {0, 0, 0, 0};
  const Sums *sums = work->sums + (size_t)cell * work->model->classes;
  for (uint32_t i = 0; i < work->model->classes; i++) {
    total.size += sums[i].size;
    total.value += sums[i].value;
    total.companion += sums[i].companion;
  }
  return total;
}

// Judged within the cells, so that a true interaction isn't taken for it.
static bool changes_variance(const ScoreWork *work, const Sums *totals, uint32_t stride,
                             const double bars[2]) {
  double squares[3] = {0}, df[3] = {0};
  for (const Sums *sums = totals; sums < totals + work->cells;) {
    UNROLLED for (uint32_t copies = 0; copies < 3; copies++) {
      for (const Sums *end = sums + stride; sums < end; sums++) {
        if (sums->size < 2) continue;
        squares[copies] += sums->companion - sums->value * sums->value / sums->size;
        df[copies] += sums->size - 1;
      }
    }
  }
  const double pooled = (squares[0] + squares[1] + squares[2]) / fmax(1, df[0] + df[1] + df[2]);
  double statistic = 0;
  uint32_t genotypes = 0;
  for (uint32_t copies = 0; copies < 3; copies++) {
    if (df[copies] == 0) continue;
    const double excess = squares[copies] - pooled * df[copies];
    statistic += excess * excess / df[copies];
    genotypes++;
  }
  return genotypes > 1 &&
         statistic > bars[genotypes - 2] * pooled * pooled * work->model->law.variance_of_squares;
}

// The called samples may vary more than the rest, as when only a trait's extremes were genotyped.
static void fit_spread(ScoreWork *work) {
  Sums *totals = work->sums + ((size_t)work->cells + 1) * work->model->classes;
  double *variance = work->cell_sd, size = 0, squares = 0;
  for (uint32_t cell = 0; cell < work->cells; cell++) {
    totals[cell] = cell_total(work, cell);
    size += totals[cell].size;
    squares += totals[cell].companion;
  }
  for (uint32_t cell = 0; cell < work->cells; cell++)
    variance[cell] = squares > size ? squares / size : 1;
  for (uint32_t stride = 1; stride < work->cells; stride *= 3) {
    if (!changes_variance(work, totals, stride, doubt_bars)) continue;
    const double least = changes_variance(work, totals, stride, proof_bars) ? 0 : 1;
    double sums[3] = {0}, sizes[3] = {0};
    for (uint32_t cell = 0; cell < work->cells; cell++) {
      sums[cell / stride % 3] += totals[cell].companion / variance[cell];
      sizes[cell / stride % 3] += totals[cell].size;
    }
    for (uint32_t cell = 0; cell < work->cells; cell++)
      variance[cell] *= fmax(least, (sums[cell / stride % 3] + spread_prior) /
                                        (sizes[cell / stride % 3] + spread_prior));
  }
  for (uint32_t cell = 0; cell < work->cells; cell++) work->cell_sd[cell] = sqrt(variance[cell]);
}

static void find_sample_cells(ScoreWork *work) {
  static const uint32_t in_order[MAX_ORDER] = {0, 1, 2, 3, 4, 5, 6, 7};
  const ScoreModel *model = work->model;
  find_cells(&(Genotypes){work->calls, model->source.samples, model->order, false}, in_order,
             model->order, work->cell_of);
}

static inline void add_sample(Sums *sums, const Observation *own) {
  *(Quad *)sums += (Quad){own->value, own->companion, 1, 0};
}

// Each of these adds each sample to its cell and class, in each of the `tables` in turn.

static void add_samples(ScoreWork *work, Sums *const tables[SUMS_COPIES]) {
  find_sample_cells(work);
  const uint16_t *cell_of = work->cell_of;
  const uint32_t *class_of = work->model->class_of;
  const Observation *observations = work->model->observations;
  const size_t samples = work->model->source.samples, classes = work->model->classes;
  for (size_t i = 0; i < samples; i++)
    add_sample(tables[i % SUMS_COPIES] + cell_of[i] * classes + class_of[i], observations + i);
}

// A pair's two calls, as they are stored, index its cell's sums.
static inline __attribute__((always_inline)) void
add_pair(const ScoreWork *work, Sums *const tables[SUMS_COPIES], const size_t classes) {
  enum { WORD_CALLS = 32 };
  const uint64_t evens = 0x3333333333333333U;
  const size_t samples = work->model->source.samples, bytes = row_bytes((uint32_t)samples);
  const uint8_t *calls = work->calls;
  const uint32_t *class_of = work->model->class_of;
  const Observation *own = work->model->observations;
  Sums *sums[SUMS_COPIES][16];
  UNROLLED for (uint32_t code = 0; code < 16; code++) {
    const bool called = code % 4 != CALL_MISSING && code / 4 != CALL_MISSING;
    const size_t cell = called ? call_copies(code % 4) + 3 * call_copies(code / 4) : 9;
    for (size_t copy = 0; copy < SUMS_COPIES; copy++)
      sums[copy][code] = tables[copy] + cell * classes;
  }
  for (size_t first = 0; first < samples; first += WORD_CALLS) {
    const size_t byte = first / 4;
    const uint64_t a = load_calls(calls + byte, bytes - byte);
    const uint64_t b = load_calls(calls + bytes + byte, bytes - byte);
    const uint64_t codes[] = {(a & evens) | (b & evens) << 2, (a >> 2 & evens) | (b & ~evens)};
    if (first + WORD_CALLS > samples) {
      for (size_t i = 0; first + i < samples; i++)
        add_sample(sums[i % SUMS_COPIES][codes[i % 2] >> i / 2 * 4 & 15] + class_of[i], own + i);
      return;
    }
#pragma GCC unroll 32
    for (size_t i = 0; i < WORD_CALLS; i++)
      add_sample(sums[i % SUMS_COPIES][codes[i % 2] >> i / 2 * 4 & 15] +
                     (classes == 1 ? 0 : class_of[i]),
                 own + i);
    own += WORD_CALLS;
    class_of += WORD_CALLS;
  }
}

static void tabulate(ScoreWork *work) {
  const ScoreModel *model = work->model;
  // With few classes, an addition would often wait for the last, so the table has copies.
  const size_t size = ((size_t)work->cells + 1) * model->classes, copies = sums_copies(model);
  Sums *const all = memset(work->sums, 0, copies * size * sizeof *all), *tables[SUMS_COPIES];
  for (size_t copy = 0; copy < SUMS_COPIES; copy++) tables[copy] = all + (copies > 1) * copy * size;
  if (model->order != 2) {
    add_samples(work, tables);
  } else if (model->classes == 1) { // folded
    add_pair(work, tables, 1);
  } else {
    add_pair(work, tables, model->classes);
  }
  for (const Sums *copy = all + size; copy < all + copies * size; copy += size)
    for (size_t i = 0; i < size; i++) *(Quad *)(all + i) += *(const Quad *)(copy + i);
}

#ifdef X86_KERNELS
__attribute__((target("avx2"), flatten)) static void tabulate_by_avx2(ScoreWork *work) {
  tabulate(work);
}
#endif

void sum_cells(ScoreWork *work, const uint32_t *tuple) {
  const ScoreModel *model = work->model;
  for (size_t i = 0; i < model->order; i++)
    gather_row(&model->source, tuple[i], work->calls + i * row_bytes(model->source.samples));
  WIDEST(tabulate)(work);
  if (tests_dosages(model)) find_sample_cells(work);
  if (model->family != FAMILY_TRAIT) return;
  fit_spread(work);
  const double scale = tests_dosages(model) ? sqrt(informative_variance(work, tuple)) : 1;
  for (uint32_t cell = 0; cell < work->cells; cell++) work->cell_sd[cell] *= scale;
}

static inline void set_trait_row(ScoreWork *work, size_t row, uint32_t cell, uint32_t class,
                                 double size, double mean) {
  const double scale = 1 / work->cell_sd[cell], weight = work->model->class_weights[class] * scale;
  work->fit.size[row] = size;
  work->fit.base[row] = weight;
  work->fit.observed[row] = weight * size * within_law(&work->model->law, mean * scale);
}

// The count of a pair's cell in a class, were the two SNPs independent there.
static double expected_count(const ScoreWork *work, uint32_t cell, uint32_t class) {
  double first = 0, second = 0, all = 0;
  for (size_t other = 0; other < 9; other++) {
    const double size = work->sums[other * work->model->classes + class].size;
    all += size;
    if (other % 3 == cell % 3) first += size;
    if (other / 3 == cell / 3) second += size;
  }
  return first * second / fmax(1, all);
}

void rows_of_classes(ScoreWork *work) {
  TiltedFit *fit = &work->fit;
  uint32_t row = 0;
  for (uint32_t cell = 0; cell < work->cells; cell++) {
    fit->starts[cell] = row;
    for (uint32_t class = 0; class < work->model->classes; class ++) {
      const Sums sums = work->sums[(size_t)cell * work->model->classes + class];
      const bool is_count = fit->family == FAMILY_COUNTS;
      const double size = is_count ? expected_count(work, cell, class) : sums.size;
      if (size == 0) continue;
      if (fit->family == FAMILY_TRAIT) {
        set_trait_row(work, row, cell, class, size, sums.value / size);
      } else {
        fit->size[row] = size;
        fit->observed[row] = is_count ? sums.size : sums.value;
        fit->base[row] = portable_log(is_count ? size : sums.companion / (size - sums.companion));
      }
      if (work->model->examples) work->sample_of[row] = work->model->examples[class];
      fit->feature[0][row++] = 1;
    }
  }
  fit->starts[work->cells] = row;
}

void rows_of_samples(ScoreWork *work) {
  const ScoreModel *model = work->model;
  TiltedFit *fit = &work->fit;
  find_sample_cells(work);
  fit->starts[0] = 0;
  for (uint32_t cell = 0; cell < work->cells; cell++) {
    work->next_row[cell] = fit->starts[cell];
    fit->starts[cell + 1] = fit->starts[cell] + (uint32_t)cell_total(work, cell).size;
  }
  for (uint32_t sample = 0; sample < model->source.samples; sample++) {
    const uint32_t cell = work->cell_of[sample];
    if (cell == work->cells) continue;
    const uint32_t row = work->next_row[cell]++;
    const double value = model->observations[sample].value;
    work->sample_of[row] = sample;
    fit->feature[0][row] = 1;
    if (fit->family == FAMILY_TRAIT) {
      set_trait_row(work, row, cell, model->class_of[sample], 1, value);
    } else {
      fit->size[row] = 1;
      fit->observed[row] = value;
      fit->base[row] = model->log_odds[sample];
    }
  }
}

void predict_examples(ScoreWork *work, const Predictor *predictors, uint32_t count) {
  const ScoreModel *model = work->model;
  const size_t samples = model->source.samples, rows = work->fit.starts[work->cells];
  for (const Predictor *own = predictors; own < predictors + count; own++) {
    memset(own->column, 0, rows * sizeof *own->column);
    for (size_t j = 0; j < model->covariate_count; j++)
      for (size_t row = 0; row < rows; row++)
        own->column[row] +=
            own->loadings[j] * model->covariates[j * samples + work->sample_of[row]];
  }
}

// The covariates are larger than the cache, so one pass over them serves all the predictors.
static void predict(ScoreWork *work, const Predictor *predictors, uint32_t count) {
  enum { BLOCK = 512 };
  const ScoreModel *model = work->model;
  const size_t samples = model->source.samples;
  double sums[MAX_TERM_ORDER * PREDICTORS_A_SNP][BLOCK];
  memcpy(work->next_row, work->fit.starts, work->cells * sizeof *work->next_row);
  for (size_t first = 0; first < samples; first += BLOCK) {
    const size_t some = lesser(BLOCK, samples - first);
    memset(sums, 0, count * sizeof *sums);
    for (size_t j = 0; j < model->covariate_count; j++) {
      const double *covariate = model->covariates + j * samples + first;
      for (size_t k = 0; k < count; k++) {
        const double loading = predictors[k].loadings[j];
#pragma omp simd
        for (size_t i = 0; i < some; i++) sums[k][i] += loading * covariate[i];
      }
    }
    for (size_t i = 0; i < some; i++) {
      const uint32_t cell = work->cell_of[first + i];
      if (cell == work->cells) continue;
      const size_t row = work->next_row[cell]++;
      for (size_t k = 0; k < count; k++) predictors[k].column[row] = sums[k][i];
    }
  }
}

#ifdef X86_KERNELS
__attribute__((target("avx2"), flatten)) static void
predict_by_avx2(ScoreWork *work, const Predictor *predictors, uint32_t count) {
  predict(work, predictors, count);
}
#endif

void predict_samples(ScoreWork *work, const Predictor *predictors, uint32_t count) {
  WIDEST(predict)(work, predictors, count);
}

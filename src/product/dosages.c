#include "product/dosages.h"

#include "base/wide_vectors.h"

// A tile of Z stays in the first cache while every column passes through it.
enum { TILE_SNPS = 8, TILE_SAMPLES = 256, LANES = 4, TASK_SNPS = 64, TASK_SAMPLES = 2048 };
enum { STEP_PRODUCTS = 1 << 28 }; // of a thread, between two checks for an interrupt

typedef double Lanes __attribute__((vector_size(8 * LANES), aligned(8), may_alias));
typedef double Tile[TILE_SNPS][TILE_SAMPLES];
typedef struct {
  uint32_t first, end;
} Range;

INLINED Range part_of(Range whole, uint32_t first, uint32_t most) {
  return (Range){first, whole.end - first < most ? whole.end : first + most};
}

INLINED void unpack_snp(const DosageProduct *product, uint32_t snp, Range samples, double *z) {
  const uint8_t *steps = dosage_row(&product->source, product->snps[snp]);
  const uint32_t *stored = product->source.stored_samples;
  const size_t count = samples.end - samples.first;
  uint8_t gathered[TILE_SAMPLES];
  for (size_t i = 0; stored && i < count; i++) gathered[i] = steps[stored[samples.first + i]];
  steps = stored ? gathered : steps + samples.first;
  const double mean = product->means[snp];
#pragma omp simd
  for (size_t i = 0; i < count; i++) {
    const int32_t value = steps[i], is_called = 1 - ((value + 1) >> 8);
    z[i] = (value * (1.0 / STEPS_A_COPY) - mean) * is_called;
  }
  if (!product->squared) return;
#pragma omp simd
  for (size_t i = 0; i < count; i++) z[i] *= z[i];
}

INLINED void sum_over_samples(Tile z, const double *y, size_t samples, size_t snps, double *sums) {
  Lanes parts[TILE_SNPS] = {{0}};
  const size_t whole = samples / LANES * LANES;
  for (size_t i = 0; i < whole; i += LANES) {
    UNROLLED
    for (size_t j = 0; j < TILE_SNPS; j++)
      parts[j] += *(const Lanes *)&z[j][i] * *(const Lanes *)&y[i];
  }
  for (size_t j = 0; j < snps; j++) {
    sums[j] += (parts[j][0] + parts[j][1]) + (parts[j][2] + parts[j][3]);
    for (size_t i = whole; i < samples; i++) sums[j] += z[j][i] * y[i];
  }
}

INLINED void sum_over_snps(Tile z, const double *y, size_t samples, size_t snps, double *sums) {
  double weights[TILE_SNPS] = {0};
  memcpy(weights, y, snps * sizeof *y);
#pragma omp simd
  for (size_t i = 0; i < samples; i++) {
    double sum = 0;
    UNROLLED
    for (size_t j = 0; j < TILE_SNPS; j++) sum += z[j][i] * weights[j];
    sums[i] += sum;
  }
}

INLINED void add_block(const DosageProduct *product, Range snps, Range samples) {
  _Alignas(32) Tile z = {{0}};
  const size_t n = product->source.samples, m = product->snp_count;
  for (uint32_t sample = samples.first; sample < samples.end; sample += TILE_SAMPLES) {
    const Range rows = part_of(samples, sample, TILE_SAMPLES);
    for (uint32_t snp = snps.first; snp < snps.end; snp += TILE_SNPS) {
      const uint32_t count = part_of(snps, snp, TILE_SNPS).end - snp;
      for (uint32_t j = 0; j < count; j++) unpack_snp(product, snp + j, rows, z[j]);
      for (size_t k = 0; k < product->columns; k++)
        if (product->by_snp)
          sum_over_samples(z, product->matrix + k * n + sample, rows.end - sample, count,
                           product->result + k * m + snp);
        else
          sum_over_snps(z, product->matrix + k * m + snp, rows.end - sample, count,
                        product->result + k * n + sample);
    }
  }
}

#ifdef X86_KERNELS
__attribute__((target("avx2"))) static void add_wide_block(const DosageProduct *product, Range snps,
                                                           Range samples) {
  add_block(product, snps, samples);
}
#endif

static void add_on_this_cpu(const DosageProduct *product, Range snps, Range samples) {
#ifdef X86_KERNELS
  if (__builtin_cpu_supports("avx2")) {
    add_wide_block(product, snps, samples);
    return;
  }
#endif
  add_block(product, snps, samples);
}

uint32_t add_dosage_product(const DosageProduct *product, uint32_t first) {
  const Range samples = {0, product->source.samples};
  const size_t task = (size_t)TASK_SNPS * (samples.end + 1) * (product->columns + 4);
  const uint32_t tasks = product->threads * (uint32_t)(STEP_PRODUCTS / task + 1);
  const Range snps = part_of((Range){0, product->snp_count}, first, tasks * TASK_SNPS);
  if (product->by_snp) {
#pragma omp parallel for num_threads(product->threads) schedule(dynamic)
    for (uint32_t snp = first; snp < snps.end; snp += TASK_SNPS)
      add_on_this_cpu(product, part_of(snps, snp, TASK_SNPS), samples);
  } else {
#pragma omp parallel for num_threads(product->threads) schedule(dynamic)
    for (uint32_t sample = 0; sample < samples.end; sample += TASK_SAMPLES)
      for (uint32_t snp = first; snp < snps.end; snp += TASK_SNPS)
        add_on_this_cpu(product, part_of(snps, snp, TASK_SNPS),
                        part_of(samples, sample, TASK_SAMPLES));
  }
  return snps.end;
}

// The screen of a fitted score: a thread scores a pair from the counts that its tile left.
#include "cuda/close_bound.cuh"
#include "cuda/context.cuh"
#include "cuda/spill.cuh"
#include "score/table.h"

namespace {

constexpr uint32_t THREADS = 4 * WARP, BLOCK_PAIRS = 8 * THREADS;

template <uint32_t PLANES> struct KeptPair {
  Survivor pair;
  uint32_t a, b; // its SNPs of the study
  Wide cells[9];

  // False if the pair at that place among the kept tables isn't one of the scan's.
  __device__ bool load(const Study &study, const Screening &screening, size_t index) {
    const size_t place = index / PANEL_PAIRS;
    const uint32_t within = index % PANEL_PAIRS, row = within / PANEL_SNPS;
    const uint32_t column = place % tile_panels(PLANES) * PANEL_SNPS + within % PANEL_SNPS;
    const uint32_t *counts = screening.spill + place * KEPT_LAYERS * layer_counts(PLANES) + within;
#pragma unroll
    for (uint32_t k = 0; k < PLANES * PLANES; k++)
      cells[k / PLANES * 3 + k % PLANES] = {counts[k * PANEL_PAIRS],
                                            counts[layer_counts(PLANES) + k * PANEL_PAIRS]};
    const Tile tile = screening.tiles[place / tile_panels(PLANES)];
    if (!screening.locate(tile, row, column, &pair)) return false;
    if constexpr (PLANES == 2) {
      const Segment segment = *screening.segments(tile.slot);
      complete(cells, *screening.margin<Wide>(tile.a_panel, 0, row),
               *screening.margin<Wide>(tile.b_panel + column / PANEL_SNPS, 0, column % PANEL_SNPS),
               Wide{segment.first.size, segment.size()});
    }
    a = study.snps[study.arranged[pair.a]], b = study.snps[study.arranged[pair.b]];
    return true;
  }

  __device__ float bound(const Weights &weights) const {
    float sum = 0;
    uint32_t first = 0;
#pragma unroll
    for (const Wide cell : cells) sum += close_bound<true>(cell, weights), first += cell.first;
    return close_factor(weights.upper, weights) * (sum + CLOSE_SLACK / BOUND_SCALE * first);
  }

  __device__ void write_table(bool cases_first, uint32_t table[18]) const {
#pragma unroll
    for (uint32_t k = 0; k < 9; k++) {
      const Wide cell = a < b ? cells[k] : cells[k % 3 * 3 + k / 3];
      const uint32_t cases = cases_first ? cell.first : cell.all - cell.first;
      table[pair_entry(k, 1)] = cases;
      table[pair_entry(k, 0)] = cell.all - cases;
    }
  }
};

// A block first gathers its pairs that the bound lets through, so that whole warps fit them.
template <uint32_t SCORE, uint32_t PLANES>
__global__ void __launch_bounds__(THREADS, 4)
    fit(const __grid_constant__ Study study, const __grid_constant__ Screening screening,
        const __grid_constant__ Bar bar, bool cases_first) {
  constexpr bool HAS_BOUND = SCORE_TABLE[SCORE].bound != BOUND_NONE;
  __shared__ uint32_t gathered[BLOCK_PAIRS], count;
  const size_t first = size_t{blockIdx.x} * BLOCK_PAIRS;
  if constexpr (HAS_BOUND) {
    if (threadIdx.x == 0) count = 0;
    __syncthreads(); // the count is 0
#pragma unroll 2
    for (uint32_t i = threadIdx.x; i < BLOCK_PAIRS; i += THREADS) {
      KeptPair<PLANES> kept;
      if (!kept.load(study, screening, first + i)) continue;
      const float threshold =
          bar.floors ? screen_threshold(lowest_score(&bar, kept.a, kept.b)) : screening.threshold;
      if (!(kept.bound(screening.weights[0]) < threshold)) gathered[atomicAdd(&count, 1)] = i;
    }
    __syncthreads(); // the pairs are gathered
  }
  Task task = study.task;
  task.score.id = SCORE, task.order = 2;
#pragma unroll 1
  for (uint32_t i = threadIdx.x; i < (HAS_BOUND ? count : BLOCK_PAIRS); i += THREADS) {
    KeptPair<PLANES> kept;
    if (!kept.load(study, screening, first + (HAS_BOUND ? gathered[i] : i))) continue;
    uint32_t table[18];
    kept.write_table(cases_first, table);
    if (apply_formula(&task, table, nullptr) >= lowest_score(&bar, kept.a, kept.b))
      screening.queue.push(kept.pair);
  }
}

using FitKernel = void (*)(Study, Screening, Bar, bool);

template <uint32_t SCORE, uint32_t PLANES> constexpr FitKernel fit_if_needed() {
  if constexpr (IS_FITTED(SCORE_TABLE[SCORE].bound))
    return fit<SCORE, PLANES>;
  else
    return nullptr;
}

#define FITS_OF_ROW(formula, ...)                                                                  \
  {fit_if_needed<ID_##formula, 2>(), fit_if_needed<ID_##formula, 3>()},
constexpr FitKernel FITS[][2] = {SCORES(FITS_OF_ROW)};

} // namespace

void fit_tables(const Gpu &gpu, const Screening &screening, const Bar &bar) {
  const uint32_t blocks = screening.tile_count * (tile_pairs(screening.planes) / BLOCK_PAIRS);
  FITS[gpu.task->score.id][screening.planes - 2]<<<blocks, THREADS, 0, gpu.stream>>>(
      gpu.study, screening, bar, gpu.grouping->cases_first);
}

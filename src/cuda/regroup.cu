// Bit-packing. The calls are kept sample-major, so that putting a panel's samples in any order is a
// gather and a transposition in each thread's registers.
#include "cuda/context.cuh"

namespace {

// In a sample's 64 bytes of a sheet, word 2 r + h holds SNP r of each of the 16 groups of half h.
// So 8 lanes read those bytes together, and later write a strip's 128 bytes together. A lone sheet
// that is at most half full keeps only that half.
constexpr uint32_t SHEET_GROUPS = SHEET_SNPS / GROUP_SNPS;
constexpr uint32_t WARP_STEPS = 2 * CHUNK_STEPS, THREADS = 4 * WARP;
static_assert(GROUP_SNPS * STRIP_SAMPLES / WORD_SAMPLES == WARP,
              "a warp writes one strip of a group");

__host__ __device__ inline uint32_t sheet_halves(const Study &study) {
  return study.positions > SHEET_SNPS / 2 ? 2 : 1;
}

// Transposes a square of SIZE by SIZE fields, each of 32 / SIZE bits.
template <uint32_t SIZE> __device__ inline void transpose(uint32_t (&rows)[SIZE]) {
#pragma unroll
  for (uint32_t distance = SIZE / 2; distance > 0; distance /= 2)
#pragma unroll
    for (uint32_t i = 0; i < SIZE; i++)
      if ((i & distance) == 0) swap_blocks(rows + i, rows + (i | distance), distance * 32 / SIZE);
}

// A thread turns 16 SNPs by 16 samples.
__global__ void __launch_bounds__(BLOCK_THREADS) lay_out(Study study, uint32_t *by_sample) {
  const uint32_t samples = study.task.source.samples, words = samples / WORD_SNPS + 1;
  const uint32_t halves = sheet_halves(study), parts = halves * GROUP_SNPS;
  const size_t sheet = thread_index() / parts / words;
  const uint32_t part = threadIdx.x % parts, word = thread_index() / parts % words;
  if (sheet * SHEET_SNPS >= study.positions) return;
  uint32_t calls[WORD_SNPS];
#pragma unroll
  for (uint32_t i = 0; i < WORD_SNPS; i++) {
    const size_t position =
        sheet * SHEET_SNPS + (part % halves * WORD_SNPS + i) * GROUP_SNPS + part / halves;
    calls[i] =
        position < study.positions && word * WORD_SNPS < samples
            ? __ldg(reinterpret_cast<const uint32_t *>(study.row(study.arranged[position])) + word)
            : ALL_MISSING;
  }
  transpose(calls);
#pragma unroll
  for (uint32_t i = 0; i < WORD_SNPS; i++) {
    const uint32_t sample = word * WORD_SNPS + i;
    if (sample <= samples)
      by_sample[(sheet * (samples + 1) + sample) * parts + part] =
          sample < samples ? calls[i] : ALL_MISSING;
  }
}

// The panels that a slot takes from one sheet for its rows, or for its other columns.
struct Sheet {
  uint32_t index, begin, end; // of the sheet; of those panels within it
  uint32_t origin;            // plus a panel's place in the sheet gives its copy

  uint32_t groups; // of the sheet, up to the scan's last SNP; what lies past them is ignored

  __device__ Sheet(const Slot &slot, uint32_t panel) {
    const uint32_t source = slot.source_of(panel);
    const bool rows_alone = source < slot.rows_end() && slot.gap() > 0;
    const uint32_t first = rows_alone || slot.gap() == 0 ? slot.rows_begin() : slot.columns_begin();
    index = source / SHEET_PANELS;
    begin = larger(first, index * SHEET_PANELS) - index * SHEET_PANELS;
    end = smaller((rows_alone ? slot.rows_end() : slot.columns_end()) - index * SHEET_PANELS,
                  SHEET_PANELS);
    origin = panel - source % SHEET_PANELS;
    groups = divide_up(slot.scan.b_end - index * SHEET_SNPS, GROUP_SNPS);
  }
  __device__ bool has(uint32_t place) const { return place >= begin && place < end; }
};

// Two lanes add up their first 2 * HALF counts, and each keeps one half of the sums.
template <uint32_t HALF> __device__ inline void fold(uint32_t (&counts)[SHEET_GROUPS]) {
  const bool upper = threadIdx.x & HALF;
#pragma unroll
  for (uint32_t i = 0; i < HALF; i++) {
    const uint32_t low = counts[i], high = counts[HALF + i];
    counts[i] = (upper ? high : low) + __shfl_xor_sync(~0U, upper ? low : high, HALF);
  }
}

// Adds what a warp counted of one side to the margins. A count holds plane 1 in its upper half.
__device__ inline void add_margins(const Screening &screening, const Sheet &sheet, uint32_t side,
                                   uint32_t (&counts)[SHEET_GROUPS]) {
  // The four lanes that share a SNP of each group end with the totals of one panel each.
  fold<2 * PANEL_GROUPS>(counts);
  fold<PANEL_GROUPS>(counts);
  const uint32_t place = threadIdx.x % WARP / GROUP_SNPS, is_first = 1 - side % 2;
  if (sheet.has(place)) {
#pragma unroll
    for (uint32_t group = 0; group < PANEL_GROUPS; group++) {
      const uint32_t snp = group * GROUP_SNPS + threadIdx.x % GROUP_SNPS;
      const uint32_t ones = counts[group] & 0xFFFF, twos = counts[group] >> 16;
      if (screening.wide) {
        Wide *planes = screening.margin<Wide>(sheet.origin + place, side / 2, snp)->planes;
        add_both(planes, is_first * ones, ones);
        add_both(planes + 1, is_first * twos, twos);
      } else {
        add_both(screening.margin<Narrow>(sheet.origin + place, side / 2, snp),
                 Narrow::of(is_first * ones, ones).both, Narrow::of(is_first * twos, twos).both);
      }
    }
  }
#pragma unroll
  for (uint32_t &count : counts) count = 0;
}

// Writes one strip of a sheet, whose samples the lanes hold four each. A lane takes one SNP of each
// group by 32 samples.
template <uint32_t PLANES, uint32_t HALVES>
__device__ inline void write_strip(const Screening &screening, const Sheet &sheet,
                                   const uint32_t *by_sample, uint4 samples, uint32_t strip,
                                   uint32_t (&counts)[SHEET_GROUPS]) {
  const uint32_t snp = threadIdx.x % GROUP_SNPS, word = threadIdx.x % WARP / GROUP_SNPS;
  uint32_t halves[HALVES][WORD_SAMPLES];
#pragma unroll
  for (uint32_t i = 0; i < WORD_SAMPLES; i += 4) {
    const uint32_t own[4] = {samples.x, samples.y, samples.z, samples.w};
#pragma unroll
    for (uint32_t k = 0; k < 4; k++) {
      const uint32_t sample = __shfl_sync(~0U, own[k], i + word);
      if constexpr (HALVES == 2) {
        const uint2 calls =
            __ldg(reinterpret_cast<const uint2 *>(by_sample) + (sample * GROUP_SNPS + snp));
        halves[0][i + k] = calls.x, halves[1][i + k] = calls.y;
      } else {
        halves[0][i + k] = __ldg(by_sample + (sample * GROUP_SNPS + snp));
      }
    }
  }
#pragma unroll
  for (uint32_t place = 0; place < HALVES * SHEET_PANELS / 2; place++) {
    uint32_t(&bits)[WORD_SAMPLES] = halves[place / 2];
    if (place % 2 == 0 && (sheet.has(place) || sheet.has(place + 1))) transpose(bits);
    if (!sheet.has(place)) continue;
    uint8_t *slabs = screening.chunk(sheet.origin + place, 0) + in_strips<PLANES>(snp, 0) +
                     size_t{strip} * strip_bytes(PLANES) + word * sizeof(uint32_t);
#pragma unroll
    for (uint32_t slab = 0; slab < PANEL_GROUPS * PLANES; slab++) {
      const uint32_t group = place * PANEL_GROUPS + slab / PLANES, row = 2 * (group % WORD_SNPS);
      const uint32_t value = plane_bits(bits[row], bits[row + 1], slab % PLANES);
      if (group < sheet.groups)
        __stcs(reinterpret_cast<uint32_t *>(slabs + slab * SLAB_BYTES), value);
      if constexpr (PLANES == 2) counts[group] += __popc(value) << 16 * (slab % PLANES);
    }
  }
}

__host__ __device__ inline uint32_t panel_blocks(uint32_t chunks) {
  return divide_up(chunks * CHUNK_STEPS, THREADS / WARP * WARP_STEPS);
}

// There is a warp for each run of steps of each panel. That of a sheet's first panel writes them
// all.
template <uint32_t PLANES, uint32_t HALVES>
__global__ void __launch_bounds__(THREADS, HALVES == 2 ? 4 : 6)
    write_panels(const __grid_constant__ Study study, const __grid_constant__ Screening screening) {
  const uint32_t blocks = panel_blocks(screening.chunks);
  const uint32_t panel = blockIdx.x / blocks, slot = screening.panel_slots[panel];
  const Sheet sheet(screening.slots[slot], panel);
  if (panel != sheet.origin + sheet.begin) return;
  const Side *sides = screening.sides + size_t{slot} * screening.side_count;
  const uint32_t first = (blockIdx.x % blocks * THREADS + threadIdx.x) / WARP * WARP_STEPS;
  const uint32_t end = smaller(first + WARP_STEPS, screening.steps(slot));
  const uint32_t *by_sample =
      study.by_sample + size_t{sheet.index} * (study.task.source.samples + 1) * HALVES * GROUP_SNPS;
  if (first >= end) return;
  const uint4 *samples = reinterpret_cast<const uint4 *>(
                             screening.samples + size_t{slot} * screening.chunks * CHUNK_SAMPLES) +
                         threadIdx.x % WARP;
  uint4 upcoming = __ldg(samples + first * STEP_STRIPS * WARP);

  uint32_t counts[SHEET_GROUPS] = {};
  for (uint32_t step = first, side = 0; step < end; side++) {
    const uint32_t side_end = smaller(sides[side].end, end);
    if (side_end <= step) continue;
#pragma unroll 1
    for (uint32_t strip = step * STEP_STRIPS; strip < side_end * STEP_STRIPS; strip++) {
      const uint4 chosen = upcoming;
      if (strip + 1 < end * STEP_STRIPS) upcoming = __ldg(samples + (strip + 1) * WARP);
      write_strip<PLANES, HALVES>(screening, sheet, by_sample, chosen, strip, counts);
    }
    if (PLANES == 2 && !screening.has_levels) add_margins(screening, sheet, side, counts);
    step = side_end;
  }
}

__global__ void write_floors(Study study, Screening screening, const double *floors) {
  const uint32_t panel = thread_index() / PANEL_SNPS;
  if (panel >= screening.panel_count) return;
  const uint32_t position =
      screening.slots[screening.panel_slots[panel]].source_of(panel) * PANEL_SNPS +
      threadIdx.x % PANEL_SNPS;
  screening.floors[thread_index()] =
      position < study.positions ? screen_threshold(floors[study.snps[study.arranged[position]]])
                                 : INFINITY;
}

} // namespace

void lay_out_by_sample(const Gpu &gpu) {
  const size_t threads = size_t{divide_up(gpu.study.positions, SHEET_SNPS)} *
                         sheet_halves(gpu.study) * GROUP_SNPS *
                         (gpu.task->source.samples / WORD_SNPS + 1);
  lay_out<<<blocks_for(threads), BLOCK_THREADS, 0, gpu.stream>>>(
      gpu.study, const_cast<uint32_t *>(gpu.study.by_sample));
}

// The samples are sorted, and the margins are 0.
void regroup(const Gpu &gpu, const Screening &screening) {
  constexpr void (*KERNELS[2][2])(Study, Screening) = {{write_panels<2, 1>, write_panels<2, 2>},
                                                       {write_panels<3, 1>, write_panels<3, 2>}};
  const auto write = KERNELS[screening.planes - 2][sheet_halves(gpu.study) - 1];
  write<<<screening.panel_count * panel_blocks(screening.chunks), THREADS, 0, gpu.stream>>>(
      gpu.study, screening);
  if (screening.floors)
    write_floors<<<blocks_for(size_t{screening.panel_count} * PANEL_SNPS), BLOCK_THREADS, 0,
                   gpu.stream>>>(gpu.study, screening, gpu.floors);
}

// Genotypes times a few columns. The calls are unpacked in registers, since an unpacked copy would
// take several times as long to write and read as they do to multiply.
#include "cuda/products.cuh"

#include <algorithm>

namespace {

constexpr uint32_t WARP = 32, LIMBS = 4;
// A product is of 2 groups of 8 rows by 2 columns' limbs. A warp takes four groups through a run of
// calls, and a lane a quarter of each line.
constexpr uint32_t GROUP_ROWS = 8, GROUPS = 4, WARP_ROWS = GROUPS * GROUP_ROWS, WARP_COLUMNS = 2;
constexpr uint32_t RUN_LINES = 32;
constexpr uint32_t LINE_WORDS = LINE_CALLS / WORD_CALLS, LINE_LIMBS = 4 * WARP;

struct Thin {
  const uint4 *calls;
  uint32_t rows, lines, columns;
  size_t pair_limbs, outer; // between two pairs of columns, and between two columns' totals
  uint32_t tables[PLANES];
  const uint4 *limbs[PLANES]; // [pair of columns][line][word of a quarter][limb][quarter]
  unsigned long long *totals[PLANES];
};

// Adding 128 to each limb makes them the bytes of an unsigned number. The grid is lines x columns.
__global__ void split_factors(const int32_t *factors, uint32_t inner, uint4 *limbs) {
  const size_t column = blockIdx.y, line = column / WARP_COLUMNS * gridDim.x + blockIdx.x;
  const uint32_t word = threadIdx.x / WORD_CALLS, byte = threadIdx.x % WORD_CALLS;
  const uint32_t i = blockIdx.x * LINE_CALLS + word * WORD_CALLS + call_of_byte(byte);
  const uint32_t bytes = (i < inner ? uint32_t(factors[column * inner + i]) : 0) + 0x80808080U;
  uint4 *first = limbs + line * LINE_LIMBS + word % 4 * WARP + column % WARP_COLUMNS * LIMBS * 4;
  for (uint32_t limb = 0; limb < LIMBS; limb++)
    reinterpret_cast<uint8_t *>(first + limb * 4 + word / 4)[byte] =
        uint8_t(bytes >> 8 * limb ^ 0x80);
}

// A lane gives eight bytes of row lane / 4 of each group, and the same eight of limb lane / 4. It
// gets those rows' sums for the limbs from 2 * (lane % 4).
__device__ inline void add_products(int32_t (&sums)[2], int32_t (&next_sums)[2], uint2 values,
                                    uint2 next_values, uint2 limbs) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%0, %1, %2, %3};"
      : "+r"(sums[0]), "+r"(sums[1]), "+r"(next_sums[0]), "+r"(next_sums[1])
      : "r"(values.x), "r"(next_values.x), "r"(values.y), "r"(next_values.y), "r"(limbs.x),
        "r"(limbs.y));
#else
  const auto add = [](int32_t(&to)[2], uint32_t four, uint32_t four_limbs) {
    asm("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+r"(to[0]), "+r"(to[1])
        : "r"(four), "r"(four_limbs));
  };
  add(sums, values.x, limbs.x), add(next_sums, next_values.x, limbs.x);
  add(sums, values.y, limbs.y), add(next_sums, next_values.y, limbs.y);
#endif
}

// The warps of neighbouring columns are neighbours, and so find the same calls in the cache.
template <uint32_t USED_PLANES> __global__ void multiply_rows(const Thin thin) {
  const uint32_t lane = threadIdx.x % WARP, pairs = divide_up(thin.columns, WARP_COLUMNS);
  const size_t warp = (size_t{blockIdx.x} * PRODUCT_THREADS + threadIdx.x) / WARP;
  if (warp / pairs * WARP_ROWS >= thin.rows) return;
  const uint32_t first_row = uint32_t(warp / pairs) * WARP_ROWS + lane / 4;
  const uint32_t first_column = uint32_t(warp % pairs) * WARP_COLUMNS;
  const size_t first_limb = warp % pairs * thin.pair_limbs + lane;
  int32_t sums[USED_PLANES][GROUPS][2] = {};
  const uint32_t end = smaller((blockIdx.y + 1) * RUN_LINES, thin.lines);
  for (uint32_t line = blockIdx.y * RUN_LINES; line < end; line++) {
    uint32_t words[GROUPS][4];
    UNROLLED for (uint32_t g = 0; g < GROUPS; g++) {
      const size_t row = smaller(first_row + g * GROUP_ROWS, thin.rows - 1);
      const uint4 loaded = thin.calls[(row * thin.lines + line) * 4 + lane % 4];
      words[g][0] = loaded.x, words[g][1] = loaded.y, words[g][2] = loaded.z,
      words[g][3] = loaded.w;
    }
    UNROLLED for (uint32_t w = 0; w < 4; w++) {
      UNROLLED for (uint32_t plane = 0; plane < USED_PLANES; plane++) {
        const uint4 limbs = thin.limbs[plane][first_limb + line * LINE_LIMBS + w * WARP];
        UNROLLED for (uint32_t g = 0; g < GROUPS; g += 2) {
          const uint4 own = unpack_word(words[g][w], thin.tables[plane]);
          const uint4 next = unpack_word(words[g + 1][w], thin.tables[plane]);
          add_products(sums[plane][g], sums[plane][g + 1], {own.x, own.y}, {next.x, next.y},
                       {limbs.x, limbs.y});
          add_products(sums[plane][g], sums[plane][g + 1], {own.z, own.w}, {next.z, next.w},
                       {limbs.z, limbs.w});
        }
      }
    }
  }
  const uint32_t column = first_column + lane % 4 / 2;
  UNROLLED for (uint32_t plane = 0; plane < USED_PLANES; plane++) {
    UNROLLED for (uint32_t g = 0; g < GROUPS; g++) {
      const uint32_t row = first_row + g * GROUP_ROWS;
      const int64_t half = sums[plane][g][0] + int64_t{256} * sums[plane][g][1];
      const int64_t total = half + 65536 * __shfl_down_sync(~0U, half, 1);
      if (lane % 2 == 0 && row < thin.rows && column < thin.columns)
        atomicAdd(thin.totals[plane] + column * thin.outer + row, (unsigned long long)total);
    }
  }
}

Status launch(const Thin &thin, bool is_incomplete, Fault *fault) {
  const uint64_t warps = uint64_t{divide_up(thin.rows, WARP_ROWS)} * ((thin.columns + 1) / 2);
  const dim3 grid(uint32_t(warps / (PRODUCT_THREADS / WARP) + 1), divide_up(thin.lines, RUN_LINES));
  (is_incomplete ? multiply_rows<PLANES> : multiply_rows<1>)<<<grid, PRODUCT_THREADS>>>(thin);
  return cuda_status(cudaGetLastError(), fault);
}

// By SNP the planes share their factors, and by sample their totals. Either follow each other.
Status send_factors(HeldRows &held, const Product &product, Thin *thin, Fault *fault) {
  const size_t inner = inner_size(&product), factor_planes = product.by_snp ? 1 : PLANES;
  const size_t columns = product.columns, totals = (product.by_snp ? PLANES : 1) * columns;
  const uint32_t lines = divide_up(uint32_t(inner), LINE_CALLS);
  *thin = {};
  thin->columns = product.columns;
  thin->pair_limbs = size_t{lines} * LINE_LIMBS;
  thin->outer = outer_size(&product);
  const size_t plane_words = divide_up(product.columns, WARP_COLUMNS) * thin->pair_limbs;
  int32_t *factors = nullptr;
  uint4 *limbs = nullptr;
  const auto take = [&](Carver &carver) {
    factors = carver.take<int32_t>(factor_planes * columns * inner);
    limbs = carver.take<uint4>(factor_planes * plane_words);
    thin->totals[0] = carver.take<unsigned long long>(totals * thin->outer);
  };
  TRY(carve_work(held, take, fault));
  TRY(copy_in(factors, product.planes[0].factors, factor_planes * columns * inner, fault));
  for (size_t plane = 0; plane < factor_planes; plane++)
    split_factors<<<dim3(lines, product.columns), LINE_CALLS>>>(
        factors + plane * columns * inner, uint32_t(inner), limbs + plane * plane_words);
  for (size_t plane = 0; plane < PLANES; plane++) {
    memcpy(thin->tables + plane, product.planes[plane].values, sizeof(uint32_t));
    thin->limbs[plane] = limbs + (product.by_snp ? 0 : plane * plane_words);
    thin->totals[plane] = thin->totals[0] + (product.by_snp ? plane * columns * thin->outer : 0);
  }
  return clear(thin->totals[0], totals * thin->outer, fault);
}

} // namespace

Status multiply_on_gpu(void *opaque, const Product *product, uint32_t first, Fault *fault) {
  HeldRows &held = *static_cast<HeldRows *>(opaque);
  TRY(held.start(product->source, held.has_dosages ? UINT32_MAX : first + product->snp_count,
                 fault));
  Thin whole;
  TRY(send_factors(held, *product, &whole, fault));
  // A solver multiplies the whole list many times, so its transposed calls stay if they fit.
  const size_t padded_samples = round_up(held.samples, LINE_CALLS);
  const size_t all_words = padded_samples * round_up(held.snps, LINE_CALLS) / WORD_CALLS;
  const bool stays = product->snp_count == held.snps && 8 * all_words <= held.spare_bytes;
  for (uint32_t snp = 0; snp < product->snp_count; snp += held.side) {
    const uint32_t count = smaller(held.side, product->snp_count - snp);
    const uint8_t *rows = nullptr;
    TRY(held.find(product->source, product->snps + snp, first + snp, count, 0, &rows, fault));
    Thin thin = whole;
    thin.rows = product->by_snp ? count : held.samples;
    thin.lines = divide_up(product->by_snp ? held.samples : count, LINE_CALLS);
    if (product->by_snp) {
      for (unsigned long long *&totals : thin.totals) totals += snp;
    } else {
      const size_t words = size_t{thin.lines} * LINE_WORDS;
      TRY(held.by_sample.reserve(stays ? all_words : padded_samples * words, fault));
      uint32_t *by_sample = held.by_sample.data + (stays ? padded_samples * snp / WORD_CALLS : 0);
      if (!stays || snp >= held.transposed) {
        TRY(held.transpose(rows, count, by_sample, words, fault));
        held.transposed = stays ? snp + count : 0;
      }
      rows = reinterpret_cast<const uint8_t *>(by_sample);
      for (const uint4 *&limbs : thin.limbs) limbs += snp / LINE_CALLS * LINE_LIMBS;
    }
    thin.calls = reinterpret_cast<const uint4 *>(rows);
    const int32_t *incomplete = product->incomplete + snp;
    TRY(launch(thin, std::count(incomplete, incomplete + count, 0) < count, fault));
  }
  return download(product->planes[0].totals, reinterpret_cast<const int64_t *>(whole.totals[0]),
                  (product->by_snp ? PLANES : 1) * whole.outer * whole.columns, cudaStreamLegacy,
                  fault);
}

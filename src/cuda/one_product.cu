// Screens pairs for the "linear" scan by one 8-bit product each, on GPUs that have no 1-bit one.
// Each tile is expanded to bytes, multiplied by cuBLAS, and bounded by score/linear_bound.h.
#include "cuda/passes.cuh"

#include <algorithm>

namespace {

constexpr uint32_t WIDEST_SIDE = 8192, SIDE_STEP = 16, THREAD_SNPS = 16, THREAD_COLUMNS = 64;
constexpr double LEAST_PRODUCTS = 1e13; // which repay loading cuBLAS
// With more survivors than this share, judging them takes longer than counting whole tables.
constexpr double MOST_SURVIVING = 0.01;
// SNPs this close in the study can depend on each other in any way, so their pairs all survive.
constexpr int32_t NEIGHBOURS = 16;
constexpr float LEAST_THRESHOLD = 12, RETRY_FACTOR = 1.25F;

// A byte for each call: two copies, missing, one and none.
constexpr uint32_t COPIES_LESS_ONE = 0xFF000001, IS_TWO = 0x000000FF, IS_NONE = 0xFF000000;

struct Range {
  uint32_t first, count;
};

// A warp takes a position.
__global__ void describe_members(const __grid_constant__ Study study, const WeightedHalves halves,
                                 const uint32_t *list, Member *members, int32_t *snps) {
  const size_t position = thread_index() / WARP;
  if (position >= study.positions) return;
  const uint8_t *row = study.row(study.arranged[position]);
  int32_t sums[4] = {}; // by each half's weights; of y; and of its square
  UNROLLED for (uint32_t half = 0; half < 2; half++) {
    for (uint32_t i = threadIdx.x % WARP; i < halves.sizes[half]; i += WARP) {
      const uint32_t item = list[halves.begins[half] + i];
      const int32_t y = int32_t(call_copies(call_at(row, item >> WEIGHT_BITS))) - 1;
      sums[half] += y * uint8_t(item), sums[2] += y, sums[3] += y * y;
    }
  }
  for (int32_t &sum : sums)
    for (uint32_t step = WARP / 2; step > 0; step /= 2) sum += __shfl_down_sync(~0U, sum, step);
  if (threadIdx.x % WARP != 0) return;
  const uint32_t counts[3] = {uint32_t(sums[3] - sums[2]) / 2,
                              halves.sizes[0] + halves.sizes[1] - uint32_t(sums[3]),
                              uint32_t(sums[3] + sums[2]) / 2};
  const int32_t weighted[2] = {sums[0] - sums[1], sums[0] + sums[1]};
  members[position] = describe_member(&halves.scale, counts, weighted);
  snps[position] = int32_t(study.snps[study.arranged[position]]);
}

// A thread takes a word of the list through some SNPs. Only the rows' bytes are weighted.
template <bool IS_ROW>
__global__ void expand(const __grid_constant__ Study study, const uint32_t *list, uint32_t words,
                       Range snps, uint4 *bytes) {
  const size_t word = thread_index();
  if (word >= words) return;
  uint32_t samples[WORD_CALLS], weights[4] = {};
  UNROLLED for (uint32_t i = 0; i < WORD_CALLS; i++) {
    const uint32_t item = list[word * WORD_CALLS + i];
    samples[i] = item >> WEIGHT_BITS;
    weights[i / 4] |= uint32_t{uint8_t(item)} << i % 4 * 8;
  }
  const uint32_t end = smaller((blockIdx.y + 1) * THREAD_SNPS, snps.count);
  for (uint32_t snp = blockIdx.y * THREAD_SNPS; snp < end; snp++) {
    const uint8_t *row = study.row(study.arranged[snps.first + snp]);
    uint32_t fours[4];
    UNROLLED for (uint32_t f = 0; f < 4; f++) {
      uint32_t calls = 0;
      UNROLLED for (uint32_t i = 0; i < 4; i++) calls |= call_at(row, samples[4 * f + i]) << 4 * i;
      fours[f] = IS_ROW ? (weights[f] & __byte_perm(IS_TWO, 0, calls)) |
                              (__vneg4(weights[f]) & __byte_perm(IS_NONE, 0, calls))
                        : __byte_perm(COPIES_LESS_ONE, 0, calls);
    }
    bytes[size_t{snp} * words + word] = {fours[0], fours[1], fours[2], fours[3]};
  }
}

struct ProductTile {
  Range rows, columns;
  uint32_t stride;
  int32_t *totals[2]; // of each half, as [column][row]
  uint4 *row_bytes, *column_bytes;
};

// A thread takes a row through some columns.
__global__ void bound_tile(const ProductTile tile, const WeightScale scale,
                           const Member *__restrict__ members, const int32_t *__restrict__ snps,
                           float share, Queue queue) {
  const size_t row = thread_index();
  if (row >= tile.rows.count) return;
  const uint32_t a = tile.rows.first + uint32_t(row);
  const uint32_t end = smaller((blockIdx.y + 1) * THREAD_COLUMNS, tile.columns.count);
  const Member member = members[a];
  for (uint32_t column = blockIdx.y * THREAD_COLUMNS; column < end; column++) {
    const uint32_t b = tile.columns.first + column;
    const size_t at = size_t{column} * tile.stride + row;
    if (a >= b) continue;
    const int32_t above = __ldcs(tile.totals[0] + at), below = __ldcs(tile.totals[1] + at);
    if (!product_falls_short(&scale, &member, members + b, above, below, share) ||
        abs(snps[a] - snps[b]) <= NEIGHBOURS)
      queue.push({0, a, b});
  }
}

Status weigh_and_describe(Gpu &gpu, Fault *fault) {
  OneProduct &product = gpu.product;
  if (product.weighted.empty()) {
    product.weighted.resize(weighted_room(gpu.task->source.samples));
    product.halves = weigh_samples(gpu.task, gpu.grouping->entries, product.weighted.data());
    TRY(product.list.upload(product.weighted.data(), product.weighted.size(), gpu.stream, fault));
  }
  if (product.has_members) return STATUS_OK;
  TRY(product.members.reserve(gpu.study.positions, fault));
  TRY(product.snps.reserve(gpu.study.positions, fault));
  describe_members<<<blocks_for(size_t{gpu.study.positions} * WARP), BLOCK_THREADS, 0,
                     gpu.stream>>>(gpu.study, product.halves, product.list.data,
                                   product.members.data, product.snps.data);
  product.has_members = true;
  return STATUS_OK;
}

// A run has up to `depth` samples.
Status multiply_tile(const Gpu &gpu, const ProductTile &tile, uint32_t depth, Fault *fault) {
  const uint32_t *begins = gpu.product.halves.begins;
  for (uint32_t half = 0; half < 2; half++)
    for (uint32_t first = begins[half]; first < begins[half + 1]; first += depth) {
      const uint32_t words = smaller(depth, begins[half + 1] - first) / WORD_CALLS;
      const uint32_t *list = gpu.product.list.data + first;
      const auto grid = [&](Range snps) {
        return dim3(blocks_for(words), divide_up(snps.count, THREAD_SNPS));
      };
      expand<true><<<grid(tile.rows), BLOCK_THREADS, 0, gpu.stream>>>(gpu.study, list, words,
                                                                      tile.rows, tile.row_bytes);
      expand<false><<<grid(tile.columns), BLOCK_THREADS, 0, gpu.stream>>>(
          gpu.study, list, words, tile.columns, tile.column_bytes);
      TRY(gpu.product.cublas.multiply(tile.row_bytes, tile.stride, tile.column_bytes,
                                      divide_up(tile.columns.count, SIDE_STEP) * SIDE_STEP,
                                      words * WORD_CALLS, first > begins[half], tile.totals[half],
                                      fault));
    }
  return STATUS_OK;
}

Status screen_scan(Gpu &gpu, const Scan &scan, float threshold, const Queue &queue, Fault *fault) {
  // Two tiles of totals, and both sides' bytes for runs of four times the side.
  uint32_t side = WIDEST_SIDE;
  while (side > HALF_STEP && size_t{16} * side * side > gpu.allowance.work) side /= 2;
  const uint32_t depth = 4 * side;
  ProductTile tile = {};
  TRY(gpu.carve(gpu.work, 0, fault, [&](Carver &carver) {
    for (int32_t *&totals : tile.totals) totals = carver.take<int32_t>(size_t{side} * side);
    tile.row_bytes = carver.take<uint4>(size_t{side} * depth / WORD_CALLS);
    tile.column_bytes = carver.take<uint4>(size_t{side} * depth / WORD_CALLS);
  }));
  const WeightScale &scale = gpu.product.halves.scale;
  for (uint32_t a = scan.a_begin; a < scan.a_end; a += side)
    for (uint32_t b = larger(scan.b_begin, a); b < scan.b_end; b += side) {
      tile.rows = {a, smaller(side, scan.a_end - a)};
      tile.columns = {b, smaller(side, scan.b_end - b)};
      tile.stride = divide_up(tile.rows.count, SIDE_STEP) * SIDE_STEP;
      TRY(multiply_tile(gpu, tile, depth, fault));
      const dim3 grid(blocks_for(tile.rows.count), divide_up(tile.columns.count, THREAD_COLUMNS));
      bound_tile<<<grid, BLOCK_THREADS, 0, gpu.stream>>>(tile, scale, gpu.product.members.data,
                                                         gpu.product.snps.data,
                                                         least_share(&scale, threshold), queue);
    }
  return STATUS_OK;
}

} // namespace

// Only a scan that may fill in calls has given up being exact.
bool may_take_one_product(const Gpu &gpu) {
  const Task &task = *gpu.task;
  const double products = double(pairs_among(task.source.snps)) * task.source.samples;
  return gpu.instruction == Instruction::MMA_BYTES && task.score.bound == BOUND_PRODUCT &&
         task.most_filled > 0 && (gpu.always_screens || products >= LEAST_PRODUCTS);
}

// A search needs no cuBLAS, so without it the tables are counted.
bool takes_one_product(Gpu &gpu, const Batch &batch, const Bar &bar) {
  const float least = std::max(LEAST_THRESHOLD, RETRY_FACTOR * gpu.product.failed_threshold);
  const auto is_complete = [](const Scan &scan) { return scan.planes == 2; };
  Fault fault;
  return may_take_one_product(gpu) && gpu.task->scale.squares > 0 && !bar.floors &&
         bar.worst.score >= least &&
         std::all_of(batch.scans, batch.scans + batch.count, is_complete) &&
         gpu.product.cublas.open(&fault, gpu.stream) == STATUS_OK;
}

Status screen_by_one_product(Gpu &gpu, const Batch &batch, const Bar &bar, Queue *queue,
                             Fault *fault) {
  const float threshold = screen_threshold(bar.worst.score);
  const Slot *slots = nullptr;
  const Swath *swaths = nullptr;
  gpu.slots.clear(), gpu.swaths.clear(); // pairs have no prefix to look up
  TRY(send_batch(gpu, batch.tuples, queue, &slots, &swaths, fault));
  TRY(weigh_and_describe(gpu, fault));
  for (uint32_t i = 0; i < batch.count; i++)
    TRY(screen_scan(gpu, batch.scans[i], threshold, *queue, fault));
  unsigned long long queued = 0;
  TRY(download(&queued, queue->length, 1, gpu.stream, fault));
  // The first batches have the strongest SNPs, which are often linked.
  if (double(queued) > MOST_SURVIVING * fmax(double(batch.tuples), gpu.likely_queue))
    gpu.product.failed_threshold = threshold;
  return STATUS_OK;
}

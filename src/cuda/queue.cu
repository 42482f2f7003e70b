// Fills the queue from a batch: screens the scans that repay it, and queues the others whole.
#include "cuda/half_bound.cuh"
#include "cuda/passes.cuh"
#include "cuda/spill.cuh"

#include <algorithm>

namespace {

// With fewer tuples than this in a scan, clusters waste more in empty tiles than they save in
// loads.
constexpr uint64_t CLUSTER_WORTH = 200000;

// With smaller odds than this, judging what the chords let through costs more than closer bounds.
// Judging is dearer above order 2.
constexpr float FEW_CASES_ODDS = 0.2F, FEW_CASES_ODDS_WITH_PREFIX = 0.5F;

__global__ void queue_all(const Slot *slots, uint32_t first_slot, Queue queue) {
  const Scan scan = slots[first_slot + blockIdx.x].scan;
  const uint32_t columns = scan.b_end - scan.b_begin;
  const size_t pairs = size_t{scan.a_end - scan.a_begin} * columns;
  for (size_t i = blockIdx.y * blockDim.x + threadIdx.x; i < pairs; i += gridDim.y * blockDim.x) {
    const uint32_t a = scan.a_begin + uint32_t(i / columns),
                   b = scan.b_begin + uint32_t(i % columns);
    if (a < b) queue.push({first_slot + blockIdx.x, a, b});
  }
}

// The fields that all of a batch's passes share.
Screening describe_screening(const Gpu &gpu, const Batch &batch, const Bar &bar) {
  const Task &task = *gpu.task;
  Screening common = {};
  common.most_narrow = gpu.instruction == Instruction::MMA_XOR ? INT16_MAX : UINT16_MAX;
  common.segment_count = segment_count(&task, gpu.grouping);
  common.side_count = side_count(&task, gpu.grouping);
  common.prefix_length = task.order - 2;
  common.prefix_cells = tuple_cells(task.order - 2);
  common.chunks = chunks_for(task.source.samples, common.side_count);
  common.has_risks = has_risks(&task);
  common.keeps_tables = IS_FITTED(task.score.bound) || common.has_risks;
  common.layers = common.keeps_tables ? KEPT_LAYERS : OWN_LAYERS;
  common.any_df = task.score.scan == SCAN_ANY_DF;
  common.bound = task.score.bound;
  common.has_levels = has_levels(&task);
  if (common.has_risks) {
    const uint32_t word_bits = gpu.instruction == Instruction::MMA_XOR ? 31 : 32;
    common.risks = plan_risks(gpu.grouping->levels, task.risks, word_bits);
    common.layers = common.risks.first_stretches[2] * common.prefix_cells;
    common.wide = true;
  } else if (common.has_levels) {
    common.levels = plan_levels(gpu.grouping->levels, common.most_narrow);
    common.wide = common.levels.spills();
  } else {
    const Weights *weights = gpu.grouping->weights, *end = weights + gpu.grouping->screened_strata;
    std::transform(weights, end, common.weights, for_tiny_floats);
    common.halved_under = std::all_of(weights, end, HalfBounds::serve) ? HALF_COUNTS : 0;
    common.wide = common.keeps_tables || gpu.grouping->largest_stratum > common.most_narrow;
    common.is_close =
        common.wide && !common.keeps_tables &&
        weights->odds < (task.order > 2 ? FEW_CASES_ODDS_WITH_PREFIX : FEW_CASES_ODDS);
  }
  const bool clusters = gpu.instruction == Instruction::WGMMA && !IS_FITTED(common.bound) &&
                        common.chunks >= LONG_TILE_CHUNKS &&
                        batch.tuples / batch.count >= CLUSTER_WORTH;
  common.cluster = clusters ? 2 : 1;
  common.threshold = screen_threshold(bar.worst.score);
  common.first_side_weight = Narrow::FIRST_SIDE;
  return common;
}

// A scan with fewer tuples than this is quicker judged whole. The costs are rough, in nanoseconds
// on an H100.
uint64_t least_worth_screening(const Gpu &gpu, const Batch &batch, const Bar &bar,
                               const Screening &common) {
  if (common.segment_count == 0 || common.side_count > MAX_SIDES) return UINT64_MAX;
  if (2 * panel_bytes(*gpu.task, common.chunks, common.segment_count, 3) > gpu.allowance.work)
    return UINT64_MAX;
  if (gpu.always_screens) return 0;
  const double judging = judging_nanoseconds(*gpu.task), steps = common.chunks * CHUNK_STEPS;
  const double step = gpu.instruction == Instruction::SCALAR      ? 70
                      : gpu.instruction == Instruction::MMA_BYTES ? 18
                                                                  : 1.2;
  const double tile = steps * step + common.side_count * 5;
  const double launches = 40000, scan = tile + 2 * steps + 0.006 * gpu.task->source.samples;
  const bool could_skip = bar.worst.score > 0 || bar.floors;
  return could_skip && double(batch.tuples) * judging > launches ? uint64_t(scan / judging)
                                                                 : UINT64_MAX;
}

} // namespace

Status fill_queue(Gpu &gpu, const Batch &batch, const Bar &bar, Queue *queue, const Slot **slots,
                  Fault *fault) {
  if (takes_one_product(gpu, batch, bar))
    return screen_by_one_product(gpu, batch, bar, queue, fault);
  Screening common = describe_screening(gpu, batch, bar);
  const uint64_t least = least_worth_screening(gpu, batch, bar, common);
  if (least < UINT64_MAX) TRY(count_totals(gpu, batch, common, fault));
  const std::vector<Pass> passes = cut_passes(gpu, batch, least, common);

  const uint32_t screened = uint32_t(gpu.slots.size());
  uint64_t unscreened_tuples = 0;
  for (const Scan *scan = batch.scans; scan < batch.scans + batch.count && screened < batch.count;
       scan++) {
    if (scan_tuples(scan) >= least) continue;
    gpu.slots.push_back({*scan, 0});
    unscreened_tuples += scan_tuples(scan);
  }
  if (unscreened_tuples > gpu.queue_room) return STATUS_TOO_MUCH;

  const Swath *swaths = nullptr;
  TRY(send_batch(gpu, batch.tuples, queue, slots, &swaths, fault));
  common.slots = *slots;
  common.queue = *queue;
  for (const Pass &pass : passes) TRY(screen_pass(gpu, common, pass, swaths, bar, fault));
  if (screened < batch.count) {
    const dim3 grid(batch.count - screened,
                    blocks_for(unscreened_tuples / (batch.count - screened)));
    queue_all<<<grid, BLOCK_THREADS, 0, gpu.stream>>>(*slots, screened, *queue);
  }
  return STATUS_OK;
}

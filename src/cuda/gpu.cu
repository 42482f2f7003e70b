// The CUDA back end: shares out the device's memory, and takes a batch through screen and judge.
#include "cuda/context.cuh"

#include <algorithm>
#include <new>
#include <string.h>
#include <utility>

namespace {

constexpr size_t MEGABYTE = size_t{1} << 20;
constexpr double BATCH_SECONDS = 0.1;
constexpr double QUEUE_NANOSECONDS = 1e8; // judging a full queue must leave time for an interrupt
constexpr uint32_t MOST_QUEUED = 1 << 22;
constexpr uint32_t DRAINED_AT_ONCE = 1 << 15; // few enough to stay in the host's caches

// Runs a stage on the context's device. No C++ exception may reach C.
template <typename Stage> Status on_device(void *context, Fault *fault, Stage stage) {
  Gpu &gpu = *static_cast<Gpu *>(context);
  TRY_CUDA(cudaSetDevice(gpu.device));
  try {
    return stage(gpu);
  } catch (const std::bad_alloc &) {
    return no_memory(fault);
  }
}

void carve_grouping(const Task &task, Carver &carver, Study *study) {
  const uint32_t samples = task.source.samples;
  study->labelling.labels = carver.take<uint8_t>(4 * study->pitch);
  if (has_trait(&task) || TAKES_RISKS(task.score))
    study->entries = carver.take<uint64_t>(divide_up(samples, ENTRY_BLOCK) * ENTRY_BLOCK);
  if (has_trait(&task)) {
    study->missing_shares = carver.take<float>(task.source.snps);
  } else {
    study->groups = carver.take<uint8_t>(4 * study->pitch);
    study->masks = carver.take<uint32_t>(size_t{2} * task.strata * mask_words(samples));
  }
}

// Fills the host's copy of what carve_grouping() cuts.
void pack_grouping(const Task &task, const Grouping &grouping, const Study &packed) {
  const uint32_t samples = task.source.samples;
  const auto pad = [&](const uint8_t *from, const uint8_t *to) {
    std::fill_n(std::copy_n(from, samples, const_cast<uint8_t *>(to)), 4 * packed.pitch - samples,
                GROUP_NONE);
  };
  pad(grouping.labels, packed.labelling.labels);
  if (has_levels(&task)) {
    uint64_t *entries = const_cast<uint64_t *>(packed.entries); // whose padding stays 0
    for (uint32_t sample = 0; sample < samples; sample++)
      entries[entry_place(sample / WORD_CALLS, sample % WORD_CALLS)] = grouping.entries[sample];
  }
  if (has_trait(&task)) {
    std::copy_n(grouping.missing_shares, task.source.snps,
                const_cast<float *>(packed.missing_shares));
  } else {
    pad(grouping.groups, packed.groups);
    std::copy_n(grouping.masks, size_t{2} * task.strata * mask_words(samples),
                const_cast<uint32_t *>(packed.masks));
  }
}

Status send_task(Gpu &gpu, Fault *fault) {
  const Task &task = *gpu.task;
  Task &copy = gpu.study.task = task;
  const size_t snps = task.source.snps, located = task.min_distance > 0 ? snps : 0;
  const size_t logs = has_trait(&task) ? 0 : size_t{task.source.samples} + 1;
  gpu.study.pitch = (row_bytes(task.source.samples) + 15) / 16 * 16;
  TRY(gpu.carve(gpu.fixed, 0, fault, [&](Carver &carver) {
    carve_grouping(task, carver, &gpu.study);
    gpu.packed_grouping.resize(carver.bytes);
    copy.logs.n_log_n = carver.take<uint64_t>(logs);
    copy.chromosomes = carver.take<int32_t>(located);
    copy.positions = carver.take<double>(located);
    gpu.floors = carver.take<double>(snps);
    gpu.counters = carver.take<Counters>(1);
  }));
  TRY(gpu.send(copy.logs.n_log_n, task.logs.n_log_n, logs, fault));
  TRY(gpu.send(copy.chromosomes, task.chromosomes, located, fault));
  return gpu.send(copy.positions, task.positions, located, fault);
}

// Half a step of padding, and a pass over the counts. Rough, and for an H100.
double side_nanoseconds(Instruction instruction) {
  return instruction == Instruction::SCALAR      ? 5e-3
         : instruction == Instruction::MMA_BYTES ? 1.5e-3
                                                 : 4e-4;
}

// Allocating takes time too. Above order 2, more room is for more prefixes at once.
size_t useful_work(const Gpu &gpu) {
  const size_t calls = gpu.task->source.snps * gpu.study.pitch;
  const size_t least = gpu.task->order > 2 ? 2048 : may_take_one_product(gpu) ? 1024 : 512;
  return std::clamp(2 * calls, least * MEGABYTE, 4096 * MEGABYTE);
}

// Working memory takes a fixed share, up to what makes a search faster. The SNPs get the rest.
Status share_memory(Gpu &gpu, const Settings &settings, Capacity *capacity, Fault *fault) {
  size_t free_bytes = 0, total_bytes = 0;
  TRY_CUDA(cudaMemGetInfo(&free_bytes, &total_bytes));
  const size_t usable =
      std::min<size_t>(free_bytes - free_bytes / 8, settings.memory) / settings.sharers;
  gpu.allowance = {std::min(usable / 4, useful_work(gpu)), std::min(usable / 32, 512 * MEGABYTE),
                   gpu.task->order > 2 ? std::min(usable / 8, 8192 * MEGABYTE) : 0};
  const size_t queue_entry = (gpu.task->order == 2 ? 3 : 1) * sizeof(Hit) + 2 * sizeof(Survivor);
  const size_t by_time = size_t(QUEUE_NANOSECONDS / judging_nanoseconds(*gpu.task));
  gpu.queue_room = uint32_t(
      std::min({usable / 8 / queue_entry, by_time, size_t{MOST_QUEUED}, size_t{settings.queue}}));
  gpu.queue_room = larger(gpu.queue_room, 1);
  gpu.likely_queue =
      uint32_t(fmin(gpu.queue_room, pow(gpu.task->source.snps, gpu.task->order) / 2));

  const size_t taken = gpu.allowance.work + gpu.allowance.spill + gpu.allowance.totals +
                       gpu.queue_room * queue_entry + gpu.fixed.capacity;
  const size_t room =
      (usable - std::min(taken, usable)) / (2 * gpu.study.pitch + 2 * sizeof(uint32_t));
  if (room < SHEET_SNPS)
    return fail_as(FAULT_DEVICE, fault,
                   "GPU %d has too little memory for this search: %.1f MB may be used.", gpu.device,
                   double(usable) / 1e6);
  *capacity = {kernel_name(gpu.instruction),
               uint32_t(std::min<size_t>(room - room % SHEET_SNPS, MAX_SNPS)),
               widest_reach(gpu),
               BATCH_SECONDS,
               {side_nanoseconds(gpu.instruction), judging_nanoseconds(*gpu.task)}};
  return STATUS_OK;
}

Status gpu_open(const Task *task, const Settings *settings, void **context, Capacity *capacity,
                Fault *fault) {
  Gpu *opened = new (std::nothrow) Gpu{};
  *context = opened;
  if (!opened) return no_memory(fault);
  opened->device = settings->device;
  return on_device(opened, fault, [&](Gpu &gpu) {
    int32_t multiprocessors = 0;
    TRY(choose_instruction(gpu.device, settings->kernel, &gpu.instruction, fault));
    TRY_CUDA(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, gpu.device));
    TRY_CUDA(cudaStreamCreateWithFlags(&gpu.stream, cudaStreamNonBlocking));
    gpu.task = task;
    gpu.threads = settings->threads;
    gpu.multiprocessors = uint32_t(multiprocessors);
    gpu.always_screens = strcmp(settings->kernel, "auto") != 0;
    TRY(send_task(gpu, fault));
    return share_memory(gpu, *settings, capacity, fault);
  });
}

Status gpu_use_grouping(void *context, const Grouping *grouping, Fault *fault) {
  return on_device(context, fault, [&](Gpu &gpu) {
    Study packed = gpu.study;
    Carver carver{gpu.packed_grouping.data()};
    carve_grouping(*gpu.task, carver, &packed);
    pack_grouping(*gpu.task, *grouping, packed);

    gpu.study.task.scale = gpu.task->scale;
    gpu.study.task.risks = gpu.task->risks;
    gpu.grouping = grouping;
    gpu.study.labelling.levels = grouping->labelling.levels;
    gpu.study.labelling.level_bits = grouping->labelling.level_bits;
    gpu.totals[0] = gpu.totals[1] = {};
    gpu.product.weighted.clear();
    gpu.product.has_members = false;
    return gpu.send(gpu.fixed.data, carver.block, carver.bytes, fault);
  });
}

Status gpu_hold(void *context, const uint32_t *snps, uint32_t count, uint32_t kept, Fault *fault) {
  return on_device(context, fault, [&](Gpu &gpu) {
    const size_t capacity = gpu.held.capacity;
    TRY(gpu.carve(gpu.held, 0, fault, [&](Carver &carver) {
      gpu.study.rows = carver.take<uint8_t>(count * gpu.study.pitch);
      gpu.study.snps = carver.take<uint32_t>(count);
    }));
    gpu.study.row_count = count;
    TRY(gpu.send(gpu.study.snps, snps, count, fault));
    return upload_rows(gpu, snps, gpu.held.capacity == capacity ? kept : 0, count, fault);
  });
}

Status gpu_score_singles(void *context, Single *singles, Fault *fault) {
  return on_device(context, fault, [&](Gpu &gpu) { return judge_singles(gpu, singles, fault); });
}

Status gpu_rank(void *context, const Single *singles, uint32_t count, uint32_t *ranking,
                Fault *fault) {
  return on_device(context, fault,
                   [&](Gpu &gpu) { return rank_singles(gpu, singles, count, ranking, fault); });
}

Status gpu_arrange(void *context, const uint32_t *rows, uint32_t count, Fault *fault) {
  return on_device(context, fault, [&](Gpu &gpu) {
    TRY(gpu.carve(gpu.arrangement, 0, fault, [&](Carver &carver) {
      gpu.study.arranged = carver.take<uint32_t>(count);
      gpu.study.by_sample =
          carver.take<uint32_t>(divide_up(count, SHEET_SNPS) *
                                (size_t{gpu.task->source.samples} + 1) * SHEET_SNPS / WORD_SNPS);
    }));
    gpu.study.positions = count;
    gpu.totals[0] = gpu.totals[1] = {};
    gpu.product.has_members = false;
    TRY(gpu.send(gpu.study.arranged, rows, count, fault));
    lay_out_by_sample(gpu);
    return cuda_status(cudaGetLastError(), fault);
  });
}

Status hand_over(Gpu &gpu, const Hit *hits, uint32_t count, Found *found, Fault *fault) {
  if (gpu.found_room < count) {
    gpu.found.reset(new Hit[2 * size_t{count}]);
    gpu.found_room = 2 * size_t{count};
  }
  found->hits = gpu.found.get();
  found->count = count;
  return download(gpu.found.get(), hits, count, gpu.stream, fault);
}

Status gpu_drain(void *context, Found *found, Fault *fault) {
  return on_device(context, fault, [&](Gpu &gpu) {
    const uint32_t count = smaller(gpu.withheld, DRAINED_AT_ONCE);
    gpu.withheld -= count;
    return hand_over(gpu, gpu.kept.data + gpu.withheld, count, found, fault);
  });
}

Status collect_hits(Gpu &gpu, uint32_t per_snp, Found *found, Fault *fault) {
  uint32_t count = 0;
  TRY(download(&count, &gpu.counters->hits, 1, gpu.stream, fault));
  if (count == 0) return STATUS_OK;
  if (per_snp == 0 || per_snp > MOST_SELECTED)
    return hand_over(gpu, gpu.hits.data, count, found, fault);
  TRY(select_partners(gpu, count, per_snp, fault));
  if (gpu.withheld <= gpu.queue_room / 2) return STATUS_OK;
  return hand_over(gpu, gpu.kept.data, std::exchange(gpu.withheld, 0), found, fault);
}

Status gpu_scan(void *context, const Batch *batch, const Bar *given, Found *found, Fault *fault) {
  return on_device(context, fault, [&](Gpu &gpu) {
    Bar bar = *given;
    if (bar.floors) {
      // While hits are withheld, the floors here are ahead of the host's.
      if (gpu.withheld == 0) TRY(gpu.send(gpu.floors, given->floors, gpu.task->source.snps, fault));
      bar.floors = gpu.floors;
    }
    Queue queue;
    const Slot *slots = nullptr;
    unsigned long long queued = 0;
    TRY(fill_queue(gpu, *batch, bar, &queue, &slots, fault));
    TRY(download(&queued, queue.length, 1, gpu.stream, fault));
    if (queued > gpu.queue_room) return STATUS_TOO_MUCH;
    *found = {nullptr, 0, double(queued) / gpu.queue_room};
    if (queued == 0) return STATUS_OK;
    TRY(judge_queue(gpu, slots, queue.survivors, uint32_t(queued), bar, fault));
    return collect_hits(gpu, bar.per_snp, found, fault);
  });
}

void gpu_close(void *context) {
  Gpu *gpu = static_cast<Gpu *>(context);
  (void)cudaSetDevice(gpu->device);
  const cudaStream_t stream = gpu->stream;
  delete gpu; // and its cuBLAS, which has the stream
  if (stream) (void)cudaStreamDestroy(stream);
  (void)cudaGetLastError();
}

} // namespace

const Backend gpu_backend = {gpu_open,    gpu_use_grouping, gpu_hold,  gpu_score_singles, gpu_rank,
                             gpu_arrange, gpu_scan,         gpu_drain, gpu_close};

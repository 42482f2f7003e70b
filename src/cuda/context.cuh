// The state of the CUDA back end on one device, and the stages that its files provide.
#pragma once

#include "cuda/cublas.cuh"
#include "cuda/screening.cuh"
#include "engine/backend.h"
#include "engine/weights.h"

#include <memory>
#include <vector>

// What kernels need of the study. Every pointer, those in `task` too, is to device memory.
struct Study {
  Task task;
  const uint8_t *rows; // the held SNPs' calls, `pitch` bytes apart
  size_t pitch;
  const uint32_t *snps;      // a row: its SNP of the study
  const uint32_t *arranged;  // a position: its row
  const uint32_t *by_sample; // [sheet][sample][word]; a sheet ends with a sample of missing calls
  uint32_t row_count, positions;
  const uint8_t *groups; // this and the labels are padded with GROUP_NONE to the calls in a pitch
  Labelling labelling;
  const uint32_t *masks;
  const uint64_t *entries;     // a trait's or the risks, at entry_place(), and padded with 0
  const float *missing_shares; // a SNP of the study

  __device__ const uint8_t *row(uint32_t index) const { return rows + index * pitch; }
};

constexpr uint32_t WORD_CALLS = 16, ENTRY_BLOCK = WARP * WORD_CALLS;

// A warp's lanes take a word of calls each, and find the entries of their s-th calls side by side.
__host__ __device__ inline uint32_t entry_place(uint32_t word, uint32_t s) {
  return word / WARP * ENTRY_BLOCK + s * WARP + word % WARP;
}

struct Counters {
  unsigned long long survivors;
  uint32_t hits, kept;
};

// How the memory that the back end may use is shared out, in bytes.
struct Allowance {
  size_t work, spill, totals;
};

// What one_product.cu keeps from batch to batch.
struct OneProduct {
  Cublas cublas;
  std::vector<uint32_t> weighted; // of this grouping, or empty
  WeightedHalves halves;
  DeviceArray<uint32_t> list;
  DeviceArray<Member> members; // a position
  DeviceArray<int32_t> snps;   // a position: its SNP of the study
  bool has_members;
  float failed_threshold; // the latest at which too many pairs survived
};

struct Gpu {
  const Task *task;
  const Grouping *grouping;
  Study study;
  int32_t device;
  uint32_t threads, multiprocessors, queue_room;
  uint32_t
      likely_queue; // no more than the study has tuples, so that a small one maps little memory
  Instruction instruction;
  bool always_screens;
  Allowance allowance;
  cudaStream_t stream;

  DeviceArray<uint8_t> fixed; // all whose size depends on the task alone

  double *floors;
  Counters *counters;
  std::vector<uint8_t> packed_grouping;

  DeviceArray<uint8_t> held, arrangement;
  DeviceArray<uint8_t> work;  // scratch for one stage at a time
  DeviceArray<uint8_t> batch; // slots, swaths and the queue
  DeviceArray<uint8_t> totals_memory[2];
  Totals totals[2]; // for two planes and three: of this arrangement and grouping, once a batch has
                    // needed them
  OneProduct product;
  DeviceArray<Hit> hits;
  DeviceArray<Hit> kept; // each SNP's best pairs so far, which the host has yet to see
  uint32_t withheld;     // how many of those there are
  std::vector<Slot> slots;
  std::vector<Swath> swaths;
  std::unique_ptr<Hit[]> found; // not a vector, which would write every page
  size_t found_room;

  // Runs `cut` on a Carver twice: to measure, and then over the array, grown to fit.
  template <typename Cut>
  Status carve(DeviceArray<uint8_t> &array, size_t ahead, Fault *fault, Cut cut) {
    Carver measure;
    cut(measure);
    TRY(array.reserve_ahead(measure.bytes, ahead, fault));
    Carver carver{array.data};
    cut(carver);
    return STATUS_OK;
  }

  template <typename T> Status send(const T *to, const T *from, size_t count, Fault *fault) const {
    return cuda_status(
        cudaMemcpyAsync(const_cast<T *>(to), from, count * sizeof(T), cudaMemcpyDefault, stream),
        fault);
  }
};

constexpr uint32_t BLOCK_THREADS = 256;

inline uint32_t blocks_for(size_t threads) {
  return uint32_t((threads + BLOCK_THREADS - 1) / BLOCK_THREADS);
}

__device__ inline size_t thread_index() { return size_t{blockIdx.x} * blockDim.x + threadIdx.x; }

// devices.cu
Status choose_instruction(int32_t device, const char *kernel, Instruction *instruction,
                          Fault *fault);
const char *kernel_name(Instruction instruction);

// gpu.cu
extern const Backend gpu_backend;

// upload.cu
Status upload_rows(const Gpu &gpu, const uint32_t *snps, uint32_t kept, uint32_t count,
                   Fault *fault);

// rank.cu
Status rank_singles(Gpu &gpu, const Single *singles, uint32_t count, uint32_t *ranking,
                    Fault *fault);

// regroup.cu
void lay_out_by_sample(const Gpu &gpu);
void regroup(const Gpu &gpu, const Screening &screening);

// segments.cu
void sort_samples(const Gpu &gpu, const Screening &screening);

// totals.cu
// Counts those that the batch could use, if it is large enough to repay that.
Status count_totals(Gpu &gpu, const Batch &batch, const Screening &common, Fault *fault);
void derive_margins(const Gpu &gpu, const Screening &screening);

// levels.cu
void summarise_snps(const Gpu &gpu, const Screening &screening);

// screen_risks.cu
void count_risk_margins(const Gpu &gpu, const Screening &screening);
void bound_risks(const Gpu &gpu, const Screening &screening);

// tiles.cu
void list_tiles(const Gpu &gpu, const Screening &screening, const Swath *swaths, uint32_t count);

// passes.cu
uint32_t widest_reach(const Gpu &gpu);

// one_product.cu
bool may_take_one_product(const Gpu &gpu);
bool takes_one_product(Gpu &gpu, const Batch &batch, const Bar &bar);
Status screen_by_one_product(Gpu &gpu, const Batch &batch, const Bar &bar, Queue *queue,
                             Fault *fault);

// queue.cu
// Queues the tuples that may clear the bar, and says where the queue and the batch's slots are.
Status fill_queue(Gpu &gpu, const Batch &batch, const Bar &bar, Queue *queue, const Slot **slots,
                  Fault *fault);

// judge.cu
double judging_nanoseconds(const Task &task);
Status judge_singles(Gpu &gpu, Single *singles, Fault *fault);
Status judge_queue(Gpu &gpu, const Slot *slots, const Survivor *survivors, uint32_t count,
                   const Bar &bar, Fault *fault);

// fit.cu
void fit_tables(const Gpu &gpu, const Screening &screening, const Bar &bar);

// partners.cu: of the withheld hits and `count` new ones, withholds those that are among the best
// `per_snp` of either of their SNPs, and raises the floors to match.
constexpr uint32_t MOST_SELECTED = 1024;
Status select_partners(Gpu &gpu, uint32_t count, uint32_t per_snp, Fault *fault);

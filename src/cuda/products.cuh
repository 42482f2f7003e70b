// What the GPU's products share: the rows that it holds, and their unpacking. Everything runs in
// order on the default stream.
#pragma once

#include "cuda/cublas.cuh"
#include "product/device.h"

#include <vector>

// Rows are padded to whole lines, and a tile's side to what cuBLAS's fastest kernels take.
constexpr uint32_t LINE_CALLS = 256, WORD_CALLS = 16, SIDE_STEP = 16, PRODUCT_THREADS = 256;

inline uint32_t round_up(uint32_t count, uint32_t step) { return divide_up(count, step) * step; }

struct HeldRows {
  Settings settings;
  uint32_t samples, snps;
  bool has_dosages;
  uint32_t side, depth; // of a tile, whose runs of samples are that deep
  size_t pitch, spare_bytes;
  uint32_t resident; // the first SNPs, which stay. Others pass through a slot
  std::vector<bool> is_sent;
  DeviceArray<uint8_t> rows, slots[2];

  Cublas cublas;
  DeviceArray<uint32_t> by_sample; // transposed calls
  uint32_t transposed;             // the first SNPs of the list that it keeps, tile by tile
  DeviceArray<uint4> bytes[2];
  DeviceArray<int32_t> totals;
  DeviceArray<uint8_t> work;
  uint32_t next_row, next_column; // KING's tile

  Status start(const Source &source, uint32_t end_snp, Fault *fault) const;

  // The device's copy of up to `side` of `snps`, which are those of the list from `first`.
  Status find(const Source &source, const uint32_t *snps, uint32_t first, uint32_t count,
              uint32_t slot, const uint8_t **found, Fault *fault);

  // Writes those rows' calls sample by sample, `words` apart, and pads them to whole lines with
  // heterozygotes. Samples are padded likewise.
  Status transpose(const uint8_t *rows, uint32_t count, uint32_t *to, size_t words,
                   Fault *fault) const;
};

// The call that unpack_word() puts in a byte. A product doesn't care, so long as both sides agree.
SHARED uint32_t call_of_byte(uint32_t byte) { return byte / 8 * 8 + byte / 4 % 2 + byte % 4 * 2; }

// Each call's byte of the `table`.
__device__ inline uint4 unpack_word(uint32_t word, uint32_t table) {
  const uint32_t even = word & 0x33333333U, odd = word >> 2 & 0x33333333U;
  return {__byte_perm(table, 0, even), __byte_perm(table, 0, odd),
          __byte_perm(table, 0, even >> 16), __byte_perm(table, 0, odd >> 16)};
}

// Lays out `take`'s arrays in the held `work`, which keeps nothing from before.
template <typename Take> Status carve_work(HeldRows &held, Take take, Fault *fault) {
  Carver measuring;
  take(measuring);
  TRY(held.work.reserve(measuring.bytes, fault));
  Carver carver{held.work.data};
  take(carver);
  return STATUS_OK;
}

template <typename T> Status copy_in(const T *to, const T *from, size_t count, Fault *fault) {
  return cuda_status(cudaMemcpy(const_cast<T *>(to), from, count * sizeof(T), cudaMemcpyDefault),
                     fault);
}

template <typename T> Status clear(T *array, size_t count, Fault *fault) {
  return cuda_status(cudaMemsetAsync(array, 0, count * sizeof(T)), fault);
}

Status multiply_on_gpu(void *held, const Product *product, uint32_t first, Fault *fault);
Status scan_gpu_pairs(void *held, const Pairs *pairs, Fault *fault);
Status compare_samples_on_gpu(void *held, King *king, double *compared, Fault *fault);

#include "cuda/context.cuh"

#include <cub/device/device_radix_sort.cuh>

namespace {

constexpr uint32_t FEW_SINGLES = 512; // which the host sorts before a kernel could start

__global__ void split_singles(const Single *singles, uint32_t count, double *keys,
                              uint32_t *indices) {
  const size_t i = thread_index();
  if (i >= count) return;
  keys[i] = singles[i].g;
  indices[i] = uint32_t(i);
}

} // namespace

// The sort is stable, which orders ties by index.
Status rank_singles(Gpu &gpu, const Single *singles, uint32_t count, uint32_t *ranking,
                    Fault *fault) {
  if (count <= FEW_SINGLES) return rank_on_host(nullptr, singles, count, ranking, fault);
  Single *copy = nullptr;
  double *keys = nullptr;
  uint32_t *indices = nullptr;
  uint8_t *scratch = nullptr;
  size_t scratch_bytes = 0;
  const auto sort = [&] {
    return cub::DeviceRadixSort::SortPairsDescending(
        scratch, scratch_bytes, keys, keys ? keys + count : keys, indices,
        indices ? indices + count : indices, count, 0, 64, gpu.stream);
  };
  TRY_CUDA(sort());
  const size_t bytes =
      scratch_bytes + count * (sizeof(Single) + 2 * sizeof *keys + 2 * sizeof *indices);
  if (bytes > gpu.allowance.work) return rank_on_host(nullptr, singles, count, ranking, fault);
  TRY(gpu.carve(gpu.work, gpu.allowance.work, fault, [&](Carver &carver) {
    copy = carver.take<Single>(count);
    keys = carver.take<double>(2 * size_t{count});
    indices = carver.take<uint32_t>(2 * size_t{count});
    scratch = carver.take<uint8_t>(scratch_bytes);
  }));
  TRY(gpu.send(copy, singles, count, fault));
  split_singles<<<blocks_for(count), BLOCK_THREADS, 0, gpu.stream>>>(copy, count, keys, indices);
  TRY_CUDA(sort());
  return download(ranking, indices + count, count, gpu.stream, fault);
}

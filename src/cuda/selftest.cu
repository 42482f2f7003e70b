// Runs single routines for the tests.
#include "cuda/half_bound.cuh"
#include "cuda/select.cuh"
#include "cuda/stats_fourier.cuh"
#include "selftest/gpu.h"

namespace {

constexpr uint32_t THREADS = 128;

__global__ void __launch_bounds__(THREADS)
    fit_each(const uint32_t *tables, size_t count, double *values) {
  const size_t i = size_t{blockIdx.x} * THREADS + threadIdx.x;
  if (i < count) fit_pair(tables + 18 * i, values + FIT_VALUES * i);
}

__global__ void __launch_bounds__(THREADS)
    expand_each(const double *matrices, size_t count, double *values) {
  const size_t i = size_t{blockIdx.x} * THREADS + threadIdx.x;
  if (i < count) expand_matrix(matrices + 16 * i, values + EXPANSION_VALUES * i);
}

// A table whose cells are all alike rounds its sum the most. Its neighbour is the next one's.
__global__ void __launch_bounds__(THREADS)
    bound_each(const uint32_t *cells, size_t count, double *values, Weights weights) {
  const size_t i = size_t{blockIdx.x} * THREADS + threadIdx.x;
  if (i >= count) return;
  const auto narrow = [&](size_t k) { return Narrow::of(cells[2 * k], cells[2 * k + 1]).both; };
  const Wide cell = side_by_side(narrow(i), narrow((i + 1) % count));
  const HalfBounds halves(weights);
  float upper[2] = {}, lower[2] = {};
  halves.apply<true, 9>({cell, cell, cell, cell, cell, cell, cell, cell, cell}, upper);
  halves.apply<false, 3>({cell, cell, cell}, lower);
  values[2 * i] = (upper[0] + HalfBounds::ABSOLUTE_SLACK / 2) / 9;
  values[2 * i + 1] = -(lower[0] + HalfBounds::ABSOLUTE_SLACK / 2) / 3;
}

template <typename T, typename... More>
Status run(void (*kernel)(const T *, size_t, double *, More...), int32_t device, const T *items,
           size_t count, size_t item_size, double *values, size_t values_each, Fault *fault,
           More... more) {
  if (count == 0) return STATUS_OK;
  TRY_CUDA(cudaSetDevice(device));
  DeviceArray<T> input;
  DeviceArray<double> output;
  TRY(input.upload(items, count * item_size, cudaStreamLegacy, fault));
  TRY(output.reserve(count * values_each, fault));
  const auto blocks = static_cast<uint32_t>((count + THREADS - 1) / THREADS);
  kernel<<<blocks, THREADS>>>(input.data, count, output.data, more...);
  return download(values, output.data, count * values_each, cudaStreamLegacy, fault);
}

} // namespace

Status cuda_fit_pairs(int32_t device, const uint32_t *tables, size_t count, double *values,
                      Fault *fault) {
  return run(fit_each, device, tables, count, 18, values, FIT_VALUES, fault);
}

Status cuda_bound_cells(int32_t device, const uint32_t *cells, size_t count, Weights weights,
                        double *values, Fault *fault) {
  return run(bound_each, device, cells, count, 2, values, 2, fault, for_tiny_floats(weights));
}

Status cuda_expand_matrices(int32_t device, const double *matrices, size_t count, double *values,
                            Fault *fault) {
  return run(expand_each, device, matrices, count, 16, values, EXPANSION_VALUES, fault);
}

Status cuda_transform(int32_t device, Complex *values, uint32_t length, size_t columns,
                      bool inverse, Fault *fault) {
  TRY_CUDA(cudaSetDevice(device));
  DeviceArray<Complex> buffer;
  Fourier fourier;
  TRY(buffer.reserve(Fourier::buffer_values(length, columns), fault));
  TRY(buffer.upload(values, length * columns, cudaStreamLegacy, fault));
  TRY(fourier.transform(buffer.data, length, columns, inverse, fault));
  return download(values, buffer.data, length * columns, cudaStreamLegacy, fault);
}

Status cuda_select(int32_t device, const double *matrix, uint32_t rows, uint32_t columns,
                   uint32_t k, uint32_t *chosen, Fault *fault) {
  const size_t size = size_t{rows} * columns;
  if (k < 1 || k > smaller(columns, MOST_SELECTED) || size < 1 || size > INT32_MAX)
    return fail_as(FAULT_DEVICE, fault, "Can't select %u of %u by %u.", k, rows, columns);
  TRY_CUDA(cudaSetDevice(device));
  std::vector<uint32_t> numbers(size + rows + 1); // the ids, and then the starts
  for (size_t i = 0; i < numbers.size(); i++)
    numbers[i] = uint32_t(i < size ? i % columns : (i - size) * columns);
  DeviceArray<double> keys;
  DeviceArray<uint32_t> ids, best;
  TRY(keys.upload(matrix, size, nullptr, fault));
  TRY(ids.upload(numbers.data(), numbers.size(), nullptr, fault));
  TRY(best.reserve(size, fault));
  select_rows({keys.data, ids.data, ids.data + size, rows, k, best.data}, nullptr);
  TRY(download(numbers.data(), best.data, size, nullptr, fault));
  for (size_t i = 0; i < size_t{rows} * k; i++)
    chosen[i] = numbers[i / k * columns + i % k] % columns;
  return STATUS_OK;
}

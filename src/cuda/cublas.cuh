// What we use of cuBLAS, declared here so that neither building nor library() needs it installed.
#pragma once

#include "cuda/device_array.cuh"
#include "cuda/library.cuh"

class Cublas {
  enum { SUCCESS = 0, LOWER = 0, UPPER = 1, AS_IT_IS = 0, TRANSPOSED = 1 };
  enum { BYTES = 3, INTEGERS = 10, INTEGER_SUMS = 72, ANY_ALGORITHM = -1 };

  void *handle = nullptr;
  int (*create)(void **handle);
  int (*destroy)(void *handle);
  int (*set_stream)(void *handle, cudaStream_t stream);
  int (*dsyrk)(void *handle, int triangle, int transpose, int n, int k, const double *alpha,
               const double *a, int a_stride, const double *beta, double *c, int c_stride);
  int (*gemm)(void *handle, int transpose_a, int transpose_b, int m, int n, int k,
              const void *alpha, const void *a, int a_type, int a_stride, const void *b, int b_type,
              int b_stride, const void *beta, void *c, int c_type, int c_stride, int sums,
              int algorithm);
  const char *(*describe)(int status);

  Status checked(int status, Fault *fault) const {
    if (status == SUCCESS) return STATUS_OK;
    return fail_as(FAULT_DEVICE, fault, "cuBLAS failed: %s. Try `backend = \"cpu\"`.",
                   describe(status));
  }

public:
  Cublas() = default;
  Cublas(const Cublas &) = delete;
  ~Cublas() {
    if (handle) destroy(handle);
  }

  // On the current device. Only the first call does anything.
  Status open(Fault *fault, cudaStream_t stream = nullptr) {
    if (handle) return STATUS_OK;
    TRY(Library("cublas", CUDART_VERSION / 1000)
            .find("cublasCreate_v2", &create)
            .find("cublasDestroy_v2", &destroy)
            .find("cublasSetStream_v2", &set_stream)
            .find("cublasDsyrk_v2", &dsyrk)
            .find("cublasGemmEx", &gemm)
            .find("cublasGetStatusString", &describe)
            .check(fault));
    void *created = nullptr;
    TRY(checked(create(&created), fault));
    handle = created;
    return checked(set_stream(handle, stream), fault);
  }

  // A triangle of `square` becomes A A', or gains it if it `adds`.
  Status square(const double *a, uint32_t side, uint32_t depth, bool upper, bool adds,
                double *square, Fault *fault) const {
    const double one = 1, kept = adds;
    return checked(dsyrk(handle, upper ? UPPER : LOWER, AS_IT_IS, int(side), int(depth), &one, a,
                         int(side), &kept, square, int(side)),
                   fault);
  }

  // The same for `totals`, [column][row], and the products of runs of `depth` bytes.
  Status multiply(const void *left, uint32_t rows, const void *right, uint32_t columns,
                  uint32_t depth, bool adds, int32_t *totals, Fault *fault) const {
    const int32_t one = 1, kept = adds;
    return checked(gemm(handle, TRANSPOSED, AS_IT_IS, int(rows), int(columns), int(depth), &one,
                        left, BYTES, int(depth), right, BYTES, int(depth), &kept, totals, INTEGERS,
                        int(rows), INTEGER_SUMS, ANY_ALGORITHM),
                   fault);
  }
};

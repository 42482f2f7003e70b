// The screen on every GPU but Hopper: a block's warps copy each chunk to shared memory together,
// and then each multiplies its part with warp-level matrix instructions, or with none.
#pragma once

#include "cuda/launch.cuh"

#include <cuda_pipeline.h>

constexpr uint32_t THREADS = 8 * WARP;

#if __CUDA_ARCH__ >= 800
constexpr bool IS_TURING = false;
#else
constexpr bool IS_TURING = true;
#endif

// Turing, which multiplies by XOR, has room for one stage and no asynchronous copies.
__host__ __device__ constexpr uint32_t stage_count(Instruction instruction) {
  return instruction == Instruction::MMA_AND || instruction == Instruction::MMA_BYTES ? 2 : 1;
}

// One step of two slabs, as [slab][half of the step]: a lane gets 32 bits of row lane / 4. The
// matrix instruction wants the registers of its rows by half, and those of its columns by slab.
template <uint32_t PLANES, bool BY_HALF>
__device__ inline void load_slabs(const uint8_t *slabs, uint32_t step, uint32_t (&first)[2],
                                  uint32_t (&second)[2]) {
  const uint32_t lane = threadIdx.x % WARP, minor = lane / 8 % 2, major = lane / 16;
  const uint8_t *row = slabs + (BY_HALF ? minor : major) * SLAB_BYTES +
                       in_strips<PLANES>(lane % 8, 2 * step + (BY_HALF ? major : minor));
  uint32_t &next = BY_HALF ? second[0] : first[1], &third = BY_HALF ? first[1] : second[0];
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(first[0]), "=r"(next), "=r"(third), "=r"(second[1])
               : "r"(uint32_t(__cvta_generic_to_shared(row)))
               : "memory");
}

__device__ inline void add_and(uint32_t (&top)[2], uint32_t (&bottom)[2],
                               const uint32_t (&a_top)[2], const uint32_t (&a_bottom)[2],
                               const uint32_t (&b)[2]) {
  asm("mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc"
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+r"(top[0]), "+r"(top[1]), "+r"(bottom[0]), "+r"(bottom[1])
      : "r"(a_top[0]), "r"(a_bottom[0]), "r"(a_top[1]), "r"(a_bottom[1]), "r"(b[0]), "r"(b[1]));
}

// The same by 8-bit products, for one bit of each byte: 32 of the step's samples. The two operands
// are laid out alike, so it doesn't matter which those are.
__device__ inline void add_bytes(uint32_t (&top)[2], uint32_t (&bottom)[2],
                                 const uint32_t (&a_top)[2], const uint32_t (&a_bottom)[2],
                                 const uint32_t (&b)[2], uint32_t bit) {
  const auto bytes = [&](uint32_t bits) { return bits >> bit & 0x01010101; };
  asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32"
      " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+r"(top[0]), "+r"(top[1]), "+r"(bottom[0]), "+r"(bottom[1])
      : "r"(bytes(a_top[0])), "r"(bytes(a_bottom[0])), "r"(bytes(a_top[1])),
        "r"(bytes(a_bottom[1])), "r"(bytes(b[0])), "r"(bytes(b[1])));
}

__device__ inline void add_xor(uint32_t (&sums)[2], const uint32_t (&a)[2],
                               const uint32_t (&b)[2]) {
#pragma unroll
  for (uint32_t half = 0; half < 2; half++)
    asm("mma.sync.aligned.m8n8k128.row.col.s32.b1.b1.s32.xor.popc {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+r"(sums[0]), "+r"(sums[1])
        : "r"(a[half]), "r"(b[half]));
}

// The bits set in each row, from the shares that four neighbouring lanes hold.
__device__ inline uint32_t row_total(uint32_t share) {
  share += __shfl_xor_sync(~0U, share, 1);
  return share + __shfl_xor_sync(~0U, share, 2);
}

__device__ inline uint32_t common_bits(uint4 a, uint4 b) {
  return __popc(a.x & b.x) + __popc(a.y & b.y) + __popc(a.z & b.z) + __popc(a.w & b.w);
}

template <uint32_t PLANES, Instruction INSTRUCTION> class WarpCounter {
public:
  static constexpr bool HAS_SPARE_MEMORY = false; // two stages nearly fill Ada's
  static constexpr bool HAS_QUICK_HALVES = false;
  static constexpr uint32_t WORD_BITS = INSTRUCTION == Instruction::MMA_XOR ? 31 : 32;
  using Counts = Fragment<PLANES, PLANES == 2 ? 4 : 2, 4>;

private:
  static_assert(Counts::WARPS * WARP == THREADS, "the block's warps cover one tile");
  static constexpr uint32_t STAGES = stage_count(INSTRUCTION);
  static constexpr uint32_t A_SLABS = Counts::A_SLABS, B_SLABS = Counts::B_SLABS;
  static constexpr uint32_t WARP_ROWS = PANEL_GROUPS / Counts::A_GROUPS;

  const Screening &screening;
  uint8_t *const stages;
  Tile tile; // whose chunks are being copied
  const Tile *next;
  uint32_t turn = blockIdx.x, step = 0, stage = 0;
  uint32_t a_bits[A_SLABS], b_bits[B_SLABS]; // for XOR: this lane's share of each row's popcount

  __device__ void start_copy(const Tile of, uint32_t chunk, uint32_t to) const {
    constexpr uint32_t BYTES = chunk_bytes(PLANES);
#pragma unroll
    for (uint32_t i = 0; i <= tile_panels(PLANES); i++) {
      if (i == 2 && of.columns <= PANEL_SNPS) break;
      const uint8_t *from = screening.chunk(i == 0 ? of.a_panel : of.b_panel + i - 1, chunk);
#pragma unroll
      for (uint32_t at = 0; at < BYTES; at += 16 * THREADS)
        __pipeline_memcpy_async(stages + to * STAGE_BYTES + i * BYTES + at + 16 * threadIdx.x,
                                from + at + 16 * threadIdx.x, 16);
    }
    __pipeline_commit();
  }

  // Makes the chunk of the current step ready in `stage`, and starts on the one after.
  __device__ void enter_chunk() {
    const uint32_t chunk = step / CHUNK_STEPS;
    if constexpr (STAGES == 1) {
      __syncthreads(); // every warp is done with the chunk that this overwrites
      start_copy(tile, chunk, 0);
    }
    __pipeline_wait_prior(0);
    __syncthreads(); // every thread's share has arrived, and the other stage is no longer read
    if constexpr (STAGES == 2) {
      const bool last = chunk + 1 == tile.chunks;
      if (last) tile = *next;
      start_copy(tile, last ? 0 : chunk + 1, stage);
      stage ^= 1;
    }
  }

  __device__ void multiply_by_matrix(Counts &counts, const uint8_t *rows, const uint8_t *columns,
                                     uint32_t part) {
    uint32_t a[A_SLABS][2], b[B_SLABS][2];
#pragma unroll
    for (uint32_t i = 0; i < A_SLABS; i += 2)
      load_slabs<PLANES, true>(rows + i * SLAB_BYTES, part, a[i], a[i + 1]);
#pragma unroll
    for (uint32_t j = 0; j < B_SLABS; j += 2)
      load_slabs<PLANES, false>(columns + j * SLAB_BYTES, part, b[j], b[j + 1]);
#pragma unroll
    for (uint32_t bit = 0; bit < (INSTRUCTION == Instruction::MMA_BYTES ? 8 : 1); bit++)
      counts.for_each([&](uint32_t(&sums)[2], uint32_t i, uint32_t j) {
        if constexpr (INSTRUCTION == Instruction::MMA_AND) {
          if (i % 2 == 0) add_and(sums, counts.counts[i | 1][j], a[i], a[i | 1], b[j]);
        } else if constexpr (INSTRUCTION == Instruction::MMA_BYTES) {
          if (i % 2 == 0) add_bytes(sums, counts.counts[i | 1][j], a[i], a[i | 1], b[j], bit);
        } else {
          add_xor(sums, a[i], b[j]);
          if (j == 0) a_bits[i] += __popc(a[i][0]) + __popc(a[i][1]);
          if (i == 0) b_bits[j] += __popc(b[j][0]) + __popc(b[j][1]);
        }
      });
  }

  __device__ void multiply_by_popcount(Counts &counts, const uint8_t *rows, const uint8_t *columns,
                                       uint32_t part) const {
    const uint32_t lane = threadIdx.x % WARP;
#pragma unroll 1
    for (uint32_t strip = 2 * part; strip < 2 * part + 2; strip++) {
      const auto load = [&](const uint8_t *slabs, uint32_t slab, uint32_t snp) {
        return *reinterpret_cast<const uint4 *>(slabs + slab * SLAB_BYTES +
                                                in_strips<PLANES>(snp, strip));
      };
#pragma unroll
      for (uint32_t k = 0; k < 2 * B_SLABS; k++) {
        const uint4 b = load(columns, k / 2, lane % 4 * 2 + k % 2);
#pragma unroll
        for (uint32_t i = 0; i < A_SLABS; i++)
          counts.counts[i][k / 2][k % 2] += common_bits(load(rows, i, lane / 4), b);
      }
    }
  }

  // |a AND b| = (|a| + |b| - |a XOR b|) / 2. What the counts held rides along as -2 times itself,
  // which costs its top bit.
  __device__ void begin_xor(Counts &counts) {
    counts.for_each([&](uint32_t(&sums)[2], uint32_t i, uint32_t j) {
      sums[0] = -(2 * sums[0]), sums[1] = -(2 * sums[1]);
      a_bits[i] = b_bits[j] = 0;
    });
  }

  __device__ void end_xor(Counts &counts) {
#pragma unroll
    for (uint32_t i = 0; i < A_SLABS; i++) a_bits[i] = row_total(a_bits[i]);
#pragma unroll
    for (uint32_t k = 0; k < 2 * B_SLABS; k++) {
      const uint32_t column = threadIdx.x % 4 * 2 + k % 2;
      const uint32_t b = __shfl_sync(~0U, row_total(b_bits[k / 2]), 4 * column);
#pragma unroll
      for (uint32_t i = 0; i < A_SLABS; i++) {
        uint32_t &sum = counts.counts[i][k / 2][k % 2];
        sum = (a_bits[i] + b - sum) / 2;
      }
    }
  }

public:
  __device__ WarpCounter(const Screening &screening, uint8_t *stages)
      : screening(screening), stages(stages) {
    if constexpr (STAGES == 2) start_copy(screening.tiles[blockIdx.x], 0, 1);
  }
  __device__ ~WarpCounter() { __pipeline_wait_prior(0); }

  __device__ uint32_t a_group() const { return threadIdx.x / WARP % WARP_ROWS * Counts::A_GROUPS; }
  __device__ uint32_t b_group() const { return threadIdx.x / WARP / WARP_ROWS * Counts::B_GROUPS; }
  // The blocks take tiles in turn.
  __device__ bool begin_tile(Tile &now, uint32_t &index) {
    if (turn >= screening.tile_count) return false;
    index = turn, turn += gridDim.x, step = 0;
    now = tile = screening.tiles[index];
    next = screening.tiles + smaller(turn, screening.tile_count - 1);
    prefetch(next);
    return true;
  }
  __device__ void end_tile() { prefetch(screening.sides + next->slot * screening.side_count); }
  __device__ bool skips(uint32_t) const { return false; } // every warp has a share in the copies

  __device__ void add(Counts &counts, uint32_t steps) {
    if constexpr (INSTRUCTION == Instruction::MMA_XOR) begin_xor(counts);
#pragma unroll 1
    for (const uint32_t end = step + steps; step < end; step++) {
      if (step % CHUNK_STEPS == 0) enter_chunk();
      const uint8_t *rows = stages + stage * STAGE_BYTES + a_group() * PLANES * SLAB_BYTES;
      const uint8_t *columns =
          stages + stage * STAGE_BYTES + columns_in_chunks<PLANES>(b_group(), chunk_bytes(PLANES));
      if constexpr (INSTRUCTION == Instruction::SCALAR)
        multiply_by_popcount(counts, rows, columns, step % CHUNK_STEPS);
      else
        multiply_by_matrix(counts, rows, columns, step % CHUNK_STEPS);
    }
    if constexpr (INSTRUCTION == Instruction::MMA_XOR) end_xor(counts);
  }
};

template <uint32_t PLANES, Instruction INSTRUCTION, typename Variant>
__global__ void __launch_bounds__(THREADS, 1) screen(const __grid_constant__ Screening screening) {
  extern __shared__ __align__(128) uint8_t stages[];
  if constexpr (IS_TURING && stage_count(INSTRUCTION) > 1) {
    __trap(); // devices.cu never chooses this code
  } else {
    WarpCounter<PLANES, INSTRUCTION> counter(screening, stages);
    walk_tiles<Variant>(screening, counter);
  }
}

template <Instruction INSTRUCTION>
cudaError_t launch_by_warps(const Screening &screening, uint32_t blocks, cudaStream_t stream) {
  return choose_instance<false>(screening, [&](auto planes, auto variant) {
    return launch_kernel(screen<planes.value, INSTRUCTION, decltype(variant)>, screening, blocks,
                         THREADS, stage_count(INSTRUCTION), stream);
  });
}

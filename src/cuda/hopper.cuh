// The instructions of sm_90a that the wgmma screen needs.
#pragma once

#include <stdint.h>

__device__ inline uint32_t shared_address(const void *pointer) {
  return uint32_t(__cvta_generic_to_shared(pointer));
}

struct Barrier {
  uint32_t address; // of 8 bytes of shared memory

  __device__ void initialise(uint32_t arrivals) const {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address), "r"(arrivals));
    asm volatile("fence.mbarrier_init.release.cluster; fence.proxy.async.shared::cta;" ::
                     : "memory");
  }
  // At this barrier's twin in a block of the cluster, which may be this one.
  __device__ void arrive_in(uint32_t block) const {
    asm volatile("{ .reg .b32 twin; mapa.shared::cluster.u32 twin, %0, %1;"
                 "  mbarrier.arrive.shared::cluster.b64 _, [twin]; }" ::"r"(address),
                 "r"(block)
                 : "memory");
  }
  // Arrives, and keeps the phase open until that many bytes have been copied.
  __device__ void expect(uint32_t bytes) const {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address), "r"(bytes)
                 : "memory");
  }
  __device__ void wait(uint32_t parity) const {
    asm volatile(
        "{ .reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;"
        "  @!done bra again; }" ::"r"(address),
        "r"(parity)
        : "memory");
  }
};

__device__ inline void bulk_copy(uint32_t to, const void *from, uint32_t bytes, Barrier barrier) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
          "r"(to),
      "l"(from), "r"(bytes), "r"(barrier.address)
      : "memory");
}

// The same, into both blocks of a cluster of two.
__device__ inline void bulk_copy_to_both(uint32_t to, const void *from, uint32_t bytes,
                                         Barrier barrier) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
      " [%0], [%1], %2, [%3], %4;" ::"r"(to),
      "l"(from), "r"(bytes), "r"(barrier.address), "h"(uint16_t{3})
      : "memory");
}

// True in one lane of the warp. The compiler knows that, and spares what follows a loop over lanes.
__device__ inline bool is_elected() {
  uint32_t elected;
  asm volatile("{ .reg .pred own; elect.sync _|own, 0xffffffff; selp.u32 %0, 1, 0, own; }"
               : "=r"(elected));
  return elected;
}

__device__ inline void sync_cluster() {
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

template <uint32_t REGISTERS> __device__ inline void give_up_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(REGISTERS));
}
template <uint32_t REGISTERS> __device__ inline void claim_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(REGISTERS));
}

// A matrix in shared memory, in blocks of 8 rows by 16 bytes. From one block it is `across` bytes
// to the next of those rows, and `down` bytes to that of the next rows.
__device__ inline uint64_t matrix_descriptor(uint32_t address, uint32_t across, uint32_t down) {
  return uint64_t{down / 16} << 32 | (across / 16 << 16 | address % (1 << 18) / 16);
}

__device__ inline uint64_t moved(uint64_t descriptor, uint32_t bytes) {
  return descriptor >> 32 << 32 | (uint32_t(descriptor) + bytes / 16);
}

__device__ inline void wgmma_fence() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
__device__ inline void wgmma_commit() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}
template <uint32_t PENDING> __device__ inline void wgmma_wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(PENDING) : "memory");
}

// Keeps the compiler from moving a use of an accumulator across a fence or a wait.
__device__ inline void pin(uint32_t &accumulator) {
  asm volatile("" : "+r"(accumulator)::"memory");
}

#define COLUMNS_8(j) "+r"(top[j][0]), "+r"(top[j][1]), "+r"(bottom[j][0]), "+r"(bottom[j][1])
#define COLUMNS_32(j) COLUMNS_8(j), COLUMNS_8(j + 1), COLUMNS_8(j + 2), COLUMNS_8(j + 3)
#define COLUMNS_96(j) COLUMNS_32(j), COLUMNS_32(j + 4), COLUMNS_32(j + 8)

// Adds the popcounts of 64 rows AND 96 or 128 columns, over 256 bits. Each warp holds 16 rows:
// the top 8 and the bottom 8.
__device__ inline void wgmma(uint32_t (&top)[12][2], uint32_t (&bottom)[12][2], uint64_t a,
                             uint64_t b) {
  asm volatile("wgmma.mma_async.sync.aligned.m64n96k256.s32.b1.b1.and.popc {"
               "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,"
               "%23,%24,%25,%26,%27,%28,%29,%30,%31,%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,"
               "%43,%44,%45,%46,%47"
               "}, %48, %49, 1;"
               : COLUMNS_96(0)
               : "l"(a), "l"(b));
}

__device__ inline void wgmma(uint32_t (&top)[16][2], uint32_t (&bottom)[16][2], uint64_t a,
                             uint64_t b) {
  asm volatile("wgmma.mma_async.sync.aligned.m64n128k256.s32.b1.b1.and.popc {"
               "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,"
               "%22,%23,%24,%25,%26,%27,%28,%29,%30,%31,%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,"
               "%42,%43,%44,%45,%46,%47,%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,"
               "%62,%63"
               "}, %64, %65, 1;"
               : COLUMNS_96(0), COLUMNS_32(12)
               : "l"(a), "l"(b));
}

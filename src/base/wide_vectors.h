// Defines X86_KERNELS where code for AVX2 and AVX-512 can be built.
#ifndef EPITUPLE_WIDE_VECTORS_H
#define EPITUPLE_WIDE_VECTORS_H

// GCC on Windows moves vectors to and from the stack by instructions that need more alignment than
// it gives them. configure defines this once it has the assembler put unaligned moves in their
// place.
#if defined(__x86_64__) &&                                                                         \
    (!defined(_WIN32) || defined(__clang__) || defined(EPITUPLE_UNALIGNED_MOVES))
#define X86_KERNELS
#endif

// For a function that each of its callers compiles with its own instructions.
#define INLINED static inline __attribute__((always_inline))

// A function, or its twin NAME_by_avx2 if the processor can run that. The twin fuses no
// multiplication, and so gives the same bits.
#ifdef X86_KERNELS
#define WIDEST(name) (__builtin_cpu_supports("avx2") ? name##_by_avx2 : (name))
#else
#define WIDEST(name) (name)
#endif

#endif

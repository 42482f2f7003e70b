// The allele coder of every text format. It tallies a SNP's calls, chooses two alleles as PLINK 1.9
// does, and then codes each call.
#ifndef EPITUPLE_IO_ALLELES_H
#define EPITUPLE_IO_ALLELES_H

#include <stdint.h>

#include "base/buffer.h"
#include "base/genotypes.h"
#include "io/text.h"

enum { MAX_ALLELES = 64 };

// What is wrong with a SNP's calls. R/read_calls.R words these.
typedef enum {
  FLAW_NONE,
  FLAW_EXTRA_ALLELES,
  FLAW_HALF_MISSING,
  FLAW_MISSING_IS_ALLELE,
  FLAW_TOO_MANY_ALLELES
} Flaw;

enum { ROLE_ALLELE1, ROLE_ALLELE2, ROLE_MISSING };

typedef struct {
  uint32_t name;   // where it is in Spellings.names
  uint32_t copies; // in all samples
  uint32_t weight; // of its homozygotes
  bool is_missing; // it is the missing allele
  bool paired;     // with another allele
  uint8_t role;
} Allele;

// All zeros is an empty tally. A .ped needs one for every SNP at once, so it is small.
typedef struct {
  Allele *alleles;       // in the order first seen
  uint32_t half_missing; // the first sample, from 1, with only one allele missing
  uint32_t letters; // a byte for each of the first four alleles: its name, if that is one letter
  uint8_t count;
  bool heterozygous, overflowed;
} Tally;

// Shared by the tallies of one thread.
typedef struct {
  const char *missing;
  Buffer names;
} Spellings;

// A call as two places in Tally.alleles.
typedef struct {
  uint8_t first, second;
} Pair;

// Whether a name means "missing" at a SNP where it never pairs with another allele.
bool may_mean_missing(const char *name);

Status find_new_allele(Tally *tally, Spellings *spellings, Text name, uint8_t *place, Fault *fault);

// Finds an allele's place, adding it if it is new.
static inline Status find_allele(Tally *tally, Spellings *spellings, Text name, uint8_t *place,
                                 Fault *fault) {
  if (text_length(name) == 1 && tally->alleles != NULL) {
    // Finds the zero byte without a branch, as which allele comes next can't be predicted.
    const uint32_t differences = tally->letters ^ (uint8_t)*name.start * 0x01010101U;
    const uint32_t zeros = (differences - 0x01010101U) & ~differences & 0x80808080U;
    if (zeros != 0) {
      *place = (uint8_t)(__builtin_ctz(zeros) / 8);
      return STATUS_OK;
    }
  }
  return find_new_allele(tally, spellings, name, place, fault);
}

// How a line writes its calls.
typedef enum {
  LAYOUT_PAIRS,   // two fields each
  LAYOUT_LETTERS, // the same, where every field is one letter and every gap one blank
  LAYOUT_COMPOUND // one field each, such as "AG"
} Layout;

// Takes a call from a line that has one left.
static inline void take_call(Text *line, Layout layout, Text *first, Text *second) {
  if (layout == LAYOUT_LETTERS) {
    *first = (Text){line->start, line->start + 1};
    *second = (Text){line->start + 2, line->start + 3};
    line->start += 4;
    return;
  }
  *first = take_field(line);
  if (layout == LAYOUT_PAIRS) {
    *second = take_field(line);
  } else if (text_is(*first, "NA")) { // as R writes a missing call
    *second = *first;
  } else {
    *second = (Text){first->start + 1, first->end};
    first->end = second->start;
  }
}

static inline Status find_pair(Tally *tally, Spellings *spellings, Text first, Text second,
                               Pair *pair, Fault *fault) {
  TRY(find_allele(tally, spellings, first, &pair->first, fault));
  return find_allele(tally, spellings, second, &pair->second, fault);
}

// Counts `calls` equal calls, the first of them at `sample`, whose weights add up to `weight`.
static inline void tally_calls(Tally *tally, Pair pair, uint32_t calls, uint32_t weight,
                               uint32_t sample) {
  Allele *first = &tally->alleles[pair.first];
  Allele *second = &tally->alleles[pair.second];
  const bool mixed = pair.first != pair.second;
  const bool any_missing = first->is_missing | second->is_missing;
  first->copies += calls;
  second->copies += calls;
  first->weight += weight * !mixed;
  first->paired |= mixed;
  second->paired |= mixed;
  tally->heterozygous |= mixed & !any_missing;
  if ((mixed & any_missing) && tally->half_missing == 0) tally->half_missing = sample + 1;
}

// Gives each allele its role, and appends the names of alleles 1 and 2 to `chosen`.
Status choose_alleles(Tally *tally, const Spellings *spellings, Buffer *chosen, Flaw *flaw,
                      Fault *fault);

// The code of a call, once the alleles are chosen.
static inline uint8_t code_pair(const Tally *tally, Pair pair) {
  static const uint8_t codes[3][3] = {{CALL_TWO_COPIES, CALL_ONE_COPY, CALL_MISSING},
                                      {CALL_ONE_COPY, CALL_NO_COPY, CALL_MISSING},
                                      {CALL_MISSING, CALL_MISSING, CALL_MISSING}};
  return codes[tally->alleles[pair.first].role][tally->alleles[pair.second].role];
}

void tally_free(Tally *tally);

#endif

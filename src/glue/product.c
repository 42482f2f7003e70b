// Runs a product of the genotypes with a matrix step by step.
#include "base/random.h"
#include "glue/data_routines.h"
#include "glue/device_routines.h"
#include "glue/product_routines.h"
#include "product/cpu.h"

typedef struct {
  Product product;
  CpuProduct cpu;
  const Held *held;
  uint32_t first_held;
  const Kernel *kernel;
  Settings settings;
  const double *matrix;
  double *result;
} Multiplying;

const Kernel *cpu_kernel_from_r(SEXP settings) {
  const bool is_cpu = strcmp(string_in(settings, "backend"), "cpu") == 0;
  const Kernel *kernel = NULL;
  Fault fault;
  stop_on_failure(find_kernel(is_cpu ? string_in(settings, "kernel") : "auto", &kernel, &fault),
                  &fault);
  return kernel;
}

static SEXP run(void *data) {
  Multiplying *job = data;
  Fault fault;
  stop_on_failure(open_product(&job->product, job->matrix, &fault), &fault);
  stop_on_failure(job->held ? job->held->multiplier->multiply(job->held->rows, &job->product,
                                                              job->first_held, &fault)
                            : open_cpu_product(&job->cpu, &job->product, job->kernel,
                                               job->settings.threads, job->settings.memory, &fault),
                  &fault);
  for (uint32_t snp = 0; !job->held && snp < job->product.snp_count; R_CheckUserInterrupt())
    snp = add_cpu_product(&job->cpu, snp);
  finish_product(&job->product, job->result);
  return R_NilValue;
}

static void end_multiplying(void *data) {
  Multiplying *job = data;
  close_cpu_product(&job->cpu);
  close_product(&job->product);
}

bool are_copies(SEXP values, R_xlen_t count) {
  bool valid = TYPEOF(values) == REALSXP && Rf_xlength(values) == count;
  const double *each = valid ? REAL(values) : NULL;
  for (R_xlen_t i = 0; valid && i < count; i++) valid = each[i] >= 0 && each[i] <= 2;
  return valid;
}

SEXP multiply_calls(SEXP calls, SEXP samples, SEXP z, SEXP copies, SEXP matrix, SEXP by_snp,
                    SEXP settings) {
  const Source source = source_from_r(calls, samples);
  PROTECT(memory_of_calls(calls));
  SEXP snps = list_element(z, "snps", INTSXP), centres = list_element(z, "mean", REALSXP);
  SEXP incomplete = list_element(z, "incomplete", LGLSXP);
  if (source.samples == 0 || Rf_length(snps) == 0 || Rf_length(incomplete) != Rf_length(snps) ||
      !are_copies(centres, Rf_xlength(snps)) || !are_copies(copies, 4))
    Rf_error("A product needs samples, and SNPs whose calls and means are from 0 to 2.");
  Multiplying job = {.product = {.source = source,
                                 .snps = indices_from_r(snps, source.snps),
                                 .snp_count = (uint32_t)Rf_length(snps),
                                 .centres = REAL(centres),
                                 .incomplete = LOGICAL(incomplete),
                                 .by_snp = Rf_asLogical(by_snp) == TRUE},
                     .held = held_from_r(z),
                     .kernel = cpu_kernel_from_r(settings),
                     .settings = settings_from_r(settings)};
  Product *product = &job.product;
  if (job.held) job.first_held = (uint32_t)number_in(z, "first");
  if (TYPEOF(matrix) != REALSXP || (uint32_t)Rf_nrows(matrix) != inner_size(product))
    Rf_error("The matrix doesn't fit the genotypes.");
  for (size_t call = 0; call < 4; call++)
    product->copies[call] = call == CALL_MISSING ? 0 : (uint8_t)REAL(copies)[call];
  product->columns = (uint32_t)Rf_ncols(matrix);
  product->threads = job.settings.threads;
  SEXP result = PROTECT(Rf_allocMatrix(REALSXP, (int32_t)outer_size(product), Rf_ncols(matrix)));
  job.matrix = REAL(matrix);
  job.result = REAL(result);
  if (product->columns > 0) R_ExecWithCleanup(run, &job, end_multiplying, &job);
  check_source(&source);
  UNPROTECT(2);
  return result;
}

SEXP random_signs(SEXP rows, SEXP columns) {
  SEXP matrix = Rf_allocMatrix(REALSXP, Rf_asInteger(rows), Rf_asInteger(columns));
  double *signs = REAL(matrix);
  uint64_t state = 0;
  for (R_xlen_t i = 0; i < XLENGTH(matrix); i++) signs[i] = next_random(&state) >> 63 ? 1 : -1;
  return matrix;
}

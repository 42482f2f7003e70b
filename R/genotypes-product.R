# Products of the genotypes with a matrix, which need no unpacked copy (src/product/product.h).

# Z y, or Z'y if `by_snp`. Z has a column for each SNP of `z`, from standardise(): what each call
# counts as, by `copies`, less the SNP's mean. Missing calls are 0. No SNP is scaled.
multiply <- function(x, z, y, settings, by_snp = FALSE, copies = c(2, 0, 1, 0)) {
  .Call(C_multiply_calls, x$calls, nrow(x), z, copies, y, by_snp, settings)
}

# Room on the GPU for so many rows until `frame` ends, or NULL if the CPU is to multiply them. For
# few `products` that is quicker, and gives the same bits.
local_held <- function(samples, snps, settings, products, frame = parent.frame(), dosages = FALSE) {
  if (products >= getOption("epituple.gpu_products", 1e11)) {
    held <- .Call(C_hold_rows, samples, snps, dosages, settings)
    do.call(on.exit, list(call("release_held", held), add = TRUE), envir = frame)
    held
  }
}

release_held <- function(held) .Call(C_release_rows, held)

# The relationship matrix K as a function: K v is `times(v) - excess * v`, and `times` is
# `to_samples()` of its transpose, `to_snps()`. Two samples are taken to share SNPs in proportion to
# their call rates.
relationship_product <- function(x, snps, settings, frame = parent.frame()) {
  z <- standardise(x, snps, settings$threads)
  z$held <- local_held(nrow(x), length(snps), settings, 1000 * nrow(x) * length(snps), frame)
  z$first <- 0
  # Each sample's sum of `values` over the SNPs at which it has one of some `calls`.
  sum_at <- function(calls, values) {
    uncentred <- replace(z, "mean", list(0 * z$mean))
    drop(multiply(x, uncentred, values, settings, copies = as.double(1:4 %in% calls)))
  }
  called <- sum_at(c(1, 3, 4), rep(1, length(snps)))
  squares_at <- function(call) sum_at(call, z$scores[call, ]^2)
  diagonal <- (squares_at(1) + squares_at(3) + squares_at(4)) / pmax(called, 1)
  weights <- sqrt(length(snps)) / pmax(called, 1)
  to_snps <- function(v) z$scale * multiply(x, z, weights * v, settings, by_snp = TRUE)
  to_samples <- function(v) weights * multiply(x, z, z$scale * v, settings)
  list(
    called = called, diagonal = diagonal, excess = diagonal * (length(snps) / pmax(called, 1) - 1),
    to_snps = to_snps, to_samples = to_samples, times = function(v) to_samples(to_snps(v))
  )
}

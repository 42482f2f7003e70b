#' Relationships and ancestry
#'
#' `relationship_matrix()` is the standardised genomic relationship matrix, as from
#' `plink --make-rel`. `ancestry_pcs()` gives its leading eigenvectors, which capture ancestry. If
#' the phenotype differs between ancestries, give them to [null_model()] as `covariates`, or groups
#' made from them as `strata`.
#'
#' A call with \eqn{g} copies of an allele whose frequency in founders is \eqn{p} scores
#' \eqn{(g - 2p) / \sqrt{2p(1 - p)}}, or 0 if the founders don't vary. Two samples' relationship is
#' the mean product of their scores over the SNPs called in both, and `NaN` if there are none. SNPs
#' on X, Y and MT are left out. Use common SNPs, thinned by [prune_ld()], or a component may follow
#' one linked region.
#'
#' The matrix takes 8 bytes for each pair of samples (800 MB for 10,000), on the GPU too. The
#' product runs on cuBLAS or on R's BLAS, which agree to rounding. R's BLAS sets its own number of
#' threads, and an optimised one such as OpenBLAS is many times faster than the reference one.
#'
#' `ancestry_pcs()` takes any number of samples, as it needs only products of the genotypes with
#' vectors. It takes two samples to share SNPs in proportion to their call rates, so in merged
#' arrays keep the SNPs that all have. Only a study of up to 10,000 samples with over 3% of calls
#' missing gets the matrix itself.
#'
#' @inheritParams snp_info
#' @param x A [genotypes] object, or anything that [as_genotypes()] takes.
#' @param k How many components; fewer than the samples.
#' @param snps The SNPs to use, as ids, indices or a logical vector; `NULL` for all.
#' @param backend `"cuda"`, `"cpu"`, or `"auto"` for a GPU where there is one.
#' @param device Which GPU, counting from 0.
#' @param progress Whether a long product shows a progress bar.
#' @return `relationship_matrix()` is a symmetric matrix named by sample id.
#'
#' `ancestry_pcs()` is a samples x `k` matrix with the attribute `"eigenvalues"`. Each column has
#' length 1, and its largest entry is positive. It needs the RSpectra package.
#' @examplesIf requireNamespace("RSpectra", quietly = TRUE)
#' set.seed(1)
#' two_peoples <- replicate(2, as.matrix(simulate_genotypes(500, 50)), simplify = FALSE)
#' study <- as_genotypes(unname(do.call(rbind, two_peoples)))
#' relationship_matrix(study)[1:3, 1:3]
#'
#' pcs <- ancestry_pcs(study, k = 3)
#' attr(pcs, "eigenvalues") # one stands out
#'
#' # Give the model `covariates = pcs`, or `strata = ancestry`.
#' ancestry <- kmeans(pcs[, 1], centers = 2)$cluster
#' table(ancestry, truth = rep(1:2, each = 50))
#' @export
relationship_matrix <- function(x, ..., snps = NULL, backend = "auto", device = 0, threads = NULL,
                                progress = TRUE) {
  check_no_dots(...)
  x <- genotypes_of(x)
  check_number(device, 0, 1023, whole = TRUE)
  check_flag(progress)
  settings <- resolve_settings(backend, device, threads)
  z <- standardise(x, relating_snps(x, snps), settings$threads)
  tick <- local_progress(length(z$snps) + sum(z$incomplete), progress, doing = "Relating")
  related <- relate(x, z, settings, tick)
  dimnames(related) <- list(x$samples$id, x$samples$id)
  structure(related, FID = telling_families(x))
}

relate <- function(x, z, settings, tick) {
  .Call(C_relate_samples, x$calls, nrow(x), z$snps, z$scores, z$snps[z$incomplete], settings, tick)
}

relating_snps <- function(x, snps) {
  snps <- diploid_snps(x, resolve_snps(x, snps))
  if (nrow(x) == 0 || length(snps) == 0) {
    abort("Relationships need at least one sample and one autosomal SNP.")
  }
  snps
}

diploid_snps <- function(x, snps) {
  exposure <- is_exposure(x$snps)[snps]
  report_absent(x$snps$snp[snps[exposure]], "exposure", "from the relationships")
  snps <- snps[!exposure]
  haploid <- snp_chromosome_types(x)[snps] %in% c("X", "Y", "MT")
  if (any(haploid)) message("Leaving out ", count_of(sum(haploid), "SNP"), " on X, Y or MT.")
  snps[!haploid]
}

# For each of `snps`: its `mean` copies in founders, the `scale` of a deviation from that, the
# `scores` of its four calls, and whether it is `incomplete`.
standardise <- function(x, snps, threads) {
  counts <- count_calls(x, rep(TRUE, nrow(x)), snps, threads)
  incomplete <- counts["missing", ] > 0
  if (!all(is_founder(x))) counts <- count_calls(x, is_founder(x), snps, threads)
  mean <- 2 * allele1_copies(counts) / pmax(allele1_copies(counts) + allele2_copies(counts), 1)
  scale <- ifelse(mean > 0 & mean < 2, 1 / sqrt(mean * (1 - mean / 2)), 0)
  scores <- rbind(2 - mean, 0, 1 - mean, -mean) * rep(scale, each = 4)
  list(snps = snps, mean = mean, scale = scale, scores = scores, incomplete = incomplete)
}

#' @rdname relationship_matrix
#' @export
ancestry_pcs <- function(x, k = 10, ..., snps = NULL, backend = "auto", device = 0,
                         threads = NULL, progress = TRUE) {
  check_no_dots(...)
  check_installed("RSpectra")
  x <- genotypes_of(x)
  if (nrow(x) < 3) abort("Ancestry components need at least 3 samples.")
  check_number(k, 1, nrow(x) - 1, whole = TRUE, is_limit = FALSE)
  check_flag(progress)
  settings <- resolve_settings(backend, device, threads)
  snps <- relating_snps(x, snps)
  related <- relationship_product(x, snps, settings)
  times <- function(v) drop(related$times(v)) - related$excess * v
  strangers <- related$called == 0
  # With many missing calls, call rates may say little of which SNPs two samples share.
  if (mean(related$called) < 0.97 * length(snps) && nrow(x) <= 10000) {
    whole <- relationship_matrix(
      x,
      snps = snps, backend = backend, device = device, threads = threads, progress = progress
    )
    times <- function(v) drop(whole %*% v)
    strangers <- colSums(is.na(whole))
  }
  if (any(strangers > 0)) {
    abort(
      "Some samples, such as ", x$samples$id[which.max(strangers)], ", have no called SNP in ",
      "common with others. Leave out the samples with few calls."
    )
  }
  found <- if (is_tall(related, length(snps), k)) {
    pcs_by_snps(related, length(snps), k, progress)
  } else {
    leading_eigenvectors(times, nrow(x), k, progress)
  }
  # An eigenvector's sign is arbitrary, and would otherwise differ between back ends.
  pcs <- apply(found$vectors, 2, function(vector) vector * sign(vector[which.max(abs(vector))]))
  dimnames(pcs) <- list(x$samples$id, paste0("PC", seq_len(k)))
  structure(pcs, eigenvalues = found$values, FID = telling_families(x))
}

leading_eigenvectors <- function(times, size, k, progress) {
  tick <- local_steps(progress, "Finding components")
  step <- function(v, ...) {
    tick()
    times(v)
  }
  # Many Lanczos vectors spare products where the eigenvalues lie close together.
  options <- list(tol = 1e-5, ncv = min(size, 2 * k + 30))
  found <- RSpectra::eigs_sym(step, k, which = "LA", n = size, opts = options)
  if (found$nconv < k) abort("Only ", found$nconv, " of the ", k, " components converged.")
  found
}

# The solver's own work grows with its vectors' length, so in a biobank it takes the SNPs' side.
# That leaves out the `excess`, which turns a component by about its spread over the eigenvalue.
is_tall <- function(related, snps, k) {
  length(related$called) > max(10000, 2 * snps) && snps > 50 * k && max(related$excess) < 0.25
}

pcs_by_snps <- function(related, snps, k, progress) {
  times <- function(v) drop(related$to_snps(related$to_samples(v)))
  found <- leading_eigenvectors(times, snps, k, progress)
  vectors <- qr.Q(qr(related$to_samples(found$vectors)))
  within <- eigen(diag(found$values, k) - crossprod(vectors * sqrt(related$excess)), TRUE)
  list(values = within$values, vectors = vectors %*% within$vectors)
}

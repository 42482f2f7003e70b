# Whether single SNPs need the study's own kinship. Relatives and ancestry inflate their tests, but
# so does a polygenic trait, whose signal a mixed model would take away. Only the first two make the
# polygenic scores of unlinked halves of the genome agree.

least_snp_inflation <- 1.05
inflation_snps <- 2000
agreeing_halves <- 4 # standard errors

is_structured <- function(x, null, threads) {
  scored <- function(snps, most) snp_deviates(x, evenly(snps, most), null, threads)
  snps <- setdiff(which(!is_exposure(x$snps)), haploid_snps(x))
  if (length(snps) < fewest_loci) {
    return(FALSE)
  }
  deviates <- scored(snps, inflation_snps)$deviates
  # Clipped at 3, a chi-square has a mean of 0.995.
  if (!isTRUE(mean(within_size(deviates[deviates != 0], 3)^2) > least_snp_inflation)) {
    return(FALSE)
  }
  # With these many SNPs, pairs of sibs stand out by ten standard errors.
  most <- max(inflation_snps, 40 * sqrt(length(null$used)))
  scores <- vapply(unlinked_halves(x, snps), function(half) {
    half <- scored(half, most)
    centred_product(half$z, within_size(half$deviates, 2) * half$scale)
  }, null$errors)
  # Each score holds the sample's own phenotype.
  gram <- crossed(list(null$base, null$residual, scores), NULL, threads)
  fit <- partial_out(gram, ncol(null$base) + 1)
  agreement <- fit$left[1, 2] * sqrt((length(null$used) - ncol(fit$mix)) / prod(diag(fit$left)))
  isTRUE(agreement > agreeing_halves) && effective_snps(x, snps) >= fewest_loci
}

# Each SNP's test of trend, with the centred calls `z` and the `scale` that standardises them.
snp_deviates <- function(x, snps, null, threads) {
  z <- local_centred(x, snps, null$used, cpu_settings(threads))
  squares <- colSums(z$sizes[-2, , drop = FALSE] * outer(2:0, z$mean, "-")^2)
  scale <- ifelse(squares > 0, 1 / sqrt(squares), 0)
  sums <- drop(centred_product(z, null$residual, by_snp = TRUE))
  list(z = z, scale = scale, deviates = sums * scale / sqrt(mean(null$residual^2)))
}

# Whole chromosomes; or where one has most of the SNPs, the genome's first and last thirds.
unlinked_halves <- function(x, snps) {
  snps <- intersect(genome_map(x, Inf)$index, snps)
  shares <- cumsum(rle(snp_chromosome_keys(x)[snps])$lengths) / length(snps)
  cut <- shares[which.min(abs(shares - 0.5))]
  if (abs(cut - 0.5) > 0.3) cut <- c(1, 2) / 3
  place <- seq_along(snps) / length(snps)
  list(snps[place <= min(cut)], snps[place > max(cut)])
}

# A mixed model shrinks a SNP's test of trend, and hardly that of its heterozygotes. So each has a
# ratio of its own, and a SNP's depends on how its chi-square divides between them.
snp_ratios <- function(x, snps, outcome, settings) {
  null <- tested_null(x, outcome, "linear association", 1, settings)
  parts <- function(snps) {
    both <- lapply(c("additive association", "association"), function(terms) {
      score_on_scale(x, snps, null, terms, no_nuisance(null, terms), settings$threads, tail = FALSE)
    })
    list(trend = both[[1]], dominance = pmax(both[[2]] - both[[1]], 0))
  }
  dominance <- remembered(outcome, "ratio of dominance", {
    found <- mean_chisq(parts(unlinked_tuples(x, which(!is_exposure(x$snps)), 1))$dominance)
    if (found$count >= fewest_loci && log(found$ratio) > 3 * found$se) found$ratio else 1
  })
  own <- lapply(parts(snps), function(part) part[2, ] + 1e-12)
  (own$trend + own$dominance) / (own$trend / null$ratio + own$dominance / dominance)
}

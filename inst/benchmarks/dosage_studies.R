# Small studies of dosages, of kinds that strain a search's screen and quick score.

# Samples x SNPs, in blocks of six. An allele copies its neighbour's draw with the chance `linkage`,
# and for SNPs in `repulsion` its mirror image. `maf` is for each SNP, or each sample and SNP.
true_copies <- function(samples, maf, linkage, repulsion) {
  if (!is.matrix(maf)) maf <- matrix(maf, samples, length(maf), byrow = TRUE)
  haplotype <- function() {
    draws <- matrix(stats::runif(length(maf)), samples)
    for (snp in which(seq_len(ncol(maf)) %% 6 != 1)) {
      shared <- stats::runif(samples) < linkage
      draws[shared, snp] <- abs(repulsion - draws[shared, snp - 1])
    }
    draws < maf
  }
  list(copies = haplotype() + haplotype(), maf = maf)
}

# What readings with each SNP's `noise` lead one to expect.
expected_copies <- function(truth, noise) {
  noise <- rep(noise, each = nrow(truth$copies))
  read <- truth$copies + stats::rnorm(length(noise), 0, noise)
  chance <- function(n) stats::dbinom(n, 2, truth$maf) * stats::dnorm(read, n, noise)
  (chance(1) + 2 * chance(2)) / (chance(0) + chance(1) + chance(2))
}

usual_dosages <- list(
  samples = 500, maf = c(0.1, 0.5), noise = c(0.1, 0.5), linkage = 0.5, repulsion = 0, missing = 0,
  private = 0, drift = 0, main = 0.1, covariate = 0, case_share = 0.4, skew = FALSE
)
dosage_kinds <- list(
  plain = list(),
  `few cases or skew` = list(case_share = 0.08, skew = TRUE),
  `rare alleles` = list(maf = c(0.005, 0.1), samples = 800),
  `rare and few` = list(maf = c(0.01, 0.3), case_share = 0.08, skew = TRUE),
  coupling = list(linkage = 0.95, maf = c(0.05, 0.4)),
  repulsion = list(linkage = 0.95, repulsion = 1, maf = c(0.05, 0.4)),
  `two ancestries` = list(private = 0.3, covariate = 0.5),
  F2 = list(samples = 200, maf = c(0.5, 0.5), linkage = 0.9, noise = c(0.1, 0.3), main = 0.4),
  `poor imputation` = list(noise = c(0.6, 2), maf = c(0.03, 0.5)),
  `missing dosages` = list(missing = 0.3),
  covariates = list(covariate = 1.5, case_share = 0.2),
  `strong main effects` = list(main = 1, covariate = 0.3),
  `drift and PCs` = list(drift = 0.15, covariate = 0.5)
)

# Gives `x`, its `phenotype` and its `covariates`.
dosage_study <- function(kind, is_binary, seed, snps = 144) {
  set.seed(1000 * seed + 2 * match(kind, names(dosage_kinds)) + is_binary)
  is <- utils::modifyList(usual_dosages, dosage_kinds[[kind]])
  samples <- is$samples
  maf <- exp(stats::runif(snps, log(is$maf[1]), log(is$maf[2])))
  covariate <- stats::rnorm(samples)
  if (is$private > 0) {
    covariate <- rep_len(c(0, 0, 2), samples)
    lacking <- sample(c(0, 2, 1), snps, TRUE, c(is$private, is$private, 1 - 2 * is$private))
    maf <- outer(covariate, lacking, `!=`) * rep(maf, each = samples)
  }
  covariates <- if (is$covariate > 0) cbind(covariate)
  if (is$drift > 0) {
    ancestry <- rep_len(c(1, 1, 1, 2, 2, 3), samples)
    shape <- rep((1 - is$drift) / is$drift * cbind(maf, 1 - maf), each = 3)
    drifted <- stats::rbeta(3 * snps, utils::head(shape, 3 * snps), utils::tail(shape, 3 * snps))
    maf <- matrix(drifted, 3)[ancestry, ]
    covariates <- outer(ancestry, 1:10, `==`) + stats::rnorm(10 * samples, 0, 0.05)
    covariate <- ancestry
  }
  truth <- true_copies(samples, maf, is$linkage, is$repulsion)
  dosages <- expected_copies(truth, stats::runif(snps, is$noise[1], is$noise[2]))
  missing <- rep(is$missing * stats::runif(snps)^2, each = samples)
  dosages[stats::runif(length(dosages)) < missing] <- NA
  causal <- scale(truth$copies[, sample(which(colSums(truth$copies) > 10), 4)])
  liability <- is$main * rowSums(causal[, 1:3]) + 0.15 * causal[, 3] * causal[, 4] +
    is$covariate * covariate + stats::rnorm(samples)
  map <- data.frame(chr = (seq_len(snps) - 1) %/% 12 + 1, pos = 1000 * seq_len(snps))
  list(
    x = as_genotypes(dosages, map = map), covariates = covariates,
    phenotype = if (is_binary) liability > stats::quantile(liability, 1 - is$case_share) else
      if (is$skew) exp(liability) else liability,
    transform = if (is$skew && seed %% 2 == 0) "none" else "rank"
  )
}

# Which of the `top` best of all pairs a search lacks.
lost_pairs <- function(study, top) {
  run <- function(f, ...) {
    suppressWarnings(suppressMessages(f(study$x, ..., threads = 1, progress = FALSE)))
  }
  model <- run(
    null_model, study$phenotype, covariates = study$covariates, transform = study$transform
  )
  method <- if (is.logical(study$phenotype)) "logistic" else "linear"
  tested <- run(test_interactions, t(utils::combn(ncol(study$x), 2)), method, model = model)
  found <- run(search_interactions, model = model, score = method, top = top)
  keys <- function(pairs) paste(pairs$index1, pairs$index2)
  setdiff(keys(tested)[order(tested$log10_p)[1:top]], keys(found))
}

# Relatives, and any structure that the covariates miss, multiply the variance of unlinked tuples'
# scores by about one number, the `ratio`. The tests divide by it.

ratio_screen <- 1000 # the fewest tuples that show whether more are needed
ratio_pairs <- 1e5 # each further member makes a tuple several times as slow
fewest_loci <- 15 # among fewer, one true interaction would look like inflation
ratio_calls <- 4e9 # the most tuples times samples that measure it

# It is 1 where the study can't tell it from 1, and only a mixed model can make it less. The
# screen serves several methods, so it is kept with the `outcome`, whose `store`, if it has one,
# keeps what a search's traits share.
measured_ratio <- function(x, null, method, order, settings, outcome) {
  # Where errors have long tails, a few samples make an interaction's, whatever the others' ratio.
  can_fall <- !is.null(null$heritability) && (is_association(method) || mean(null$errors^4) < 5)
  snps <- which(!is_exposure(x$snps))
  shared <- function(what, value) latest_of(outcome$store, what, x, value)
  stands_out <- function(found, z) {
    isTRUE((if (can_fall) abs(log(found$ratio)) else log(found$ratio)) > z * found$se)
  }
  measure <- function(count, as = method, keller = FALSE) {
    count <- floor(min(count, choose(length(snps), order)))
    tuples <- shared(paste("tuples", order, count), unlinked_tuples(x, snps, order, count))
    terms <- no_nuisance(null, as)
    if (keller) terms <- nuisance_terms(x, tuples, null, as, settings$threads)
    terms$genome <- list()
    tick <- local_progress(nrow(tuples), isTRUE(settings$progress), doing = "Measuring inflation")
    mean_chisq(score_on_scale(x, tuples, null, as, terms, settings$threads, tick, tail = FALSE))
  }
  # A larger study is searched further into the tail, where a small ratio matters.
  most <- min(ratio_pairs / 5^max(0, order - 2), ratio_calls / length(null$used))
  screened <- max(ratio_screen, min(choose(length(snps), 2) / 5e4, most / 8))
  finest <- if (method == "product") "genotypic" else method
  # Among many traits chance alone often passes the first screen, so a larger one follows.
  is_suspect <- function() {
    remembered(outcome, paste("screen", finest, order, is.null(null$heritability)), {
      stands_out(measure(screened, finest), 2) &&
        (16 * screened > most || stands_out(measure(8 * screened, finest), 1))
    })
  }
  if (length(snps) < fewest_loci || !(can_fall || is_suspect())) {
    return(1)
  }
  loci <- shared("loci", effective_snps(x, snps))
  if (loci < fewest_loci) {
    return(1)
  }
  found <- measure(most)
  # Tuples of linked SNPs repeat each other, and those of one SNP share its samples' squared errors.
  distinct <- choose(loci, if (is_association(method)) 1 else order)
  by_errors <- 3 * order^2 / loci / length(null$used)
  found$se <- sqrt(found$se^2 * max(1, found$count / distinct) + by_errors)
  if (ncol(null$base) > 1 && stands_out(found, 3)) {
    # Keller's terms are slow to fit, but a few tuples with and without them show what they remove.
    few <- ratio_screen / 2
    found$ratio <- found$ratio * measure(few, keller = TRUE)$ratio / measure(few)$ratio
  }
  if (stands_out(found, 3)) found$ratio else 1
}

# Relatives share allele counts more than they share heterozygosity, so they inflate the product of
# the counts more than a tuple's other terms. One ratio for all would leave the tail too heavy. So a
# tuple's depends on how its chi-square divides between them.
genotypic_ratios <- function(x, indices, outcome, null, settings) {
  method <- test_of(outcome$family, "product")
  product <- tested_null(x, outcome, method, ncol(indices), settings)$ratio
  if (product <= max(1, null$ratio)) {
    return(null$ratio)
  }
  df <- 2^ncol(indices)
  rest <- max(min(1, null$ratio), (df * null$ratio - product) / (df - 1))
  indices <- commonest_first(x, indices, null$used, settings$threads)
  chisq <- function(terms) {
    none <- no_nuisance(null, terms)
    score_on_scale(x, indices, null, terms, none, settings$threads, tail = FALSE)[2, ] + 1e-12
  }
  share <- pmin(1, chisq("product") / chisq("genotypic"))
  1 / (share / product + (1 - share) / rest)
}

# The mean is right in sparse tables, as the median is not. It is capped, so that hits don't count.
mean_chisq <- function(results) {
  df <- results[1, results[1, ] >= 1]
  chisq <- results[2, results[1, ] >= 1]
  typical <- max(1, stats::median(chisq / stats::qchisq(0.5, seq_len(max(1, df)))[df]))
  chisq <- pmin(chisq, typical * (20 + 2 * df))
  ratio <- sum(chisq) / sum(df)
  list(ratio = ratio, se = sqrt(sum((chisq / ratio - df)^2)) / sum(df), count = length(df))
}

# How many independent SNPs `snps` are worth: 1 over the mean squared correlation that linkage adds
# to that of unlinked SNPs, which is by chance or by ancestry.
effective_snps <- function(x, snps) {
  some <- evenly(snps, 128)
  squares <- sampled_correlations(x, seq_len(nrow(x)), some, 512)^2
  unlinked <- matrix(match(unlinked_tuples(x, some, 2, choose(length(some), 2)), some), ncol = 2)
  by_linkage <- mean(squares[upper.tri(squares)]) - mean(squares[unlinked])
  floor(1 / (1 / length(snps) + max(0, by_linkage)))
}

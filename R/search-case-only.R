# What the case-only test assumes, and the checks of that.

case_only_gap <- 1e6
least_joint_carriers <- 5

case_only_causes <- c(
  "mixed ancestries or relatives among the cases, which the case-only test can't allow for ",
  "(search one ancestry, or use `score = \"logistic\"` with `covariates`); rare alleles (see ",
  "`filter_snps()`)."
)

# The default of `min_distance`.
usual_distance <- function(x, score) {
  if (needs_controls(score)) {
    return(0)
  }
  if (map_unit(x$snps) == "cM") {
    message("Leaving out pairs on one chromosome, which are linked. `min_distance` sets this.")
    return(Inf)
  }
  placed <- has_locus(x$snps)
  if (!any(placed)) {
    abort(
      "The case-only test takes linkage for interaction, and no SNP has the chromosome and ",
      "position by which to leave out linked pairs. If the SNPs are unlinked, pass ",
      "`min_distance = 0`."
    )
  }
  message(
    "Leaving out pairs within ", big_number(case_only_gap), " bp, since the case-only test takes ",
    "linkage for interaction. `min_distance` sets this."
  )
  unplaced <- x$snps$snp[!placed & !is_exposure(x$snps)]
  if (length(unplaced) > 0) {
    warn(
      "Linked pairs can't be left out for ", count_of(length(unplaced), "SNP"),
      " with no position (",
      some_of(unplaced), "), so their case-only hits may be false."
    )
  }
  case_only_gap
}

check_unadjusted <- function(outcome) {
  given <- c(
    if (outcome$stratum_count > 1) "strata", covariate_arguments(outcome),
    if (!is.null(outcome$kinship)) "kinship"
  )
  if (length(given) > 0) {
    abort(
      "The case-only test can't take ", paste0("`", given, "`", collapse = " or "),
      ". Test each group of samples by itself, or use \"logistic\", which can."
    )
  }
}

# The half case that an empty cell adds to each outweighs the few that carry both minor alleles.
warn_of_rare_pairs <- function(question, hits, outcome, threads) {
  if (!outcome$classic || needs_controls(question$score)) {
    return(invisible())
  }
  pairs <- hit_matrix(hits)[!is.na(hits$score), , drop = FALSE]
  snps <- unique(c(pairs))
  is_case <- outcome$groups %in% 1L
  counts <- count_calls(question$x, is_case, snps, threads)
  first <- allele1_copies(counts)
  second <- allele2_copies(counts)
  minor <- matrix((pmin(first, second) / (first + second))[match(pairs, snps)], ncol = 2)
  rare <- which(sum(is_case) * minor[, 1] * minor[, 2] < least_joint_carriers)
  if (length(rare) > 0) {
    safe <- signif(sqrt(least_joint_carriers / sum(is_case)), 2)
    warn(
      "In ", count_of(length(rare), "row"), ", the first being row ", rare[1],
      ", the alleles are too rare for the case-only test, whose scores are then far too high. ",
      if (safe < 0.3) c("Use `filter_snps(x, maf = ", safe, ")`, or `score = \"boost\"`.") else
        "It needs more cases."
    )
  }
}

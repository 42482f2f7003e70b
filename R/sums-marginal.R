#' Test each SNP against all its partners
#'
#' Adds up a SNP's interactions with every SNP on the other chromosomes. That finds a hub whose
#' pairs are each too weak to find, and takes one scan of the pairs for all SNPs.
#'
#' A pair's score is that of the product of its allele counts, or dosages, beside the model. The
#' test sums their squares, and takes out each sample's product with itself. So unlike in MAPIT and
#' SME, a SNP that only changes the trait's variance is no hit. The price is less power than SME's
#' where the partners outnumber the samples.
#' The test can't see interactions within a chromosome, and leaves out SNPs on no known one. As in
#' [test_interactions()], a hit with a strong effect of its own must pass on both scales.
#'
#' Relatives, and epistasis that is spread over the whole genome, shift every SNP's sum alike. Where
#' the model has a kinship, or the shift stands out, each SNP is measured against the typical one.
#' [variance_components()] estimates the whole.
#'
#' To find a hub's partners, give its row as `with` of [search_interactions()]. `partner_chisq` is
#' the scan's largest squared score, over an estimate of its variance, and no test.
#'
#' @inheritParams search_interactions
#' @param model A [null_model()]. By default, that of the phenotype in `x`.
#' @param ... Instead of `model`, the arguments of [null_model()], such as `covariates`.
#' @param snps The SNPs to test, as ids, indices or a result. By default, all.
#' @param partners The SNPs to sum over, such as those in open chromatin. By default, all.
#' @param checkpoint `NULL`, or a folder in which to save the scan as it goes, and from which the
#'   same call resumes.
#' @param shards If given, the call returns a plan in so many shards, for [run_shard()] and
#'   [merge_shards()].
#' @return A data frame with a row for each SNP, by `p_value`: `snp`, `index`, `chr`, `pos`;
#'   `n_partners`; `z`, the sum's excess in standard errors; `share`, the estimated share of the
#'   residual variance in its interactions, which chance can make negative; its best `partner`, that
#'   SNP's `partner_index`, and the pair's `partner_chisq`; `p_value`, its logarithm
#'   `log10_p`, and `p_bonferroni`. Its `plot()` is a Manhattan plot.
#' @family tests that add up
#' @examples
#' set.seed(1)
#' study <- simulate_genotypes(snps = 200, samples = 1500, maf = c(0.2, 0.5))
#' z <- scale(as.matrix(study))
#' trait <- z[, 1] * rowSums(z[, 51:150]) / 20 + rnorm(1500)
#' hubs <- marginal_epistasis(study, phenotype = trait)
#' head(hubs, 3)
#' search_interactions(study, phenotype = trait, with = hubs[1, ], score = "linear", top = 3)
#' @export
marginal_epistasis <- function(x, model = NULL, ..., snps = NULL, partners = NULL,
                               checkpoint = NULL, shards = NULL, backend = "auto", device = 0,
                               threads = NULL, progress = TRUE) {
  given <- model_arguments(..., model = model)
  x <- genotypes_of(x)
  settings <- resolve_settings(backend, device, threads, progress)
  chromosomes <- numbered_names(known_chromosomes(x))
  asked <- list(snps = resolve_snps(x, snps), partners = resolve_snps(x, partners))
  unplaced <- intersect(which(is.na(chromosomes)), c(asked$snps, asked$partners))
  asked <- lapply(asked, function(snps) snps[!is.na(chromosomes[snps])])
  asked$chromosomes <- chromosomes
  met <- unique(chromosomes[c(asked$snps, asked$partners)])
  if (min(lengths(asked)) == 0 || length(met) < 2) {
    abort(
      "A SNP's partners must be on other chromosomes, since linked SNPs imitate epistasis, and ",
      "none is. Read all the chromosomes, or give `as_genotypes()` their `map`."
    )
  }
  report_absent(x$snps$snp[unplaced], "SNP", "on no known chromosome")
  model <- find_model(x, given, settings = settings)
  answer_sums(x, model, "marginal", asked, settings, progress, checkpoint, shards)
}

control_snps <- 1024 # show what is typical, whichever SNPs were asked for

# The list holds the `focal` SNPs' places and the `partners`', each by chromosome. If most partners
# are focal, they share their places, and each pair is scanned once.
open_marginal <- function(question, outcome, settings, frame) {
  x <- question$x
  chromosomes <- question$asked$chromosomes
  by_chromosome <- function(snps) snps[order(chromosomes[snps], snps)]
  placed <- which(!is.na(chromosomes))
  controls <- evenly(placed, control_snps)
  focal <- by_chromosome(union(question$asked$snps, controls))
  partners <- by_chromosome(question$asked$partners)
  is_square <- all(focal %in% partners) && 2 * length(focal) > length(partners)
  if (is_square) focal <- partners
  snps <- c(focal, if (!is_square) partners)
  null <- outcome_null(x, outcome, TRUE, settings)
  rows <- seq_along(focal)
  list(
    question = question, null = null,
    pairs = local_pairs(x, snps, null, settings, frame, pair_precisions(null)),
    groups = chromosomes[snps], focal = rows, controls = match(controls, focal),
    partners = utils::tail(seq_along(snps), length(partners)), end = rows,
    cost = cumsum(as.double(length(partners) - is_square * rows))
  )
}

# For each place in the list: the `excess`, which is its sum of t^2 less each sample's product with
# itself, and the mean `variance` of its t; and for each focal one its `size`. The covariates take a
# little from every product of two samples, and that is put back.
marginal_excess <- function(opened, sums) {
  pairs <- opened$pairs
  shares <- pairs$weights^2 / max(1, sum_of_squares(pairs$weights))
  runs <- function(places) split(places, factor(opened$groups[places], unique(opened$groups)))
  focal <- runs(opened$focal)
  partners <- runs(opened$partners)
  all_norms <- sum_squares(pairs, opened$partners, by_snp = FALSE)
  kept <- 1 - ncol(pairs$base) / nrow(pairs$base)
  leverage <- rowSums(pairs$base^2) / kept
  sizes <- vapply(partners, function(places) sum(pairs$inverse_sd[places] > 0), 0L)
  own <- double(length(sums))
  for (group in seq_along(sizes)) {
    linked <- partners[[group]]
    norms <- all_norms - if (length(linked) == 0) 0 else sum_squares(pairs, linked, by_snp = FALSE)
    others <- sum(sizes) - sizes[group]
    # SNPs with no partner are still others' partners, and need a variance.
    values <- shares * if (others == 0) 1 else norms + others * leverage
    for (places in Filter(length, unique(list(focal[[group]], linked)))) {
      own[places] <- sum_squares(pairs, places, values)
    }
  }
  count <- sum(sizes) - unname(sizes)[match(opened$groups, unique(opened$groups))]
  main <- rowSums(pairs$main^2) / max(1, sum_of_squares(pairs$weights)) / kept
  list(
    excess = sums + count * main - own, n_partners = count, variance = own * kept / pmax(1, count),
    size = sum_squares(pairs, opened$focal, shares)
  )
}

finish_marginal <- function(opened, part) {
  pairs <- opened$pairs
  snps <- pairs$z$snps
  found <- marginal_excess(opened, part$sum)
  variance <- found$variance
  found <- lapply(found, `[`, opened$focal)
  is_testable <- found$n_partners > 0 & found$size > 1e-9
  is_asked <- snps[opened$focal] %in% opened$question$asked$snps
  ids <- opened$question$x$snps$snp
  report_absent(ids[snps[which(is_asked & !is_testable)]], "SNP", "with no variation or no partner")
  rows <- which(is_asked & is_testable)
  if (length(rows) == 0) abort("No SNP both varies and has a partner that does.")
  tests <- marginal_tests(opened, found, rows, opened$controls[is_testable[opened$controls]])
  tests <- with_other_scale(opened, tests, rows, found$n_partners[rows])
  partner <- snps[part$partner[rows]]
  # Two SNPs that were typed in the same few samples have a score that varies far more than most.
  usual <- mean(variance[opened$partners][variance[opened$partners] > 0])
  chisq <- part$best[rows] / pmax(1, variance[rows] * variance[part$partner[rows]] / usual)
  list(columns = list(
    index = snps[rows], n_partners = found$n_partners[rows], z = tests$z, share = tests$share,
    partner = ids[partner], partner_index = partner, partner_chisq = chisq, log_p = tests$log_p
  ))
}

# As in can_bend(). A strong SNP bends with all its partners that have effects, taken in or not,
# and that adds up. If it is a hit, it gets the larger of the two scales' p-values.
with_other_scale <- function(opened, tests, rows, partners) {
  null <- opened$null
  best <- which(tests$log_p < log(refitted_snp_p))
  if (is.null(null$rescaled) || length(best) == 0) {
    return(tests)
  }
  z <- opened$pairs$z
  threads <- z$settings$threads
  calls <- calls_of(opened$question$x, null$used, z$snps[rows[best]])
  genetic <- genetic_fit(null, threads)
  squares <- explained_squares(calls, genetic, threads) +
    explained_squares(calls, bending_spread(null$errors), threads)
  unit <- mean(null$sd^2)
  best <- best[squares / unit * (1 + mean(genetic^2) / unit) >= bending * sqrt(partners[best])]
  if (length(best) == 0) {
    return(tests)
  }
  opened$null <- null <- c(null$rescaled, null[c("used", "base")])
  opened$pairs <- weighted_pairs(z, null$base, pair_weights(null), pair_precisions(null))
  sums <- vapply(rows[best], function(row) {
    is_apart <- opened$groups[opened$partners] != opened$groups[row]
    sum_of_squares(pair_scores(opened$pairs, row, opened$partners)[is_apart])
  }, 0)
  found <- marginal_excess(opened, replace(0 * opened$pairs$scales, rows[best], sums))
  found <- lapply(found, `[`, opened$focal)
  other <- marginal_tests(opened, found, rows[best], typical = tests$typical)
  larger <- which(other$log_p > tests$log_p[best])
  for (name in c("z", "share", "log_p")) tests[[name]][best[larger]] <- other[[name]][larger]
  tests
}

marginal_scan <- list(
  open = open_marginal, merge = function(part, other) merge_snp_sums(part, other),
  scan = function(opened, rows, tick) {
    sum_by_snps(opened$pairs, opened$groups, rows, opened$partners, tick)
  },
  finish = finish_marginal
)

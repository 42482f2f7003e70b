#' Check hits against what else looks like an interaction
#'
#' Tests each tuple as [test_interactions()] does, and then again under each rival explanation. A
#' hit whose p-value stays small under all of them has no `doubts`.
#'
#' # The rivals
#'
#' * `p_neighbours`: the SNPs together tag one variant (Wood et al. 2014). The test conditions on up
#'   to 5 of the 40 SNPs either side of each member. They enter one at a time, while one explains
#'   the phenotype at p < 0.001.
#' * `p_covariates`, with covariates or strata: one SNP's effect differs by ancestry, sex or the
#'   like (Keller 2014). The test adds each SNP's products with each covariate and stratum, but
#'   not with the SNPs of `condition`.
#' * `p_scale`: the effects add on another scale. The test takes a trait with the other `transform`,
#'   and cases and controls as risk differences, unless a `kinship` has already made them so.
#'
#' `p_value` already allows for two more, which equal it unless `classic = TRUE`:
#'
#' * `p_dominance`, for `"linear"` and `"logistic"`: a main effect is dominant or recessive. The
#'   test lets the lower terms take genotypes as categories.
#' * `p_robust`, for traits and with a `kinship`: a SNP changes the variance. This is a sandwich
#'   score test, which doesn't assume equal variances.
#'
#' A `"case-only"` hit may be two SNPs that go together in everyone. Its `p_robust` is therefore the
#' `"logistic"` test, which compares cases with controls, and is a doubt if over 0.05. The other
#' rivals are that test's. It is also a doubt if the same alleles go together among the controls, at
#' p < 0.01.
#'
#' Give the densest genotypes that you have, not those that were pruned for the search: a neighbour
#' that `x` lacks can't be conditioned on. SNPs with no position are taken in the order of `x`. An
#' [exposure][add_exposure] has no neighbours, and a covariate that only repeats it is no rival.
#'
#' # When there is a doubt
#'
#' A rival explains a hit away if its p-value is over 0.05, or over the square root of `p_value`,
#' which is to lose half the powers of ten. `p_scale` and `p_robust` come from other kinds of test,
#' so under 1e-10 they are never a doubt. A rival that applies and can't be fitted is one.
#'
#' A tuple with a `p_value` over 0.05 has nothing to explain away, and so no doubts. Nor does the
#' lack of doubts make a hit significant: see `p_bonferroni`, and [replicate_interactions()].
#'
#' @inheritParams test_interactions
#' @param tuples A result, usually from [clump_interactions()], or any tuples that
#'   [test_interactions()] takes.
#' @param method As in [test_interactions()]. By default, the test that `tuples` last had, or else
#'   its search's.
#' @return `tuples` with the columns of [test_interactions()], and:
#' * `p_neighbours`, `p_covariates`, `p_dominance`, `p_scale`, `p_robust`: the interaction's p-value
#'   under each rival, or `NA` where that doesn't apply.
#' * For `"boost"` and `"anova"`, `pattern`, by which [replicate_interactions()] tells a direction.
#'   It is text: the z of each product of the members' counts of `effect_allele1` and so on, or
#'   their being heterozygous. For a pair, that is count x count, heterozygote x count, count x
#'   heterozygote and heterozygote x heterozygote. They are tested as `p_value` is, and are all 0
#'   if its two scales point opposite ways.
#' * `doubts`: a sentence for each rival that explains the hit away, which says what to do next.
#'   It is `""` if none does, and `NA` if the tuple has no `p_value`.
#' @references Wood A.R. et al. (2014) Another explanation for apparent epistasis. *Nature* 514,
#'   E3-E5.
#'
#'   Keller M.C. (2014) Gene x environment interaction studies have not properly controlled for
#'   potential confounders. *Biological Psychiatry* 75, 18-24.
#' @family follow-up
#' @examples
#' # No epistasis: `a` acts in one ancestry only, where `b` happens to be common.
#' set.seed(1)
#' ancestry <- rep(1:2, each = 3000)
#' copies <- cbind(a = rbinom(6000, 2, 0.4), b = rbinom(6000, 2, c(0.15, 0.7)[ancestry]))
#' case <- runif(6000) < plogis(-0.5 + 0.9 * copies[, "a"] * (ancestry == 2))
#' study <- as_genotypes(copies, phenotype = case, map = data.frame(chr = 1:2, pos = 1000))
#' vet_interactions(study, c("a", "b"), "logistic", strata = ancestry)[c("p_classic", "p_value")]
#' vetted <- vet_interactions(study, c("a", "b"), "logistic", strata = ancestry, classic = TRUE)
#' writeLines(strwrap(vetted$doubts))
#' @export
vet_interactions <- function(x, tuples, method = NULL, ..., model = NULL, tests = NULL,
                             threads = NULL, progress = TRUE) {
  given <- model_arguments(..., model = model)
  vetted <- test_for_interaction(
    x, tuples, method, given, tests, threads, progress, "vet_interactions", vetter
  )
  if (!is_product_test(attr(vetted, "test")$method)) {
    vetted <- with_patterns(x, vetted, threads, progress)
  }
  # The sentences are long, and read best at the end.
  columns <- c(setdiff(names(vetted), vetting_columns), vetting_columns)
  structure(vetted[columns], test = attr(vetted, "test"))
}

with_patterns <- function(x, vetted, threads, progress) {
  x <- genotypes_of(x)
  indices <- resolve_tuples(x, vetted)
  settings <- cpu_settings(threads)
  patterns <- character(nrow(vetted))
  tick <- local_progress(nrow(vetted), progress, doing = "Describing")
  over_traits(held_model(latest_model(vetted)), vetted, function(rows, outcome) {
    for (rows in in_batches(rows, settings$threads)) {
      z <- interaction_patterns(x, indices[rows, , drop = FALSE], outcome, settings)
      patterns[rows] <<- apply(round(z, 2), 2, paste, collapse = " ")
      tick(length(rows))
    }
  })
  columns <- c(effect_alleles(x, indices), list(pattern = patterns))
  replace(vetted, names(columns), columns)
}

# Gives the `more` of test_tuples().
vetter <- function(x, all_indices, settings) {
  unplaced <- unplaced_ids(list(snps = on_map(x$snps)), all_indices)
  if (length(unplaced) > 0 && ncol(x) > ncol(all_indices)) {
    message("The next SNPs are the neighbours of those with no position: ", some_of(unplaced), ".")
  }
  around <- window_finder(x, neighbours_a_side)
  neighbours_of <- function(tuple) setdiff(around(tuple), tuple)
  function(indices, outcome, method, fits, tick) {
    vet <- if (needs_controls(method)) vet_columns else vet_case_only
    vet(x, indices, fits, vetting_model(x, outcome, method, settings), neighbours_of, tick)
  }
}

vetting_columns <- c(paste0("p_", rivals), "doubts")

# The columns that vetting adds, for tuples whose own tests are `fits`.
vet_columns <- function(x, indices, fits, model, neighbours_of, tick) {
  p <- matrix(NA_real_, nrow(indices), length(rivals), dimnames = list(NULL, rivals))
  doubts <- rep(NA_character_, nrow(indices))
  tested <- which(!is.na(fits$log_p))
  for (rows in in_batches(tested, model$settings$threads)) {
    batch <- indices[rows, , drop = FALSE]
    own <- fits$log_p[rows]
    found <- Map(function(i, shared) {
      tick(1)
      test_rivals(x, batch[i, ], own[i], shared, neighbours_of(batch[i, ]), model)
    }, seq_along(rows), shared_rivals(x, batch, own, model))
    found <- with_neighbours_fitted(x, batch, found, model)
    for (i in seq_along(rows)) {
      p[rows[i], names(found[[i]]$log_p)] <- exp(found[[i]]$log_p)
      doubts[rows[i]] <- describe_doubts(x, found[[i]], own[i], model$outcome)
    }
  }
  tick(nrow(indices) - length(tested))
  c(stats::setNames(as.data.frame(p), paste0("p_", rivals)), list(doubts = doubts))
}

# Large enough to keep the threads busy, and small enough to show progress.
in_batches <- function(rows, threads) split(rows, (seq_along(rows) - 1) %/% max(8, 2 * threads))

# Only the controls can tell an interaction from SNPs that go together in everyone.
vet_case_only <- function(x, indices, fits, model, neighbours_of, tick) {
  outcome <- model$outcome
  model$method <- test_of("logistic", "product")
  compared <- list(log_p = NA * fits$log_p, z = NA)
  if (!lacks_controls(outcome)) {
    compared <- fit_tuples(x, indices, outcome, model$method, model$settings)
  }
  columns <- vet_columns(x, indices, compared, model, neighbours_of, tick)
  columns$p_robust <- exp(compared$log_p)
  is_unconfirmed <- !(compared$log_p < log(0.05) & compared$z * fits$z > 0) %in% TRUE
  columns$doubts[is_unconfirmed] <- vapply(compared$log_p[is_unconfirmed], population_doubt, "")
  swapped <- list(
    groups = 1L - outcome$groups, case = !outcome$case, phenotype = !outcome$case,
    fits = new.env(parent = emptyenv())
  )
  swapped <- replace(outcome, names(swapped), swapped)
  controls <- fit_tuples(x, indices, swapped, "case-only", model$settings)
  is_shared <- which(controls$log_p < log(0.01) & controls$z * fits$z > 0)
  columns$doubts[is_shared] <- vapply(controls$log_p[is_shared], controls_doubt, "")
  columns$doubts[which(fits$log_p >= log(0.05))] <- ""
  columns$doubts[is.na(fits$log_p)] <- NA
  columns
}

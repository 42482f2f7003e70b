# The fits that a model's p-values come from. Each is made when it is first needed.

# Under this, dividing by the ratio is enough.
related_ratio <- 1.1

# The fit that a test starts from. A test of association asks about main effects too, so its fit
# takes in no SNPs, and their inflation is no fault unless a mixed model made it.
tested_null <- function(x, outcome, method, order, settings) {
  terms <- test_fact(method, "terms")
  null <- if (is_association(terms)) association_null(x, outcome, settings) else
    outcome_null(x, outcome, terms %in% c("genotypic", "product"), settings)
  null <- null_for(null, terms)
  if (method %in% interaction_methods || !is.null(null$heritability)) {
    null$ratio <- remembered(outcome, paste("ratio", terms, order), {
      least <- if (method %in% interaction_methods) own_study_ratios(outcome)
      max(least, measured_ratio(x, null, terms, order, settings, outcome))
    })
  }
  null
}

# The inflation among a model's own SNPs, if it is used with others, which may be too few to tell.
own_study_ratios <- function(outcome) {
  keys <- fit_key(outcome, c("ratio genotypic 2", "ratio product 2"))
  unlist(lapply(keys, get0, parent.env(outcome$fits)))
}

# See fit_null(). With `select` it takes in the strong SNPs, which it names as `taken`, and the
# study's own kinship if pairs are inflated without one. A ratio alone can't mend close relatives.
outcome_null <- function(x, outcome, select, settings) {
  select <- select && !outcome$classic && !lacks_controls(outcome)
  remembered(outcome, paste("null", select), {
    null <- fit_outcome(x, outcome, outcome$kinship, select, settings)
    if (select && is.null(outcome$kinship) && !outcome$is_unrelated) {
      ratio <- measured_ratio(x, null_for(null, "genotypic"), "genotypic", 2, settings, outcome)
      if (ratio > related_ratio && length(haploid_snps(x)) < ncol(x)) {
        message(
          outcome$label, "'s tests are inflated ", sprintf("%.2f", ratio), " times, as by ",
          "relatives or ancestry, so the model takes the study's own kinship."
        )
        kinship <- unasked_kinship(x, settings)
        null <- fit_outcome(x, outcome, kinship, select, settings)
      } else {
        remembered(outcome, "ratio genotypic 2", ratio)
      }
    }
    null
  })
}

association_null <- function(x, outcome, settings) {
  if (!takes_snp_kinship(x, outcome, settings)) {
    return(outcome_null(x, outcome, FALSE, settings))
  }
  remembered(outcome, "null among relatives", {
    fit_outcome(x, outcome, unasked_kinship(x, settings), FALSE, settings)
  })
}

# Whether tests of association take the study's own kinship unasked.
takes_snp_kinship <- function(x, outcome, settings) {
  if (outcome$classic || outcome$is_unrelated || !is.null(outcome$kinship)) {
    return(FALSE)
  }
  remembered(outcome, "is structured", {
    is_needed <- is_structured(x, outcome_null(x, outcome, FALSE, settings), settings$threads)
    if (is_needed) {
      message(
        outcome$label, "'s tests of single SNPs are inflated by relatives or ancestry, so ",
        "p-values of association allow for the study's own kinship."
      )
    }
    is_needed
  })
}

fit_outcome <- function(x, outcome, kinship, select, settings) {
  used <- !is.na(outcome$groups)
  # As covariates, SNPs would have their own interactions taken for Keller's terms. But a test of
  # association needs them there, to take out what a linked SNP shares with them.
  snps <- if (select || outcome$classic) covariate_snps(x, outcome, which(used), settings$threads)
  if (any(!is.na(snps))) outcome$covariates <- outcome$covariates[, is.na(snps), drop = FALSE]
  snps <- unique(snps[!is.na(snps)])
  sex <- if (!outcome$classic && !is.null(outcome$sex)) outer(outcome$sex, 1:2, `==`) + 0
  base <- outcome_basis(outcome, sex)
  mixed <- if (!is.null(kinship)) {
    function(errors) solve_kinship(kinship, used, base, errors, settings)
  }
  y <- if (outcome$family == "linear") as.double(outcome$phenotype) else outcome$case
  transform <- if (are_related_cases(outcome)) "risk" else c(outcome$transform, "none")[1]
  scores <- if (!outcome$classic && length(outcome$covariates) > 0) {
    long_tailed_scores(kept_rows(outcome$covariates, used))
  }
  null <- fit_null(
    x, y[used], which(used), base, transform, settings, select, mixed, as.integer(snps), scores
  )
  witness <- list(snps = snp_record(x, list(null$strong)), called = null$strong, count = ncol(x))
  c(null, list(taken = x$snps$snp[setdiff(null$strong, snps)], witness = witness))
}

# outcome_null(), for the tests that fit its `strong` SNPs again. `x` may have been subset or
# reordered since.
refittable_null <- function(x, outcome, settings) {
  null <- outcome_null(x, outcome, TRUE, settings)
  null$strong <- find_witnessed(x, null$witness, null$witness$count)
  if (anyNA(null$strong)) {
    abort(
      "These genotypes lack SNPs whose main effects the model holds, or can't tell them from ",
      "others. Give all the SNPs that the model was fitted to, and choose among them with `snps`."
    )
  }
  null
}

# The inflation of a search's score, within a share of the search's own time.

# Nanoseconds of one core: what any search may spend, and for one sample of one tuple, what ten
# cores do in a fiftieth of a fast GPU's time.
inflation_allowance <- 3e7
inflation_share <- 2e-7
fewest_inflation_tuples <- 100

# It depends on the question alone, so that the result is the same wherever it was searched.
inflation_count <- function(question, outcome, tuples) {
  if (is_generalised(outcome)) {
    return(inflation_tuples)
  }
  work <- inflation_allowance + inflation_share * tuples * nrow(question$x$samples)
  floor(min(inflation_tuples, max(fewest_inflation_tuples, work / test_cost(question, outcome))))
}

# Roughly, in nanoseconds for a tuple.
test_cost <- function(question, outcome) {
  samples <- nrow(question$x$samples)
  is_pair <- question$order == 2
  if (outcome$family == "linear") {
    return(if (is_pair) 3e3 + 1.6 * samples else 7e4 + 7 * samples)
  }
  strata <- outcome$stratum_count
  fit <- if (!is_pair) 3e5 + 4e4 * strata else if (strata > 1) 1e4 * strata else 4e3
  count <- samples * if (is_pair && strata == 1) 0.3 else 3
  refit <- if (!is.null(outcome$covariates)) 6e4 + samples * (40 + 8 * ncol(outcome$covariates))
  sum(count, fit, refit * if (is_pair) 1 else 8)
}

# A function that gives a count of the question's unlinked tuples. Its traits share them, and
# their `store`: see score_tuples().
inflation_drawer <- function(question) {
  question$given <- unlist(lapply(question$traits, `[[`, "given"))
  kept <- list(fits = new.env(parent = emptyenv()))
  function(count) {
    remembered(kept, count, {
      snps <- if (is.null(question$with)) search_kind(question)$snps(question) else question$snps
      tuples <- unlinked_set_tuples(question$x, snps, question$with, question$order, count)
      structure(tuples, store = new.env(parent = emptyenv()))
    })
  }
}

# As inflation_of(), with how many `tuples` it rests on, and those `tested` with their `fits`; NULL
# if the score is no test.
search_inflation <- function(question, outcome, tuples, draw, settings) {
  if (is.null(question$method)) {
    return(NULL)
  }
  drawn <- draw(inflation_count(question, outcome, tuples))
  if (outcome$classic) outcome <- as_scanned(outcome)
  fits <- fit_tuples(question$x, drawn, outcome, question$method, settings, only = "model")
  c(inflation_of(question$x, drawn, fits$log_p), list(
    tuples = sum(!is.na(fits$log_p)), tested = list(tuples = drawn, fits = fits)
  ))
}

warn_of_inflation <- function(question, inflations) {
  high <- vapply(inflations, function(inflation) isTRUE(inflation$high), NA)
  if (!any(high)) {
    return(invisible())
  }
  factors <- signif(vapply(inflations[high], `[[`, 0, "factor"), 2)
  traits <- names(question$traits)[high]
  if (!is.null(traits)) factors <- paste0(factors, " for `", traits, "`")
  about <- question$model$about
  causes <- if (!needs_controls(question$method)) case_only_causes else c(
    if (!is.null(question$with)) "a true hub in `with`, which has many partners; ",
    if (is.null(about$kinship)) "relatives (pass `kinship = TRUE`); ",
    "ancestry or batches (pass `ancestry_pcs(x)` or the batch as `covariates`)",
    if (about$classic) "; skew, rare genotypes or unequal variances (leave out `classic`)", "."
  )
  warn(
    "The scores are inflated, by a factor of ", some_of(factors), ": those of unlinked SNPs are ",
    "larger than chance makes them, so p-values are too small and hits may be false. ",
    "Likely causes: ", causes
  )
}

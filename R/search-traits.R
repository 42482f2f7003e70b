# A question of several phenotypes has `traits`: for each, the fields in which its own question
# differs. They are searched one after another on one engine.

# The `outcome`, and any `covariates`, `kinship`, `traits` and their shared `strata`. With `given`
# tuples, each trait takes its own rows of `result`. `...` is for resolve_inputs().
question_outcomes <- function(x, phenotype, strata, result, given = NULL, ...) {
  inputs <- resolve_inputs(x, phenotype, strata, result, ...)
  rows <- trait_rows(inputs, result)
  traits <- Map(function(rows, which) {
    outcome <- checked_outcome(x, inputs, which, result, rows, precision = FALSE)
    # The question holds these once, and without a kinship the scan's values are all that it needs.
    outcome[c("covariates", "kinship")] <- NULL
    if (is.null(inputs$kinship)) outcome$prepared <- outcome$prepared["values"]
    c(list(outcome = outcome), if (!is.null(given)) list(given = given[rows, , drop = FALSE]))
  }, rows, if (is.null(names(rows))) 1 else names(rows))
  # A trait's preparation has said so already.
  if (!is.null(inputs$covariates) && is.null(traits[[1]]$outcome$prepared)) {
    warn_of_collinearity(inputs$covariates, inputs$strata, seq_len(ncol(inputs$covariates)))
  }
  shared <- list(covariates = inputs$covariates, kinship = inputs$kinship)
  if (!is.null(names(traits))) {
    check_one_kind(traits)
    shared <- c(shared, list(traits = traits, strata = inputs$strata))
  }
  c(traits[[1]], shared[!vapply(shared, is.null, NA)])
}

check_one_kind <- function(traits) {
  is_binary <- vapply(traits, function(trait) is.null(trait$outcome$prepared), NA)
  if (any(is_binary) && !all(is_binary)) {
    abort(
      "`phenotype` has both cases and controls (", some_of(names(traits)[is_binary]),
      ") and quantitative traits (", some_of(names(traits)[!is_binary]), "). Search each kind in ",
      "a call of its own. If all are traits, say `trait = \"quantitative\"`."
    )
  }
}

trait_count <- function(question) max(1, length(question$traits))

trait_question <- function(question, trait) {
  own <- question$traits[[trait]]
  if (is.null(own)) question else replace(question, names(own), own)
}

outcomes_of <- function(question) {
  if (is.null(question$traits)) list(question$outcome) else lapply(question$traits, `[[`, "outcome")
}

most_strata <- function(question) max(vapply(outcomes_of(question), `[[`, 0L, "stratum_count"))

# Calls `analyse(question, trait)` with each trait's own question, ready for refits.
over_question_traits <- function(question, analyse) {
  lapply(seq_len(trait_count(question)), function(trait) {
    own <- trait_question(question, trait)
    if (!is.null(own$kinship)) {
      own$outcome$prepared <- with_precision(own$outcome$prepared, own$kinship)
    }
    analyse(own, trait)
  })
}

# One list of columns from each trait's, with the column `trait` if there are several.
bind_traits <- function(question, columns) {
  if (is.null(question$traits)) {
    return(columns[[1]])
  }
  rows <- vapply(columns, function(own) length(own$n), 0L)
  c(do.call(Map, c(list(c), columns)), list(trait = rep(names(question$traits), rows)))
}

# The record's fields that say what was searched for.
question_record <- function(question) {
  outcome <- c(question$outcome, question[names(question) %in% c("covariates", "kinship")])
  if (!is.null(question$traits)) {
    outcomes <- outcomes_of(question)
    outcome[c("phenotype", "strata", "name", "transform")] <- list(
      list2DF(lapply(outcomes, `[[`, "phenotype")), question$strata, NULL,
      unlist(lapply(outcomes, `[[`, "transform"), use.names = FALSE)[1]
    )
  }
  outcome_record(outcome)
}

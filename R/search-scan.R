# What the engine scans, for each trait of a question.

# The engine's row of score_table().
question_score <- function(question) find_score(question$scan, question$scale)

family_scales <- c(logistic = "BINARY", linear = "QUANTITATIVE")

# Adds how the question's score is reached: its `method`, if it is a test; whether the scan's list
# is only the first stage, and `refits`; and whether that scan ranks `by_p`.
with_stages <- function(question, outcome) {
  scale <- family_scales[[outcome$family]]
  method <- find_score(question$score, scale)$test
  is_partial <- !is.null(outcome$kinship) || uses_dosages(question$x, method) ||
    (outcome$family == "logistic" && is_adjusted(outcome))
  by_p <- nzchar(method) && (!outcome$classic || is_partial || !is.null(question$p))
  c(question, list(
    method = if (nzchar(method)) method, by_p = by_p, scale = scale,
    scan = paste0(if (by_p) "scan-", question$score),
    refits = by_p || (question$score == "mi" && is_generalised(outcome)),
    ranked_by = if (nzchar(method) && !outcome$classic) "p_value" else "score"
  ))
}

# Fits the model, and gives each of the question's `traits` its `groups`, and for the linear family
# its `values`, or else any `risk`. A scan is of the `strata` if its score can take them. One of
# dosages takes more of the `null`.
with_scans <- function(question, settings) {
  takes_strata <- question$scale == "BINARY" && question_score(question)$takes_strata
  question$strata <- if (takes_strata) max(1, question$model$about$strata) else 1
  store <- new.env(parent = emptyenv()) # see measured_ratio()
  question$traits <- lapply(question$traits, function(trait) {
    outcome <- c(model_outcome(question$model, trait$which, settings), store = store)
    spread <- function(values) replace(NA_real_ * outcome$groups, !is.na(outcome$groups), values)
    trait$groups <- outcome$groups
    trait$values <- outcome$prepared$values
    trait$risk <- NULL
    if (!question$by_p) {
      return(trait)
    }
    # Permutations need no strata, since these scans are of what the model leaves.
    trait$groups <- outcome$groups %% 2L
    terms <- test_fact(question$method, "terms")
    delayedAssign("null", null_for(outcome_null(question$x, outcome, TRUE, settings), terms))
    if (question$scale == "QUANTITATIVE" && !outcome$classic) {
      trait$values <- spread(null$scanned)
    } else if (question$scale == "BINARY" && needs_controls(question$method)) {
      trait$risk <- spread(null$risk)
    }
    if (scans_dosages(question) && !outcome$classic) trait$null <- null[c("used", "base", "sd")]
    trait
  })
  question
}

# A trait's `groups`, and its `values` or any `risk`; or with a `seed`, its permutation's. That
# stands for tests whose p-values hold, so in a scan by p it has nothing to adjust for, and a trait
# is made exactly normal.
scanned_samples <- function(question, trait, seed = integer()) {
  groups <- trait$groups
  values <- trait$values
  is_permuted <- length(seed) > 0
  if (question$scale == "QUANTITATIVE") {
    if (is_permuted && question$by_p) {
      values <- stats::qnorm((rank(values, "keep", "first") - 0.5) / sum(!is.na(values)))
    }
    if (is_permuted) values <- .Call(C_permute_values, values, groups %/% 2L, seed)
    return(list(groups = groups, values = values, null = if (!is_permuted) trait$null))
  }
  if (is_permuted) groups <- .Call(C_permute_groups, groups, seed)
  if (question$strata == 1) groups <- groups %% 2L
  c(list(groups = groups), if (!is_permuted) list(risk = trait$risk, null = trait$null))
}

# How many missing calls of a SNP the scan may fill in. The classic tests stay exact.
filled_calls <- function(question) {
  if (question$by_p && question$ranked_by == "p_value") scan_most_filled(nrow(question$x)) else 0
}

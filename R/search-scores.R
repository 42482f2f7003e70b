# The table of scores in src/score/table.h.

score_table <- function() {
  if (is.null(process$scores)) process$scores <- .Call(C_list_scores)
  process$scores
}

# Those that users are offered.
score_names <- function(traits = c("BINARY", "QUANTITATIVE"), table = score_table()) {
  unique(table$name[table$trait %in% traits & !startsWith(table$name, "scan-")])
}

# One row, as a list. Two classic scores are on the scan's scale as they are.
find_score <- function(name, trait = "BINARY") {
  if (name %in% c("scan-linear", "scan-case-only")) name <- substring(name, nchar("scan-") + 1)
  if (is.null(process$score_rows)) {
    table <- score_table()
    rows <- lapply(seq_along(table$name), function(row) c(lapply(table, `[[`, row), row = row))
    process$score_rows <- stats::setNames(rows, paste(table$name, table$trait))
  }
  process$score_rows[[paste(name, trait)]]
}

# The name of the score to search by. A test is taken in the outcome's own family where that is
# linear only for a kinship's sake.
checked_score <- function(score, usual, outcome, order, p) {
  needs_test <- outcome$family == "logistic" && !is.null(outcome$covariates)
  given <- covariate_arguments(outcome)
  if (is.null(score)) score <- if (needs_test) usual_test(outcome) else usual
  score <- check_choice(score, score_names())
  if (are_related_cases(outcome) && in_family(outcome, score) != score) {
    score <- in_family(outcome, score)
    message("With a `kinship`, cases are tested on their risk, by `score = \"", score, "\"`.")
  }
  scale <- family_scales[[outcome$family]]
  row <- find_score(score, scale)
  asked <- paste0("`score = \"", score, "\"` ")
  if (is.null(row)) {
    abort(
      asked, "is not for ", kind_words(outcome), ". Use one of ",
      paste0('"', score_names(scale), '"', collapse = ", "), "."
    )
  }
  if (order > row$highest_order) {
    most <- c("pairs only", "pairs and triples", paste("orders up to", 4:8))
    abort_limit(
      asked, "is for ", most[row$highest_order - 1], ". Search with `score = \"gain\"`",
      if (needs_test) paste0(" and no `", given, "`"),
      if (nzchar(row$test) && order <= 4 && needs_controls(row$test)) {
        c(", and pass the result to `test_interactions(method = \"", row$test, "\")`")
      }, "."
    )
  }
  if (needs_test && !nzchar(row$test)) {
    abort(
      "Mutual information of cases and controls can't take `", given[1], "`. Pass groups, such as ",
      c(covariates = "sex or `cut(age, 3)`", condition = "a SNP's genotypes")[[given[1]]],
      ", as `strata`, with `", given[1], " = FALSE`. Or search pairs or triples with ",
      "`score = \"", usual_test(outcome), "\"`."
    )
  }
  if (!is.null(p) && !(is.numeric(p) && length(p) == 1 && isTRUE(p > 0 && p <= 1))) {
    abort("`p` must be one number above 0 and at most 1.")
  }
  if (!is.null(p) && !nzchar(row$test)) {
    abort(
      "`p` needs a score that is a test, and \"", score, "\" only ranks. Use `score = \"",
      usual_test(outcome), "\"`, or pass a result to `test_association()`."
    )
  }
  score
}

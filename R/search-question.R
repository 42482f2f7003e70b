# A question is all that a search is asked, checked. It is plain data, which plans store.

max_top <- 1e7
max_tuples <- 2^63 - 2^20 # leaves room for choose()'s rounding

# The genotypes, the `model`, and how tuples of `order` are scored. A `score` of NULL is the
# `usual`, if that can take the model. `rows` is from trait_rows(), and says which of the `given`
# tuples are each trait's.
new_question <- function(x, order, score, min_distance, model, p = NULL, usual = "mi",
                         rows = trait_rows(model, NULL), given = NULL,
                         settings = cpu_settings(NULL)) {
  question <- list(x = x, order = as.integer(order), model = model, started = now())
  question$traits <- Map(function(rows, which) {
    list(which = which, given = if (!is.null(given)) given[rows, , drop = FALSE])
  }, rows, if (is.null(names(rows))) 1 else names(rows))
  outcomes <- model$outcomes[unlist(lapply(question$traits, `[[`, "which"))]
  check_one_family(outcomes)
  first <- model_outcome(model, question$traits[[1]]$which, settings)
  question$score <- checked_score(score, usual, first, order, p)
  note_likeliest_calls(x, question$score)
  if (needs_controls(question$score)) lapply(outcomes, check_controls) else check_unadjusted(first)
  for (outcome in outcomes) {
    is_stratified <- outcome$family == "logistic" && outcome$stratum_count > 1
    if (is_stratified && compared_strata(outcome) == 0) {
      message("No stratum has both cases and controls, so there is nothing to compare.")
    }
  }
  if (is.null(min_distance)) min_distance <- usual_distance(x, question$score)
  distance <- check_distance(min_distance, x$snps, "min_distance")
  question$min_distance <- distance$value
  if (distance$value > 0 && distance$unit == "cM") question$distance_unit <- "cM"
  if (distance$value > 0 && !any(has_locus(on_map(x$snps, distance$unit)))) {
    abort("`min_distance` needs chromosomes and positions, and no SNP has both.")
  }
  # It is always there, so that `$p` can't match a longer name.
  question["p"] <- list(if (!is.null(p)) as.double(p))
  with_stages(question, first)
}

check_one_family <- function(outcomes) {
  is_binary <- vapply(outcomes, function(outcome) outcome$family == "logistic", NA)
  if (any(is_binary) && !all(is_binary)) {
    abort(
      "`phenotype` has both cases and controls (", some_of(names(outcomes)[is_binary]),
      ") and quantitative traits (", some_of(names(outcomes)[!is_binary]), "). Search each kind ",
      "in a call of its own. If all are traits, say `trait = \"quantitative\"`."
    )
  }
}

trait_count <- function(question) length(question$traits)

# What differs between the kinds of search:
#   snps(question)                 the SNPs that it needs, ascending
#   lay_out(question, usable)      given those that vary, best first: `snps` in the order of their
#                                  positions, the `space`, and `tuples` if not all the space's count
#   sink(question, layout, floor)  what keeps its hits
#   trim(hits, top)                what the result takes of the sink's hits
#   merge(hits, top)               the same, of several sinks' hits in any order
#   allowed(question, layout)      how many of its tuples `min_distance` allows
search_kind <- function(question) {
  switch(c(question$kind, "all")[1],
    all = all_tuples_search,
    sets = sets_search,
    partners = partners_search,
    extensions = extensions_search
  )
}

# Within a tier, strong SNPs go first so that the bar rises early, and complete ones together since
# they count faster.
in_tiers <- function(usable, tier = 0L) {
  if (length(tier) == 1 && all(usable$complete)) {
    return(usable)
  }
  lapply(usable, `[`, order(2L * tier + !usable$complete, method = "radix"))
}

# With this many samples, a GPU counts only those that carry a prefix's rarer genotypes; see
# src/cuda/totals.cu. A tuple's prefix is its last positions, so all but the strongest SNPs go from
# common to rare.
rare_last_samples <- 2^16
suits_rare_last <- function(question) {
  question$order > 2 && nrow(question$x$samples) >= rare_last_samples &&
    question$scale == "BINARY"
}

rare_last <- function(usable) {
  is_weak <- seq_along(usable$index) > max(32, length(usable$index) / 16)
  lapply(usable, `[`, order(is_weak * usable$commonest, method = "radix"))
}

# Drawn here, so that a permutation is the same wherever and whenever it runs. `chosen` are the
# arguments that chose the SNPs.
draw_seeds <- function(permutations, question, chosen) {
  if (check_number(permutations, 0, 1e7, whole = TRUE) == 0) {
    return(integer())
  }
  if (any(vapply(question$model$outcomes, lacks_controls, NA))) {
    abort("`permutations` shuffle cases and controls, and there are no controls.")
  }
  saw_phenotype <- function(value) {
    seen <- attr(upgrade(value), "search")$model
    own <- question$model$about
    identical(seen$digests["phenotype"], own$digests["phenotype"]) || any(seen$names %in% own$names)
  }
  for (name in names(Filter(saw_phenotype, chosen))) {
    warn(
      "`p_fwer` will be too small: `", name, "` came from a search of this phenotype, which the ",
      "permutations don't repeat. Choose by other data, or use `search_interactions()` with ",
      "`candidates`."
    )
  }
  sample.int(.Machine$integer.max, permutations)
}

check_searchable <- function(snps, order, kind = "SNP") {
  if (snps < order) {
    abort(
      "A search of `order` ", order, " needs at least ", order, " ", kind, "s, and has ", snps, "."
    )
  }
  if (choose(snps, order) > max_tuples) {
    refuse_endless(choose(snps, order), paste("Order", order, "of", count_of(snps, "SNP")))
  }
}

refuse_endless <- function(tuples, what) {
  abort_limit(
    what, " is ", format(tuples, digits = 2),
    " tuples, which could never finish. Keep fewer SNPs with `candidates` or `snps`."
  )
}

# `snps` is how many the first trait leaves out.
report_left_out <- function(model, snps = 0) {
  about <- model$about
  samples <- length(model$study$ids) - about$samples
  lacking <- c(
    "phenotype", if (!is.null(about$strata)) "stratum",
    if (!is.null(about$covariates)) "value of a covariate",
    if (!is.null(about$condition)) "call at a SNP of `condition`",
    if (!is.null(about$kinship)) "kinship"
  )
  parts <- c(
    if (max(samples) > 0) {
      paste0(
        if (min(samples) < max(samples)) paste("for each trait,", big_number(min(samples)), "to "),
        count_of(max(samples), "sample"), " with no ", paste(lacking, collapse = " or no ")
      )
    },
    if (snps > 0) {
      paste0(
        count_of(snps, "SNP"), " with under two observed genotypes",
        if (length(samples) > 1) paste0(" (for `", about$names[1], "`)")
      )
    }
  )
  if (length(parts) > 0) message("Left out: ", paste(parts, collapse = "; "), ".")
}

# The model takes in sex for a test's sake, but no plain score sees that.
warn_of_haploid_snps <- function(question, snps) {
  x <- question$x
  about <- question$model$about
  found <- haploid_snps(x)
  if (length(snps) < ncol(x)) found <- found[is_among(found, snps)]
  if (length(found) == 0 || "sex" %in% tolower(about$covariates)) {
    return(invisible())
  }
  outcome <- question$model$outcomes[[1]]
  sex <- replace(x$samples$sex, is.na(outcome$groups), 0)
  is_known <- any(sex %in% 1:2)
  are_apart <- !is.null(outcome$strata) &&
    !any(outcome$strata[sex == 1] %in% outcome$strata[sex == 2])
  if (is_known && (are_apart || !all(1:2 %in% sex) || question$ranked_by == "p_value")) {
    return(invisible())
  }
  shown <- utils::head(found, 5)
  advice <- paste0(
    "Leave them out by `filter_snps(x, autosomes = TRUE)`, or ",
    if (!is_known) {
      "set the sex, which is unknown, by `sample_info(x)$sex <- ...` (1 male, 2 female) and "
    },
    "use `strata = \"sex\"`."
  )
  warn(
    "Scoring ", count_of(length(found), "SNP"), " on X, Y or MT as if diploid: ",
    some_of(paste0(x$snps$snp[shown], " (", x$snps$chr[shown], ")"), count = length(found)),
    ". Sex can then pass for an effect. ",
    paste(c(advice, species_caveat(x$species, x$snps$chr[found])), collapse = " ")
  )
}

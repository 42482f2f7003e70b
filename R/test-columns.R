# What test_association() and test_interactions() share.

sparse_count <- 5

# Testing a result again replaces these, so that one test's columns never sit beside another's.
test_columns <- c(
  "statistic", "df", "df2", "odds_ratio", "beta", "se", "p_value", "log10_p", "p_bonferroni",
  "converged", "n_tested", "sparse_cells", "max_r2", "min_distance", paste0("effect_allele", 1:8),
  "case_odds_ratio", "p_classic", "test", "pattern", "transform", "z"
)

# Those of pooling; and those of vetting and replication, unless the new `columns` repeat the test
# that they followed.
stale_columns <- function(result, columns) {
  log10_p <- Find(is.numeric, list(
    result[["log10_p"]], if (is.numeric(result[["p_value"]])) log10(result$p_value)
  ))
  alleles <- intersect(grep("^effect_allele", names(result), value = TRUE), names(columns))
  is_recoded <- unlist(lapply(result[alleles], allele_text)) != unlist(columns[alleles])
  is_moved <- c(abs(log10_p - columns$log10_p) > 1e-3, is.na(log10_p) != is.na(columns$log10_p))
  c(
    if (any(is_moved, is_recoded, na.rm = TRUE)) c(vetting_columns, replication_columns(result)),
    if ("i2" %in% names(result)) grep(pooled_columns, names(result), value = TRUE)
  )
}

# Adds a test's columns, and those that describe each tuple, to `tuples`. `method_of(outcome)` names
# the test, and `more(indices, outcome, method, fits, tick)` may give further columns. Both see each
# tuple's SNPs in the study's order, as a search does.
test_tuples <- function(x, tuples, indices, model, tests, settings, progress, method_of,
                        more = NULL) {
  if (!is.null(tests)) check_number(tests, 1, Inf)
  ascending <- sort_members(indices)
  parts <- over_traits(model, tuples, function(rows, outcome) {
    own <- ascending[rows, , drop = FALSE]
    method <- method_of(outcome)
    tick <- local_progress((2 + !is.null(more)) * length(rows), progress, doing = "Testing")
    fits <- reported_fits(x, own, outcome, method, settings, tick)
    shown <- c("statistic", "df", "df2", test_fact(method, "effect"), "beta", "se", "z")
    columns <- c(
      fits[intersect(shown, names(fits))], p_columns(fits), list(p_bonferroni = fits$log_p),
      fits[names(fits) == "converged"], list(test = rep(method, length(rows))),
      describe_tuples(x, own, outcome, method, settings$threads, tick),
      if (!is.null(more)) more(own, outcome, method, fits, tick)
    )
    list(rows = rows, columns = columns, method = method)
  })
  note_likeliest_calls(x, parts[[1]]$method)
  rows <- lapply(parts, `[[`, "rows")
  columns <- bind_columns(lapply(parts, `[[`, "columns"))
  family <- c(tests, count_tests(x, tuples, ncol(indices), model))[1]
  columns$p_bonferroni <- bonferroni(columns$log10_p, family)
  result <- without_sums(tuple_frame(x, tuples, indices))
  if (is.null(names(parts)) || "trait" %in% names(result)) {
    if (length(parts) > 1) columns <- lapply(columns, `[`, order(unlist(rows)))
  } else {
    # Each tuple was tested on every trait, of which no search knows.
    result <- take_rows(result, unlist(rows, use.names = FALSE))
    result$trait <- rep(names(parts), lengths(rows))
    indices <- indices[unlist(rows), , drop = FALSE]
  }
  if ("beta" %in% names(columns)) columns <- c(columns, effect_alleles(x, indices))
  result[intersect(names(result), c(test_columns, stale_columns(result, columns)))] <- NULL
  if (is.null(result[["p_replication"]])) attr(result, "follow")$replicate <- NULL
  result <- with_tested_loci(result, x, indices)
  result[names(columns)] <- columns
  record <- list(method = parts[[1]]$method, model = model_record(model), tests = tests)
  structure(result, test = record[lengths(record) > 0])
}

p_columns <- function(fits) {
  list(p_value = exp(fits$log_p), p_classic = exp(fits$log_classic), log10_p = fits$log_p / log(10))
}

bonferroni <- function(log10_p, tests) 10^pmin(0, log10_p + log10(tests))

# Bonferroni's number for one trait: the tuples that the study holds, even if `x` is now a part of
# it, unless a search `with` a set has its own.
count_tuples <- function(x, tuples, order) {
  search <- attr(tuples, "search")
  c(search[["tests"]], choose(max(nrow(x$snps), search$study_snps), order))[1]
}

count_traits <- function(tuples, model = NULL) {
  max(1, length(attr(tuples, "search")$samples), length(model$outcomes))
}

count_tests <- function(x, tuples, order, model = NULL) {
  count_tuples(x, tuples, order) * count_traits(tuples, model)
}

sort_members <- function(indices) {
  matrix(indices[order(row(indices), indices)], ncol = ncol(indices), byrow = TRUE)
}

# Cases and controls have other columns than a trait.
bind_columns <- function(parts) {
  names <- unique(unlist(lapply(parts, names)))
  column <- function(part, name) {
    if (is.null(part[[name]])) rep(NA, length(part$n_tested)) else part[[name]]
  }
  lapply(stats::setNames(nm = names), function(name) unlist(lapply(unname(parts), column, name)))
}

describe_tuples <- function(x, indices, outcome, method, threads, tick) {
  groups <- outcome$groups %% 2L
  # The case-only test has one count in each cell, as a trait has.
  if (!needs_controls(method)) groups <- ifelse(groups == 1L, 0L, NA)
  chromosomes <- snp_chromosome_keys(x)
  unit <- map_unit(x$snps)
  snps <- on_map(x$snps, unit)
  counted <- rep(c(TRUE, !is.null(outcome$case) && needs_controls(method)), 3^ncol(indices))
  over_tables(x, indices, groups, 1L, threads, function(tables, batch) {
    list(
      n_tested = as.integer(colSums(tables)),
      sparse_cells = as.integer(colSums(tables < sparse_count & counted)),
      max_r2 = largest_r2(x, batch, threads),
      min_distance = over_pairs(batch, pmin, pair_distance, snps, chromosomes) /
        steps_per_unit[[unit]]
    )
  }, tick)
}

effect_alleles <- function(x, indices) {
  members <- seq_len(ncol(indices))
  alleles <- lapply(members, function(member) x$snps$allele1[indices[, member]])
  stats::setNames(alleles, paste0("effect_allele", members))
}

is_searched_model <- function(about, search) {
  identical(about[c("digests", "transform")], search$model[c("digests", "transform")])
}

# A data frame that names its SNPs' columns as a result does stays as it is.
tuple_frame <- function(x, tuples, indices) {
  first_members <- c("snp", "snp1", "index", "index1")
  if (is.data.frame(tuples) && any(first_members %in% tolower(names(tuples)))) {
    return(tuples)
  }
  members <- seq_len(ncol(indices))
  numbers <- lapply(members, function(member) indices[, member])
  columns <- c(lapply(numbers, function(index) x$snps$snp[index]), numbers)
  list2DF(stats::setNames(columns, c(paste0("snp", members), paste0("index", members))))
}

# Combines `measure(pairs, ...)` over all the pairs within each tuple.
over_pairs <- function(indices, combine, measure, ...) {
  if (ncol(indices) < 2) {
    return(rep(NA_real_, nrow(indices)))
  }
  pairs <- utils::combn(ncol(indices), 2, simplify = FALSE)
  do.call(combine, lapply(pairs, function(pair) measure(indices[, pair, drop = FALSE], ...)))
}

# The largest of ld_matrix()'s values within each tuple.
largest_r2 <- function(x, indices, threads) {
  used <- unique(c(indices))
  x <- with_ploidy(x[, used], threads)
  indices[] <- match(indices, used)
  groups <- founder_groups(x)
  r2 <- function(pairs) .Call(C_correlate_pairs, tabulate_tuples(x, pairs, groups, 1L, threads))
  over_pairs(indices, function(...) pmax(..., na.rm = TRUE), r2)
}

pair_distance <- function(pairs, snps, chromosomes) {
  chr <- matrix(chromosomes[pairs], ncol = 2)
  pos <- matrix(snps$pos[pairs], ncol = 2)
  chr[!has_locus(list(chr = snps$chr[pairs], pos = pos))] <- NA
  as.double(ifelse(chr[, 1] == chr[, 2], abs(pos[, 1] - pos[, 2]), Inf))
}

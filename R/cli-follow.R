# The commands that take up a table of an earlier one.

run_test <- function(flags, files) {
  read <- read_table(files)
  if (is.null(read$record) || isTRUE(flags[["ignore-search"]])) {
    tuples <- read$table
    # The scores and indices are another study's.
    kept <- grepl("^((snp|chr|pos|counted_allele|other_allele)[0-9]?|trait|test)$", names(tuples))
    if (!is.null(read$record)) tuples <- tuples[kept]
    study <- flagged_study(flags)
    study$tuples <- if (is.null(tuples[["snp2"]]) || has_own_indices(study$x, tuples)) tuples else
      listed_tuples(study$x, tuples[!grepl("^index[0-9]$", names(tuples))])
  } else {
    study <- reading_recorded(files, study_to_test(read, flags, files))
  }
  order <- sum(grepl("^snp[0-9]+$", names(study$tuples)))
  method <- c(flags[["method"]], if (!order %in% 2:4) "association")[1]
  is_association <- identical(method, "association")
  if (!is_association) study$method <- method
  test <- if (is_association) test_association else test_interactions
  tested <- do.call(test, c(study, flag_arguments(flags, "tests"), running(flags)))
  message("Tested ", count_of(nrow(tested), "tuple"), " by ", attr(tested, "test")$method, ".")
  write_tested(tested, study$x, flags)
}

# Whether a table's indices lead to its SNPs in `x`, as another study's needn't.
has_own_indices <- function(x, tuples) {
  then <- described_snps(tuples)
  indices <- id_numbers(unlist(member_columns(tuples, "index"), use.names = FALSE))
  length(indices) == nrow(then) && all(indices %in% seq_len(ncol(x))) &&
    all(x$snps$snp[indices] == then$snp, x$snps$pos[indices] == then$pos, na.rm = TRUE)
}

# Another study's list, with the ids, places and alleles that its variants have in `x`. One that
# gives places is matched as for replication, and may have variants that `x` lacks.
listed_tuples <- function(x, tuples) {
  if (is.null(tuples[["pos1"]])) {
    indices <- resolve_tuples(x, tuples)
  } else {
    matched <- match_tuples(x, tuples, "either", FALSE)
    labels <- do.call(paste, member_columns(as.list(tuples), "snp"))
    lost <- sprintf("%s (%s)", labels, matched$status)[!matched$testable]
    say <- if (any(matched$testable)) message else abort
    if (length(lost) > 0) say("These tuples can't be tested here: ", some_of(lost), ".")
    indices <- matched$indices[matched$testable, , drop = FALSE]
    tuples <- tuples[matched$testable, , drop = FALSE]
  }
  ids <- member_list("snp", array(x$snps$snp[indices], dim(indices)))
  loci <- with_loci(member_list("index", indices), x)[-seq_along(ids)]
  replace(tuples, c(names(ids), names(loci)), c(ids, loci))
}

# A flag for the model may name the search's file in a new place, or else ask for another model.
study_to_test <- function(read, given, path) {
  recorded <- recorded_flags(read)
  flags <- override_flags(recorded, given)
  x <- read_flagged_genotypes(flags)
  study <- flagged_study(flags, x)
  recalled <- recall_result(read, study)
  if (!is.null(recalled$result)) {
    return(list(x = study$x, tuples = recalled$result))
  }
  is_model <- names(given) %in% names(model_flags())
  if (any(is_model)) {
    searched <- suppressMessages(flagged_study(override_flags(recorded, given[!is_model]), x))
    recalled <- recall_result(read, searched)
  }
  if (is.null(recalled$result)) {
    refuse_other_study(path, recalled$differs, ", or --ignore-search to test in these data")
  }
  message("The phenotype or model is not the search's.")
  c(list(x = searched$x, tuples = recalled$result), study[names(study) != "x"])
}

run_report <- function(flags, files) {
  out <- required_output(flags, "the report")
  if (!is_word(out, ".+\\.html?")) abort_usage("The report is HTML, so --out must end in .html.")
  searches <- lapply(files, recall_search, flags, c("epituple_interactions", "epituple_sums"))
  arguments <- flag_arguments(flags, "top", "title", "threads")
  arguments$genes <- if (!is.null(flags[["genes"]])) read_gene_file(flags[["genes"]])
  results <- lapply(searches, `[[`, "result")
  do.call(interaction_report, c(list(searches[[1]]$x, results, out), arguments))
  message("Wrote ", out, ".")
}

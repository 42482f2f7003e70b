# The commands that sift, vet and replicate the hits of a table.

step_commands <- function(recalls) {
  method <- list(method = new_choice(interaction_methods, "Default: the table's own test."))
  common <- c(table_out_flag(), study_flags(), running_flags())
  list(
    clump = list(
      run = run_clump, operand = "TABLE",
      about = c(
        "Keep the best tuple of each set that are one signal.",
        "Its table serves the other commands as that of `search` does.", recalls
      ),
      flags = c(list(
        `clump-r2` = new_flag("X", "The r-squared that links SNPs. Default 0.2.", range = c(0, 1)),
        `clump-kb` = new_flag("X", "How many kilobases apart they may be. Default: as measured."),
        `clump-cm` = new_flag("X", "The same in centimorgans.")
      ), common),
      example = "hits.tsv --out loci.tsv"
    ),
    vet = list(
      run = run_vet, operand = "TABLE",
      about = c("Test whether something simpler explains each hit away.", recalls),
      flags = c(method, common), example = "loci.tsv --out vetted.tsv"
    ),
    replicate = list(
      run = run_replicate, operand = "TABLE",
      about = c(
        "Test a table's tuples in another study, which the flags give.",
        "For the directions of effects, give a table with a beta, from `test` or `vet`.",
        "A table names no samples, so see to it that the two studies share none."
      ),
      flags = c(method, list(
        by = new_choice(c("either", "id", "position"), "How to find the SNPs. Default either."),
        `same-strand` = new_switch("Both studies name their alleles on one strand and build.")
      ), common),
      example = "tested.tsv --bfile cohort2 --pheno cohort2.tsv --out replicated.tsv"
    ),
    meta = list(
      run = function(flags, files) {
        pooled <- meta_analyse(files, same_strand = isTRUE(flags[["same-strand"]]))
        write_table(pooled, flags[["out"]])
      },
      operand = "TABLE...",
      about = c(
        "Pool several studies' tables, with no genotypes.",
        "Each is from `test` or `vet`, with --method linear or logistic, on one list of tuples."
      ),
      flags = c(
        list(`same-strand` = new_switch("All studies name their alleles on one strand.")),
        table_out_flag()
      ),
      example = "cohort1.tsv cohort2.tsv cohort3.tsv --out pooled.tsv"
    )
  )
}

read_searched_table <- function(path, classes = "epituple_interactions") {
  read <- read_table(path)
  if (!any(read$record[["class"]] %in% classes)) {
    abort(path, " has no record of a search. Give a table from `search` or `merge`, with row 1.")
  }
  read
}

# The `result` in a search's table, its genotypes `x`, and its `flags` with those given now.
recall_search <- function(path, flags, ...) {
  read <- read_searched_table(path, ...)
  flags <- override_flags(recorded_flags(read), flags)
  study <- reading_recorded(path, flagged_study(flags))
  recalled <- recall_result(read, study)
  if (is.null(recalled$result)) refuse_other_study(path, recalled$differs)
  list(result = recalled$result, x = study$x, flags = flags)
}

run_clump <- function(flags, files) {
  search <- recall_search(files, flags)
  arguments <- c(flag_arguments(flags, r2 = "clump-r2"), running(flags))
  distance <- c(sprintf("%f bp", 1000 * flags[["clump-kb"]]), sprintf("%f cM", flags[["clump-cm"]]))
  arguments$distance <- if (length(distance) > 0) distance
  loci <- do.call(clump_interactions, c(list(search$x, search$result), arguments))
  write_table(with_loci(loci, search$x), flags[["out"]], new_record(loci, search$x, search$flags))
}

run_vet <- function(flags, files) {
  study <- reading_recorded(files, study_to_test(read_searched_table(files), flags, files))
  vetted <- do.call(vet_interactions, c(study, flag_arguments(flags, "method"), running(flags)))
  write_tested(vetted, study$x, flags)
}

# Such a table has no record, so a column says what scale its effects are on.
write_tested <- function(tested, x, flags) {
  transform <- latest_model(tested)$transform
  tested <- with_loci(tested, x)
  tested$transform <- rep(transform, nrow(tested))
  write_table(tested, flags[["out"]])
}

run_replicate <- function(flags, files) {
  read <- read_table(files)
  if (!is.null(read$record)) protect_inputs(flags[["out"]], recorded_flags(read))
  searched <- read$record$search$model$transform
  if (!is.null(searched)) read$table$transform <- rep(searched, nrow(read$table))
  arguments <- c(flag_arguments(flags, "method", "by", "same-strand"), running(flags))
  study <- c(flagged_study(flags), list(result = read$table))
  write_table(do.call(replicate_interactions, c(study, arguments)), flags[["out"]])
}

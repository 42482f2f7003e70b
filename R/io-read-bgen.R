# A .bgen, with the ids of its samples inside it or in a .sample.

read_bgen_samples <- function(files) {
  inside <- .Call(C_bgen_samples, files$calls)
  ids <- inside$ids$columns[[1]]
  if (is.null(files$samples)) {
    if (length(ids) == 0) {
      abort(
        files$calls$path, " has no sample ids, and no .sample file of the same name. Pass its ",
        ".sample as `fam`."
      )
    }
    return(samples_named(ids))
  }
  samples <- read_oxford_samples(files$samples)
  if (nrow(samples$table) != inside$count) {
    abort(
      files$calls$path, " has ", count_of(inside$count, "sample"), ", but ", files$samples$path,
      " has ", big_number(nrow(samples$table)), "."
    )
  }
  if (length(ids) > 0) check_bgen_ids(ids, samples$table, files)
  samples
}

# The ways in which a BGEN or a VCF writes a sample's family and id as one word.
id_spellings <- function(table) {
  list(
    table$id, table$family, paste0(table$family, "_", table$id), paste(table$family, table$id),
    paste0("0_", table$id)
  )
}

# Ids inside may be placeholders. If they are not, they show a .sample that is out of order.
check_bgen_ids <- function(ids, table, files) {
  spellings <- id_spellings(table)
  if (any(vapply(spellings, identical, NA, ids))) {
    return(invisible())
  }
  shared <- vapply(spellings, function(spelled) sum(ids %in% spelled & ids != spelled), 0)
  row <- which(ids != spellings[[which.max(shared)]])[1]
  difference <- c(
    "Sample ", row, " is ", ids[row], " in ", files$calls$path, " and ", table$id[row], " in ",
    files$samples$path, ". "
  )
  if (max(shared) > 0) {
    abort(difference, "A .sample must list the samples in the order of its .bgen.")
  }
  message(difference, "Taking the ids of the latter.")
}

read_bgen_input <- function(files, samples, kept, job) {
  lines <- as_lines(.Call(C_bgen_variants, files$calls))
  if (nrow(lines) == 0) abort(files$calls$path, " has no variants.")
  or_else <- function(text, other, blanks = c("", ".")) {
    is_blank <- text %in% blanks
    replace(text, is_blank, rep_len(other, length(text))[is_blank])
  }
  snps <- list(table = list2DF(list(
    snp = or_else(lines$V2, or_else(lines$V1, ".")),
    chr = or_else(lines$V3, "0", c("", ".", "NA")), cm = numeric(nrow(lines)), pos = lines$V4,
    allele1 = or_else(lines$V7, "."), allele2 = or_else(lines$V6, ".")
  )))
  rows <- job$choose(snps$table, lines$V5 > 2)
  if (any(lines$V5[rows] == 1)) {
    abort(
      files$calls$path, " has only one allele at ",
      some_of(snps$table$snp[rows][lines$V5[rows] == 1]),
      ". Leave those out by `exclude`."
    )
  }
  # A few SNPs from all along X show who has one.
  on_x <- which(chromosome_property(snps$table$chr, job$species, "type") == "X" & lines$V5 == 2)
  on_x <- on_x[unique(ceiling(length(on_x) * (1:32 / 32)))]
  lines <- lines[c("offset", "rest")]
  decode <- function(rows, into, at, of_ploidy = FALSE) {
    .Call(C_bgen_calls, files$calls, list(
      offset = lines$offset[rows], rest = lines$rest[rows], snps = as_selection(rows, snps),
      samples = as_selection(kept, samples), hard_call = job$hard_call, of_ploidy = of_ploidy,
      into = into, at = at
    ))
  }
  ploidies <- blank_calls(length(kept), length(on_x))
  decode(on_x, ploidies, 0L, TRUE)
  odd_calls <- 0
  last <- max(0, rows)
  fill <- function(rows, into, at) {
    odd_calls <<- odd_calls + sum(as.double(decode(rows, into, at)))
    if (last %in% rows) report_odd_calls(odd_calls, files$calls, "those of over two chromosomes")
  }
  job$output$add_rows(rows, fill, files, nrow(lines))
  ploidy <- tally_ploidy(ploidies, snps$table$chr[on_x], kept, job$species)
  structure(keep_rows(snps$table, rows), ploidy = ploidy)
}

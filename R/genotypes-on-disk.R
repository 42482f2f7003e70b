# Calls that lie in .bed files, described in plain data that src/glue/on_disk.c opens when needed.
#
# The stored rows are those of the `shelves`, one after another, and all have `stored_samples`. A
# shelf is a file, or a raw matrix of a few SNPs that were added. `snps` and `samples` choose among
# them, by `indices` unless `all`. The `handle` keeps the files open. With `dosages`, every shelf
# has them: see R/io-dosage-files.R.
calls_on_disk <- function(shelves, stored_samples, snps = NULL, samples = NULL, dosages = FALSE) {
  choice <- function(indices, count) {
    all <- is.null(indices) || identical(indices, seq_len(count))
    list(all = all, indices = if (all) integer() else indices)
  }
  calls <- list(
    shelves = shelves, stored_samples = stored_samples,
    snps = choice(snps, count_stored_snps(shelves)), samples = choice(samples, stored_samples),
    handle = .Call(C_new_disk_handle)
  )
  structure(calls, class = c(if (dosages) "epituple_dosages_on_disk", "epituple_calls_on_disk"))
}

is_on_disk <- function(calls) inherits(calls, "epituple_calls_on_disk")
are_dosages_on_disk <- function(calls) inherits(calls, "epituple_dosages_on_disk")

# A file whose size has been checked.
file_shelf <- function(path, snps) {
  path <- normalizePath(path, "/")
  list(path = path, snps = as.double(snps), stamp = .Call(C_stamp_file, path))
}

count_stored_snps <- function(shelves) {
  sum(vapply(shelves, function(shelf) if (is.raw(shelf)) ncol(shelf) else shelf$snps, 0))
}

disk_paths <- function(calls) unique(vapply(Filter(is.list, calls$shelves), `[[`, "", "path"))

stored_indices <- function(choice, count) if (choice$all) seq_len(count) else choice$indices
disk_snps <- function(calls) stored_indices(calls$snps, count_stored_snps(calls$shelves))
disk_samples <- function(calls) stored_indices(calls$samples, calls$stored_samples)

#' @export
dim.epituple_calls_on_disk <- function(x) {
  c(row_pitch(length(disk_samples(x)), are_dosages_on_disk(x)), length(disk_snps(x)))
}

view_on_disk <- function(calls, snps = NULL, samples = NULL) {
  pick <- function(stored, chosen) if (is.null(chosen)) stored else stored[chosen]
  distinct <- if (is.unsorted(samples, strictly = TRUE)) unique(samples) else samples
  view <- calls_on_disk(
    calls$shelves, calls$stored_samples, pick(disk_snps(calls), snps),
    pick(disk_samples(calls), distinct), are_dosages_on_disk(calls)
  )
  if (length(distinct) == length(samples)) {
    return(view)
  }
  # Only a copy can hold a sample twice.
  copy <- .Call(C_copy_rows, view, length(distinct))
  .Call(C_view_calls, copy, length(distinct), NULL, match(samples, distinct))
}

# Joins the SNPs of calls that have the same samples. Those in memory stay there.
bind_on_disk <- function(parts) {
  first <- Find(is_on_disk, parts)
  samples <- disk_samples(first)
  dosages <- are_dosages_on_disk(first)
  parts <- lapply(parts, function(calls) {
    if (!is_on_disk(calls)) {
      spread <- .Call(C_spread_calls, calls, samples, first$stored_samples, dosages)
      return(calls_on_disk(list(spread), first$stored_samples))
    }
    if (calls$stored_samples != first$stored_samples || !identical(disk_samples(calls), samples)) {
      refuse_other_layout(disk_paths(calls)[1], disk_paths(first)[1])
    }
    calls
  })
  shelves <- lapply(parts, `[[`, "shelves")
  before <- cumsum(c(0, vapply(shelves, count_stored_snps, 0)))[seq_along(parts)]
  snps <- unlist(Map(function(calls, shift) disk_snps(calls) + as.integer(shift), parts, before))
  calls_on_disk(do.call(c, shelves), first$stored_samples, snps, samples, dosages)
}

refuse_other_layout <- function(path, first) {
  abort(
    "Files that stay on disk must list the same samples in the same order, and ", path,
    " differs from ", first, ". Join them into one by ",
    "`read_genotypes(paths, on_disk = \"joined.bed\")`."
  )
}

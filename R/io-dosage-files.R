# A .bed has no room for dosages, so a file beside it has them: three bytes, the last its format,
# and then each SNP's calls and dosages as they lie in memory.

dosage_header <- c(charToRaw("ED"), as.raw(1))
dosage_path <- function(bed) paste0(bed, ".dosages")

can_have_dosages <- function(files) {
  files$format %in% c("pgen", "bgen", "vcf", "raw") || !is.null(files$dosages)
}

# Whether the `inputs` are to be read with dosages.
settle_dosages <- function(dosages, inputs) {
  beside <- Find(Negate(is.null), lapply(inputs, `[[`, "dosages"))
  if (!dosages && !is.null(beside)) {
    message(
      "Reading only the likeliest calls. For the dosages in ", beside$path, ", read with ",
      "`dosages = TRUE`."
    )
  }
  has_any <- any(vapply(inputs, can_have_dosages, NA))
  if (dosages && !has_any) message(inputs[[1]]$calls$path, " has no dosages, only calls.")
  dosages && has_any
}

# As open_bed(), for the dosages beside one. `fill_calls` is what that gave.
open_dosages <- function(files, snps, samples, kept, fill_calls) {
  path <- files$dosages$path
  count <- c(snps = nrow(snps$table), samples = nrow(samples$table))
  connection <- file(path, "rb", raw = TRUE)
  on.exit(close(connection))
  if (!identical(readBin(connection, "raw", 3), dosage_header)) {
    abort(path, " is damaged, or from a later version of epituple.")
  }
  refuse <- function() {
    abort(
      path, " doesn't fit ", files$calls$path, ": one is cut short, or was written again without ",
      "the other. Convert the imputed files again."
    )
  }
  if (file.size(path) != 3 + prod(count[1], row_pitch(count[2], TRUE))) refuse()
  stored <- calls_on_disk(list(file_shelf(path, count[1])), count[[2]], dosages = TRUE)
  checked <- function(rows) {
    view <- view_on_disk(stored, rows, kept)
    calls <- fill_calls(rows, blank_calls(length(kept), length(rows)), 0L)
    own <- function(calls) .Call(C_copy_calls, calls, length(kept), 1L)
    if (!identical(own(calls), own(view))) refuse()
    view
  }
  # Files that stay on disk are not read whole.
  checked(as.integer(unique(ceiling(count[1] * (1:256 / 256)))))
  function(rows, into, at) {
    .Call(C_place_calls, into, at, .Call(C_copy_rows, checked(rows), length(kept)))
  }
}

# Starts a .bed, and its dosages unless `append_dosages` is NULL. Gives what adds SNPs to them.
bed_writer <- function(append, append_dosages, samples) {
  append(bed_header)
  if (!is.null(append_dosages)) append_dosages(dosage_header)
  function(calls) {
    append(.Call(C_copy_calls, calls, samples, 1L))
    if (!is.null(append_dosages)) append_dosages(.Call(C_copy_rows, calls, samples))
  }
}

# Writes the .bed, .bim and .fam at `paths`, and leaves no dosages of an earlier .bed.
# `write_calls(add)` hands all the calls to `add`, and gives the genotypes.
replace_bed_files <- function(paths, samples, dosages, write_calls) {
  x <- append_dosages <- NULL
  writers <- list(
    function(append) append_dosages <<- append,
    function(append) x <<- write_calls(bed_writer(append, append_dosages, samples)),
    function(append) append_snps(append, x$snps),
    function(append) append_samples(append, x$samples)
  )
  is_written <- c(dosages, TRUE, TRUE, TRUE)
  beside <- dosage_path(paths[1])
  replace_plink_files(paths[3], c(beside, paths)[is_written], writers[is_written], function() x)
  if (dosages) Sys.chmod(beside, file.mode(paths[1]), FALSE) else unlink(beside, expand = FALSE)
  x
}

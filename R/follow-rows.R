# What the functions that follow up a result share.

# Each row's trait, numbered as they first come.
row_traits <- function(result) {
  traits <- result[["trait"]]
  if (is.null(traits)) rep(1L, nrow(result)) else match(traits, unique(traits))
}

known_positions <- function(snps) replace(snps$pos, !has_locus(snps), NA)

unplaced_ids <- function(x, indices) {
  snps <- take_rows(x$snps, unique(c(indices)))
  snps$snp[!has_locus(snps) & !is_exposure(snps)]
}

# Notes a step's settings in the attribute "follow", for the report to say what was done.
record_step <- function(result, step, settings) {
  attr(result, "follow")[[step]] <- settings
  result
}

# The scales that a table says its effects are on: by its record, or in a pooled or written one, by
# a column.
table_transforms <- function(table) {
  setdiff(c(latest_model(table)$transform, as_text(table[["transform"]])), NA)
}

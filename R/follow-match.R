# Finds one study's SNPs in another, and which allele there is which.

# For each row of `result`: its `status`, its SNPs' `indices` in `x`, whether it is `testable`, and
# for each member, `signs`: 1 if `x` counts the result's `effect_alleles`, and -1 if the other.
# `trusted` names the SNPs whose sign rests on labels.
match_tuples <- function(x, result, by, same_strand) {
  then <- described_snps(result)
  key <- do.call(paste, then)
  distinct <- which(!duplicated(key))
  snps <- match_snps(x, take_rows(then, distinct), by, same_strand)
  report_matches(x, then$snp[distinct], snps, same_strand)
  shaped <- function(values) matrix(values, nrow(result), length(member_columns(result, "snp")))
  by_row <- function(values) shaped(values[match(key, key[distinct])])
  indices <- by_row(snps$index)
  worst <- do.call(pmin, member_list("member", by_row(match(snps$status, match_statuses))))
  status <- match_statuses[worst]
  has_twins <- over_pairs(indices, pmax, function(pair) pair[, 1] == pair[, 2]) %in% 1
  status[has_twins] <- "ambiguous match"
  list(
    status = status, indices = indices, testable = !status %in% untestable_statuses,
    signs = by_row(snps$sign), effect_alleles = shaped(then$allele1),
    trusted = then$snp[distinct][which(snps$trusted & !is.na(snps$sign))]
  )
}

report_matches <- function(x, ids, snps, same_strand) {
  found <- !is.na(snps$index)
  if (length(ids) > 0 && !any(found)) {
    warn(
      "None of the result's SNPs (", some_of(ids, 3), ") was found in these genotypes (",
      some_of(x$snps$snp, 3), "): see `status`. Do the studies differ in both their ids and their ",
      "genome builds?"
    )
  }
  flipped <- ids[found & snps$flipped]
  if (same_strand && length(flipped) > 0) {
    abort("`same_strand` is TRUE, but these are on the other strand here: ", some_of(flipped), ".")
  }
  renamed <- ids[found & !snps$by_id]
  if (length(renamed) > 0) {
    message("Found ", count_of(length(renamed), "SNP"), " by position: ", some_of(renamed), ".")
  }
}

# What a result says of its rows' SNPs, a member at a time: `snp`, `chr`, `pos`, the allele that its
# `beta` counts as `allele1`, and the other as `allele2`. What it doesn't say is NA. Its own columns
# come before its search's witness, which may be of another study.
described_snps <- function(result) {
  columns <- as.list(result)
  ids <- unlist(lapply(member_columns(columns, "snp"), as_text), use.names = FALSE)
  order <- length(member_columns(columns, "snp"))
  flat <- function(stem, convert = as_text) {
    unlist(lapply(paste0(stem, seq_len(order)), function(name) {
      convert(if (is.null(columns[[name]])) rep(NA, nrow(result)) else columns[[name]])
    }))
  }
  snps <- list(
    snp = ids, chr = flat("chr"), pos = flat("pos", id_numbers),
    allele1 = flat("counted_allele", allele_text), allele2 = flat("other_allele", allele_text)
  )
  known <- attr(result, "search")$witness$snps
  if (!is.null(known)) {
    rows <- witness_rows(known, ids, flat("index"))
    for (stem in names(locus_columns)) {
      name <- locus_columns[[stem]]
      is_own <- rep(paste0(stem, seq_len(order)) %in% names(columns), each = nrow(result))
      snps[[name]] <- ifelse(is_own, snps[[name]], known[[name]][rows])
    }
  }
  snps <- list2DF(snps)
  effect <- flat("effect_allele", allele_text)
  # The test may have been of genotypes that were coded otherwise than those of the search.
  is_other <- !is.na(effect) & !(effect == snps$allele1) %in% TRUE
  snps$allele2[is_other] <- ifelse(
    (effect == snps$allele2) %in% TRUE, snps$allele1, ifelse(is.na(snps$allele1), snps$allele2, NA)
  )[is_other]
  snps$allele1[is_other] <- effect[is_other]
  snps
}

# A `result` that describes its SNPs otherwise than `x` does gets columns for those of `x`.
with_tested_loci <- function(result, x, indices) {
  if (ncol(indices) < 2 || length(member_columns(result, "snp")) != ncol(indices)) {
    return(result)
  }
  then <- described_snps(result)[locus_columns]
  now <- take_rows(x$snps, c(indices))
  is_unplaced <- !has_locus(now) & has_locus(then) %in% TRUE
  now[is_unplaced, c("chr", "pos")] <- then[is_unplaced, c("chr", "pos")]
  if (any(unlist(Map(`!=`, then, now[locus_columns])), na.rm = TRUE)) {
    result[grep("^frequency[1-8]$", names(result))] <- NULL
    for (stem in names(locus_columns)) {
      columns <- member_list(stem, array(now[[locus_columns[[stem]]]], dim(indices)))
      result[names(columns)] <- columns
    }
  }
  result
}

# By id, and by index too where ids repeat.
witness_rows <- function(known, ids, indices) {
  only <- function(wanted, labels) match(wanted, labels, incomparables = labels[duplicated(labels)])
  rows <- only(ids, known$snp)
  left <- which(is.na(rows))
  if (length(left) > 0) rows[left] <- only(paste(ids, indices)[left], paste(known$snp, known$index))
  rows
}

is_bases <- function(alleles) is_word(alleles, "[ACGT]+")

# Readers write these for an allele that a file doesn't name, or names only by number.
is_placeholder <- function(alleles) is.na(alleles) | is_word(alleles, c("[BN0-4]", "\\."))

other_strand <- function(alleles) {
  bases <- which(is_bases(alleles))
  reversed <- vapply(strsplit(alleles[bases], ""), function(one) paste(rev(one), collapse = ""), "")
  replace(rep(NA_character_, length(alleles)), bases, chartr("ACGT", "TGCA", reversed))
}

# For SNPs side by side: `sign` is 1 if `now` counts the allele that `then` does, -1 if the other
# and NA if that can't be told, in which case `status` says why. `flipped` marks those on the other
# strand, and `trusted` those whose alleles are mere labels, which were taken to mean the same.
compare_alleles <- function(then, now, same_strand) {
  exposure <- is_exposure(now)
  spell <- function(alleles) {
    replace(alleles, is_bases(alleles), toupper(alleles[is_bases(alleles)]))
  }
  a <- spell(then$allele1)
  b <- spell(then$allele2)
  first <- spell(now$allele1)
  second <- spell(now$allele2)
  # One allele is enough to tell the two apart, if that is all that a table has.
  sign_for <- function(a, b, is_half = is.na(then$allele2)) {
    is_same <- (a == first & (is_half | b == second)) %in% TRUE
    is_swapped <- (a == second & (is_half | b == first)) %in% TRUE
    is_same - is_swapped
  }
  direct <- sign_for(a, b)
  # An insertion is written from another base on the other strand.
  can_flip <- !exposure & is_bases(first) & is_bases(second) &
    nchar(first, "bytes") == nchar(second, "bytes")
  across <- can_flip * sign_for(other_strand(a), other_strand(b))
  sign <- ifelse(direct != 0, direct, across)
  status <- rep("tested", length(sign))
  if (!same_strand) status[direct != 0 & across != 0] <- "ambiguous strand"
  is_labelled <- !exposure & (is_placeholder(first) | is_placeholder(second))
  is_unknown <- is_labelled | is_placeholder(a) | (!is.na(b) & is_placeholder(b))
  status[sign == 0] <- ifelse(is_unknown, "unknown alleles", "different alleles")[sign == 0]
  status[exposure] <- "tested"
  sign[exposure] <- compare_levels(then[exposure, ], now[exposure, ])
  status[exposure & sign == 0] <- "different levels"
  list(
    sign = replace(sign, status != "tested", NA), status = status,
    flipped = direct == 0 & across != 0, trusted = is_labelled & direct != 0
  )
}

# 1 if an exposure's levels are the same, -1 if reversed, and otherwise 0.
compare_levels <- function(then, now) {
  vapply(seq_len(nrow(now)), function(row) {
    labels <- exposure_labels(row, now)
    before <- exposure_labels(row, then)
    agree <- function(labels) length(labels) == length(before) && identical(labels[-1], before[-1])
    first_agrees <- function(labels) before[1] %in% c(NA, labels[1])
    (agree(labels) && first_agrees(labels)) - (agree(rev(labels)) && first_agrees(rev(labels)))
  }, 0)
}

# For each of the SNPs `then`: its `index` in `x` or NA, and all that compare_alleles() gives.
match_snps <- function(x, then, by, same_strand) {
  found <- candidate_snps(x, then, by)
  now <- take_rows(x$snps, found$index)
  found <- c(found, compare_alleles(take_rows(then, found$row), now, same_strand))
  # Variants of one position often share an id too, and only their alleles tell them apart.
  fits <- !found$status %in% c("different alleles", "different levels")
  rank <- 2 * fits + (found$by_id & found$by_position)
  # An id and a position that lead to different SNPs tie.
  is_best <- rank == stats::ave(rank, found$row, FUN = max)
  found <- lapply(found, `[`, is_best)
  is_tied <- is_repeated(found$row) & fits[is_best]
  found$status[is_tied] <- "ambiguous match"
  matched <- lapply(found, `[`, match(seq_len(nrow(then)), found$row))
  matched$status[is.na(matched$row)] <- "absent"
  matched$index[matched$status %in% untestable_statuses] <- NA
  matched$sign[is.na(matched$index)] <- NA
  matched
}

# From the worst down. A row gets the worst of its SNPs'.
untestable_statuses <- c("absent", "different alleles", "different levels", "ambiguous match")
match_statuses <- c(untestable_statuses, "unknown alleles", "ambiguous strand", "tested")

# Each `row` of `then` beside each `index` of `x` that has its id or its position.
candidate_snps <- function(x, then, by) {
  join <- function(wanted, keys, indices) {
    merge(
      data.frame(key = wanted, row = seq_along(wanted)), data.frame(key = keys, index = indices),
      by = "key", incomparables = NA
    )[c("row", "index")]
  }
  place_of <- function(snps, species) {
    chr <- sub("^XY$", "X", chromosome_property(snps$chr, species, "name"))
    replace(paste(chr, as_text(snps$pos)), !has_locus(snps), NA)
  }
  species <- species_of(x)
  places <- place_of(then, species)
  is_same_place <- function(pairs) {
    places[pairs$row] == place_of(take_rows(x$snps, pairs$index), species)
  }

  named <- which(x$snps$snp %in% setdiff(if (by != "position") then$snp, "."))
  named <- union(named, which(is_exposure(x$snps)))
  by_id <- join(then$snp, x$snps$snp[named], named)
  # An exposure is never a SNP, whatever their names.
  is_alike <- is_exposure(then)[by_id$row] == is_exposure(x$snps)[by_id$index]
  by_id <- by_id[!is_alike %in% FALSE, ]
  moved <- by_id[is_same_place(by_id) %in% FALSE, ]
  moved <- moved[!moved$row %in% by_id$row[is_same_place(by_id) %in% TRUE], ]
  warn_of_moved_snps(x, then, moved)

  # Where most SNPs have moved, a position that matches is a coincidence.
  is_one_build <- nrow(moved) <= nrow(by_id) / 2
  placed <- if (by != "id") which(x$snps$pos %in% then$pos) else integer()
  by_position <- join(places, place_of(take_rows(x$snps, placed), species), placed)
  if (!is_one_build) by_position <- by_position[by_position$row %in% by_id$row, ]
  pairs <- unique(rbind(by_id, by_position))
  is_among <- function(some) paste(pairs$row, pairs$index) %in% paste(some$row, some$index)
  c(pairs, list(by_id = is_among(by_id), by_position = is_among(by_position)))
}

warn_of_moved_snps <- function(x, then, moved) {
  if (nrow(moved) == 0) {
    return(invisible())
  }
  where <- function(snps, row) paste0(snps$chr[row], ":", as_text(snps$pos[row]))
  warn(
    "The two studies give ", count_of(length(unique(then$snp[moved$row])), "SNP"), " the same id ",
    "and another position: ", then$snp[moved$row[1]], " was at ", where(then, moved$row[1]),
    " and is at ", where(x$snps, moved$index[1]), ". That does no harm if their genome builds ",
    "differ. If the ids are only serial numbers, use `by = \"position\"`."
  )
}

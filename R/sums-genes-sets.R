# From `genes` to sets of SNPs.

most_gene_snps <- 10000 # a gene's linkage is a matrix

# The SNPs of the `genes`, and the `chromosomes` of the study's SNPs, as numbers or NA.
gene_sets <- function(x, genes, window) {
  chromosome <- known_chromosomes(x)
  is_listed <- is.list(genes) && !is.data.frame(genes)
  if (is_listed && window > 0) abort("`window` needs the genes' positions, not a list of SNPs.")
  check_two_chromosomes(chromosome, "The study's SNPs")
  sets <- if (is_listed) listed_sets(x, genes, !is.na(chromosome)) else
    placed_sets(x, gene_table(genes), window, chromosome)
  if (length(sets) < 2) abort("`genes` needs at least two genes that hold a SNP of this study.")
  check_two_chromosomes(chromosome[unlist(sets, use.names = FALSE)], "The genes")
  if (max(lengths(sets)) > most_gene_snps) {
    abort_limit(
      "A gene may have at most ", count_of(most_gene_snps, "SNP"), ", and ",
      names(which.max(lengths(sets))), " has ", big_number(max(lengths(sets))), ". Split it, or ",
      "thin the SNPs by `prune_ld()`."
    )
  }
  list(genes = sets, chromosomes = numbered_names(chromosome))
}

# The `snps` of all genes in one list: gene by gene, and in a gene by chromosome. A piece is a
# gene's SNPs on one chromosome. Gives each SNP's `piece`, and each piece's `gene`, `chromosome` and
# `places` in the list, and the pieces `of_gene`.
gene_pieces <- function(members, chromosomes) {
  snps <- unlist(members, use.names = FALSE)
  gene <- rep(seq_along(members), lengths(members))
  snps <- snps[order(gene, chromosomes[snps], snps)]
  starts <- starts_anew(list(gene, chromosomes[snps]))
  list(
    snps = snps, piece = cumsum(starts), gene = gene[starts],
    chromosome = chromosomes[snps[starts]],
    places = unname(split(seq_along(snps), cumsum(starts))),
    of_gene = unname(split(seq_len(sum(starts)), gene[starts]))
  )
}

# Each SNP's chromosome by name, or NA. All the sums take SNPs on different ones to be unlinked.
known_chromosomes <- function(x) {
  chromosome <- gene_chromosomes(x$snps$chr, species_of(x))
  replace(chromosome, chromosome == "0" | is_exposure(x$snps), NA)
}

numbered_names <- function(names) match(names, unique(names), incomparables = NA)

check_two_chromosomes <- function(chromosomes, what,
                                  instead = "or test single pairs with `search_interactions()`") {
  known <- unique(chromosomes[!is.na(chromosomes)])
  if (length(known) < 2) {
    abort(
      what, if (length(known) == 0) " have no chromosomes" else c(" are all on chromosome ", known),
      ", and only SNPs on different chromosomes are sure to be unlinked. Give two or more ",
      "chromosomes, ", instead, "."
    )
  }
}

# Rows of one name, such as a gene's transcripts, make one set.
placed_sets <- function(x, genes, window, chromosome) {
  unnamed <- which(genes$name %in% c(NA, ""))
  genes$name[unnamed] <- paste0(genes$chr, ":", genes$start, "-", genes$end)[unnamed]
  placed <- which(has_locus(x$snps) & !is.na(chromosome))
  if (length(placed) == 0) {
    abort("The SNPs have no positions in base pairs. Give `genes` as a named list of SNPs.")
  }
  labels <- unique(chromosome[placed])
  on_line <- function(chromosome, position) {
    2^32 * match(chromosome, labels, 0) + pmin(pmax(position, 0), 2^32 - 1)
  }
  line <- on_line(chromosome[placed], x$snps$pos[placed])
  placed <- placed[order(line)]
  line <- sort(line)
  own <- gene_chromosomes(genes$chr, species_of(x))
  before <- findInterval(on_line(own, genes$start - as.double(window)), line, left.open = TRUE)
  counts <- findInterval(on_line(own, genes$end + as.double(window)), line) - before
  if (sum(counts) == 0) {
    abort(
      "No gene holds a SNP of this study. The genes are on chromosome ", some_of(unique(genes$chr)),
      ", and the SNPs with a position on ", some_of(labels),
      ". Check that both are of one genome build, or widen `window`."
    )
  }
  names <- factor(genes$name, unique(genes$name))
  sets <- lapply(split(placed[sequence(counts, before + 1)], rep(names, counts)), unique)
  empty <- names(sets)[lengths(sets) == 0]
  if (length(empty) > 0) {
    say <- if (length(sets) - length(empty) < 2) abort else function(...) message(paste_all(...))
    say(
      count_of(length(empty), "gene"), " of the ", big_number(length(sets)), " can't be tested, ",
      "for want of a SNP: ", some_of(empty), ". A wider `window` may take some in."
    )
  }
  sets[lengths(sets) > 0]
}

# A pathway's list may well name SNPs that the study lacks.
listed_sets <- function(x, genes, has_chromosome) {
  names <- names(genes)
  if (is.null(names) || any(names %in% c(NA, "")) || anyDuplicated(names)) {
    abort("Each set of SNPs in the list `genes` needs a name of its own.")
  }
  by_id <- vapply(genes, function(set) is.character(set) || is.factor(set), NA)
  ids <- lapply(genes[by_id], as.character)
  owner <- factor(rep(seq_along(ids), lengths(ids)), seq_along(ids))
  ids <- as.character(unlist(ids, use.names = FALSE))
  known <- ids %in% x$snps$snp
  sets <- as.list(genes)
  sets[by_id] <- split(locate_ids(ids[known], x$snps$snp, "SNP"), owner[known])
  # Indices are checked all at once, since each check may read the study's ids.
  by_index <- vapply(genes, function(set) is.numeric(set) && isTRUE(all(set > 0)), NA)
  indices <- as.double(unlist(genes[by_index], use.names = FALSE))
  if (all(vapply(genes[by_index], inherits, NA, "AsIs"))) indices <- I(indices)
  locate(indices, x$snps$snp, "SNP")
  sets[by_index] <- lapply(genes[by_index], function(set) sort.int(as.integer(set)))
  others <- !by_id & !by_index
  sets[others] <- lapply(genes[others], function(set) if (length(set) > 0) resolve_snps(x, set))
  snps <- unique(unlist(sets, use.names = FALSE))
  sets <- lapply(sets, function(set) unique(set[has_chromosome[set]]))
  if (any(lengths(sets) == 0)) {
    abort(
      "These genes are empty, with no SNP that this study has on a known chromosome: ",
      some_of(names[lengths(sets) == 0]), ". Check their SNPs' ids, or leave them out of `genes`."
    )
  }
  lost <- c(unique(ids[!known]), x$snps$snp[snps[!has_chromosome[snps]]])
  if (length(lost) > 0) {
    message(
      "Leaving out ", count_of(length(lost), "SNP"), " of `genes` that the study lacks, or has on ",
      "no known chromosome: ", some_of(lost), "."
    )
  }
  sets
}

# All the SNPs of a result's genes, as a table that resolve_tuples() takes.
gene_members <- function(result) {
  search <- attr(result, "search")
  genes <- unique(c(result[["gene1"]], result[["gene2"]]))
  if (length(genes) == 0) {
    return(result)
  }
  lost <- setdiff(genes, search$members$gene)
  if (length(lost) > 0) {
    abort(
      "This table doesn't remember the SNPs of ", some_of(lost), ". Give rows of one result of ",
      "`search_gene_pairs()`, or the SNPs' ids."
    )
  }
  members <- take_rows(search$members[c("snp", "index")], which(search$members$gene %in% genes))
  structure(members, search = search)
}

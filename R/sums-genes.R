#' Search pairs of genes
#'
#' Tests each pair of genes, regions or pathways for epistasis, by adding up the squared scores of
#' all pairs of a SNP from one and a SNP from the other. It finds an interaction that is spread over
#' many pairs of SNPs, none of which would be significant alone, and it has far fewer tests to pay
#' for than [search_interactions()].
#'
#' A pair of SNPs is scored by the product of their allele counts or dosages, as by `"linear"`, and
#' each SNP is scaled to the same variance. **Only SNPs on different chromosomes are paired**, since
#' linked ones mimic an interaction. So two genes on one chromosome are not tested, and two pathways
#' are tested on those of their SNPs' pairs that lie on different ones. Genes may overlap.
#'
#' The p-value allows for linkage within each gene, and for the samples' unequal variances. It errs
#' on the large side where few samples carry a pair's alleles. Relatives, and epistasis that is
#' spread over the whole genome, raise all pairs' scores alike, so in a study of 200 or more
#' independent SNPs the genes are measured against that background. Genes that are linked to each
#' other share their signals, so a hit names two regions, and not surely two genes.
#'
#' As `snps` or `with` of [search_interactions()], a row stands for all the SNPs of its two genes.
#' [test_interactions()] and [plot_interaction()] take its best pair of SNPs.
#'
#' One scan gives every pair of genes a bound on its p-value, and only those that could be among the
#' `top` get the whole test. The scan's time grows as the square of the genes' total size, in which
#' a SNP counts once for each of its genes. No pair is listed whose p-value is so large that chance
#' alone would give 100,000 better ones, or 100 for each row of `top`.
#'
#' @inheritParams marginal_epistasis
#' @param x Genotypes, or anything that [as_genotypes()] takes. For `plot()`, a result.
#' @param genes What [annotate_interactions()] takes, such as a table or file with the columns
#'   `chr`, `start`, `end` and `name`. Rows of one name make one gene, and genes that hold no SNP
#'   are left out, with a message. Or a named list of each set's SNPs, as ids or indices. A gene may
#'   have up to 10,000 SNPs.
#' @param window How many base pairs on each side of a gene count as part of it.
#' @param top How many of the best pairs to give for each trait, or to draw. With `p`, the default
#'   is all that pass it.
#' @param p Give only the pairs with a `p_value` of at most this. Each takes some milliseconds.
#' @return A data frame with a row for each pair of genes, best first:
#' * `gene1`, `gene2`: their names, and `snps1`, `snps2`: how many SNPs each has.
#' * `snp1`, `snp2`, `index1`, `index2`: their pair of SNPs with the largest score, and `p_snps`:
#'   that pair's own p-value.
#' * `p_value`, `log10_p`: the test of the two genes.
#' * `p_bonferroni`: `p_value` times the number of pairs of genes, and of traits.
#' * `trait`, if there are several.
#'
#' `plot()` gives a ggplot of the best pairs' p-values.
#' @family tests that add up
#' @examples
#' set.seed(1)
#' study <- simulate_genotypes(snps = 220, samples = 2000)
#' genes <- split(colnames(study), paste0("gene", rep(1:44, each = 5)))
#' burden <- function(gene) rowSums(scale(as.matrix(study[, genes[[gene]]])))
#' phenotype(study) <- 0.04 * burden("gene1") * burden("gene30") + rnorm(2000)
#' pairs <- search_gene_pairs(study, genes, top = 3)
#' pairs
#' search_interactions(study, snps = pairs[1, ], score = "linear", top = 3)
#' @export
search_gene_pairs <- function(x, genes, model = NULL, ..., window = 0, top = 100, p = NULL,
                              checkpoint = NULL, shards = NULL, backend = "auto", device = 0,
                              threads = NULL, progress = TRUE) {
  given <- model_arguments(..., model = model)
  x <- genotypes_of(x)
  if (missing(genes)) abort("Give `genes`: a table or file of their positions, or a list of SNPs.")
  check_number(window, 0, Inf)
  if (!is.null(p)) check_number(p, .Machine$double.xmin, 1)
  if (!is.null(p) && missing(top)) top <- Inf
  check_number(top, 1, Inf, whole = TRUE)
  settings <- resolve_settings(backend, device, threads, progress)
  asked <- c(gene_sets(x, genes, window), list(top = as.double(top), p = min(p, 1)))
  record <- list(top = top, threshold = p)
  model <- find_model(x, given, settings = settings)
  answer_sums(x, model, "genes", asked, settings, progress, checkpoint, shards, record)
}

fewest_kept_genes <- 1e5
most_piece_pairs <- 1e7 # in memory at once
fewest_ratio_snps <- 3000
fewest_ratio_loci <- 200 # among fewer, two genes' interaction would look like inflation

# The `level` is the largest p-value that is sought.
open_genes <- function(question, outcome, settings, frame) {
  x <- question$x
  asked <- question$asked
  sizes <- unname(lengths(asked$genes))
  null <- tested_null(x, outcome, test_of(outcome$family, "product"), 2, settings)
  count <- max(fewest_ratio_snps, 4 * sizes)
  null$ratio <- max(null$ratio, scanned_ratio(x, asked$chromosomes, count, null, settings))
  end <- cumsum(sizes)
  pieces <- gene_pieces(asked$genes, asked$chromosomes)
  pairs <- local_pairs(x, pieces$snps, null, settings, frame, pair_precisions(null))
  c(gene_scan(pieces, pairs, null), list(
    question = question, pieces = pieces,
    end = end, cost = cumsum(sizes * (max(end) - end + sizes / 2)),
    level = min(asked$p, max(fewest_kept_genes, 100 * asked$top) / choose(length(sizes), 2))
  ))
}

# The squared scores of the pairs across two halves of the genome, of `count` SNPs in all, over what
# each sample gives with itself. A sum over hundreds of pairs shows an inflation that is too small
# for the model to see, so this takes millions.
scanned_ratio <- function(x, chromosomes, count, null, settings) {
  snps <- which(!is.na(chromosomes))
  snps <- evenly(snps, count)
  sizes <- tabulate(chromosomes[snps])
  half <- 1L + rank(sizes, ties.method = "first")[chromosomes[snps]] %% 2L
  has_halves <- min(tabulate(half, 2)) >= fewest_ratio_loci / 4
  if (!has_halves || effective_snps(x, snps) < fewest_ratio_loci) {
    return(NULL)
  }
  pairs <- local_pairs(x, snps[order(half)], null, settings)
  places <- split(seq_along(snps), sort(half))
  norms <- lapply(places, sum_squares, pairs = pairs, by_snp = FALSE)
  own <- sum(pairs$weights^2 * norms[[1]] * norms[[2]]) / max(1, sum_of_squares(pairs$weights))
  sum(sum_by_sets(pairs, sort(half), places[[1]], places[[2]])) / max(1, own)
}

# Pairs the genes at some `places` with all that follow each. Gives how many pairs it `tested`, and
# the `pairs` whose `bound` on log p is under the level, with the `excess` of their sums.
screen_genes <- function(scan, places, tick) {
  # Each gene goes with its first piece.
  firsts <- match(scan$gene[scan$piece[places]], scan$gene) - scan$piece[places[1]]
  runs <- split(places, as.integer(firsts * as.double(length(scan$gene)) / most_piece_pairs))
  Reduce(merge_gene_pairs, lapply(runs, screen_gene_run, scan = scan, tick = tick))
}

merge_gene_pairs <- function(part, other) {
  list(tested = part$tested + other$tested, pairs = Map(c, part$pairs, other$pairs))
}

screen_gene_run <- function(scan, places, tick) {
  pieces <- scan$piece[places[1]]:length(scan$gene)
  # Past one standard deviation, a normal tail is lighter still.
  bar <- stats::qnorm(scan$level, lower.tail = FALSE) - gene_margin
  found <- .Call(C_screen_set_pairs, list(
    sums = sum_by_sets(scan$pairs, scan$piece, places, places[1]:length(scan$snps), tick),
    traces = scan$traces[pieces, ], genes = scan$gene[pieces],
    chromosomes = scan$chromosome[pieces], ratio = scan$null$ratio,
    bar = if (bar > 1.5) bar else -Inf
  ))
  found$bound <- rough_gene_tail(found$excess, found$squares, found$cubes)
  kept <- which(found$bound <= log(scan$level))
  pairs <- lapply(found[c("first", "second", "excess", "bound")], `[`, kept)
  list(tested = found$tested, pairs = pairs)
}

# Tests the `pairs` in the order of their bounds, until none that is left could be listed.
best_gene_pairs <- function(scan, pairs, top) {
  pairs <- lapply(pairs, `[`, order(pairs$bound, pairs$first, pairs$second))
  log_p <- rep(NA_real_, length(pairs$bound))
  snps <- matrix(NA_integer_, length(log_p), 2)
  bends <- genes_can_bend(scan$question$x, scan, pairs)
  delayedAssign("rescaled", rescaled_gene_scan(scan))
  listed <- integer()
  bar <- log(scan$level)
  tick <- local_steps(scan$pairs$z$settings$progress, "Testing the best pairs")
  for (row in seq_along(log_p)) {
    if (pairs$bound[row] > bar) break
    genes <- c(pairs$first[row], pairs$second[row])
    if (gene_tail(scan, genes, pairs$excess[row] + 1e-3) > bar) next
    tick()
    test <- test_gene_pair(scan, genes)
    if (bends[row] && test$log_p <= bar) {
      other <- test_gene_pair(rescaled, genes)
      if (other$log_p > test$log_p) test <- other
    }
    if (test$log_p > bar) next
    log_p[row] <- test$log_p
    snps[row, ] <- test$snps
    listed[length(listed) + 1] <- row
    if (length(listed) >= top) {
      listed <- listed[order(log_p[listed])[seq_len(top)]]
      bar <- log_p[listed[top]]
    }
  }
  c(lapply(pairs, `[`, listed), list(log_p = log_p[listed], snps = snps[listed, , drop = FALSE]))
}

finish_genes <- function(scan, part) {
  if (part$tested == 0) {
    abort("No two genes on different chromosomes have SNPs that vary, beside the covariates.")
  }
  x <- scan$question$x
  genes <- scan$question$asked$genes
  best <- best_gene_pairs(scan, part$pairs, scan$question$asked$top)
  alone <- score_tuples(x, best$snps, scan$null, "product", scan$pairs$z$settings$threads)
  listed <- genes[unique(c(best$first, best$second))]
  index <- as.integer(unlist(listed, use.names = FALSE))
  owners <- rep(names(listed), lengths(listed))
  members <- list(gene = owners, snp = x$snps$snp[index], index = index)
  sizes <- unname(lengths(genes))
  list(
    columns = list(
      gene1 = names(genes)[best$first], gene2 = names(genes)[best$second],
      snps1 = sizes[best$first], snps2 = sizes[best$second],
      snp1 = snp_ids(x, best$snps[, 1]), snp2 = snp_ids(x, best$snps[, 2]),
      index1 = best$snps[, 1], index2 = best$snps[, 2], p_snps = exp(alone$log_p),
      log_p = best$log_p
    ),
    members = members, tested = part$tested
  )
}

genes_scan <- list(
  open = open_genes, scan = screen_genes, merge = merge_gene_pairs, finish = finish_genes
)

# The test of one pair of genes, and the two bounds that spare most pairs it. docs/gene-pairs.md has
# the method.

leading_eigenvalues <- 20 # of a piece; one term stands for the rest
gene_margin <- 0.1 # of a normal deviate, which the first bound allows for its approximation

# Adds to gene_pieces() the `pairs` of their SNPs, and each piece's linkage: its `covariance` under
# the squared weights, and the `traces` of that matrix's first three powers.
gene_scan <- function(pieces, pairs, null) {
  variances <- pair_precisions(null)
  squared <- weighted_pairs(pairs$z, pairs$base, pairs$weights^2, variances)
  unit <- sqrt(sum_of_squares(squared$weights)) / max(1, sum(squared$weights))
  batches <- split(pieces$places, cumsum(lengths(pieces$places)) %/% (block_shape(pairs)[1] / 8))
  covariance <- do.call(c, lapply(unname(batches), function(batch) {
    places <- unlist(batch)
    products <- pair_scores(squared, places, places)
    lapply(batch, function(own) {
      block <- products[own - places[1] + 1, own - places[1] + 1, drop = FALSE]
      (block + t.default(block)) * unit / 2
    })
  }))
  traces <- vapply(covariance, function(own) {
    c(sum(diag(own)), sum(own^2), sum(own * crossprod(own)))
  }, double(3))
  c(pieces, list(
    pairs = pairs, null = null, covariance = covariance, traces = t(traces),
    weights = pairs$weights / sqrt(max(1, sum_of_squares(pairs$weights))),
    variances = variances / sum(variances), spectra = new.env(parent = emptyenv())
  ))
}

# The eigenvalues of a gene's pieces, with their `df` and `chromosome`. Few genes are asked for it.
gene_spectrum <- function(gene, scan) {
  key <- as.character(gene)
  if (is.null(scan$spectra[[key]])) {
    pieces <- scan$of_gene[[gene]]
    parts <- Map(piece_spectrum, scan$covariance[pieces], scan$chromosome[pieces])
    scan$spectra[[key]] <- joined_vectors(parts)
  }
  scan$spectra[[key]]
}

piece_spectrum <- function(covariance, chromosome) {
  values <- eigen(covariance, symmetric = TRUE, only.values = TRUE)$values
  values <- values[values > 1e-8]
  rest <- values[-seq_len(leading_eigenvalues)]
  last <- if (length(rest) > 0) sum(rest^3) / sum(rest^2)
  values <- utils::head(values, leading_eigenvalues)
  df <- c(rep(1, length(values)), sum(rest^2) / last^2)
  list(values = c(values, last), df = df, chromosome = rep(chromosome, length(df)))
}

# The first bound on log p, for a sum that is `excess` over its mean. A chi-square with the same
# three moments has a lighter tail than the mixture.
rough_gene_tail <- function(excess, squares, cubes) {
  df <- squares^3 / cubes^2
  chisq <- df + pmax(excess, 0) * squares / cubes
  log_p <- stats::pchisq(chisq, df, lower.tail = FALSE, log.p = TRUE)
  stats::pnorm(stats::qnorm(log_p, log.p = TRUE) - gene_margin, log.p = TRUE)
}

# The second bound: the tail of the mixture whose weights are products of the genes' eigenvalues.
gene_tail <- function(scan, genes, excess) {
  first <- gene_spectrum(genes[1], scan)
  second <- gene_spectrum(genes[2], scan)
  unlinked <- first$chromosome != rep(second$chromosome, each = length(first$df))
  weights <- tcrossprod(first$values, second$values)[unlinked]
  df <- tcrossprod(first$df, second$df)[unlinked]
  if (length(weights) == 0) 0 else mixture_tail(excess + sum(weights * df), weights, df)
}

# The `log_p` of two `genes`, which is never under gene_tail() of their sum less its mean, and their
# best pair of `snps`.
test_gene_pair <- function(scan, genes) {
  pieces <- scan$of_gene[genes]
  places <- lapply(pieces, function(own) unlist(scan$places[own]))
  chromosomes <- lapply(places, function(own) scan$chromosome[scan$piece[own]])
  scores <- pair_scores(scan$pairs, places[[1]], places[[2]]) *
    outer(chromosomes[[1]], chromosomes[[2]], "!=")
  means <- tcrossprod(scan$traces[pieces[[1]], 1], scan$traces[pieces[[2]], 1])
  expected <- sum(means[outer(scan$chromosome[pieces[[1]]], scan$chromosome[pieces[[2]]], "!=")])
  sums <- sum_over_samples(scan, unlist(places), unlist(chromosomes), scores)
  excess <- sum(scores^2) / scan$null$ratio - max(sums[["own"]], expected)

  # The scores' variance in the direction that they took: by the two genes' linkage apart, by the
  # samples' genotypes at both, and by their residuals too.
  apart <- sum(times_covariance(scan, pieces[[1]], scores) *
    t(times_covariance(scan, pieces[[2]], t(scores))))
  spread <- (2 * max(apart, sums[["by_variances"]]) + sums[["by_weights"]]) / 3 / max(apart, 1e-12)
  best <- arrayInd(which.max(abs(scores)), dim(scores))
  list(
    log_p = gene_tail(scan, genes, min(excess, excess / max(1, spread))),
    snps = scan$snps[c(places[[1]][best[1]], places[[2]][best[2]])]
  )
}

# A gene's covariance, which has a block for each piece, times a matrix with a row for each SNP.
times_covariance <- function(scan, pieces, values) {
  before <- scan$places[[pieces[1]]][1] - 1
  do.call(rbind, lapply(pieces, function(piece) {
    scan$covariance[[piece]] %*% values[scan$places[[piece]] - before, , drop = FALSE]
  }))
}

# See src/stats/set_pair.h.
sum_over_samples <- function(scan, places, chromosomes, scores) {
  pairs <- scan$pairs
  z <- pairs$z
  pair <- list(
    snps = z$snps[places], means = z$mean[places], scales = pairs$inverse_sd[places],
    loadings = t(pairs$loadings[places, , drop = FALSE]), base = pairs$base, scores = scores,
    weights = scan$weights, variances = scan$variances,
    chromosomes = match(chromosomes, unique(chromosomes)),
    chromosome_count = as.double(length(unique(chromosomes)))
  )
  sums <- rowSums(.Call(C_set_pair_sums, z$calls, z$samples, pair, z$settings$threads))
  stats::setNames(sums, c("own", "by_weights", "by_variances"))
}

# Which of some `pairs` of genes have main effects so strong that they need the trait's other scale
# too. Each gene's strongest SNP decides.
genes_can_bend <- function(x, scan, pairs) {
  null <- scan$null
  if (is.null(null$rescaled) || length(pairs$first) == 0) {
    return(logical(length(pairs$first)))
  }
  threads <- scan$pairs$z$settings$threads
  moved <- cbind(genetic_fit(null, threads), bending_spread(null$errors))
  effects <- rowSums(centred_product(scan$pairs$z, moved, by_snp = TRUE)^2) *
    scan$pairs$inverse_sd^2
  gene <- scan$gene[scan$piece]
  strongest <- scan$snps[order(gene, -effects)[!duplicated(gene)]]
  indices <- cbind(strongest[pairs$first], strongest[pairs$second])
  can_bend(x, indices, null, threads)
}

rescaled_gene_scan <- function(scan) {
  null <- c(scan$null$rescaled, ratio = max(1, scan$null$ratio))
  pairs <- weighted_pairs(scan$pairs$z, scan$pairs$base, pair_weights(null), pair_precisions(null))
  gene_scan(scan$pieces, pairs, null)
}

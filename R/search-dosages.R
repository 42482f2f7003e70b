# The scan of pairs of dosages, which takes the engine's place once the SNPs are laid out. The 8-bit
# product screens the pairs, and a quick test scores those that pass: see docs/product.md.

dosage_strip <- 240 # columns that stay in one unit of work
most_screened <- 4e6 # pairs at once
linked_r <- 0.1
least_predicted <- 0.002 # of a SNP's variance, by the covariates: less hardly moves a score
fewest_screened <- 4 # samples that can be expected to hold a pair's information
permuted_kept <- 200

scans_dosages <- function(question) uses_dosages(question$x, question$method)

# Whether the dosages of `snps` differ among the samples `used`.
dosages_vary <- function(x, snps, used) {
  z <- local_centred(x, snps, used, cpu_settings(1))
  drop(centred_product(z, matrix(1, length(used)), by_snp = TRUE, power = 2)) > 1e-6
}

# Readies `scan`, an environment, and gives the number of pairs. Each joins one of the first `rows`
# places to a later one that is past the first `skipped`. `samples` are from scanned_samples().
begin_dosage_scan <- function(scan, question, layout, samples, is_permuted) {
  space <- layout$space
  snps <- layout$snps$index
  places <- seq_along(snps)
  rows <- c(space[["with"]], space$owners, ncol(space$members), length(snps))[1]
  skipped <- c(space$with_only, space$not_added, 0)[1]
  ends <- cumsum(as.double(pmin(places - 1, rows) * (places > skipped)))
  strips <- (places - 1) %/% dosage_strip * dosage_strip
  tuples <- ends[length(ends)]
  list2env(envir = scan, list(
    question = question, samples = samples, is_permuted = is_permuted, rows = rows,
    snps = snps[order((places > rows) + (places > skipped), snps)],
    units = replace(c(0, ends)[strips + 1] / max(1, tuples) * plan_units, places <= skipped, NA),
    floor = if (is_permuted) scan_score_at(log(permuted_kept / tuples)) else scan_floor(question),
    model = NULL, found = list()
  ))
  keep_dosage_hits(scan, pair_hits(integer(), integer(), double()))
  tuples
}

pair_hits <- function(first, second, score) {
  unknown <- NA * score
  list(
    indices = list(first, second), n = as.integer(unknown), g = unknown, gain = unknown,
    score = score
  )
}

# A MomentModel (src/stats/moments.h). The classic tests ignore skew.
moment_model <- function(scan) {
  samples <- scan$samples
  used <- which(!is.na(samples$groups))
  if (is.null(samples$values)) {
    case <- samples$groups[used] == 1
    risks <- if (is.null(samples$risk)) rep(mean(case), length(used)) else samples$risk[used]
    variances <- risks * (1 - risks)
    model <- list(residuals = case - risks, variances = variances, risks = risks)
    skews <- variances * (1 - 2 * risks)
  } else {
    values <- samples$values[used] - mean(samples$values[used])
    values <- values / max(sqrt(mean(values^2)), .Machine$double.xmin)
    weights <- if (is.null(samples$null)) rep(1, length(used)) else 1 / samples$null$sd
    weights <- weights / sqrt(mean(weights^2))
    model <- list(residuals = values * weights, variances = weights^2, risks = double())
    skews <- mean(values^3) * weights^3
  }
  is_classic <- scan$question$ranked_by == "score" && !scan$is_permuted
  size <- sum(model$variances)^2 / sum(model$variances^2)
  skewness <- abs(sum(skews)) / sum(model$variances)^1.5 * sqrt(size)
  c(model, list(
    used = used, calls = calls_of(scan$question$x, used), is_classic = is_classic, size = size,
    skewness = skewness, skews = if (is_classic || skewness < 0.05) double() else skews
  ))
}

score_moments <- function(scan, first, second) {
  settings <- scan$settings
  .Call(C_score_dosage_pairs, scan$model, rbind(first, second), settings, settings$threads)
}

# The `base` of the covariates, and the `loadings` on it of the SNPs of `z`. Those are 0 unless the
# final test fits the SNP's products with the covariates.
predicted_dosages <- function(x, z, null, squares) {
  base <- if (length(null$base) > z$samples) null$base else matrix(0, z$samples, 0)
  loadings <- matrix(0, length(z$snps), ncol(base))
  if (ncol(base) > 0) {
    fitted <- covariate_loadings(x, z$snps, null, "product", z$settings$threads)
    places <- which(colSums(matrix(fitted^2, ncol = length(z$snps))) > 0)
    loadings[places, ] <- centred_product(centred_part(z, places), base, by_snp = TRUE)
  }
  loadings <- loadings * (rowSums(loadings^2) > least_predicted * squares)
  is_used <- colSums(loadings^2) > 0
  list(base = base[, is_used, drop = FALSE], loadings = loadings[, is_used, drop = FALSE])
}

# The product's `pairs`, of the SNPs less what is `predicted` in the `rows` of its base.
less_predicted <- function(pairs, predicted, rows = TRUE) {
  base <- predicted$base[rows, , drop = FALSE]
  if (ncol(base) == 0) {
    return(pairs)
  }
  loadings <- predicted$loadings
  own <- centred_product(pairs$z, base * pairs$weights, by_snp = TRUE) -
    loadings %*% crossprod(base * pairs$weights, base) / 2
  replace(pairs, c("row_terms", "column_terms", "scales"), list(
    column_unit * cbind(own, loadings), cbind(loadings, own), pairs$scales / sqrt(predicted$left)
  ))
}

# Sets the `model`, the `screen` for pairs that interact, that for pairs in `linkage`, and each
# SNP's `rarity`: its kurtosis, and twice that where Keller's terms double the lower ones.
open_dosage_screens <- function(scan) {
  x <- scan$question$x
  model <- moment_model(scan)
  samples <- length(model$used)
  open <- function(old, used, errors) {
    release_held(old$z$held)
    null <- list(used = used, base = matrix(1 / sqrt(length(used)), length(used)), sd = 1)
    local_pairs(x, scan$snps, c(null, list(errors = errors)), scan$settings, scan$frame)
  }
  screen <- open(scan$screen, model$used, model$residuals)
  squares <- samples / screen$inverse_sd^2
  predicted <- predicted_dosages(x, screen$z, scan$samples$null, squares)
  explained <- rowSums(predicted$loadings^2)
  predicted$left <- pmax(1e-4, 1 - explained / squares)
  loadings <- matrix(0, ncol(predicted$base), ncol(x))
  loadings[, scan$snps] <- t(predicted$loadings)
  scan$model <- c(model, list(
    centres = replace(double(ncol(x)), scan$snps, screen$z$mean), base = predicted$base,
    loadings = loadings
  ))
  # The screen's score can fall short of the test's if a SNP is rare, hardly varies, varies in only
  # some ancestries, or has a strong effect of its own. So each SNP's scores are raised by as much.
  own <- score_moments(scan, scan$snps, scan$snps)
  scan$rarity <- pmax(1, own[2, ], na.rm = TRUE) * (1 + (explained > 0))
  rare <- own[2, ] * (0.6 + 0.35 * model$skewness) / sqrt(model$size)
  uneven <- 0.25 * explained / samples / pmax(1e-4, 1 - abs(screen$z$mean - 1))^2
  effect <- sqrt(pmax(0, own[3, ] - 10) / samples)
  slack <- (1 + rare + uneven + (0.02 * screen$inverse_sd)^2) / pmax(0.01, 1 - 2 * effect)
  screen$scales <- screen$scales * pmin(slack, 100, na.rm = TRUE)
  scan$screen <- less_predicted(screen, predicted)
  few <- round(seq(1, samples, length.out = min(samples, max(2048, samples / 8))))
  linkage <- open(scan$linkage, model$used[few], rep(1, length(few)))
  scan$linkage <- less_predicted(linkage, predicted, few)
  scan$line <- genome_line(scan$question, scan$snps)
}

# As pairs_above(), for those whose information lies in a few samples.
sparse_pairs <- function(scan, rows, columns) {
  rarest <- rows[order(-scan$rarity[rows])]
  size <- min(scan$model$size, 4 * sum(scan$model$variances))
  counts <- findInterval(-size / fewest_screened / scan$rarity[columns], -scan$rarity[rarest])
  if (sum(as.double(counts)) <= most_screened) {
    pairs <- list(row = rarest[sequence(counts)], column = rep(columns, counts))
    lapply(pairs, `[`, pairs$row < pairs$column)
  }
}

run_dosage_scan <- function(scan, tick, from, to) {
  columns <- which(scan$units >= from & (scan$units < to | to == plan_units))
  if (length(columns) > 0 && is.null(scan$model)) open_dosage_screens(scan)
  shape <- if (length(columns) > 0) block_shape(scan$screen)
  for (others in split(columns, (seq_along(columns) - 1) %/% shape[2])) {
    rows <- seq_len(min(scan$rows, max(others) - 1))
    for (own in split(rows, (rows - 1) %/% shape[1])) scan_dosage_block(scan, own, others, tick)
  }
}

scan_dosage_block <- function(scan, rows, columns, tick) {
  above <- function(pairs, bar) pairs_above(pairs, rows, columns, bar, most = most_screened)
  passed <- list(above(scan$screen, max(-0.5, scan$floor)))
  # The screen says little of a pair that is linked or sparse, whose lower terms nearly determine
  # its product.
  if (scan$floor > 0) {
    linked <- above(scan$linkage, max(9, linked_r^2 * scan$linkage$z$samples))
    passed <- c(passed, list(linked, sparse_pairs(scan, rows, columns)))
  }
  if (any(lengths(passed) == 0)) {
    halves <- split(columns, seq_along(columns) > length(columns) / 2)
    return(lapply(halves, scan_dosage_block, scan = scan, rows = rows, tick = tick))
  }
  row <- unlist(lapply(passed, `[[`, "row"))
  column <- unlist(lapply(passed, `[[`, "column"))
  is_allowed <- abs(scan$line$at[row] - scan$line$at[column]) >= scan$line$apart
  taken <- which(is_allowed & !duplicated(row * as.double(length(scan$snps)) + column))
  first <- pmin(scan$snps[row[taken]], scan$snps[column[taken]])
  second <- pmax(scan$snps[row[taken]], scan$snps[column[taken]])
  keep_dosage_hits(scan, pair_hits(first, second, score_moments(scan, first, second)[1, ]))
  tick(sum(as.double(pmax(0, pmin(columns - rows[1], length(rows))))))
}

# Merging waits until the new hits are as many as those kept.
keep_dosage_hits <- function(scan, hits) {
  if (identical(scan$question$kind, "partners") && !scan$is_permuted) {
    owner <- unlist(hits$indices)
    owned <- which(is_among(owner, scan$question$snps))
    hits <- c(hit_rows(hits, rep(seq_along(hits$n), 2)[owned]), list(owner = owner[owned]))
    hits$rank <- hits$owner
  } else {
    hits <- hit_rows(hits, which(hits$score >= scan$floor))
  }
  scan$found <- c(scan$found, list(hits))
  sizes <- lengths(lapply(scan$found, `[[`, "n"))
  if (sum(sizes) > 2 * sizes[1] + 1e5) scan$found <- list(merged_dosage_hits(scan))
}

merged_dosage_hits <- function(scan) {
  hits <- joined_vectors(lapply(scan$found, `[`, -1))
  hits <- c(list(indices = joined_vectors(lapply(scan$found, `[[`, "indices"))), hits)
  if (scan$is_permuted) all_tuples_search$merge(hits, Inf) else
    search_kind(scan$question)$merge(hits, kept_count(scan$question))
}

kept_by_dosage_scan <- function(scan) {
  hits <- merged_dosage_hits(scan)
  if (!scan$is_permuted || length(hits$n) == 0) {
    return(hits)
  }
  # A permutation's best is by the test itself. It counts only up to a little over the quick score,
  # so that few need testing, and any division of the work gives the same.
  x <- scan$question$x
  model <- scan$model
  y <- if (length(model$risks) > 0) model$residuals > 0 else model$residuals
  settings <- cpu_settings(scan$settings$threads)
  null <- fit_null(x, y, model$used, scan$screen$base, "none", settings, select = FALSE)
  most <- (sqrt(hits$score) + 0.5)^2
  best <- 0
  for (rows in split(seq_along(most), (seq_along(most) - 1) %/% 16)) {
    if (most[rows[1]] <= best) break
    pairs <- hit_matrix(hits)[rows, , drop = FALSE]
    tests <- score_tuples(x, pairs, null, "product", settings$threads)
    best <- max(best, pmin(most[rows], scan_score_at(tests$log_p)), na.rm = TRUE)
  }
  list(score = best)
}

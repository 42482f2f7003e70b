# The law of a SNP's sum where it has no epistasis. docs/sums.md has the method.
#
# With U the weights times the SNP, and K the samples' products over its partners, the sum's excess
# is U'KU without K's diagonal. Some of the samples show what K is like. It is symmetric, so
# crossed() multiplies by it, twice as fast as the reference BLAS. combined() is on threads.

linkage_samples <- 1024
leading_count <- 12
own_law_from <- 2 # the z from which a SNP's own carriers decide its law
most_own_laws <- 2000

# `z`, `share` and `log_p` of the `rows` of `found`. The `controls` are rows too, which show what is
# `typical`, unless that is given.
marginal_tests <- function(opened, found, rows, controls, typical = NULL) {
  linkage <- partner_linkage(opened)
  matrix_of <- linkage$matrix_of[opened$focal]
  # Where a trait's extremes were typed more fully, large weights go with large rows of K.
  size <- pmax(found$size, found$variance)
  law <- list(
    size = size, variance = 2 * size^2 * linkage$square[matrix_of], cubes = 0 * size,
    fourths = 0 * size, weights = outer(size, linkage$values / length(linkage$rows))
  )
  z_by <- function(law, rows) found$excess[rows] / sqrt(law$variance[rows])
  if (is.null(typical)) {
    typical <- typical_z(opened, z_by(law, controls), controls)
    if (typical$centre != 0 || typical$scale != 1) {
      own <- with_own_laws(law, opened, linkage, controls, found, with_weights = FALSE)
      typical <- typical_z(opened, z_by(own, controls), controls)
    }
  }
  z <- (z_by(law, rows) - typical$centre) / typical$scale
  best <- rows[utils::head(order(-z), min(most_own_laws, sum(z > own_law_from)))]
  law <- with_own_laws(law, opened, linkage, best, found)
  z <- (z_by(law, rows) - typical$centre) / typical$scale

  square <- linkage$square[matrix_of[rows]]
  half <- law$variance[rows] / 2
  # The leading eigenvalues are of all partners, and a SNP's own chromosome has its share of them.
  weights <- law$weights[rows, , drop = FALSE] * (square / linkage$whole_square)^(1 / 3)
  weights <- weights * pmin(1, sqrt(0.95 * half / rowSums(weights^2)))
  rest <- half - rowSums(weights^2)
  weight <- linkage$rest_weight * law$size[rows] + law$cubes[rows] / rest
  weight <- sqrt(weight^2 + law$fourths[rows] / rest)
  excess <- z * sqrt(2 * half)
  list(
    z = z, typical = typical,
    share = excess * typical$scale * found$n_partners[rows] / square / opened$pairs$z$samples,
    log_p = mixture_tail(
      excess + rowSums(weights) + rest / weight, cbind(weights, weight),
      cbind(1 + 0 * weights, rest / weight^2)
    )
  )
}

# Relatives shift and stretch every SNP's z alike. Hits are capped, so that they don't count.
typical_z <- function(opened, z, controls) {
  typical <- list(centre = 0, scale = 1)
  snps <- opened$pairs$z$snps[controls]
  loci <- if (length(snps) >= fewest_loci) effective_snps(opened$question$x, snps) else 0
  if (loci < fewest_loci) {
    return(typical)
  }
  z <- pmin(z, stats::median(z) + 5 * max(stats::mad(z), 0.5))
  spread <- stats::sd(z)
  error <- stats::sd((z - mean(z))^2) / (2 * spread * sqrt(loci))
  is_mixed <- !is.null(opened$null$heritability)
  if (is_mixed || mean(z) > 3 * sqrt(2 / loci)) typical$centre <- mean(z)
  if (is_mixed || spread > 1 + 3 * error) typical$scale <- spread + error
  typical
}

# A SNP's carriers may be of one ancestry or one family, whose linkage isn't that of all. And where
# few samples carry the sum, the skew and the kurtosis of K's entries matter: they add
# to the sums of the weights' `cubes` and `fourths`.
with_own_laws <- function(law, opened, linkage, rows, found, with_weights = TRUE) {
  if (length(rows) == 0) {
    return(law)
  }
  pairs <- opened$pairs
  null <- opened$null
  threads <- pairs$z$settings$threads
  sampled <- linkage$rows
  z <- t(sampled_centred(linkage$among, pairs$z, rows)) -
    tcrossprod(pairs$base[sampled, , drop = FALSE], pairs$loadings[rows, , drop = FALSE])
  u <- z^2 * pair_precisions(null)[sampled] + 1e-12
  u <- u / rep(colSums(u), each = nrow(u))
  matrix_of <- linkage$matrix_of[rows]
  usual <- own <- norm <- linkage$square[matrix_of]
  for (which in unique(matrix_of)) {
    some <- u[, matrix_of == which, drop = FALSE]
    squares <- linkage$squares[[which]]
    own[matrix_of == which] <- colSums(some * combined(squares, some, threads))
    norm[matrix_of == which] <- crossprod(some, attr(squares, "norms"))
  }
  # The squares already allow for the carriers' `norm`, but not for their weights.
  law$size[rows] <- sizes <- pmax(found$size[rows], found$variance[rows] / norm)
  unevenness <- colSums(u^2)
  own <- own / (1 - unevenness)
  # A few carriers among some of the samples may raise the variance, but can hardly lower it.
  trust <- 1 / (1 + 200 * unevenness^2 * (1 - (length(sampled) / length(null$used))^2))
  square <- pmax(own, trust * own + (1 - trust) * usual)

  powers <- weighted_powers(opened$question$x, pairs, rows, null$used)
  lone <- pmin(powers$fourth / powers$second^2, 0.9)
  law$variance[rows] <- 2 * square * sizes^2 * (1 - lone)
  skew <- pmax(0, powers$third^2 - powers$sixth) / powers$second^3
  law$cubes[rows] <- skew * max(0, linkage$cube) / 2 * sizes^3
  kurtosis <- pmax(0, powers$fourth^2 - powers$eighth) / powers$second^4
  law$fourths[rows] <- kurtosis * max(0, linkage$fourth) / 6 * sizes^4
  if (!with_weights) {
    return(law)
  }
  roots <- linkage$vectors * rep(sqrt(linkage$values), each = nrow(u))
  law$weights[rows, ] <- sizes * t(vapply(seq_along(rows), function(i) {
    pmax(0, eigen(crossprod(roots * sqrt(u[, i])), symmetric = TRUE, only.values = TRUE)$values)
  }, linkage$values))
  law
}

# The sums of some powers of the weights times each SNP's centred calls.
weighted_powers <- function(x, pairs, rows, used) {
  powers <- c(second = 2, third = 3, fourth = 4, sixth = 6, eighth = 8)
  calls <- view_calls(x, pairs$z$snps[rows], used)
  raised <- outer(-most_weight:most_weight, powers, "^")[pairs$weights + most_weight + 1, ]
  sums <- call_sums(calls, raised, pairs$z$settings$threads)
  centred <- outer(c(2, 0, 1, 0), pairs$z$mean[rows], "-") * c(1, 0, 1, 1)
  Map(function(power, row) colSums(sums[1 + row, , ] * centred^power) + 1e-12, powers, 1:5)
}

# A row for each SNP. `among` has the list's SNPs in some of the samples.
sampled_centred <- function(among, z, places) {
  values <- t(unpack_dosages(among, places)) - z$mean[places]
  if (anyNA(values)) replace(values, is.na(values), 0) else values
}

# K among some `rows` of the samples. A place in the list has the partners of the `matrix_of` it,
# for which there are the entries' `squares` and their mean `square`. The rest is of all partners.
# Traits of the same samples and covariates share it.
partner_linkage <- function(opened) {
  of <- opened$null[c("used", "base")]
  latest_of(opened$question$shared, "partners", of, measure_linkage(opened))
}

measure_linkage <- function(opened) {
  pairs <- opened$pairs
  samples <- seq_len(pairs$z$samples)
  # Scattered, since even steps would never meet two neighbours, who are often siblings.
  rows <- sort(utils::head(order((samples^2 %% 16777259 * 0.6180339887) %% 1), linkage_samples))
  basis <- qr(pairs$base[rows, , drop = FALSE])
  basis <- qr.Q(basis)[, seq_len(basis$rank), drop = FALSE]
  scale <- (1 - ncol(pairs$base) / length(samples)) / (1 - ncol(basis) / length(rows))
  groups <- opened$groups[opened$partners]
  # A chromosome with few of the partners hardly changes K.
  large <- which(tabulate(groups) >= length(groups) / 50)
  # Picking these samples out reads most of each row, so it is done once, and on threads.
  threads <- pairs$z$settings$threads
  among <- opened$question$x[I(opened$null$used[rows]), I(pairs$z$snps)]
  if (!has_dosages(among)) among$calls <- copy_calls(among, threads = threads)
  parts <- lapply(split(opened$partners, match(groups, large, 0)), function(places) {
    sample_products(among, pairs, places) * scale
  })
  whole <- Reduce(`+`, parts)
  squares <- lapply(c(list(0), parts[names(parts) != "0"]), function(own) {
    between_samples(whole - own, basis, threads)^2
  })
  whole <- between_samples(whole, basis, threads)
  entries <- length(rows) * (length(rows) - 1)
  square <- vapply(squares, sum, 0, USE.NAMES = FALSE) / entries
  c(leading_spectrum(whole, threads), list(
    rows = rows, among = among, matrix_of = match(opened$groups, large, 0) + 1, squares = squares,
    square = square, whole_square = square[1], cube = sum(whole * squares[[1]]) / entries,
    fourth = sum(squares[[1]]^2) / entries - 3 * square[1]^2
  ))
}

# Of the scaled SNPs at `places`, before the covariates are taken out. On the CPU, relate() would
# use R's BLAS, and the reference one would take longer than the scan.
sample_products <- function(among, pairs, places) {
  z <- pairs$z
  if (!is.null(z$held) && !has_dosages(among)) {
    centred <- outer(c(2, 0, 1, 0), z$mean[places], "-") * c(1, 0, 1, 1)
    scores <- centred * rep(pairs$inverse_sd[places], each = 4)
    scaled <- list(snps = places, scores = scores, incomplete = FALSE)
    return(relate(among, scaled, z$settings, identity) * length(places))
  }
  Reduce(function(total, block) {
    some <- local_centred(among, block, seq_len(nrow(among)), cpu_settings(z$settings$threads))
    some$mean <- z$mean[block]
    total + centred_product(some, sampled_centred(among, z, block) * pairs$inverse_sd[block]^2)
  }, split(places, seq_along(places) %/% 4096L), 0)
}

# Takes the covariates out of the products, puts back what that takes from each on average, and
# leaves out the diagonal. That is the attribute `norms`, with a mean of 1.
between_samples <- function(products, basis, threads) {
  across <- combined(products, basis, threads)
  within <- crossprod(basis, across)
  level <- (sum(diag(products)) - sum(diag(within))) / (nrow(basis) - ncol(basis))
  across <- across - basis %*% (within + diag(level, ncol(basis))) / 2
  products <- products - combined(list(across, basis), t(cbind(basis, across)), threads)
  diagonal <- diagonal_places(nrow(products))
  norms <- pmax(products[diagonal], 1e-9)
  attr(products, "norms") <- norms / mean(norms)
  products[diagonal] <- 0
  products
}

# The largest `values` and their `vectors`, by a block Krylov space, and one `rest_weight` that
# gives the other eigenvalues their sum of cubes. Some of the rows show that sum well enough.
leading_spectrum <- function(products, threads) {
  count <- min(leading_count, nrow(products))
  block <- space <- .Call(C_random_signs, nrow(products), count + 4)
  for (step in 1:7) space <- cbind(space, block <- qr.Q(qr(crossed(products, block))))
  space <- qr.Q(qr(space))
  found <- eigen(crossprod(space, crossed(products, space)), symmetric = TRUE)
  values <- pmax(found$values[seq_len(count)], 0)
  vectors <- space %*% found$vectors[, seq_len(count)]
  rest <- products - vectors %*% (values * t(vectors))
  some <- rest[, seq(1, ncol(rest), 4)]
  weight <- sum(some * combined(rest, some, threads)) / sum(some^2) / nrow(rest)
  list(values = values, vectors = vectors, rest_weight = max(1, weight, na.rm = TRUE))
}

# Relatives. A kinship is a `matrix` among the samples that are `known`, or else the `genotypes`
# that stand for one too large to make.

# The eigendecomposition takes time as the cube of this, and several matrices of its square.
max_kinship_samples <- 10000
max_cached_values <- 2^27
slow_kinship_samples <- 3000

own_kinship <- function(x, settings, most = slow_kinship_samples) {
  if (nrow(x) > most) {
    return(list(genotypes = x, known = rep(TRUE, nrow(x))))
  }
  related <- relationship_matrix(
    x,
    backend = settings$backend, device = settings$devices[1], threads = settings$threads,
    progress = settings$progress
  )
  usual <- mean(diag(related), na.rm = TRUE)
  if (!isTRUE(usual > 0)) abort("No SNP varies, so there is no kinship.")
  # Samples with no called SNP in common count as unrelated.
  diag(related)[is.na(diag(related))] <- usual
  resolve_kinship(x, replace(related, is.na(related), 0))
}

# For a model that takes one unasked, which mustn't wait for a large decomposition.
unasked_kinship <- function(x, settings) suppressMessages(own_kinship(x, settings, most = 1000))

# Only a matrix allows generalised least squares.
is_generalised <- function(outcome) !is.null(outcome$kinship$matrix)

# The `heritability`, and as `solved` V^-1 times `y` less its fit by the orthonormal `nuisance`.
solve_kinship <- function(kinship, used, nuisance, y, settings) {
  if (!is.null(kinship$matrix)) fit_mixed_model(y, nuisance, kinship_spectrum(kinship, used)) else
    solve_mixed(kinship$genotypes, which(used), nuisance, y, settings)
}

take_kinship <- function(stored, x, rows) {
  if (identical(rows, seq_along(stored$known))) {
    return(stored)
  }
  known <- stored$known[rows] %in% TRUE
  if (is.null(stored$matrix)) {
    return(list(genotypes = x, known = known))
  }
  among <- cumsum(stored$known)[rows[known]]
  list(matrix = stored$matrix[among, among, drop = FALSE], known = known)
}

check_kinship_size <- function(samples) {
  if (samples > max_kinship_samples) {
    abort_limit(
      "A matrix as `kinship` takes at most ", count_of(max_kinship_samples, "sample"),
      ", and this has ", big_number(samples), ". Give `kinship = TRUE`, which needs none unless ",
      "`classic`."
    )
  }
  samples
}

with_kinship <- function(used, known, ids) {
  lost <- used & !known
  if (any(lost)) {
    warn(
      "`kinship` lacks ", count_of(sum(lost), "sample"), " of the ", big_number(sum(used)),
      " with a phenotype, which can't be used: ", some_of(ids[lost]), "."
    )
  }
  used & known
}

# The eigendecomposition among the samples `used`. Those of the latest kinship are kept, since a
# search's traits and each of the tests that follow would otherwise repeat them.
kinship_spectrum <- function(kinship, used) {
  if (!identical(process$kinship$matrix, kinship$matrix)) {
    process$kinship <- list(matrix = kinship$matrix, spectra = list())
  }
  among <- used[kinship$known]
  spectra <- process$kinship$spectra
  spectrum <- Find(function(cached) identical(cached$among, among), spectra)
  if (is.null(spectrum)) {
    spectrum <- c(scaled_spectrum(kinship$matrix[among, among]), list(among = among))
    room <- max(1, max_cached_values %/% length(kinship$matrix))
    process$kinship$spectra <- utils::head(c(list(spectrum), spectra), room)
  }
  spectrum
}

# Scaled to a mean diagonal of 1.
scaled_spectrum <- function(related) {
  if (nrow(related) > slow_kinship_samples) {
    message(
      "Decomposing the kinship of ", count_of(nrow(related), "sample"), ", which can't be ",
      "interrupted. It takes many minutes unless R uses a fast BLAS, such as OpenBLAS."
    )
  }
  decomposition <- eigen(related, symmetric = TRUE)
  values <- decomposition$values
  # Missing calls make a few of a relationship matrix's eigenvalues slightly negative.
  if (-sum(values[values < 0]) > 0.25 * sum(values)) {
    warn(
      "`kinship` is far from being a covariance matrix: many of its eigenvalues are negative, and ",
      "were taken as 0. Compute it by `relationship_matrix()`, from many well-called SNPs."
    )
  }
  list(values = pmax(values, 0) / abs(mean(values)), vectors = decomposition$vectors)
}

# REML, for a covariance V proportional to h2 K + (1 - h2) I. `solved` is V^-1 (y - fitted).
fit_mixed_model <- function(y, nuisance, spectrum) {
  rotated_y <- crossprod(spectrum$vectors, y)
  rotated_nuisance <- crossprod(spectrum$vectors, nuisance)
  fit_at <- function(heritability) {
    scales <- mixed_scales(heritability, spectrum)
    decomposition <- qr(rotated_nuisance / scales)
    residuals <- qr.resid(decomposition, rotated_y / scales)
    log_determinant <- 2 * sum(log(scales), log(abs(diag(decomposition$qr))))
    deviance <- (length(y) - ncol(nuisance)) * log(sum(residuals^2)) + log_determinant
    list(scales = scales, residuals = residuals, deviance = deviance)
  }
  heritability <- stats::optimize(function(h2) fit_at(h2)$deviance, c(0, 0.99), tol = 1e-6)$minimum
  best <- fit_at(heritability)
  list(
    heritability = heritability,
    solved = drop(spectrum$vectors %*% (best$residuals / best$scales))
  )
}

mixed_scales <- function(h2, spectrum) sqrt(h2 * spectrum$values + 1 - h2)

# V^-1, which is as large as the kinship, so that only the latest is kept.
trait_precision <- function(trait, kinship) {
  spectrum <- kinship_spectrum(kinship, trait$used)
  key <- list(trait$heritability, trait$used)
  if (!identical(process$kinship$precision_of, key)) {
    scales <- rep(mixed_scales(trait$heritability, spectrum), each = sum(trait$used))
    precision <- tcrossprod(spectrum$vectors / scales)
    process$kinship[c("precision", "precision_of")] <- list(precision, key)
  }
  process$kinship[["precision"]]
}

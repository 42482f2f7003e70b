# Puts covariates and tuples into the forms that the models take.

# Columns have a row for each sample. They are a matrix, a vector, or a list of those.
as_columns <- function(columns) if (is.list(columns)) columns else list(columns)

# As crossprod(left, weights * right), but on threads.
crossed <- function(left, right = NULL, threads = 1L, weights = NULL) {
  left <- as_columns(left)
  .Call(C_column_products, left, if (is.null(right)) left else as_columns(right), weights, threads)
}

# As `%*%`, or each row's sum of the `squares` of that.
combined <- function(columns, coefficients, threads = 1L, squares = FALSE) {
  .Call(C_column_combinations, as_columns(columns), coefficients, squares, threads)
}

# The part of a vector, or of each column of a matrix, that lies in an orthonormal `base`.
part_in <- function(base, values, threads) {
  products <- crossed(base, values, threads)
  combined(base, if (is.matrix(values)) products else c(products), threads)
}

# Cholesky's `factor` of the columns that are `kept`, each over its one of the `scales`. Those are
# the roots of the `squares`, and a column with under 1e-10 of its own left is left out.
kept_factor <- function(gram, squares = diag(gram)) {
  scales <- sqrt(pmax(squares, 1e-12))
  factor <- suppressWarnings(chol(gram / tcrossprod(scales), pivot = TRUE, tol = 1e-10))
  kept <- which(diag(factor)[seq_len(attr(factor, "rank"))] > 1e-5)
  list(factor = factor, kept = attr(factor, "pivot")[kept], scales = scales)
}

# Orthonormal columns that span what the covariates add to the strata, which are numbered from 1
# with none empty. The attribute `redundant` indexes the covariates that add nothing.
covariate_basis <- function(covariates, stratum) {
  # The first row goes first, so that a constant becomes exactly 0 and a date keeps its precision.
  shifted <- less_by_column(covariates, covariates[1, ])
  basis <- centre_in_strata(shifted, stratum)
  gram <- crossed(basis)
  varying <- which(diag(gram) > 1e-20 * diag(crossed(shifted)))
  if (length(varying) < ncol(basis)) basis <- basis[, varying, drop = FALSE]
  if (length(varying) > 0) {
    root <- triangle_of(basis, gram[varying, varying, drop = FALSE])
    kept <- root$kept
    # Unlike qr.Q(), this gives samples with equal covariates equal rows, which keeps ties.
    inverse <- matrix(0, length(varying), length(kept))
    inverse[kept, ] <- backsolve(root$factor, diag(length(kept)), length(kept))
    basis <- combined(basis, inverse)
    varying <- varying[kept]
  }
  attr(basis, "redundant") <- setdiff(seq_len(ncol(covariates)), varying)
  basis
}

# The R of a QR decomposition. Cholesky's is quicker, but loses digits on nearly collinear columns.
triangle_of <- function(columns, gram) {
  if (min(diag(gram)) > 1e-200 && rcond(stats::cov2cor(gram)) > 1e-3) {
    return(list(factor = chol(gram), kept = seq_len(ncol(gram))))
  }
  decomposition <- qr(columns)
  list(factor = qr.R(decomposition), kept = decomposition$pivot[seq_len(decomposition$rank)])
}

kept_rows <- function(values, used) if (all(used)) values else values[used, , drop = FALSE]

less_by_column <- function(values, less) {
  storage.mode(values) <- "double"
  combined(list(values, rep(1, nrow(values))), rbind(diag(1, ncol(values)), -less))
}

centre_in_strata <- function(values, stratum) {
  if (max(stratum) == 1) {
    return(less_by_column(values, colMeans(values)))
  }
  values - unname(rowsum(values, stratum) / tabulate(stratum))[stratum, , drop = FALSE]
}

# The rows of `values` as columns, with zeros for the samples that aren't `used`.
sample_columns <- function(values, used) spread_columns(t(values), used)

spread_columns <- function(values, used) {
  if (all(used)) {
    return(values)
  }
  columns <- matrix(0, nrow(values), length(used))
  columns[, used] <- values
  columns
}

tuple_columns <- function(indices) matrix(as.integer(t(indices)), ncol(indices))

plain_relationship <- function(copies) {
  frequency <- colMeans(copies, na.rm = TRUE) / 2
  scores <- scale(copies, 2 * frequency, sqrt(2 * frequency * (1 - frequency)))
  tcrossprod(replace(scores, is.na(scores), 0)) / tcrossprod(!is.na(copies))
}

expect_plain_relationships <- function(backend, shapes) {
  for (shape in shapes) {
    for (missing in c(0, 0.002, 0.4)) {
      copies <- random_copies(shape[1], shape[2], missing)
      related <- relationship_matrix(copies, backend = backend, threads = 2)
      testthat::expect_equal(related, plain_relationship(copies), tolerance = 1e-12)
      testthat::expect_identical(related, t(related))
    }
  }
}

test_that("the CPU's matrix equals its definition, across the edges of blocks", {
  set.seed(1)
  expect_plain_relationships("cpu", list(c(1, 1), c(2, 3), c(15, 127), c(16, 128), c(67, 257)))
})

test_that("the GPU's matrix equals its definition, across the edges of blocks", {
  skip_without_gpu()
  set.seed(2)
  expect_plain_relationships("cuda", list(c(1, 1), c(5, 2048), c(256, 2049), c(259, 4100)))
})

test_that("the GPU and the CPU agree on a subset of an untidy study", {
  skip_without_gpu()
  set.seed(3)
  x <- untidy_study(samples = 530, snps = 6000)
  relate <- function(...) suppressMessages(relationship_matrix(x, snps = -(100:300), ...))
  expect_equal(relate(backend = "cuda"), relate(backend = "cpu"), tolerance = 1e-12)
  expect_error(relate(backend = "cuda", device = 1000), "device")
  expect_equal(relate(backend = "cuda"), relate(backend = "cpu"), tolerance = 1e-12)
})

test_that("the matrix agrees with PLINK's, with missing calls, relatives and sex chromosomes", {
  set.seed(4)
  x <- untidy_study()
  # PLINK gives Inf where only the relatives vary.
  x <- x[, which(snp_info(x)$maf > 0 | seq_len(ncol(x)) <= 3)]
  prefix <- plink_on_genotypes(x, "--make-rel square")
  expect_message(related <- relationship_matrix(x, backend = "cpu"), "SNPs on X, Y or MT")
  expect_lt(max(abs(related - as.matrix(read.table(paste0(prefix, ".rel"))))), 1e-4)
})

test_that("components are the leading eigenvectors", {
  skip_if_not_installed("RSpectra")
  set.seed(5)
  x <- simulate_genotypes(300, 60, missing = 0.05)
  exact <- eigen(plain_relationship(as.matrix(x)[, 1:200]), symmetric = TRUE)
  for (k in c(1, 5, 58)) {
    pcs <- ancestry_pcs(x, k, snps = 1:200)
    expect_equal(attr(pcs, "eigenvalues"), exact$values[1:k])
    expect_equal(unname(abs(colSums(pcs * exact$vectors[, 1:k]))), rep(1, k))
    expect_true(all(apply(pcs, 2, max) >= -apply(pcs, 2, min)))
  }
  expect_identical(resolve_covariates(x[60:1, ], pcs)[, "PC2"], unname(pcs[60:1, 2]))
})

test_that("components without the matrix are the matrix's, on any kernel and on disk", {
  skip_if_not_installed("RSpectra")
  withr::local_seed(6)
  base <- runif(1500, 0.1, 0.9)
  people <- function(n) t(matrix(rbinom(n * 1500, 2, rbeta(1500, 9 * base, 9 - 9 * base)), 1500))
  copies <- rbind(people(150), people(90), people(30))
  for (missing in c(0, 0.02)) {
    copies[runif(length(copies)) < missing * rexp(270)] <- NA
    x <- as_genotypes(copies)
    exact <- eigen(plain_relationship(copies), symmetric = TRUE)
    pcs <- ancestry_pcs(x, 4, backend = "cpu")
    expect_equal(attr(pcs, "eigenvalues"), exact$values[1:4], tolerance = 1e-7 + missing / 100)
    expect_gt(min(abs(colSums(pcs * exact$vectors[, 1:4]))), 1 - 1e-6 - missing / 10)
  }
  on_disk <- read_genotypes(write_plink(x, withr::local_tempfile(fileext = ".bed")), on_disk = TRUE)
  withr::local_options(epituple.kernel = "portable")
  expect_identical(ancestry_pcs(on_disk, 4, backend = "cpu", threads = 2), pcs)
  sample_info(x) <- pcs[270:1, ]
  expect_identical(sample_info(x)$PC2, unname(pcs[, 2]))
})

test_that("a study of many more samples than SNPs has the same components", {
  skip_if_not_installed("RSpectra")
  withr::local_seed(8)
  base <- runif(210, 0.1, 0.9)
  people <- function(n) t(matrix(rbinom(n * 210, 2, rbeta(210, 9 * base, 9 - 9 * base)), 210))
  copies <- rbind(people(7000), people(3000), people(100))
  for (missing in c(0, 0.01)) {
    copies[runif(length(copies)) < missing * rexp(10100)] <- NA
    means <- colMeans(copies, na.rm = TRUE)
    z <- scale(copies, means, sqrt(means * (1 - means / 2)))
    called <- rowSums(!is.na(z))
    z <- replace(z, is.na(z), 0) * sqrt(210) / called
    pcs <- ancestry_pcs(as_genotypes(copies), 4, backend = "cpu")
    exact <- svd(z, 4, 0)
    expect_equal(attr(pcs, "eigenvalues"), exact$d[1:4]^2, tolerance = 1e-7 + missing / 100)
    expect_gt(min(abs(colSums(pcs * exact$u))), 1 - 1e-6 - missing / 100)
  }
})

test_that("components past the number of SNPs have eigenvalues of 0", {
  skip_if_not_installed("RSpectra")
  withr::local_seed(7)
  for (shape in list(c(3, 2, 2), c(40, 3, 6), c(300, 5, 10))) {
    copies <- rbind(0, 2, random_copies(shape[1] - 2, shape[2], 0))
    pcs <- ancestry_pcs(unname(copies), shape[3])
    exact <- eigen(plain_relationship(copies), symmetric = TRUE)$values[seq_len(shape[3])]
    expect_equal(attr(pcs, "eigenvalues"), exact, tolerance = 1e-6)
    expect_equal(unname(crossprod(pcs)), diag(shape[3]), tolerance = 1e-6)
  }
})

test_that("the first component separates the ancestries of for.exercise", {
  skip_if_not_installed("RSpectra")
  skip_if_not_installed("snpStats")
  data <- new.env()
  utils::data("for.exercise", package = "snpStats", envir = data)
  x <- as_genotypes(data$snps.10, map = data$snp.support)
  first <- ancestry_pcs(x, 1, snps = seq(1, ncol(x), by = 20))[, 1]
  spans <- unlist(tapply(first, data$subject.support$stratum, range))
  expect_true(spans[2] < spans[3] || spans[4] < spans[1])
})

test_that("what has no relationships is refused", {
  skip_if_not_installed("RSpectra")
  copies <- cbind(c(0, 1, 2, NA), c(1, 1, 0, NA))
  expect_identical(unname(which(is.nan(diag(relationship_matrix(copies))))), 4L)
  expect_error(ancestry_pcs(copies, 1), "such as sample4")
  expect_error(ancestry_pcs(copies, 4), "`k`")
  expect_error(relationship_matrix(copies, snps = integer()), "one autosomal SNP")
  expect_error(relationship_matrix(copies, device = -1), "`device`")
})

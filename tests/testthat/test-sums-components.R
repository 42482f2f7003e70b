# Unlinked SNPs on 5 chromosomes, with additive and epistatic effects and a covariate.
component_study <- function(samples, snps = 30, missing = 0) {
  copies <- matrix(rbinom(samples * snps, 2, 0.4), samples)
  z <- scale(copies)
  age <- rnorm(samples)
  half <- seq_len(snps / 2)
  genetic <- drop(z %*% rnorm(snps)) + 1.5 * rowSums(z[, half] * z[, -half])
  y <- age + genetic + rnorm(samples, sd = 5)
  copies[runif(length(copies)) < missing] <- NA
  chr <- rep(1:5, each = snps / 5)
  x <- as_genotypes(copies, map = data.frame(chr = chr, pos = seq_len(snps)))
  list(x = x, copies = copies, chr = chr, age = age, y = y)
}

shares_of <- function(study, ..., y = study$y) {
  variance_components(study$x, phenotype = y, covariates = study$age, transform = "none", ...)
}

test_that("REML finds the largest restricted likelihood, as optim() does", {
  withr::local_seed(1)
  study <- component_study(150)
  contrasts <- qr.Q(qr(cbind(1, study$age)), complete = TRUE)[, -(1:2)]
  related <- tcrossprod(contrasts) %*% relationship_matrix(study$x) %*% tcrossprod(contrasts)
  kernels <- lapply(list(related, related^2, diag(150)), function(kernel) {
    crossprod(contrasts, kernel %*% contrasts) / mean(diag(kernel))
  })
  y <- crossprod(contrasts, study$y) / sd(study$y)
  deviance <- function(variances) {
    factor <- chol(Reduce(`+`, Map(`*`, kernels, variances)))
    2 * sum(log(diag(factor))) + sum(backsolve(factor, y, transpose = TRUE)^2)
  }
  best <- function(free) {
    optim(rep(0.3, sum(free)), function(v) deviance(replace(double(3), free, v)),
      method = "L-BFGS-B", lower = 1e-6
    )
  }
  full <- best(rep(TRUE, 3))
  found <- shares_of(study)
  expect_identical(found$component, c("additive", "epistatic", "residual"))
  expect_equal(found$share, full$par / sum(full$par), tolerance = 0.005)
  ratios <- c(best(1:3 != 1)$value, best(1:3 != 2)$value) - full$value
  expect_equal(found$p_value, c(pchisq(ratios, 1, lower.tail = FALSE) / 2, NA), tolerance = 0.005)
  given <- shares_of(study, kinship = relationship_matrix(study$x))
  expect_equal(given$share, found$share)
})

test_that("wheat's yield has the known components", {
  markers <- read.csv(public_data("wheat", "markers.csv.xz"), row.names = 1)
  yields <- read.csv(public_data("wheat", "yields.csv"))
  x <- as_genotypes(as.matrix(markers), coding = c(0, 1))
  found <- variance_components(x, phenotype = yields$yield.1, transform = "none", progress = FALSE)
  expect_equal(found$share, c(0.322, 0.300, 0.383) / 1.005, tolerance = 0.003)
  expect_equal(qnorm(found$p_value[2])^2, 22.97, tolerance = 0.003)
})

test_that("the moments are Haseman and Elston's regression", {
  withr::local_seed(2)
  # All of 250 samples' rows are taken, and a quarter of 1,000's.
  for (samples in c(250, 1000)) {
    study <- component_study(samples, missing = 0.01)
    fit <- lm(study$y ~ study$age)
    z <- plain_standardised(study$copies, qr.Q(fit$qr))
    parts <- lapply(1:5, function(chr) tcrossprod(z[, study$chr == chr]))
    whole <- Reduce(`+`, parts)
    pairs <- upper.tri(whole)
    additive <- whole[pairs] / 30
    epistatic <- (whole^2 - Reduce(`+`, lapply(parts, `^`, 2)))[pairs] / (30 * 24)
    products <- tcrossprod(resid(fit) / sigma(fit))[pairs]
    plain <- lm.fit(cbind(additive, epistatic), products)$coefficients
    found <- shares_of(study, method = "moments")
    expect_lt(max(abs(found$share[1:2] - plain) / found$se[1:2]), 0.4)
    expect_equal(sum(found$share), 1)
  }
})

test_that("with no heritability, the moments' standard error is the regression's", {
  withr::local_seed(3)
  study <- component_study(250)
  errors <- replicate(3, shares_of(study, y = rnorm(250), method = "moments")$se)
  # An entry of a kernel that averages m terms has a variance of 1 / m.
  usual <- sqrt(c(30, 30 * 24 / 2) / choose(250, 2))
  expect_equal(apply(errors[1:2, ], 1, min), usual, tolerance = 0.2)
})

test_that("several traits, cases and the disk give what each does alone", {
  withr::local_seed(4)
  study <- component_study(120)
  traits <- data.frame(height = replace(study$y, 1:10, NA), ill = study$y > 0)
  path <- file.path(withr::local_tempdir(), "study.bed")
  write_plink(study$x, path)
  on_disk <- read_genotypes(path, on_disk = TRUE)
  for (method in c("reml", "moments")) {
    shares <- function(x, y) {
      suppressMessages(variance_components(x, phenotype = y, method = method))
    }
    both <- shares(on_disk, traits)
    expect_identical(both$trait, rep(names(traits), each = 3))
    height <- shares(study$x[-(1:10), ], study$y[-(1:10)])
    expect_equal(both$share, c(height$share, shares(study$x, traits$ill)$share))
  }
  skip_if_not_installed("ggplot2")
  expect_draws(plot(both))
  expect_setequal(drawn(plot(both), "GeomPointrange")$x, both$share)
})

test_that("a GPU gives the CPU's components", {
  skip_without_gpu()
  withr::local_seed(5)
  withr::local_options(epituple.gpu_products = 0)
  study <- component_study(3000, 200, missing = 0.01)
  expect_equal(c(shares_of(study, backend = "cuda")), c(shares_of(study, backend = "cpu")))
})

test_that("components that can't be estimated get an error that says why", {
  withr::local_seed(6)
  study <- component_study(60)
  expect_error(shares_of(study, snps = 1:6, method = "moments"), "all on chromosome 1.*reml")
  expect_error(shares_of(study, kinship = diag(60), method = "moments"), "`kinship` is a matrix")
  expect_error(variance_components(study$x[1:20, ], phenotype = study$y[1:20]), "has 20 samples")
  flat <- as_genotypes(matrix(1, 60, 4), map = data.frame(chr = 1:4, pos = 1))
  expect_error(variance_components(flat, phenotype = study$y), "differ|vary")
  expect_error(variance_components(flat, phenotype = study$y, method = "moments"), "SNPs that vary")
})

test_that("REML takes missing calls at their means, however many there are", {
  withr::local_seed(7)
  study <- component_study(150)
  copies <- replace(study$copies, runif(4500) < rep(c(0.1, 0.9), 2250), NA)
  mean <- colMeans(copies, na.rm = TRUE)
  z <- scale(copies, mean, sqrt(mean * (1 - mean / 2)))
  related <- tcrossprod(replace(z, is.na(z), 0)) / 30 +
    diag(rowMeans(is.na(z)) * mean(z^2, na.rm = TRUE))
  study$x <- as_genotypes(copies)
  expect_equal(shares_of(study)$share, shares_of(study, kinship = related)$share, tolerance = 1e-4)
})

test_that("selective genotyping doesn't pass for genetic variance", {
  withr::local_seed(8)
  study <- component_study(200)
  y <- rnorm(200)
  for (unknown in c(NA, 0.8)) {
    study$copies[abs(y) < 0.9, 11:30] <- unknown
    study$x <- as_genotypes(study$copies, map = data.frame(chr = study$chr, pos = 1:30))
    for (method in c("reml", "moments")) {
      expect_error(shares_of(study, y = y, method = method), "selective genotyping")
    }
    expect_gt(shares_of(study, y = y, snps = 1:10)$p_value[2], 0.01)
  }
})

test_that("ancestries that differ in their means don't pass for genetic variance", {
  withr::local_seed(9)
  group <- rbinom(300, 1, 0.25)
  copies <- replicate(200, rbinom(300, 2, runif(2, 0.2, 0.6)[group + 1]))
  x <- as_genotypes(copies, map = data.frame(chr = rep(1:10, each = 20), pos = 1:200))
  y <- 3 * group + rnorm(300)
  for (method in c("reml", "moments")) {
    found <- variance_components(x, phenotype = y, method = method)
    told <- variance_components(x, phenotype = y, covariates = group, method = method)
    expect_lt(max(abs(found$share - told$share) / told$se), 1)
    expect_output(print(found), "beside 1 ancestry component")
  }
  # The regression's interval is the usual one where its share is none that could be.
  plain <- variance_components(x, phenotype = y, method = "moments", classic = TRUE)
  expect_gt(plain$share[2], 1)
  expect_equal(plain$upper[2], plain$share[2] + 1.96 * plain$se[2], tolerance = 1e-4)
  expect_match(shares_finding(plain), sprintf("to %.2f)", plain$upper[2]), fixed = TRUE)
})

test_that("linkage isn't taken for ancestry, and shares far over 1 are refused", {
  withr::local_seed(10)
  study <- component_study(400, 200)
  linked <- study$copies[, c(1:200, rep(1, 40))]
  x <- as_genotypes(linked, map = data.frame(chr = c(study$chr, rep(1, 40)), pos = 1:240))
  shares <- function(y, ...) variance_components(x, phenotype = y, method = "moments", ...)
  expect_equal(shares(study$y)$share, shares(study$y, classic = TRUE)$share)
  expect_error(shares(linked[, 1] + rnorm(400, sd = 0.1)), "far more than all")
})

test_that("the moments keep the genetic variance that lies between ancestries", {
  withr::local_seed(11)
  group <- rep(1:6, each = 100)
  copies <- replicate(60, rbinom(600, 2, runif(6, 0.05, 0.95)[group]))
  x <- as_genotypes(copies, map = data.frame(chr = rep(1:6, each = 10), pos = 1:60))
  y <- as.data.frame(scale(copies) %*% matrix(rnorm(240, sd = sqrt(0.3 / 60)), 60) +
    rnorm(2400, sd = sqrt(0.7)))
  found <- variance_components(x, phenotype = y, method = "moments", transform = "none")
  expect_lt(abs(mean(found$share[found$component == "additive"]) - 0.3), 0.05)
})

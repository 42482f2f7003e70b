test_that("the mean is that of lm() and glm() with the SNPs taken in", {
  set.seed(1)
  copies <- drawn_copies(1500, runif(60, 0.2, 0.5))
  age <- rnorm(1500)
  effect <- 0.5 * age + 0.8 * copies[, 7] + 1.2 * (copies[, 55] == 1)
  y <- effect + rnorm(1500)
  null <- null_of(copies, y, age, "none")
  expect_setequal(null$strong, c(7, 55))
  g <- lapply(c(3, 7, 55), function(snp) factor(copies[, snp]))
  expect_equal(null$residual, unname(resid(lm(y ~ age + g[[2]] + g[[3]]))))

  case <- runif(1500) < plogis(effect - 2)
  null <- null_of(copies, case, age, condition = 3)
  expect_setequal(null$strong, c(3, 7, 55))
  textbook <- glm(case ~ age + g[[1]] + g[[2]] + g[[3]], binomial)
  expect_equal(null$risk, unname(fitted(textbook)), tolerance = 1e-4)
  expect_length(null_of(copies, case, age, select = FALSE)$strong, 0)
})

test_that("dozens of SNPs are taken in, with one of each linked group", {
  set.seed(2)
  copies <- drawn_copies(4000, runif(30, 0.3, 0.5))
  copies <- cbind(copies, replace(copies, runif(length(copies)) < 0.05, NA))
  null <- null_of(copies, drop(copies[, 1:30] %*% rep(0.4, 30)) + rnorm(4000), transform = "none")
  expect_equal(sort(null$strong %% 30), 0:29)
  expect_equal(sd(null$residual), 1, tolerance = 0.1)
})

test_that("ranks recover the scale on which effects add", {
  set.seed(3)
  copies <- drawn_copies(3000, c(0.2, 0.3))
  latent <- 2 * copies[, 1] + rnorm(3000)
  null <- null_of(copies, exp(latent))
  expect_gt(cor(null$residual, latent - 2 * copies[, 1]), 0.995)
  expect_equal(null$scanned, null_of(copies, latent)$scanned)
  plain <- null_of(copies, latent, select = FALSE)
  expect_equal(plain$residual, qnorm((rank(latent) - 0.5) / 3000), tolerance = 0.005)
})

test_that("each sample gets the variance of its covariates", {
  set.seed(4)
  group <- rep(0:1, 2000)
  null <- null_of(drawn_copies(4000, 0.3), rnorm(4000) * (1 + group), group, "none")
  expect_equal(null$sd, 1 + group, tolerance = 0.05)
})

test_that("a phenotype that doesn't vary has no tests", {
  set.seed(5)
  copies <- drawn_copies(100, c(0.3, 0.4))
  for (y in list(rep(TRUE, 100), rep(2.5, 100))) {
    expect_identical(scores_of(copies, 1:2, null_of(copies, y))$log_p, NA_real_)
  }
})

test_that("the scan is of neither a curve in the covariates nor a SNP's slope on them", {
  set.seed(6)
  copies <- drawn_copies(3000, rep(0.3, 5))
  ancestry <- runif(3000, -1, 1)
  curve <- ancestry^2
  slope <- (copies[, 1] - 0.6) * ancestry
  effect <- 2 * curve + copies[, 1] + slope
  trait <- null_of(copies, effect + rnorm(3000), ancestry, "none")
  case <- runif(3000) < plogis(effect - 1)
  scanned <- cbind(trait$scanned, case - null_of(copies, case, ancestry)$risk)
  expect_lt(max(abs(cor(scanned, cbind(curve, slope)))), 0.02)
  expect_gt(cor(trait$errors, slope), 0.2)
})

test_that("SNPs that were genotyped only in a trait's extremes are not taken in", {
  set.seed(7)
  copies <- drawn_copies(1000, rep(0.4, 300))
  y <- rnorm(1000)
  copies[abs(y) < 1, ] <- NA
  null <- null_of(copies, y)
  expect_length(null$strong, 0)
  expect_equal(mean(scores_of(copies, cbind(1:150, 151:300), null)$chisq), 4, tolerance = 0.15)
})

test_that("sums and products of packed calls are those of the unpacked ones", {
  set.seed(8)
  # Past each size at which the work is divided.
  for (shape in list(c(3, 1), c(131, 270), c(33001, 18))) {
    copies <- drawn_copies(shape[1], runif(shape[2]))
    copies[runif(length(copies)) < 0.05] <- NA
    x <- as_genotypes(copies)
    used <- seq_len(shape[1])[-2]
    call <- matrix(match(copies[used, ], c(2, NA, 1, 0)), length(used))
    values <- matrix(rnorm(11 * length(used)), ncol = 11)
    design <- main_effect_design(x, used, seq_len(shape[2]), values, resolve_threads(2))
    by_call <- function(effects) matrix(effects[cbind(c(call), c(col(call)))], length(used))
    effects <- matrix(rnorm(4 * shape[2]), 4)
    expect_equal(sample_totals(design, effects), rowSums(by_call(effects)))
    columns <- cbind(values, matrix(do.call(rbind, lapply(design$codes, by_call)), length(used)))
    known <- main_effect_design(x, used, seq_len(shape[2] %/% 3), values, 1L)$gram()
    expect_equal(design_products(design, known = known), crossprod(columns), ignore_attr = TRUE)
    for (weights in list(NULL, (values[, 1] > -1) + 0, values[, 1]^2)) {
      weight <- if (is.null(weights)) 1 else weights
      expect_equal(c(design_products(design, weights)), c(crossprod(columns * sqrt(weight))))
      for (some in list(values[, 1], values[, 1:8])) {
        sums <- call_sums(calls_of(x, used), some, 1L, weights)
        of_call <- function(one) crossprod(cbind(1, unname(some)) * weight, call == one)
        expect_equal(c(aperm(sums, c(1, 3, 2))), unlist(lapply(1:4, of_call)))
        expect_identical(call_sums(design$calls, some, design$threads, weights), sums)
        expect_identical(c(call_sums(calls_of(x, used, 1), some, 1L, weights)), c(sums[, , 1]))
      }
    }
  }
})

test_that("the engine's screen, which a GPU uses, loses no main effect", {
  set.seed(9)
  copies <- drawn_copies(2000, runif(200, 0.02, 0.5))
  y <- drop(copies %*% rnorm(200, sd = 0.25)) + rnorm(2000)
  copies[abs(y - mean(y)) < 0.5, 1:20] <- NA
  open <- local_engine
  swap <- function(value) utils::assignInNamespace("local_engine", value, "epituple")
  swap(function(x, score, settings) open(x, score, cpu_settings(1L), frame = parent.frame()))
  on.exit(swap(open))
  settings <- replace(cpu_settings(1L), "backend", "cuda")
  base <- matrix(sqrt(1 / 2000), 2000)
  screened <- fit_null(as_genotypes(copies), y, 1:2000, base, "rank", settings)
  expect_gt(length(screened$strong), few_strong)
  expect_identical(screened$strong, null_of(copies, y)$strong)
})

test_that("the covariates' basis is orthonormal, however nearly collinear they are", {
  set.seed(10)
  values <- matrix(rnorm(900), 300)
  for (gap in c(1, 0.1, 1e-4)) {
    covariates <- cbind(values[, 1], 1e6 * (values[, 1] + gap * values[, 2]), values[, 3])
    basis <- covariate_basis(covariates, rep(1L, 300))
    expect_equal(crossprod(basis), diag(3), tolerance = 1e-10)
    expect_equal(basis %*% crossprod(basis, values), sweep(values, 2, colMeans(values)))
  }
})

test_that("a covariate's outliers make no interaction of the pairs that single them out", {
  set.seed(15)
  copies <- drawn_copies(1500, rep(c(0.04, 0.2), 15))
  copies[1, ] <- 2:1
  age <- rnorm(1500, 50, 10)
  level <- (age - 50) / 10
  age[1:3] <- c(-980, 980, 450)
  least_p <- function(y, covariates = age) {
    pairs <- t(combn(30, 2))
    min(test_interactions(copies, pairs, phenotype = y, covariates = covariates)$p_value)
  }
  score <- replace(rnorm(1500), 1, 3.8)
  expect_gt(least_p(level + rnorm(1500)), 1e-4)
  expect_gt(least_p(replace(runif(1500) < plogis(level), 1, TRUE)), 1e-4)
  # A control whom a sound covariate makes all but certain to be a case.
  expect_gt(least_p(replace(runif(1500) < plogis(6 * score), 1, FALSE), score), 1e-4)
})

test_that("the mean follows the logarithm of a skewed covariate", {
  set.seed(13)
  dose <- rlnorm(2000, 0, 1.5)
  y <- log(dose) + rnorm(2000)
  x <- drawn_copies(2000, rep(0.3, 5))
  model <- null_model(x, y, covariates = dose, transform = "none")
  expect_gt(cor(residuals(model), resid(lm(y ~ log(dose)))), 0.99)
})

test_that("a SNP that is a covariate keeps its interactions, and a linked SNP its own effect", {
  set.seed(14)
  copies <- drawn_copies(4000, rep(0.3, 4))
  copies[, 2] <- ifelse(runif(4000) < 0.85, copies[, 1], copies[, 2])
  first <- copies[, 1]
  y <- first + 0.4 * copies[, 2] + 0.3 * (first - 0.6) * (copies[, 4] - 0.6) + rnorm(4000)
  log_p <- function(lower, full) log10(anova(lm(lower), lm(full))[2, "Pr(>F)"])
  pair <- log_p(y ~ copies, y ~ copies + first:copies[, 4])
  linked <- log_p(y ~ first, y ~ first + factor(copies[, 2]))
  expect_lt(max(pair, linked), -8)
  for (given in list(list(condition = 1), list(covariates = first))) {
    model <- do.call(null_model, c(list(copies, y, transform = "none"), given))
    found <- test_interactions(copies, c(1, 4), "linear", model = model)
    expect_equal(found$log10_p, pair, tolerance = 0.1)
    expect_equal(test_association(copies, 2, model = model)$log10_p, linked, tolerance = 0.1)
  }
  carriers <- test_interactions(copies, c(1, 4), "linear", phenotype = y, covariates = first > 0)
  expect_equal(carriers$log10_p, pair, tolerance = 0.15)
})

test_that("a strong SNP is fitted by its dosages, which its likeliest calls only approach", {
  set.seed(16)
  dosages <- matrix(2 * rbeta(3000 * 4, 1, 2), 3000)
  x <- as_genotypes(dosages)
  y <- 2 * dosages[, 1] + rnorm(3000)
  model <- null_model(x, y, transform = "none")
  expect_gt(cor(residuals(model), resid(lm(y ~ dosages[, 1]))), 0.999)
})

test_that("an exposure that is also a covariate is tested on both scales", {
  set.seed(17)
  copies <- drawn_copies(20000, rep(0.3, 2))
  smokes <- rbinom(20000, 1, 0.4)
  y <- 0.5 * copies[, 1] + smokes + rexp(20000)
  x <- add_exposure(as_genotypes(copies), smokes, name = "smokes")
  found <- test_interactions(x, c(1, 3), "linear", phenotype = y, covariates = smokes)
  textbook <- coef(summary(lm(y ~ copies[, 1] * smokes)))[4, 4]
  expect_equal(found$p_value, textbook, tolerance = 0.1)
})

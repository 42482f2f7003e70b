rao <- function(case, lower, full) {
  fit <- function(terms) glm(case ~ terms, binomial)
  anova(fit(lower), fit(full), test = "Rao")[2, c("Df", "Rao", "Deviance")]
}

test_that("for cases, the chi-square is the textbook's score test", {
  set.seed(1)
  copies <- drawn_copies(3000, rep(0.45, 5))
  case <- runif(3000) < plogis(0.3 * (copies[, 1] - 1) * (copies[, 2] - 1))
  copies[sample(length(copies), 300)] <- NA
  null <- null_of(copies, case, select = FALSE)
  terms <- function(formula, snps = 1:2) {
    frame <- model.frame(formula, na.action = na.pass)
    columns <- model.matrix(formula, frame)
    columns[!complete.cases(copies[, snps]), ] <- NA
    columns
  }
  g <- lapply(1:3, function(snp) factor(copies[, snp]))
  main <- terms(~ g[[1]] + g[[2]])
  full <- terms(~ g[[1]] * g[[2]])
  noise <- matrix(rnorm(6000), 3000) + case
  check <- function(found, textbook) {
    expect_equal(found$df, textbook$Df)
    expect_equal(found$chisq, textbook$Rao, tolerance = 0.005)
    expected <- pchisq(textbook$Deviance, textbook$Df, lower.tail = FALSE, log.p = TRUE)
    expect_lt(abs(found$log_p - expected), 0.3)
  }
  check(scores_of(copies, 1:2, null), rao(case, main, full))
  product <- cbind(main, copies[, 1] * copies[, 2])
  check(scores_of(copies, 1:2, null, "product"), rao(case, main, product))
  check(scores_of(copies, 1:2, null, "association"), rao(case, main[, 1], full))
  check(scores_of(copies, 1, null, "additive association"), rao(case, 0 * copies[, 1], copies[, 1]))
  check(
    scores_of(copies, 1:2, null, extra = noise), rao(case, cbind(main, noise), cbind(full, noise))
  )
  check(
    scores_of(copies, 1:3, null),
    rao(case, terms(~ (g[[1]] + g[[2]] + g[[3]])^2, 1:3), terms(~ g[[1]] * g[[2]] * g[[3]], 1:3))
  )
  many <- scores_of(copies, 1:5, null, "association")
  pearson <- suppressWarnings(chisq.test(drop(copies %*% 3^(0:4)), case))
  expect_equal(many$df, pearson$parameter[[1]])
  expect_equal(many$chisq, pearson$statistic[[1]], tolerance = 0.005)
})

test_that("for a normal trait, the p-value is close to that of lm()", {
  set.seed(2)
  copies <- drawn_copies(4000, rep(0.4, 2))
  age <- rnorm(4000)
  y <- age + 0.2 * (copies[, 1] - 0.8) * (copies[, 2] - 0.8) + rnorm(4000)
  a <- factor(copies[, 1])
  b <- factor(copies[, 2])
  textbook <- log(anova(lm(y ~ age + a + b), lm(y ~ age + a * b))[2, "Pr(>F)"])
  expect_lt(textbook, -10)
  for (transform in c("rank", "none")) {
    found <- scores_of(copies, 1:2, null_of(copies, y, age, transform))
    expect_equal(found$log_p, textbook, tolerance = 0.05)
  }
})

test_that("in sparse tables, the tail is close to the exact one", {
  carriers <- function(both, first, second, all) {
    cbind(rep(c(1, 1, 0, 0), c(both, first - both, second - both, all - first - second + both)),
          rep(c(1, 0, 1, 0), c(both, first - both, second - both, all - first - second + both)))
  }
  for (both in c(6, 10, 14)) {
    copies <- carriers(both, 30, 40, 1000)
    mid <- log(phyper(both, 30, 970, 40, lower.tail = FALSE) + dhyper(both, 30, 970, 40) / 2)
    case_only <- scores_of(copies, 1:2, null_of(copies, rep(TRUE, 1000)), "case-only")
    single <- scores_of(copies, 1, null_of(copies, copies[, 2] == 1, select = FALSE), "association")
    expect_lt(abs(case_only$log_p - log(2) - mid), 0.7)
    expect_lt(abs(single$log_p - log(2) - mid), 0.7)
    expect_gt(mid, 2 + pchisq(single$chisq, 1, lower.tail = FALSE, log.p = TRUE))
  }
})

test_that("a SNP that acts in one ancestry has no partners among those that mark it", {
  set.seed(3)
  ancestry <- rep(0:1, each = 1000)
  copies <- cbind(drawn_copies(2000, 0.3), replicate(10, rbinom(2000, 2, 0.1 + 0.5 * ancestry)))
  effect <- 1.2 * copies[, 1] * ancestry
  for (y in list(effect + rnorm(2000), runif(2000) < plogis(2 * effect - 1))) {
    null <- null_of(copies, y, ancestry)
    for (method in c("genotypic", "product")) {
      expect_gt(min(scores_of(copies, cbind(1L, 2:11), null, method)$log_p), log(1e-3))
    }
  }
})

test_that("a SNP that changes the variance has no partners", {
  set.seed(4)
  copies <- drawn_copies(2000, c(0.15, runif(500, 0.2, 0.5)))
  null <- null_of(copies, rnorm(2000) * 1.6^copies[, 1])
  expect_equal(mean(scores_of(copies, cbind(1L, 2:501), null)$chisq), 4, tolerance = 0.1)
})

test_that("linked members don't stand for a neighbour", {
  set.seed(5)
  founders <- cbind(c(1, 0, 0, 0), c(1, 1, 0, 0), c(1, 0, 1, 0))
  copies <- founders[sample(4, 2000, TRUE), ] + founders[sample(4, 2000, TRUE), ]
  null <- null_of(copies, copies[, 1] + rnorm(2000), select = FALSE)
  expect_gt(scores_of(copies, 2:3, null)$log_p, log(1e-3))
  expect_lt(scores_of(copies[, 2:3], 1:2, null)$log_p, log(1e-8))
})

test_that("neighbours are chosen as by forward selection, whichever allele is common", {
  set.seed(12)
  haplotypes <- function() xor(runif(1501) < 0.25, matrix(runif(1501 * 40) < 0.12, 1501))
  copies <- haplotypes() + haplotypes()
  copies[, 1:20 * 2] <- 2 - copies[, 1:20 * 2]
  effects <- copies[, c(3, 12, 39)] %*% c(0.7, 0.6, -0.6) + (copies[, 20] == 1) * copies[, 21]
  case <- runif(1501) < plogis(effects - 1.5)
  copies[sample(length(copies), 3000)] <- NA
  called <- complete.cases(copies[, 20:21])
  filled <- apply(copies[called, -(20:21)], 2, function(g) replace(g, is.na(g), mean(na.omit(g))))
  full <- model.matrix(~ factor(copies[called, 20]) * factor(copies[called, 21]))
  lower <- full[, 1:5]
  for (step in 1:8) {
    gains <- apply(filled, 2, function(g) rao(case[called], lower, cbind(lower, g))$Rao)
    if (max(gains, na.rm = TRUE) < 3.841) break
    lower <- cbind(lower, filled[, which.max(gains)])
  }
  expect_gte(ncol(lower), 8)
  found <- scores_of(copies, 20:21, null_of(copies, case, select = FALSE))
  expect_equal(found$chisq, rao(case[called], lower, cbind(lower, full))$Rao, tolerance = 0.005)
})

test_that("a tuple's test depends on neither the threads, the other tuples nor where calls lie", {
  set.seed(6)
  group <- rep(0:1, each = 150)
  copies <- rbind(drawn_copies(150, runif(12, 0.1, 0.6)), drawn_copies(150, runif(12, 0.1, 0.6)))
  copies[sample(length(copies), 60)] <- NA
  x <- as_genotypes(copies)
  path <- tempfile(fileext = ".bed")
  write_plink(x, path)
  on_disk <- read_genotypes(path, on_disk = TRUE)
  used <- setdiff(1:300, c(2, 77))
  y <- group + sin(1:300) + copies[, 1] %in% 1
  base <- qr.Q(qr(cbind(1, group[used])))
  fit <- function(x) fit_null(x, y[used], used, base, "rank", cpu_settings(1L))
  null <- fit(x)
  expect_identical(fit(on_disk), null)
  pairs <- t(combn(12L, 2))
  all <- score_tuples(x, pairs, null, "genotypic", 1L)
  expect_identical(score_tuples(on_disk, pairs, null, "genotypic", resolve_threads(2)), all)
  for (rows in list(c(40, 3), integer())) {
    some <- score_tuples(x, pairs[rows, ], null, "genotypic", 1L)
    expect_identical(some, lapply(all, `[`, rows))
  }
})

test_that("the ratio measures the variance that twins add, and is 1 without them", {
  set.seed(7)
  copies <- drawn_copies(600, runif(120, 0.2, 0.5))
  y <- rnorm(600)
  ratio <- function(rows) {
    null <- null_of(copies[rows, ], y[rows], select = FALSE)
    ratio_of(as_genotypes(copies[rows, ]), null)
  }
  expect_identical(ratio(1:600), 1)
  expect_equal(ratio(rep(1:600, 2)), 2, tolerance = 0.05)
})

test_that("half-sibs, who inflate only the product of allele counts, make no heavy tail", {
  set.seed(12)
  sire <- rep(1:100, each = 30)
  from_sires <- drawn_copies(100, rep(0.4, 300))[sire, ] / 2
  copies <- matrix(rbinom(9e5, 1, from_sires) + rbinom(9e5, 1, 0.4), 3000)
  x <- as_genotypes(copies, phenotype = 1.5 * rnorm(100)[sire] + rnorm(3000))
  pairs <- t(combn(300L, 2))
  p <- test_interactions(x, pairs, "anova", kinship = FALSE, progress = FALSE)$p_value
  expect_equal(mean(p < 0.05), 0.05, tolerance = 0.2)
  expect_lt(mean(p < 1e-3), 1.4e-3)
  few <- test_interactions(x, pairs[c(9, 2), 2:1], "anova", kinship = FALSE)
  expect_equal(few$p_value, p[c(9, 2)])
})

test_that("summing the samples of a stratum gives the test of the samples themselves", {
  set.seed(8)
  stratum <- rep(1:3, 700)
  copies <- replicate(4, rbinom(2100, 2, stratum / 5))
  level <- stratum / 2 + 0.3 * (copies[, 1] - 1) * (copies[, 2] - 1)
  for (y in list(level + rnorm(2100) * stratum, runif(2100) < plogis(level - 2))) {
    null <- null_of(copies, y, outer(stratum, 2:3, `==`), select = FALSE)
    by_sample <- scores_of(copies, t(combn(4L, 2)), null, extra = matrix(0, 2100, 1))
    expect_equal(scores_of(copies, t(combn(4L, 2)), null), by_sample, tolerance = 1e-4)
  }
})

test_that("related cases' effects that add on the log odds are no interaction", {
  set.seed(9)
  copies <- drawn_copies(4000, c(0.3, 0.3))
  case <- runif(4000) < plogis(-4.5 + 1.3 * rowSums(copies))
  log_p <- function(scale) scores_of(copies, 1:2, null_of(copies, case + 0, NULL, scale))$log_p
  expect_lt(log_p("none"), log(1e-4))
  expect_gt(log_p("risk"), log(0.01))
})

test_that("a true interaction among a few linked loci is not taken for inflation", {
  set.seed(10)
  locus <- function() {
    haplotypes <- function() xor(runif(1500) < 0.4, matrix(runif(1500 * 15) < 0.1, 1500))
    haplotypes() + haplotypes()
  }
  copies <- cbind(locus(), locus())
  x <- as_genotypes(copies, map = data.frame(chr = rep(1:2, each = 15), pos = 1:30 * 1e3))
  null <- null_of(copies, (copies[, 3] - 0.8) * (copies[, 20] - 0.8) + rnorm(1500))
  expect_identical(ratio_of(x, null), 1)
})

test_that("a sparse triple's test depends on neither its members' order nor their coding", {
  set.seed(11)
  copies <- drawn_copies(600, runif(8, 0.1, 0.4))
  stratum <- rep(1:3, each = 200)
  case <- runif(600) < c(0.02, 0.3, 1)[stratum]
  spread <- rnorm(600, sd = exp(rowSums(copies) / 4))
  triples <- t(combn(8L, 3))
  for (y in list(case, spread)) {
    null <- null_of(copies, y, outer(stratum, 2:3, `==`), "none", select = FALSE)
    for (method in c("genotypic", "association")) {
      found <- scores_of(copies, triples, null, method)
      expect_identical(scores_of(copies, t(apply(triples, 1, sample)), null, method), found)
      turned <- scores_of(2 - copies[, 8:1], 9L - triples, null, method)
      expect_equal(turned[c("df", "log_p")], found[c("df", "log_p")], tolerance = 1e-4)
    }
  }
})

test_that("the association of triples holds its level with a few cases and covariates", {
  set.seed(1)
  p <- replicate(12, {
    x <- as_genotypes(drawn_copies(60, runif(36, 0.05, 0.5)), phenotype = 1:60 %% 5 == 0)
    covariates <- matrix(rnorm(180), 60)
    hushed(test_association(x, matrix(1:36, 12), covariates = covariates))$p_value
  })
  expect_lt(mean(p < 0.05), 0.08)
})

test_that("a product's `z` has the sign of the true effect, and `beta` doesn't contradict it", {
  set.seed(2)
  copies <- drawn_copies(30000, c(0.15, 0.15))
  fits_of <- function(copies, y, method) {
    x <- as_genotypes(copies)
    outcome <- model_outcome(null_model(x, y), 1)
    reported_fits(x, rbind(1:2), outcome, method, cpu_settings(1L), NULL)
  }
  product <- copies[, 1] * copies[, 2]
  # Plain normal scores bend these main effects, by more than the interaction.
  y <- 2 * rowSums(copies) + 0.2 * product + rnorm(30000)
  scores <- qnorm((rank(y) - 0.5) / 30000)
  expect_lt(coef(lm(scores ~ copies + product))[["product"]], 0)
  found <- fits_of(copies, y, "linear")
  expect_gt(found$z, 3.3)
  expect_gt(found$beta, 0)
  expect_equal(2 * pnorm(-found$z), exp(found$log_p))
  expect_equal(fits_of(cbind(2 - copies[, 1], copies[, 2]), y, "linear")$z, -found$z)

  # On its own scale this trait's interaction is positive, but the model's is that of the ranks.
  expect_lt(fits_of(copies, exp(rowSums(copies) - 0.25 * product + rnorm(30000)), "linear")$z, -3.3)

  case <- runif(30000) < plogis(-2 - 0.5 * product)
  textbook <- coef(summary(glm(case ~ copies + product, binomial)))["product", "z value"]
  expect_equal(fits_of(copies, case, "logistic")$z, textbook, tolerance = 0.1)
  expect_lt(fits_of(copies, case, "case-only")$z, -3)
})

test_that("a SNP that moves the mean has no interaction with one that widens the trait", {
  set.seed(3)
  copies <- drawn_copies(60000, c(0.4, 0.4))
  y <- copies[, 1] + rnorm(60000) * exp(0.6 * copies[, 2])
  null <- null_of(copies, y)
  expect_lt(scores_of(copies, 1:2, replace(null, "rescaled", NULL), "product")$log_p, log(1e-5))
  textbook <- lm(y ~ copies[, 1] * copies[, 2], weights = exp(-1.2 * copies[, 2]))
  expect_equal(
    scores_of(copies, 1:2, null, "product")$log_p, log(coef(summary(textbook))[4, 4]),
    tolerance = 0.1
  )
})

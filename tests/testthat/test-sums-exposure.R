withr::local_options(cli.progress_show_after = Inf)
withr::local_seed(2)
study <- simulate_genotypes(44, 900, maf = c(0.15, 0.5))
copies <- as.matrix(study)
people <- data.frame(
  age = runif(900, 40, 70), pc = rnorm(900),
  smoking = sample(c("former", "never", "now"), 900, TRUE)
)
noise <- rnorm(900)
in_order <- function(result) result[order(result$index), ]
over_snps <- function(fit, size = 1) unname(vapply(asplit(copies, 2), fit, numeric(size)))

test_that("a classic test is least squares with the sandwich of the null's residuals", {
  y <- people$age / 20 + people$pc + noise * people$age / 50
  gappy <- replace(copies, sample(length(copies), 800), NA)
  age <- replace(people$age, 1:20, NA)
  x <- as_genotypes(gappy)
  model <- null_model(x, y, covariates = people["pc"], transform = "none", classic = TRUE)
  expect_message(found <- in_order(snp_by_exposure(x, age, model)), "20 samples with no exposure")
  expect_identical(attr(found, "search")$samples, 880L)

  null <- lm(y ~ age + people$pc)
  plain <- apply(gappy[-(1:20), ], 2, function(g) {
    g <- replace(g, is.na(g), mean(g, na.rm = TRUE))
    design <- cbind(g, g * age[-(1:20)], model.matrix(null))
    solver <- solve(crossprod(design), t(design))[1:2, ]
    beta <- solver %*% y[-(1:20)]
    variance <- solver %*% (residuals(null)^2 * t(solver))
    c(beta[2], sqrt(variance[2, 2]), exp(-sum(beta * solve(variance, beta)) / 2))
  })
  expect_equal(rbind(found$beta, found$se, found$p_joint), unname(plain), tolerance = 1e-6)
  expect_equal(found$p_value, 2 * pnorm(-abs(found$beta / found$se)))
})

test_that("the classic test gives GEM's published results", {
  prefix <- tempfile()
  for (extension in c(".bed", ".bim", ".fam")) {
    packed <- readBin(public_data("gem", paste0("gem", extension, ".xz")), "raw", 1e7)
    writeBin(memDecompress(packed, "xz"), paste0(prefix, extension))
  }
  x <- read_genotypes(paste0(prefix, ".bed"))
  sheet <- read.csv(public_data("gem", "gem.pheno.xz"))
  sheet <- sheet[match(rownames(x), sheet$sampleid), ]
  published <- read.delim(public_data("gem", "published.tsv.xz"))
  model <- null_model(x, sheet$pheno2 == 1, covariates = sheet$cov3, classic = TRUE)
  found <- snp_by_exposure(x, sheet$cov1, model)
  found <- found[match(published$RSID, found$snp), ]
  expect_equal(c(found$beta[1], found$se[1]), c(0.351576, 0.310531), tolerance = 1e-5)
  expect_equal(found$beta, published$Beta_G.cov1, tolerance = 1e-4)
  expect_equal(found$p_value, published$robust_P_Value_Interaction, tolerance = 1e-4)
  expect_equal(found$p_joint, published$robust_P_Value_Joint, tolerance = 1e-4)
})

test_that("a trait's test is that of the product beside the exposure's square", {
  age <- people$age
  y <- (age - 50)^2 / 200 + people$pc + copies[, 3] * (age - 55) / 40 + noise
  model <- null_model(study, y, covariates = people["pc"], transform = "none")
  found <- in_order(snp_by_exposure(study, people["age"], model))
  plain <- over_snps(size = 2, function(g) {
    null <- lm(y ~ age + I(age^2) + people$pc)
    own <- update(null, . ~ . + g)
    whole <- update(own, . ~ . + g:age)
    c(coef(whole)[["age:g"]], (deviance(own) - deviance(whole)) / sigma(null)^2)
  })
  expect_equal(found$beta, plain[1, ], tolerance = 1e-6)
  # The variance is the errors' where the exposure is extreme, which differs a little by chance.
  ratios <- (found$beta / found$se)^2 / plain[2, ]
  expect_equal(ratios, rep(1, 44), tolerance = 0.1)
  expect_lt(sd(ratios), 1e-5)
  expect_equal(qchisq(found$p_value[3], 1, lower.tail = FALSE), plain[2, 3], tolerance = 0.1)
  expect_lt(found$p_value[3], 1e-4)
})

test_that("the joint test sees the effect of a SNP that the model took in", {
  e <- people$pc
  y <- 0.35 * copies[, 3] + noise
  for (condition in list(NULL, 40)) {
    model <- null_model(study, y, condition = condition, transform = "none")
    found <- in_order(snp_by_exposure(study, e, model))
    expect_identical(attr(found, "search")$strong, 1L)
    null <- lm(y ~ cbind(e, e^2, copies[, condition]))
    gain <- deviance(null) - deviance(update(null, . ~ . + copies[, 3] * e))
    expect_equal(-2 * log(found$p_joint[3]), gain / sigma(null)^2, tolerance = 0.03)
  }
})

test_that("cases get one step of logistic regression, and the best nearly its likelihood ratio", {
  e <- people$pc
  ill <- runif(900) < plogis(0.4 * e - 1.5 + 0.6 * (copies[, 3] - mean(copies[, 3])) * e)
  found <- in_order(snp_by_exposure(study, e, phenotype = ill))
  null <- glm(ill ~ e + I(e^2), binomial)
  step <- over_snps(function(g) {
    coef(lm(residuals(null, "working") ~ g * e + I(e^2), weights = null$weights))[["g:e"]]
  })
  expect_equal(found$beta, step, tolerance = 1e-3)
  g <- copies[, 3]
  own <- update(null, . ~ . + g)
  ratio <- deviance(own) - deviance(update(own, . ~ . + g:e))
  expect_equal(qchisq(found$p_value[3], 1, lower.tail = FALSE), ratio, tolerance = 0.1)
  expect_gt(ratio, 15)
})

test_that("categories are tested together, each with its own variance", {
  smoking <- people$smoking
  y <- (smoking == "now") * (1 + 0.8 * (copies[, 3] - mean(copies[, 3]))) +
    noise * (1 + (smoking == "never"))
  rare <- replace(smoking, 1:2, "pipe")
  expect_message(
    found <- in_order(snp_by_exposure(study, rare, phenotype = y, transform = "none")), "pipe"
  )
  y[1:2] <- NA
  weights <- 1 / ave(y, smoking, FUN = function(y) var(y, na.rm = TRUE))
  plain <- over_snps(size = 3, function(g) {
    whole <- lm(y ~ smoking * g, weights = weights)
    c(deviance(update(whole, . ~ smoking + g)) - deviance(whole), coef(whole)[5:6])
  })
  expect_identical(found$df, rep(2L, 44))
  expect_identical(found$level[3], "now")
  expect_equal(found$beta, plain[cbind(2 + (found$level == "now"), 1:44)], tolerance = 1e-3)
  expect_equal(-2 * log(found$p_value), plain[1, ], tolerance = 0.05)
})

test_that("the polygenic score leaves out the SNP's chromosome and the sample's own trait", {
  y <- drop(scale(copies) %*% rnorm(44, sd = 0.15)) + people$pc + noise
  model <- null_model(study, y, covariates = people["pc"], transform = "none", classic = TRUE)
  found <- snp_by_exposure(study, "polygenic", model, snps = 5)
  others <- copies[, snp_info(study)$chr != snp_info(study)$chr[5]]
  means <- colMeans(others)
  z <- scale(others, scale = sqrt(means * (1 - means / 2)))
  base <- cbind(1, people$pc)
  score <- vapply(1:900, function(i) {
    sum(z[i, ] * crossprod(z[-i, ], .lm.fit(base[-i, ], y[-i])$residuals))
  }, 0)
  score <- .lm.fit(base, score)$residuals
  given <- snp_by_exposure(study, c(scale(score)), model, snps = 5)
  columns <- c("beta", "se", "p_value")
  expect_equal(unlist(found[columns]), unlist(given[columns]), tolerance = 1e-3)
})

test_that("variance QTLs regress the absolute deviations from the median", {
  y <- people$pc + noise * (1 + copies[, 3] / 3)
  residual <- residuals(lm(y ~ people$pc))
  deviations <- abs(residual - median(residual))
  plain <- over_snps(size = 2, function(g) {
    beta <- coef(summary(lm(deviations ~ g + people$pc)))["g", ]
    c(beta[1], beta[2] * sigma(lm(deviations ~ people$pc)) / sigma(lm(deviations ~ g + people$pc)))
  })
  spread <- function(...) variance_qtls(study, phenotype = y, covariates = people["pc"], ...)
  found <- in_order(spread(transform = "none", classic = TRUE))
  expect_equal(rbind(found$beta, found$se), plain, tolerance = 1e-6)
  expect_identical(spread()$index[1], 3L)
  expect_lt(spread()$p_bonferroni[1], 0.01)
})

test_that("effects that add on a skewed trait's own scale, or on its logarithm, are no hits", {
  added <- copies[, 3] + people$pc
  for (y in list(added + rexp(900), exp(added + noise))) {
    model <- null_model(study, y, covariates = people["pc"])
    expect_gt(snp_by_exposure(study, people["pc"], model, snps = 3)$p_value, 0.01)
    expect_gt(variance_qtls(study, model, snps = 3)$p_value, 0.01)
  }
})

test_that("curves in the exposure's effect, and counts' variance, are no hits in a large study", {
  x <- simulate_genotypes(8, 20000, maf = c(0.3, 0.5))
  total <- rowSums(scale(as.matrix(x)))
  e <- total / 3 + rnorm(20000)
  y <- 2 * cos(2 * e) + rnorm(20000)
  expect_gt(min(snp_by_exposure(x, e, phenotype = y, transform = "none")$p_value), 0.001)
  counts <- variance_qtls(x, phenotype = rpois(20000, exp(2 + total / 5)))
  expect_lt(median(counts$beta / counts$se), -5)
  expect_gt(median(counts$p_value), 0.1)
})

test_that("an effect that differs by a covariate is no interaction with what goes with that", {
  e <- people$pc + rnorm(900)
  y <- 0.7 * (copies[, 3] - mean(copies[, 3])) * people$pc + noise
  test <- function(...) snp_by_exposure(study, e, phenotype = y, snps = 3, ...)$p_value
  expect_lt(test(), 1e-8)
  expect_gt(test(covariates = people["pc"]), 0.01)
})

test_that("a planted exposure comes first, and its row leads to a search", {
  y <- 0.035 * copies[, 7] * (people$age - 55) + noise
  model <- null_model(study, y)
  found <- snp_by_exposure(study, people["age"], model)
  expect_identical(found$snp[1], "snp7")
  expect_output(print(found), "Tested 44 SNPs for interaction with age in 900 samples")
  for (result in list(found, variance_qtls(study, model))) {
    search <- function(...) c(search_interactions(study, model = model, score = "linear", ...))
    expect_equal(search(with = result[1, ]), search(with = result$snp[1]))
    expect_equal(search(snps = result[1:4, ]), search(snps = result$snp[1:4]))
    if (requireNamespace("ggplot2", quietly = TRUE)) expect_draws(plot(result))
  }
})

test_that("results are the same on disk, for some SNPs, for several traits and for whole dosages", {
  x <- simulate_genotypes(60, 400, missing = 0.02)
  x$calls[, 2] <- as.raw(0)
  traits <- data.frame(a = replace(rexp(400), 1:30, NA), b = rnorm(400) + as.matrix(x)[, 9])
  e <- runif(400)
  on_disk <- read_genotypes(write_plink(x, tempfile(fileext = ".bed")), on_disk = TRUE)
  dosed <- replace(x, "calls", list(dosed_calls(x$calls, 400)))
  tests <- list(
    function(x, ...) snp_by_exposure(x, e, ...), variance_qtls,
    function(x, ...) snp_by_exposure(x, "polygenic", ...)
  )
  for (test in tests) {
    numbers <- function(x, ..., trait = NULL) {
      result <- hushed(test(x, ..., covariates = e))
      if (!is.null(trait)) result <- result[result$trait == trait, ]
      unname(as.matrix(in_order(result)[c("beta", "se", "p_value")]))
    }
    whole <- numbers(x, phenotype = traits$a)
    expect_identical(which(is.na(whole[, 3])), 2L)
    expect_identical(numbers(on_disk, phenotype = traits$a, threads = 2), whole)
    expect_identical(numbers(x, phenotype = traits$a, snps = 5:7), whole[5:7, ])
    expect_identical(numbers(x, phenotype = traits, trait = "a"), whole)
    expect_equal(numbers(dosed, phenotype = traits$a), whole, tolerance = 1e-4)
  }
})

test_that("dosages are tested as they are", {
  dosages <- round(127 * pmin(pmax(copies + rnorm(length(copies), sd = 0.3), 0), 2)) / 127
  e <- people$pc
  y <- 0.3 * (dosages[, 3] - mean(dosages[, 3])) * e + noise
  found <- snp_by_exposure(as_genotypes(dosages), e, phenotype = y, transform = "none", snps = 3)
  plain <- coef(summary(lm(y ~ dosages[, 3] * e + I(e^2))))[5, ]
  expect_equal(found$beta, plain[[1]], tolerance = 1e-6)
  expect_equal(qnorm(found$p_value / 2), -plain[[3]], tolerance = 0.1)
})

test_that("relatives inflate neither test", {
  family <- rep(1:60, each = 10)
  parent <- function() matrix(rbinom(60 * 1200, 1, 0.3), 60)[family, ]
  gamete <- function() ifelse(matrix(runif(600 * 1200), 600) < 0.5, parent(), parent())
  x <- as_genotypes(gamete() + gamete())
  shared <- function() rnorm(60)[family]
  e <- shared() + rnorm(600, sd = 0.5)
  model <- list(phenotype = (shared() + rnorm(600)) * exp(shared() / 2), kinship = TRUE)
  inflation <- function(result) mean(qchisq(result$p_value, 1, lower.tail = FALSE))
  expect_equal(inflation(do.call(snp_by_exposure, c(list(x, e), model))), 1, tolerance = 0.1)
  expect_equal(inflation(do.call(variance_qtls, c(list(x), model))), 1, tolerance = 0.1)
})

test_that("an ancestry that is too slight to inflate pairs doesn't inflate the joint test", {
  group <- rep(0:1, each = 150)
  frequency <- 0.5 + outer(group - 0.5, rnorm(1500, sd = 0.15))
  x <- as_genotypes(matrix(rbinom(length(frequency), 2, frequency), 300))
  y <- 0.8 * group + rnorm(300)
  inflation <- function(...) {
    mean(-log(hushed(snp_by_exposure(x, people$pc[1:300], phenotype = y, ...))$p_joint))
  }
  expect_gt(inflation(kinship = FALSE), 1.3)
  expect_equal(inflation(), 1, tolerance = 0.1)
})

test_that("the GPU gives the CPU's numbers", {
  skip_without_gpu()
  withr::local_options(epituple.gpu_products = 0)
  model <- null_model(study, noise + copies[, 1], covariates = people["pc"])
  for (exposure in list(people["age"], people["smoking"], "polygenic")) {
    on <- function(backend) c(snp_by_exposure(study, exposure, model, backend = backend))
    expect_identical(on("cuda"), on("cpu"))
  }
  on <- function(backend) c(variance_qtls(study, model, backend = backend))
  expect_identical(on("cuda"), on("cpu"))
})

test_that("what can't be tested gets an error that says why", {
  test <- function(exposure, x = study, ...) snp_by_exposure(x, exposure, phenotype = noise, ...)
  expect_error(snp_by_exposure(study), "Give an `exposure`")
  expect_error(test(rep(3, 900)), "constant, or nearly, among the 900 samples")
  expect_error(test(c(1, 2, rep(3, 898))), "constant, or nearly")
  expect_error(test(rep("a", 900)), "constant, or nearly")
  expect_error(hushed(test(rep(NA_real_, 900))), "exposure", class = "epituple_error")
  expect_error(test(noise), "the phenotype itself")
  expect_error(test(people[1:2]), "one exposure at a time")
  expect_error(test(rep(letters[1:20], 45)), "20 categories")
  expect_error(test(replace(people$age, 1, Inf)), class = "epituple_error")
  expect_error(test(people$age * 1e200), "other units")
  expect_error(test(1:10), "10 values for 900 samples")
  expect_error(test("polygenic", study[, 1:2]), "only one")
  expect_error(test(people$age, snps = character()), class = "epituple_error")
  expect_error(variance_qtls(study, phenotype = noise > 0), "need a quantitative trait")
})

test_that("a model's main effects are found again among reordered SNPs, whatever their ids", {
  withr::local_seed(12)
  x <- simulate_genotypes(30, 300, maf = c(0.3, 0.5))
  y <- rnorm(300) + drop(as.matrix(x)[, c(4, 25)] %*% c(1.5, 1))
  age <- rnorm(300)
  p_of <- function(result) result$p_value[order(result$chr, result$pos)]
  for (ids in list(colnames(x), rep(".", 30))) {
    x$snps$snp <- ids
    fresh <- function() hushed(null_model(x, y, condition = 25))
    model <- fresh()
    exposure <- p_of(snp_by_exposure(x, age, model))
    expect_equal(p_of(snp_by_exposure(x[, 30:1], age, model)), exposure)
    expect_equal(p_of(variance_qtls(x[, 30:1], model)), p_of(variance_qtls(x, model)))
    # Other samples make it fit again.
    expect_equal(p_of(snp_by_exposure(x[300:1, 30:1], rev(age), model)), exposure, tolerance = 1e-3)
    expect_error(snp_by_exposure(x[, -4], age, model), "lack SNPs whose main effects")
  }
})

test_that("dosages that are surer in a trait's extremes are no variance QTLs", {
  withr::local_seed(1)
  squares <- replicate(3, {
    y <- rnorm(500)
    found <- variance_qtls(as_genotypes(selective_copies(y, 0.2)), phenotype = y, progress = FALSE)
    (found$beta / found$se)[found$index %% 3 > 0]^2
  })
  expect_equal(mean(squares), 1, tolerance = 0.2)
})

test_that("a change of the mean beside a change of the spread is no interaction", {
  withr::local_seed(1)
  x <- simulate_genotypes(4, 20000, maf = c(0.3, 0.5))
  g <- as.matrix(x)[, 1]
  e <- sample(3, 20000, TRUE)
  check <- function(exposure, mean, sd) {
    y <- mean + rnorm(20000, sd = sd)
    plain <- anova(lm(y ~ g * exposure, weights = 1 / sd^2))[3, "Pr(>F)"]
    expect_gt(snp_by_exposure(x, exposure, phenotype = y, snps = 1)$p_value, plain / 5)
  }
  check(e, 2 * g, e^2)
  check(factor(e), 2 * g, e^2)
  check(e, 2 * e, 3^g)
})

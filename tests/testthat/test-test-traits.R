trait_frame <- function(study, tuple, ...) {
  copies <- setNames(as.data.frame(as.matrix(study[, tuple])), letters[seq_along(tuple)])
  na.omit(data.frame(copies, ...))
}

expect_f_test <- function(result, small, large, frame) {
  table <- anova(lm(small, frame), lm(large, frame))
  expect_equal(
    unlist(result[c("statistic", "df", "df2", "p_classic", "n_tested")], use.names = FALSE),
    c(table$F[2], table$Df[2], table$Res.Df[2], table$`Pr(>F)`[2], nrow(frame))
  )
}

test_that("the tests of a trait equal lm(), with covariates, strata and missing values", {
  withr::local_seed(1)
  study <- simulate_genotypes(5, 400, maf = c(0.3, 0.5), missing = 0.02, sd = 1)
  age <- replace(rnorm(400), 1:5, NA)
  site <- sample(c("north", "south"), 400, TRUE)
  phenotype(study) <- replace(rexp(400) + ifelse(is.na(age), 0, age), 6:9, NA)
  frame <- trait_frame(study, c(4, 2), y = phenotype(study), age, site)
  test <- function(run, tuple = c(4, 2), ...) {
    run(study, tuple, ..., covariates = age, strata = site, transform = "none")
  }
  base <- y ~ age + site
  cells <- y ~ age + site + factor(a) * factor(b)
  product <- y ~ age + site + a * b
  expect_f_test(test(test_association), base, cells, frame)
  expect_f_test(test(test_association, method = "linear"), base, product, frame)
  expect_f_test(test(test_interactions), y ~ age + site + factor(a) + factor(b), cells, frame)
  linear <- test(test_interactions, method = "linear")
  expect_f_test(linear, y ~ age + site + a + b, product, frame)
  expect_equal(c(linear$beta, linear$se), unname(coef(summary(lm(product, frame)))["a:b", 1:2]))
  expect_identical(c(linear$effect_allele1, linear$effect_allele2), c("A", "A"))
  expect_identical(linear$sparse_cells, sum(table(frame$a, frame$b) < 5))
  expect_equal(linear$p_bonferroni, min(1, 10 * linear$p_value))

  single <- test(test_association, 4, method = "linear")
  fit <- lm(y ~ age + site + a, trait_frame(study, 4, y = phenotype(study), age, site))
  expect_equal(c(single$beta, single$se, single$p_classic), unname(coef(summary(fit))["a", -3]))

  y <- qnorm((rank(phenotype(study), na.last = "keep") - 0.5) / 396)
  product <- test_interactions(study, 1:2, "linear")
  expect_f_test(product, y ~ a + b, y ~ a * b, trait_frame(study, 1:2, y))
  expect_error(test_interactions(study, 1:2, "boost"), 'not for a quantitative trait.*"anova"')
  expect_named(test_interactions(study, matrix(0L, 0, 2), "linear"), names(linear))
})

test_that("cases and controls take covariates in both tests, and a kinship on the linear scale", {
  withr::local_seed(2)
  study <- simulate_genotypes(3, 300, maf = 0.4, missing = 0.02)
  age <- rnorm(300) + phenotype(study)
  frame <- trait_frame(study, 1:2, y = phenotype(study) - 1, age)
  deviance_from <- function(small) {
    large <- glm(y ~ age + factor(a) * factor(b), binomial, frame)
    deviance(glm(small, binomial, frame)) - deviance(large)
  }
  boost <- test_interactions(study, 1:2, covariates = age)
  expect_equal(boost$statistic, deviance_from(y ~ age + factor(a) + factor(b)), tolerance = 1e-5)
  joint <- test_association(study, 1:2, covariates = age)
  joint_p <- pchisq(deviance_from(y ~ age), 8, lower.tail = FALSE)
  expect_equal(joint$p_classic, joint_p, tolerance = 1e-5)

  unrelated <- test_interactions(study, 1:2, "logistic", covariates = age, kinship = diag(300))
  expect_f_test(unrelated, y ~ age + a + b, y ~ age + a * b, frame)
  expect_null(unrelated$odds_ratio)
})

test_that("several traits test each row on its own, or every tuple on each", {
  withr::local_seed(3)
  study <- simulate_genotypes(4, 200, maf = 0.4)
  traits <- data.frame(height = rnorm(200), weight = rexp(200), ill = runif(200) < 0.5)
  alone <- function(tuple, name) test_interactions(study, tuple, phenotype = traits[name])$p_value
  crossed <- test_interactions(study, rbind(1:2, 3:4), phenotype = traits)
  expect_identical(crossed$trait, rep(names(traits), each = 2))
  expect_identical(crossed$p_value[c(2, 3, 6)], c(alone(3:4, 1), alone(1:2, 2), alone(3:4, 3)))
  expect_identical(is.na(crossed$df2), crossed$trait == "ill")
  shuffled <- crossed[c(4, 1, 5, 3), ]
  expect_identical(test_interactions(study, shuffled, phenotype = traits)$p_value, shuffled$p_value)
})

test_that("`tests` sets Bonferroni's number", {
  withr::local_seed(4)
  study <- simulate_genotypes(50, 500, maf = 0.4, means = outer(0:2, 0:2))
  planted <- which(snp_info(study)$causal)
  for (test in c(test_association, test_interactions)) {
    result <- test(study, planted, tests = 49)
    expect_equal(result$p_bonferroni / result$p_value, 49)
    expect_error(test(study, planted, tests = 0), "`tests`")
  }
})

test_that("a trait's table has each cell's size, mean and standard error", {
  withr::local_seed(5)
  study <- simulate_genotypes(2, 60, maf = 0.15, missing = 0.05, sd = 1)
  age <- replace(rnorm(60), 1, NA)
  frame <- trait_frame(study, 2:1, y = phenotype(study), age)
  by_cell <- function(values, f) unname(tapply(values, lapply(frame[1:2], factor, 0:2), f))
  table <- interaction_table(study, 2:1, covariates = age)
  expect_named(dimnames(table), c("snp2", "snp1", "phenotype"))
  part <- function(table, name) unname(unclass(table)[, , name])
  expect_equal(sum(part(table, "n")), nrow(frame))
  expect_equal(part(table, "mean"), by_cell(frame$y, mean))
  expect_equal(part(table, "se"), by_cell(frame$y, function(y) sd(y) / sqrt(length(y))))
  adjusted <- interaction_table(study, 2:1, covariates = age, transform = "none", adjusted = TRUE)
  residuals <- frame$y - predict(lm(phenotype(study) ~ age), frame)
  expect_equal(part(adjusted, "mean"), by_cell(residuals, mean))

  exposed <- add_exposure(study, factor(rep(c("never", "ever"), 30), c("never", "ever")), "smoked")
  table <- interaction_table(exposed, c("smoked", "snp1"))
  expect_identical(dimnames(table)$smoked, c("never", "ever"))
  expect_equal(c(part(table, "n")), c(table(rep(1:2, 30), factor(as.matrix(study)[, 1], 0:2))))
})

# Each SNP is in one pair, so that the pairs are independent.
null_rate <- function(test, study, ...) {
  mean(test(study, matrix(seq_len(ncol(study)), ncol = 2), ...)$p_value < 0.05, na.rm = TRUE)
}

expect_five_percent <- function(rate, pairs) {
  expect_lt(abs(rate - 0.05), 3.3 * sqrt(0.05 * 0.95 / pairs))
}

test_that("null p-values hold 5% for a skewed trait with covariates, and for cases with them", {
  withr::local_seed(6)
  study <- simulate_genotypes(4000, 600, maf = c(0.25, 0.5), missing = 0.01)
  age <- rnorm(600)
  rate <- function(test, ..., x = study) null_rate(test, x, ..., covariates = age)
  phenotype(study) <- exp(rnorm(600)) + age
  for (method in c("anova", "linear")) {
    expect_five_percent(rate(test_interactions, method), 2000)
    expect_five_percent(rate(test_association, method = method), 2000)
  }
  phenotype(study) <- runif(600) < plogis(age)
  expect_five_percent(rate(test_interactions, x = study[, 1:2000]), 1000)
  expect_five_percent(rate(test_association, x = study[, 1:300]), 150)
})

test_that("among relatives, null p-values hold 5% only with a kinship", {
  withr::local_seed(7)
  family <- rep(1:20, each = 12)
  parent <- function() matrix(rbinom(20 * 2000, 2, 0.4), 20)[family, ]
  inherit <- function(copies) matrix(rbinom(length(copies), 1, copies / 2), nrow(copies))
  copies <- inherit(parent()) + inherit(parent())
  y <- drop(scale(copies %*% rnorm(2000))) + rexp(240, 2)
  study <- as_genotypes(copies, phenotype = y)
  kinship <- relationship_matrix(study)
  expect_gt(null_rate(test_association, study, kinship = FALSE), 0.2)
  expect_five_percent(hushed(null_rate(test_association, study)), 1000)
  for (phenotype in list(y, y > median(y))) {
    rate <- function(test, ...) {
      null_rate(test, study, ..., phenotype = phenotype, kinship = kinship)
    }
    expect_five_percent(rate(test_association), 1000)
    expect_five_percent(rate(test_interactions, "anova"), 1000)
    expect_five_percent(rate(test_interactions, "linear"), 1000)
  }
})

test_that("a classic p-value is finite far out in a large study", {
  set.seed(21)
  copies <- drawn_copies(1e5, rep(0.3, 3))
  y <- 0.3 * copies[, 1] + rnorm(1e5)
  found <- expect_silent(test_association(copies, 1:3, phenotype = y, classic = TRUE))
  ratio <- 1e5 * log1p(found$statistic * found$df / found$df2)
  expected <- pchisq(ratio, 26, lower.tail = FALSE, log.p = TRUE) / log(10)
  expect_equal(found$log10_p, expected, tolerance = 0.001)
})

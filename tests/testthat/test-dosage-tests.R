tested_quietly <- function(...) {
  suppressMessages(test_interactions(..., threads = 1, progress = FALSE))
}

test_that("the classic tests of dosages are lm()'s and glm()'s", {
  set.seed(1)
  d <- imputed_study(700, 4, linkage = 0.4, missing = 0.03)$dosages
  x <- as_genotypes(d)
  age <- rnorm(700)
  group <- factor(sample(3, 700, TRUE))
  y <- replace(age + rnorm(700) + 0.5 * d[, 1] * d[, 2], 1:9, NA)
  for (tuple in list(1:2, c(1, 3, 4))) {
    product <- paste0("v", tuple, collapse = " * ")
    for (is_adjusted in c(FALSE, TRUE)) {
      formula <- reformulate(c(if (is_adjusted) c("age", "group"), product), "response")
      model <- if (is_adjusted) list(covariates = cbind(age), strata = group)
      check <- function(response, fit, ...) {
        theirs <- fit(formula, data = data.frame(d, response, age, group))
        own <- do.call(tested_quietly, c(list(x, rbind(tuple), phenotype = response, ...), model))
        last <- unname(utils::tail(coef(summary(theirs)), 1)[1, c(1, 2, 4)])
        expect_equal(c(own$beta, own$se, own$p_classic), last, tolerance = 1e-6)
        expect_identical(own$n_tested, nobs(theirs))
      }
      check(y, lm, method = "linear", transform = "none")
      logistic <- function(...) glm(..., family = binomial, control = list(epsilon = 1e-14))
      check(y > 1, logistic, method = "logistic")
    }
  }
})

test_that("with a kinship, the classic test is generalised least squares of the dosages", {
  set.seed(2)
  d <- imputed_study(120, 2, missing = 0.05)$dosages
  family <- rep(1:30, each = 4)
  kinship <- (outer(family, family, `==`) + diag(120)) / 2
  dimnames(kinship) <- rep(list(rownames(d)), 2)
  y <- rnorm(30)[family] + rnorm(120)
  x <- as_genotypes(d)
  model <- null_model(x, y, kinship = kinship, transform = "none", classic = TRUE)
  own <- tested_quietly(x, rbind(1:2), "linear", model = model)
  share <- model_outcome(model, 1)$prepared$heritability
  called <- complete.cases(d)
  root <- solve(t(chol((share * kinship + (1 - share) * diag(120))[called, called])))
  design <- root %*% cbind(1, d, d[, 1] * d[, 2])[called, ]
  theirs <- coef(summary(lm(root %*% y[called] ~ design - 1)))[4, c(1, 2, 4)]
  expect_equal(c(own$beta, own$se, own$p_classic), unname(theirs), tolerance = 1e-6)
})

test_that("whole dosages give the p-values of calls, and scores of cells take the calls", {
  set.seed(3)
  study <- imputed_study(900, 5, linkage = 0.5, missing = 0.02)
  calls <- round(study$dosages)
  age <- study$truth[, 1] + rnorm(900)
  y <- age + study$truth[, 1] * study$truth[, 4] + 2 * rnorm(900)
  p_values <- function(values, phenotype, method) {
    pairs <- t(combn(4, 2))
    tested_quietly(values, pairs, method, phenotype = phenotype, covariates = cbind(age))$log10_p
  }
  whole <- replace(calls, 4500, 0.1)
  for (method in c("linear", "logistic")) {
    phenotype <- if (method == "linear") y else y > 1
    expected <- p_values(calls, phenotype, method)
    expect_equal(p_values(whole, phenotype, method), expected, tolerance = 0.01)
  }
  expect_identical(p_values(study$dosages, y, "anova"), p_values(calls, y, "anova"))
  expect_message(
    test_interactions(study$dosages, rbind(1:2), "boost", phenotype = y > 1), "likeliest calls"
  )
})

test_that("p-values hold where only a trait's extremes were genotyped", {
  set.seed(4)
  y <- rnorm(300)
  dosages <- matrix(rbinom(300 * 70, 1, 0.5), 300)
  dosages[abs(y) < 0.9, ] <- runif(70 * sum(abs(y) < 0.9), 0.48, 0.52)
  # Among only ten SNPs, no measure of inflation could mend this.
  few <- split(1:70, 0:69 %/% 10)
  tested <- do.call(rbind, lapply(few, function(snps) {
    tested_quietly(dosages[, snps], t(combn(10, 2)), "linear", phenotype = y)
  }))
  expect_gt(mean(tested$p_classic < 0.05), 0.12)
  expect_lt(abs(mean(tested$p_value < 0.05) - 0.05), 0.035)
})

test_that("a dosage that follows ancestry is no partner, though its likeliest call never varies", {
  set.seed(5)
  ancestry <- runif(3000)
  strong <- rbinom(3000, 2, 0.4)
  poor <- pmin(0.45, 0.3 * ancestry + rexp(3000, 20))
  trait <- strong * ancestry + rnorm(3000)
  x <- as_genotypes(cbind(strong, poor))
  tested <- test_interactions(
    x, cbind("strong", "poor"),
    phenotype = trait, covariates = cbind(ancestry), method = "linear"
  )
  expect_lt(tested$p_classic, 1e-10)
  expect_gt(tested$p_value, 1e-3)
})

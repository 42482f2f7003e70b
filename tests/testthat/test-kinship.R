sibships <- function(study) {
  family <- (seq_len(nrow(study)) - 1) %/% 5
  related <- (outer(family, family, `==`) + diag(nrow(study))) / 2
  structure(related, dimnames = list(rownames(study), rownames(study)))
}

test_that("the mixed model is REML, and its tests are GLS on the called samples", {
  set.seed(1)
  study <- simulate_genotypes(8, 150, maf = c(0.15, 0.5), missing = 0.05)
  related <- sibships(study)
  age <- matrix(rnorm(150))
  strata <- factor(sample(2, 150, TRUE))
  y <- replace(drop(rnorm(150) %*% chol(related) + rnorm(150) + age[, 1]), c(3, 77), NA)
  outcome <- outcome_of(
    study,
    phenotype = y, covariates = age, strata = strata, kinship = related, transform = "none",
    classic = TRUE
  )
  trait <- outcome$prepared
  nuisance <- cbind(age, indicators(strata))
  covariance_at <- function(h2) h2 * related + (1 - h2) * diag(150)
  used <- !is.na(y)
  reml <- function(h2) {
    inverse <- solve(covariance_at(h2)[used, used])
    weighted <- inverse %*% nuisance[used, ]
    information <- crossprod(nuisance[used, ], weighted)
    residuals <- unname(drop((inverse - weighted %*% solve(information, t(weighted))) %*% y[used]))
    deviance <- 145 * log(sum(y[used] * residuals)) - log(det(inverse)) + log(det(information))
    list(residuals = residuals, deviance = deviance)
  }
  best <- optimize(function(h2) reml(h2)$deviance, c(0, 0.99))$minimum
  expect_equal(trait$heritability, best, tolerance = 1e-3)
  expect_equal(trait$values[used], reml(trait$heritability)$residuals)
  for (order in c(1:4, 6)) {
    for (method in c("association", if (order %in% 2:4) c("anova", "linear"))) {
      tuples <- some_tuples(8, order, 2)
      covariance <- covariance_at(trait$heritability)
      expect_lm_agrees(study, tuples, outcome, y, nuisance, method, covariance)
    }
  }
})

test_that("a kinship joins by id in any order, scale or container, and traits share its spectrum", {
  set.seed(2)
  study <- simulate_genotypes(2, 40)
  related <- sibships(study)
  y <- drop(rnorm(40) %*% chol(related))
  values_with <- function(form) prepare_trait(y, kinship = resolve_kinship(study, form))$values
  shuffled <- sample(40)
  forms <- list(
    related[shuffled, shuffled], related[shuffled, ], unname(related), 500 * related,
    as.data.frame(unname(related)), as.data.frame(related[shuffled, shuffled]),
    `rownames<-`(related[shuffled, shuffled], NULL)
  )
  for (form in forms) expect_equal(values_with(form), values_with(related), tolerance = 1e-4)
  process$kinship <- NULL
  traits <- cbind(a = y, b = replace(y, 1, NA), c = rev(y))
  null_model(study, traits, kinship = related, classic = TRUE)
  expect_length(process$kinship$spectra, 2)
})

test_that("a kinship that is wrong says how", {
  set.seed(3)
  study <- simulate_genotypes(2, 10)
  related <- sibships(study)
  resolve <- function(kinship) suppressMessages(resolve_kinship(study, kinship))
  expect_error(resolve(related[, -1]), "square.*10 x 9")
  expect_error(resolve("kinship.txt"), "Can't find")
  expect_error(resolve(diag(9)), "9 rows for 10 samples")
  expect_error(resolve(matrix("a", 10, 10)), "only numbers")
  expect_error(resolve(replace(related, 2, NA)), "incomplete.*sample1 and sample2")
  expect_error(resolve(related * lower.tri(related, TRUE)), "not symmetric")
  expect_error(resolve(1 - related), "distances")
  expect_error(resolve(`dimnames<-`(related, list(letters[1:10], letters[1:10]))), "`kinship`")
  expect_warning(
    model <- hushed(null_model(study, rnorm(10), kinship = related[-2, -2])),
    "lacks 1 sample.*sample2"
  )
  expect_identical(which(is.na(residuals(model))), c(sample2 = 2L))
  expect_warning(prepare_trait(rnorm(10), kinship = resolve(3 - 2 * diag(10))), "negative")
  expect_error(check_kinship_size(10001), "10,000 samples", class = "epituple_limit_error")
})

test_that("the study's own kinship takes samples with no calls, or none in common", {
  withr::local_seed(1)
  copies <- matrix(rbinom(100 * 60, 2, 0.4), 100)
  y <- c(NA, drop(copies %*% rnorm(60, sd = 0.2) + rnorm(100))[-1])
  copies[1, ] <- NA
  fitted <- function(rows) {
    x <- as_genotypes(copies[rows, ])
    suppressMessages(test_interactions(x, 1:2, phenotype = y[rows], kinship = TRUE))$p_value
  }
  expect_equal(fitted(1:100), fitted(2:100))
  copies[2, 1:30] <- copies[3, 31:60] <- NA
  expect_identical(own_kinship(as_genotypes(copies), cpu_settings(1))$matrix[2, 3], 0)
  expect_error(own_kinship(as_genotypes(0 * copies), cpu_settings(1)), "No SNP varies")
})

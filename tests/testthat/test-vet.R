vet_pair <- function(copies, y, pair = 1:2, chr = seq_len(ncol(copies)), ...) {
  vet_interactions(mapped_study(unname(copies), chr), pair, phenotype = y, ...)
}

added_p <- function(small, large) {
  compared <- stats::anova(small, large, test = if (inherits(small, "glm")) "LRT" else "F")
  compared[2, ncol(compared)]
}

expect_same_p <- function(found, expected) expect_equal(log(found), log(expected), tolerance = 1e-4)

sandwich_p <- function(y, lower, highest) {
  null <- stats::lm(y ~ 0 + lower)
  highest <- qr.resid(null$qr, cbind(highest))
  score <- crossprod(highest, y)
  spread <- crossprod(highest * stats::resid(null) / sqrt(1 - stats::hatvalues(null)))
  df <- ncol(highest)
  stats::pf(sum(score * solve(spread, score)) / df, df, null$df.residual - df, lower.tail = FALSE)
}

# The third SNP is a neighbour with an effect, and the fourth one with none.
untidy_pair <- function(n = 600) {
  copies <- linked_copies(n, 4, 0.3)
  data <- data.frame(a = copies[, 1], b = copies[, 2], near = copies[, 3], age = stats::rnorm(n))
  data$site <- factor(sample(3, n, TRUE))
  data$y <- 0.3 * data$a * data$b + 0.7 * data$near + data$age + stats::rexp(n)
  data$case <- stats::runif(n) < stats::plogis(data$y - 2)
  copies[1:15, 1] <- data$a[1:15] <- NA
  data$age[20:25] <- NA
  list(copies = copies, data = data, whole = stats::na.omit(data))
}

test_that("a trait's rivals are those of lm()", {
  set.seed(1)
  study <- untidy_pair()
  data <- study$data
  vet <- function(method, transform = "none") {
    vet_pair(
      study$copies, data$y,
      chr = 1, method = method, covariates = data["age"], strata = data$site, transform = transform,
      classic = TRUE
    )
  }
  product_p <- function(lower) added_p(lm(lower, data), lm(update(lower, ~ . + I(a * b)), data))
  found <- vet("linear")
  expect_same_p(found$p_value, product_p(y ~ a + b + age + site))
  expect_same_p(found$p_neighbours, product_p(y ~ a + b + age + site + near))
  expect_same_p(found$p_covariates, product_p(y ~ (a + b) * (age + site)))
  expect_same_p(found$p_dominance, product_p(y ~ factor(a) + factor(b) + age + site))
  expect_same_p(found$p_scale, vet("linear", "rank")$p_value)
  whole <- study$whole
  lower <- model.matrix(~ a + b + age + site, whole)
  expect_same_p(found$p_robust, sandwich_p(whole$y, lower, whole$a * whole$b))

  found <- vet("anova")
  small <- lm(y ~ (factor(a) + factor(b)) * (age + site), data)
  expect_same_p(found$p_covariates, added_p(small, update(small, ~ . + factor(a):factor(b))))
  expect_identical(found$p_dominance, NA_real_)
  terms <- model.matrix(~ age + site + factor(a) * factor(b), whole)
  expect_same_p(found$p_robust, sandwich_p(whole$y, terms[, 1:8], terms[, 9:12]))
})

test_that("the rivals of cases and controls are those of glm()", {
  set.seed(2)
  study <- untidy_pair(1500)
  data <- study$data
  vet <- function(method) {
    vet_pair(
      study$copies, data$case, 1:2, 1, method,
      covariates = data["age"], strata = data$site, classic = TRUE
    )
  }
  wald_p <- function(lower) {
    fit <- glm(update(lower, ~ . + I(a * b)), binomial, data, control = list(epsilon = 1e-12))
    coef(summary(fit))["I(a * b)", 4]
  }
  found <- vet("logistic")
  expect_same_p(found$p_neighbours, wald_p(case ~ a + b + age + site + near))
  expect_same_p(found$p_covariates, wald_p(case ~ (a + b) * (age + site)))
  expect_same_p(found$p_dominance, wald_p(case ~ factor(a) + factor(b) + age + site))
  whole <- study$whole
  lower <- model.matrix(~ a + b + age + site, whole)
  expect_same_p(found$p_scale, sandwich_p(whole$case + 0, lower, whole$a * whole$b))
  expect_identical(found$p_robust, NA_real_)
  small <- glm(case ~ (factor(a) + factor(b)) * (age + site), binomial, data)
  expect_same_p(vet("boost")$p_covariates, added_p(small, update(small, ~ . + factor(a):factor(b))))

  # With two genotypes, dominance adds nothing.
  found <- vet_pair(2 * pmin(study$copies, 1), data$case, method = "logistic", classic = TRUE)
  expect_same_p(found$p_dominance, found$p_value)
})

test_that("with a kinship the rivals are tested by generalised least squares", {
  set.seed(3)
  family <- rep(1:50, each = 4)
  kinship <- 0.5 * outer(family, family, `==`) + diag(0.5, 200)
  copies <- linked_copies(200, 3, 0.3)
  age <- rnorm(200)
  y <- 0.4 * copies[, 1] * copies[, 2] + copies[, 3] + rnorm(50)[family] + rnorm(200)
  copies[1:6, 2] <- NA
  found <- vet_pair(
    copies, y, 1:2, 1, "linear",
    covariates = age, kinship = kinship, transform = "none", classic = TRUE
  )
  h2 <- model_outcome(held_model(latest_model(found)))$prepared$heritability
  root <- chol(solve((h2 * kinship + diag(1 - h2, 200))[-(1:6), -(1:6)]))
  gls_p <- function(...) {
    terms <- root %*% cbind(copies[, 1] * copies[, 2], 1, copies[, 1:2], age, ...)[-(1:6), ]
    coef(summary(lm(root %*% y[-(1:6)] ~ 0 + terms)))[1, 4]
  }
  expect_same_p(found$p_neighbours, gls_p(copies[, 3]))
  expect_same_p(found$p_covariates, gls_p(copies[, 1:2] * age))
  expect_equal(log(found$p_robust), log(found$p_value), tolerance = 0.5)
})

test_that("each artefact of the classic tests is doubted, and its false positives come down", {
  set.seed(4)
  artefacts <- list(
    neighbours = function(...) {
      # The causal allele lies on the haplotype that has both SNPs' alleles, and is itself untyped.
      haplotypes <- matrix(runif(4000) < 0.5, ncol = 2)
      causal <- haplotypes[, 1] & haplotypes[, 2]
      both <- cbind(haplotypes, xor(causal, runif(2000) < 0.005), causal)
      copies <- both[1:1000, ] + both[-(1:1000), ]
      vet_pair(copies[, 1:3], copies[, 4] + rnorm(1000), chr = 1, method = "linear", ...)
    },
    covariates = function(...) {
      ancestry <- rep(1:2, each = 500)
      copies <- cbind(rbinom(1000, 2, 0.4), rbinom(1000, 2, c(0.15, 0.7)[ancestry]))
      vet_pair(copies, 0.8 * copies[, 1] * (ancestry == 2) + rnorm(1000), strata = ancestry, ...)
    },
    dominance = function(...) {
      copies <- linked_copies(1000, 2, 0.6)
      vet_pair(copies, (copies[, 1] > 0) + rnorm(1000), method = "linear", ...)
    },
    scale = function(...) {
      copies <- linked_copies(2000, 2, 0)
      vet_pair(copies, 0.6 * rowSums(copies) + rexp(2000), ...)
    },
    scale = function(...) {
      copies <- linked_copies(3000, 2, 0)
      vet_pair(copies, runif(3000) < 0.01 + 0.12 * rowSums(copies), method = "logistic", ...)
    },
    robust = function(...) {
      copies <- linked_copies(1000, 2, 0, 0.3)
      vet_pair(copies, rnorm(1000, sd = 1 + 5 * (copies[, 1] == 2)), transform = "none", ...)
    }
  )
  words <- c(
    neighbours = "neighbours snp3", covariates = "differ by stratum", dominance = "dominance",
    scale = "the scale", robust = "variance"
  )
  for (scene in seq_along(artefacts)) {
    rival <- names(artefacts)[scene]
    runs <- do.call(rbind, replicate(15, artefacts[[scene]](classic = TRUE), simplify = FALSE))
    expect_gte(sum(runs$p_value < 0.05), 7, label = rival)
    expect_lte(sum(runs[[paste0("p_", rival)]] < 0.05), 3, label = rival)
    expect_match(runs$doubts[which.min(runs$p_value)], words[[rival]])
  }
  for (artefact in artefacts) {
    found <- artefact()
    expect_true(found$p_value > 0.01 || nzchar(found$doubts))
  }
})

test_that("a true interaction has no doubts, by its search's own model", {
  set.seed(5)
  copies <- linked_copies(1500, 30, 0.8)
  x <- mapped_study(copies, rep(1:2, each = 15))
  effect <- 0.9 * (copies[, 1] - 0.8) * (copies[, 30] - 0.8) + 0.3 * copies[, 3]
  hits <- search_interactions(
    x,
    score = "gain", top = 3, phenotype = runif(1500) < plogis(effect), strata = rep(1:2, 750)
  )
  vetted <- vet_interactions(x, hits)
  tested <- test_interactions(x, hits)
  expect_identical(vetted[names(tested)], tested)
  expect_identical(vetted$doubts[1], "")
  expect_lt(max(vetted[1, c("p_neighbours", "p_covariates", "p_scale")]), 1e-8)
  traits <- data.frame(real = effect + rnorm(1500), noise = rnorm(1500))
  age <- rnorm(1500)
  vet <- function(...) {
    vet_interactions(x, c(1, 30), "linear", phenotype = traits, covariates = age, ...)
  }
  vetted <- vet(classic = TRUE)
  expect_identical(c(vetted$doubts, hushed(vet(kinship = FALSE))$doubts), rep("", 4))
  expect_identical(vetted$p_robust < 1e-10, c(TRUE, FALSE))
  triple <- (copies[, 1] - 0.8) * (copies[, 15] - 0.8) * (copies[, 30] - 0.8) + rnorm(1500)
  expect_identical(
    vet_interactions(x, c(1, 15, 30), phenotype = triple, strata = rep(1:2, 750))$doubts, ""
  )

  expect_identical(
    lapply(vet_interactions(x, hits[0, ]), class), lapply(vet_interactions(x, hits), class)
  )
  retested <- test_interactions(x, hits, "logistic", covariates = effect)
  expect_identical(vet_interactions(x, retested)$p_value, retested$p_value)
  expect_error(vet_interactions(x, 1, phenotype = triple), "2 to 4 SNPs")
})

test_that("a true interaction has no doubts beside a far larger main effect", {
  set.seed(7)
  copies <- linked_copies(1500, 3, 0, 0.5)
  product <- (copies[, 1] - 1) * (copies[, 2] - 1)
  trait <- 0.4 * product + 5 * copies[, 3] + rnorm(1500)
  case <- runif(1500) < plogis(2 * product + 5 * (copies[, 3] - 1))
  for (found in list(vet_pair(copies, trait), vet_pair(copies, case))) {
    expect_lt(found$p_value, 1e-7)
    expect_identical(found$doubts, "")
  }
})

test_that("an effect that differs by ancestry is named", {
  set.seed(1)
  ancestry <- rep(1:2, each = 3000)
  a <- rbinom(6000, 2, 0.4)
  b <- rbinom(6000, 2, c(0.15, 0.7)[ancestry])
  case <- runif(6000) < plogis(-0.5 + 0.9 * a * (ancestry == 2))
  covariates <- data.frame(age = rnorm(6000), ancestry)
  vet <- function(...) vet_pair(cbind(a, b), case, ...)
  found <- vet(method = "logistic", covariates = covariates["ancestry"], classic = TRUE)
  expect_lt(found$p_value, 1e-9)
  expect_equal(found$p_covariates, 0.058, tolerance = 0.01)
  expect_match(vet(covariates = covariates, classic = TRUE)$doubts, "covariate ancestry")
  found <- vet(method = "logistic", covariates = covariates["ancestry"])
  expect_true(found$p_value > 0.05 && found$doubts == "")
})

test_that("neighbours stop at a chromosome's end, and exposures have none", {
  set.seed(6)
  x <- mapped_study(linked_copies(300, 100, 0), rep(1:2, c(95, 5)), c(95:1, 1:5))
  sample_info(x)$sex <- rep(1:2, 150)
  x <- add_exposure(add_exposure(x, "sex"), rep(0:1, each = 150), "diet")
  around <- window_finder(x, 40)
  expect_equal(around(c(1, 100)), c(41:1, 96:100))
  expect_equal(around(c(50, 101)), c(90:10, 101))
  y <- as.matrix(x)[, 1] * as.matrix(x)[, "sex"] + rnorm(300)
  found <- vet_interactions(x, c("snp1", "sex"), phenotype = y, covariates = "sex")
  expect_identical(found$p_covariates, NA_real_)
  expect_identical(found$doubts, "")
  site <- data.frame(sex = rep(1:2, 150), site = rep(1:2, each = 150))
  expect_match(vet_interactions(x, c(1, 101), phenotype = y, strata = site)$doubts, "can't tell it")

  unplaced <- as_genotypes(cbind(as.matrix(x)[, 1:3], same = 1))
  expect_message(found <- vet_interactions(unplaced, rbind(1:2, 3:4), phenotype = y), "no position")
  expect_identical(is.na(c(found$p_neighbours, found$doubts)), c(FALSE, TRUE, FALSE, TRUE))
})

test_that("hits that are vetted together each get their own neighbours", {
  set.seed(11)
  copies <- matrix(stats::rbinom(2000 * 12, 2, 0.4), 2000)
  # The first pair tags one SNP, the second two, and the third none.
  copies[, 2] <- pmin(2, copies[, 1] * copies[, 3] + stats::rbinom(2000, 1, 0.5))
  copies[, 6] <- pmin(2, copies[, 5] * copies[, 7] + stats::rbinom(2000, 1, 0.5))
  case <- stats::runif(2000) < stats::plogis(0.7 * (copies[, 2] + copies[, 6] + copies[, 8]) - 2.4)
  map <- data.frame(chr = rep(1:3, each = 4), pos = 1:12 * 1e6)
  x <- as_genotypes(copies, phenotype = case, map = map)
  pairs <- rbind(c(1, 3), c(9, 11), c(5, 7))
  model <- null_model(x[, sort(pairs)])
  vet <- function(pairs) vet_interactions(x, pairs, "boost", model = model)
  vetted <- vet(pairs)
  alone <- apply(pairs, 1, function(pair) vet(rbind(pair))$p_neighbours)
  expect_equal(vetted$p_neighbours, alone)
  expect_identical(vetted$p_neighbours[2], vetted$p_value[2])
  offset <- stats::qlogis(stats::fitted(model))
  for (row in c(1, 3)) {
    a <- factor(copies[, pairs[row, 1]])
    b <- factor(copies[, pairs[row, 2]])
    near <- copies[, if (row == 1) 2 else c(6, 8)]
    fit <- stats::glm(case ~ near + a * b + offset(offset), stats::binomial)
    expected <- stats::anova(fit, test = "Rao")["a:b", "Pr(>Chi)"]
    expect_equal(vetted$p_neighbours[row], expected, tolerance = 0.02)
    expect_false(vetted$p_neighbours[row] == vetted$p_value[row])
  }
})

test_that("a SNP of `condition` is no rival to its own interaction, nor to its neighbour's", {
  set.seed(1)
  copies <- cbind(linked_copies(600, 1, 0), linked_copies(600, 2, 0.95))
  age <- stats::rnorm(600)
  y <- stats::rnorm(600, 0.6 * copies[, 1] * copies[, 2] + age)
  vet <- function(...) vet_pair(copies, y, method = "linear", transform = "none", ...)
  expect_identical(c(vet(condition = 2)$doubts, vet(condition = 3)$doubts), c("", ""))
  lower <- stats::lm(y ~ (copies[, 1] + copies[, 2]) * age)
  expect_same_p(
    vet(condition = 2, covariates = data.frame(age), classic = TRUE)$p_covariates,
    added_p(lower, stats::update(lower, ~ . + copies[, 1]:copies[, 2]))
  )
})

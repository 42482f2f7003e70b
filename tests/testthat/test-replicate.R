complement <- function(alleles) chartr("ACGT", "TGCA", alleles)

# The same genotypes as another laboratory may have written them.
rewritten <- function(x, swap = FALSE, flip = FALSE, ...) {
  map <- x$snps
  copies <- unname(as.matrix(x))
  swap <- rep_len(swap, ncol(x))
  copies[, swap] <- 2L - copies[, swap]
  alleles <- c("allele1", "allele2")
  map[swap, alleles] <- map[swap, rev(alleles)]
  map[rep_len(flip, ncol(x)), alleles] <- lapply(map[rep_len(flip, ncol(x)), alleles], complement)
  rownames(copies) <- rownames(x)
  as_genotypes(copies, phenotype = phenotype(x), map = utils::modifyList(map, list(...)))
}

# SNPs 1 and 2 interact, and 7 and 8 are A/T and C/G.
two_studies <- function(n = 500, ...) {
  copies <- linked_copies(2 * n, 8, 0)
  rownames(copies) <- paste0("sample", c(1:n, 1:n))
  case <- stats::runif(2 * n) < stats::plogis(2 * (copies[, 1] - 0.8) * (copies[, 2] - 0.8))
  x <- mapped_study(
    copies, rep(1:2, 4),
    allele1 = c("A", "C", "G", "T", "AT", "A", "A", "C"),
    allele2 = c("G", "A", "T", "C", "A", "C", "T", "G"), phenotype = case
  )
  first <- x[1:n, ]
  hits <- test_interactions(first, search_interactions(first, top = 28), "logistic", ...)
  list(first = first, second = x[-(1:n), ], hits = hits)
}

test_that("replication is the second study's own test, and the meta-analysis of both", {
  set.seed(1)
  study <- two_studies(classic = TRUE)
  hit <- study$hits[1, ]
  found <- expect_silent(replicate_interactions(study$second, hit))
  copies <- as.matrix(study$second)
  fit <- coef(summary(glm(phenotype(study$second) == 2 ~ copies[, 1] * copies[, 2], binomial)))[4, ]
  expect_equal(
    c(found$beta_replication, found$se_replication, log(found$p_replication)),
    c(fit[[1]], fit[[2]], log(fit[[4]])),
    tolerance = 1e-4
  )
  weights <- 1 / c(hit$se, fit[[2]])^2
  z <- weighted.mean(c(hit$beta, fit[[1]]), weights) * sqrt(sum(weights))
  expect_equal(log(found$p_meta), log(2 * pnorm(-z)), tolerance = 1e-4)
  expect_identical(found[names(hit)], hit, ignore_attr = "follow")
  expect_true(found$same_direction && found$status == "tested" && found$n_replication == 500)
  none <- replicate_interactions(study$second, hit[0, ])
  expect_identical(lapply(none, class), lapply(found, class))

  expect_message(by_boost <- replicate_interactions(study$second, found, "boost"), "no direction")
  expect_identical(by_boost$p_replication, test_interactions(study$second, 1:2)$p_classic)
  expect_identical(by_boost$same_direction, NA)
})

test_that("a genotypic test has a direction, whatever its pattern and the alleles counted", {
  set.seed(6)
  cohort <- function(pattern, is_binary) {
    copies <- linked_copies(600, 3, 0, 0.5)
    effect <- pattern[copies[, 1:2] + 1] + copies[, 1]
    y <- if (is_binary) runif(600) < plogis(effect - 1) else effect + rnorm(600, sd = 2)
    mapped_study(copies, 1:3, phenotype = y)
  }
  codes <- list(-1:1, c(-1, 1, -1))
  for (shape in 0:3) {
    pattern <- outer(codes[[shape %% 2 + 1]], codes[[shape %/% 2 + 1]])
    hit <- vet_interactions(cohort(pattern, shape < 2), 2:1)
    for (sign in c(1, -1)) {
      second <- rewritten(cohort(sign * pattern, shape < 2), swap = c(shape != 2, shape > 1, FALSE))
      found <- replicate_interactions(second, annotate_interactions(cohort(pattern, TRUE), hit))
      expect_lt(found$p_replication, 0.01)
      expect_identical(found$same_direction, sign > 0)
    }
  }
})

test_that("every cohort is kept, and pooled once", {
  set.seed(7)
  cohorts <- lapply(c(300, 500, 200), function(n) {
    copies <- linked_copies(n, 8, 0)
    mapped_study(copies, 1:8, phenotype = 0.4 * copies[, 1] * copies[, 2] + rnorm(n))
  })
  own <- do.call(rbind, lapply(cohorts, test_interactions, 1:2, "linear"))
  hit <- annotate_interactions(cohorts[[1]], test_interactions(cohorts[[1]], 1:2, "linear"))
  two <- replicate_interactions(cohorts[[2]], hit)
  z <- sum(qnorm(own$p_value / 2) / own$se) / sqrt(sum(own$se^-2))
  for (result in list(two, read.csv(text = capture.output(write.csv(two))))) {
    three <- replicate_interactions(cohorts[[3]], result)
    expect_equal(c(three$beta_replication_1, three$beta_replication), own$beta[2:3])
    expect_equal(log(c(three$p_meta_1, three$p_meta)), log(c(two$p_meta, 2 * pnorm(z))))
    expect_equal(log(replicate_interactions(cohorts[[2]], result)$p_meta), log(two$p_meta))
  }
  three <- replicate_interactions(cohorts[[3]], two)
  expect_equal(replicate_interactions(cohorts[2:3], hit), three)
  models <- lapply(cohorts[2:3], null_model)
  expect_equal(replicate_interactions(cohorts[2:3], hit, model = models)$p_meta, three$p_meta)
  expect_error(replicate_interactions(cohorts[2:3], hit, model = models[[1]]), "for each")
  expect_error(replicate_interactions(cohorts[2:3], hit, phenotype = rnorm(500)), "name columns")
  expect_warning(found <- replicate_interactions(cohorts[[2]], three), "an earlier cohort")
  expect_identical(found$p_meta, NA_real_)
})

test_that("pooled p-values hold in small studies", {
  set.seed(8)
  study <- function() mapped_study(linked_copies(16, 80, 0, 0.5), phenotype = rnorm(16))
  first <- study()
  hits <- test_interactions(first, t(combn(80, 2)), "linear", classic = TRUE)
  p <- na.omit(replicate_interactions(study(), hits, same_strand = TRUE)$p_meta)
  # Taking t as normal gives twice as many.
  expect_equal(mean(p < 0.01) / 0.01, 1, tolerance = 0.4)
})

test_that("however the studies are written, no direction is wrong", {
  set.seed(2)
  study <- two_studies(200)
  pairs <- as.matrix(study$hits[c("index1", "index2")])
  same_sign <- test_interactions(study$second, pairs, "logistic")$z * study$hits$z > 0
  p <- test_interactions(study$second, pairs, "logistic")$p_value
  some <- function(chance = 0.5) runif(8) < chance
  not_indel <- 1:8 != 5
  path <- withr::local_tempfile()
  for (trial in 1:25) {
    first <- rewritten(study$first, some(), some() & not_indel)
    hits <- test_interactions(first, study$hits, "logistic")
    if (trial %% 3 > 0) {
      if (trial %% 3 == 1) hits <- annotate_interactions(first, hits)
      write.csv(hits, path)
      hits <- read.csv(path)
    }
    renamed <- some(0.3) & trial %% 3 < 2
    kept <- sample(8, 7)
    second <- rewritten(
      study$second, some(), some() & not_indel,
      snp = ifelse(renamed, paste0("rs", 1:8), colnames(first)), chr = rep(c("chr1", "chr2"), 4)
    )
    found <- suppressMessages(replicate_interactions(second[, kept], hits))
    has <- function(snps) pairs[, 1] %in% snps | pairs[, 2] %in% snps
    status <- ifelse(
      has(setdiff(1:8, kept)), "absent", ifelse(has(7:8), "ambiguous strand", "tested")
    )
    expect_identical(found$status, status)
    expect_identical(found$same_direction, replace(same_sign, status != "tested", NA))
    expect_equal(found$p_replication, replace(p, status == "absent", NA), tolerance = 1e-5)
    expect_identical(is.na(found$p_meta), status != "tested")
  }
  found <- replicate_interactions(rewritten(study$second, some()), study$hits, same_strand = TRUE)
  expect_identical(found$same_direction, same_sign)
  expect_error(
    replicate_interactions(rewritten(study$second, flip = TRUE), study$hits, same_strand = TRUE),
    "on the other strand"
  )
})

test_that("a SNP that isn't plainly the same one gets its status", {
  set.seed(3)
  study <- two_studies(200)
  hit <- study$hits[1, ]
  second <- study$second
  status <- function(x, ...) replicate_interactions(x, hit, ...)$status
  other <- rewritten(second[, 1], allele2 = "C")
  expect_identical(status(cbind(other, second[, -1])), "different alleles")
  expect_identical(status(cbind(other, second)), "tested")
  expect_identical(status(cbind(second[, 1], second)), "ambiguous match")
  expect_identical(status(second[as.matrix(second)[, 1] == 1, ]), "no fit")
  found <- replicate_interactions(
    as_genotypes(as.matrix(second), phenotype = phenotype(second)), hit
  )
  expect_true(found$status == "unknown alleles" && is.na(found$same_direction))
  expect_lt(found$p_replication, 0.01)

  expect_warning(expect_identical(status(rewritten(second, pos = 1:8)), "tested"), "builds")
  strangers <- rewritten(second, snp = paste0("rs", 1:8), pos = 1:8)
  expect_warning(expect_identical(status(strangers), "absent"), "None of the result's SNPs")
  renumbered <- rewritten(second, snp = paste0("snp", c(4, 2, 3, 1, 5:8)))
  expect_warning(expect_identical(status(renumbered), "ambiguous match"), "serial numbers")
  expect_message(expect_identical(status(renumbered, by = "position"), "tested"), "by position")
  expect_error(replicate_interactions(second, cbind(1, 2)), "by id")
  expect_identical(replicate_interactions(second, c("snp1", "snp2"))$status, "tested")

  bare <- lapply(study[1:2], function(x) as_genotypes(as.matrix(x), phenotype = phenotype(x)))
  hit <- test_interactions(bare$first, search_interactions(bare$first, top = 1), "logistic")
  expect_warning(status(bare$second), "labels and not bases")
  expect_silent(status(bare$second, same_strand = TRUE))
})

test_that("shared samples are noticed, and shared serial ids are not", {
  set.seed(4)
  study <- two_studies()
  mixed <- function(shared, ids) {
    from <- function(take) rbind(take(study$first[shared, ]), take(study$second[-shared, ]))
    copies <- from(as.matrix)
    rownames(copies) <- ids[c(shared, seq_along(ids)[-shared])]
    x <- as_genotypes(
      copies, phenotype = c(from(function(x) cbind(phenotype(x)))), map = study$first$snps
    )
    rewritten(x, swap = TRUE)
  }
  hit <- study$hits[1, ]
  expect_warning(
    found <- replicate_interactions(mixed(41:80, rownames(study$first)), hit), "About 4[0-3] of"
  )
  expect_identical(found$p_meta, NA_real_)
  expect_warning(replicate_interactions(mixed(1:499, paste0("new", 1:500)), hit), "no independent")

  # One study whose halves have the phenotype in turn shares no sample.
  halves <- lapply(0:1, function(half) replace(phenotype(study$first), 1:500 %% 2 == half, NA))
  hit <- vet_interactions(study$first, 1:2, phenotype = halves[[1]])
  hit <- annotate_interactions(study$first, hit)
  expect_silent(replicate_interactions(study$first, hit, phenotype = halves[[2]]))
})

test_that("each row is replicated on its own trait, and exposures by their labels", {
  set.seed(5)
  study <- two_studies(300)
  with_traits <- function(x, levels) {
    smokes <- rep(c("no", "yes"), 150)
    effect <- as.matrix(x)[, 1] * (smokes == "yes")
    sample_info(x) <- data.frame(
      IID = rownames(x), up = effect + rnorm(300), down = rnorm(300) - effect
    )
    add_exposure(x, factor(smokes, levels), "smokes")
  }
  first <- with_traits(study$first, c("no", "yes"))
  second <- with_traits(study$second, c("yes", "no"))
  hits <- test_interactions(first, c("snp1", "smokes"), "linear", phenotype = c("up", "down"))
  hits <- annotate_interactions(first, hits)
  expect_message(found <- replicate_interactions(second, hits), "Taking up, down")
  expect_identical(sign(found$beta_replication), c(1, -1))
  expect_true(all(found$same_direction & found$p_meta < 1e-8))
  expect_error(replicate_interactions(second, hits, phenotype = "up"), "no phenotype named down")
  other <- add_exposure(study$second, rep(0:1, 150), "smokes")
  found <- replicate_interactions(other, hits[1, ], phenotype = rnorm(300))
  expect_identical(found$status, "different levels")

  expect_message(
    found <- replicate_interactions(second, study$hits[1, ], phenotype = "up"), "different scales"
  )
  expect_identical(found$p_meta, NA_real_)
  phenotype(second) <- "up"
  expect_error(replicate_interactions(second, study$hits), "is a quantitative trait")
  hits <- search_interactions(study$first, top = 1, strata = rep(1:2, 150))
  expect_message(replicate_interactions(study$second, hits), "first study had `strata`")
})

product_cohort <- function(effect = 0.4, n = 300) {
  copies <- linked_copies(n, 3, 0)
  mapped_study(copies, 1:3, phenotype = 10 * rnorm(n, effect * copies[, 1] * copies[, 2]))
}

test_that("a pooled table is replicated on its own scale", {
  set.seed(9)
  pooled <- meta_analyse(lapply(list(product_cohort(), product_cohort()), function(x) {
    annotate_interactions(x, test_interactions(x, 1:2, "linear", transform = "none"))
  }))
  third <- product_cohort()
  copies <- as.matrix(third)
  expect_equal(
    replicate_interactions(third, pooled)$beta_replication,
    coef(lm(phenotype(third) ~ copies[, 1] * copies[, 2]))[[4]]
  )
  expect_message(found <- replicate_interactions(third, pooled, transform = "rank"), "scales")
  expect_identical(found$p_meta, NA_real_)
})

test_that("another test keeps nothing that followed the last", {
  set.seed(10)
  cohorts <- replicate(4, product_cohort(), simplify = FALSE)
  hit <- search_interactions(cohorts[[1]], score = "linear", top = 1)
  retested <- function(table, cohort = 4) names(hushed(test_interactions(cohorts[[cohort]], table)))
  vetted <- vet_interactions(cohorts[[1]], hit)
  followed <- replicate_interactions(cohorts[[3]], replicate_interactions(cohorts[[2]], vetted))
  expect_setequal(retested(followed), retested(hit))
  expect_setequal(retested(followed, 1), names(followed))
  pooled <- meta_analyse(list(vetted, hushed(test_interactions(cohorts[[2]], hit))))
  expect_false(any(c("studies", "n", "direction", "i2", "beta_1") %in% retested(pooled)))
})

test_that("a direction is the test's own, where a linked SNP turns the classic fit", {
  set.seed(11)
  # The third SNP acts alone, and mostly lies on the haplotype of the first two.
  cohort <- function(effect, n = 4000) {
    haplotypes <- matrix(rbinom(6 * n, 1, 0.4), 2 * n)
    follows <- runif(2 * n) < 0.8
    haplotypes[follows, 3] <- (haplotypes[, 1] * haplotypes[, 2])[follows]
    copies <- haplotypes[1:n, ] + haplotypes[-(1:n), ]
    mapped_study(copies, phenotype = rnorm(n, copies[, 3] + effect * copies[, 1] * copies[, 2]))
  }
  tested <- function(x) annotate_interactions(x, test_interactions(x, 1:2, "linear"))
  cohorts <- lapply(c(0.3, rep(-0.08, 3)), cohort)
  tables <- lapply(cohorts, tested)
  own <- do.call(rbind, tables)
  by_lm <- vapply(cohorts, function(x) {
    copies <- as.matrix(x)
    coef(summary(lm(phenotype(x) ~ copies[, 3] + copies[, 1] * copies[, 2])))[5, 3]
  }, 0)
  expect_identical(sign(own$z), sign(by_lm))
  expect_gt(sum(own$beta * by_lm < 0), 2)
  z <- sign(by_lm) * qnorm(own$p_value / 2, lower.tail = FALSE)
  pooled_z <- function(rows) sum((z / own$se)[rows]) / sqrt(sum(own$se[rows]^-2))

  cohorts[[3]] <- rewritten(cohorts[[3]], swap = c(TRUE, FALSE, FALSE))
  found <- replicate_interactions(cohorts[2:3], tables[[1]])
  expect_equal(c(found$z_replication_1, found$z_replication), z[2:3], tolerance = 1e-3)
  expect_identical(c(found$same_direction_1, found$same_direction), c(FALSE, FALSE))
  expect_equal(found$p_meta, 2 * pnorm(-abs(pooled_z(1:3))), tolerance = 1e-2)
  tables[[3]] <- tested(cohorts[[3]])
  pooled <- meta_analyse(tables[-1])
  expect_equal(pooled$z, pooled_z(-1), tolerance = 1e-3)
  expect_identical(pooled$direction, paste(ifelse(by_lm[-1] > 0, "+", "-"), collapse = ""))

  tables[[1]]$beta <- -tables[[1]]$beta
  expect_true(replicate_interactions(cohorts[[2]], tables[[1]])$same_direction)
})

test_that("opposite patterns don't replicate beside main effects that ranks bend", {
  set.seed(2)
  cohort <- function(effect, n = 6000) {
    copies <- linked_copies(n, 2, 0, 0.15)
    mean <- 2 * rowSums(copies) + effect * copies[, 1] * copies[, 2]
    mapped_study(copies, 1:2, phenotype = rnorm(n, mean))
  }
  first <- cohort(0.3)
  hit <- annotate_interactions(first, vet_interactions(first, 1:2, "anova"))
  second <- cohort(-0.4)
  found <- replicate_interactions(second, hit)
  expect_lt(max(hit$p_value, found$p_replication), 0.001)
  expect_false(found$same_direction)
  # This trait's ranks have a negative interaction, and its own scale a positive one.
  found <- replicate_interactions(second, hit, phenotype = exp(phenotype(second) / 2))
  expect_identical(found$same_direction, NA)
})

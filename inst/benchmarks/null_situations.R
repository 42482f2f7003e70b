# The studies that null_searches.R simulates. Each is a function of the number of SNPs, and of the
# size of an interaction between the SNPs `planted`, which is 0 for a null study. It gives the
# allele counts as `copies`, any `chr`, and arguments of search_interactions().

planted <- c(30, 50)

# Each sample's allele frequencies are a row of `frequencies`.
genotypes_at <- function(frequencies) {
  matrix(rbinom(length(frequencies), 2, frequencies), nrow(frequencies))
}

frequencies_in <- function(snps, range, own) {
  replace(runif(snps, range[1], range[2]), c(1, 2, planted), own)
}

unrelated <- function(samples, snps, range = c(0.05, 0.5), own = 0.3) {
  genotypes_at(rep(1, samples) %o% frequencies_in(snps, range, own))
}

rare <- function(samples, snps) unrelated(samples, snps, c(0.01, 0.05), 0.05)

# Two populations with an Fst of 0.1. `ancestry` is each sample's share of the second.
admixed <- function(ancestry, snps, range = c(0.1, 0.5)) {
  shared <- runif(snps, range[1], range[2])
  drifted <- function(own) {
    frequencies <- pmin(pmax(rbeta(snps, 9 * shared, 9 * (1 - shared)), 0.02), 0.98)
    replace(frequencies, c(1, 2, planted), c(0.3, 0.3, own, own))
  }
  genotypes_at((1 - ancestry) %o% drifted(0.15) + ancestry %o% drifted(0.45))
}

# With a `liability` whose heritability is a half.
sibships <- function(samples, snps, range, size = 4) {
  family <- rep(seq_len(samples / size), each = size)
  frequencies <- rep(1, samples / size) %o% frequencies_in(snps, range, mean(range))
  gametes <- function() rbinom(samples * snps, 1, genotypes_at(frequencies)[family, ] / 2)
  list(
    copies = matrix(gametes() + gametes(), samples),
    kinship = (outer(family, family, "==") + diag(samples)) / 2,
    liability = 0.5 * rnorm(samples / size)[family] + sqrt(0.75) * rnorm(samples)
  )
}

# Blocks of 20 SNPs, each on 8 founders' haplotypes.
in_blocks <- function(samples, snps) {
  block <- function() {
    founders <- replicate(20, sample(8) <= sample(4:6, 1))
    haplotypes <- function() xor(founders[sample(8, samples, TRUE), ], runif(samples * 20) < 0.01)
    haplotypes() + haplotypes()
  }
  do.call(cbind, replicate(ceiling(snps / 20), block(), simplify = FALSE))[, seq_len(snps)]
}

on_x <- function(male, snps) {
  frequencies <- rep(1, length(male)) %o% frequencies_in(snps, c(0.05, 0.5), 0.3)
  copies <- genotypes_at(frequencies)
  copies[male == 1, ] <- 2L * (runif(sum(male) * snps) < frequencies[male == 1, ])
  copies
}

effect <- function(copies, size) size * copies[, planted[1]] * copies[, planted[2]]
noise <- function(copies) rnorm(nrow(copies))
cases_at <- function(log_odds) runif(length(log_odds)) < plogis(log_odds)
with_gaps <- function(copies, rate) replace(copies, runif(length(copies)) < rate, NA)
halves <- rep(0:1, each = 1000)

# `draw(snps)` gives the allele counts, and `phenotype(copies, effect)` the other arguments.
situation <- function(size, draw, phenotype) {
  function(snps, has_effect) {
    copies <- draw(snps)
    utils::modifyList(list(copies = copies), phenotype(copies, effect(copies, size * has_effect)))
  }
}

of_common <- function(size, phenotype) situation(size, function(m) unrelated(2000, m), phenotype)
of_rare <- function(size, phenotype, n = 2000) situation(size, function(m) rare(n, m), phenotype)
of_blocks <- function(size, phenotype) situation(size, function(m) in_blocks(2000, m), phenotype)
of_halves <- function(size, phenotype) {
  situation(size, function(m) admixed(halves, m), function(g, e) {
    list(phenotype = phenotype(g, e), covariates = halves)
  })
}

of_sibships <- function(size, range, phenotype) {
  function(snps, has_effect) {
    study <- sibships(1200, snps, range)
    liability <- study$liability + effect(study$copies, size * has_effect)
    c(study[c("copies", "kinship")], list(phenotype = phenotype(liability)))
  }
}

situations <- list(
  normal = of_common(0.3, function(g, e) list(phenotype = e + noise(g))),
  balanced = of_common(0.7, function(g, e) list(phenotype = cases_at(e - mean(e)))),
  few = of_rare(3, function(g, e) list(phenotype = cases_at(e - 3.5)), 4000),
  few_age = of_rare(3.2, n = 4000, function(g, e) {
    age <- noise(g)
    list(phenotype = cases_at(e - 4 + age), covariates = age)
  }),
  few1 = situation(1.6, function(m) unrelated(5000, m, c(0.02, 0.2), 0.2), function(g, e) {
    list(phenotype = cases_at(e - 4.6))
  }),
  zeros45_age = of_rare(1.5, function(g, e) {
    age <- noise(g)
    list(phenotype = expm1(pmax(e + 0.3 * age + noise(g) + 0.13, 0)), covariates = age)
  }),
  zeros80 = of_rare(1.6, function(g, e) list(phenotype = pmax(e + noise(g) - 0.84, 0))),
  skew_none = of_rare(1.7, function(g, e) list(phenotype = exp(e + noise(g)), transform = "none")),
  mains_log = of_common(0.33, function(g, e) {
    age <- noise(g)
    list(phenotype = exp(e + 0.6 * (g[, 1] + g[, 2]) + 0.5 * age + noise(g)), covariates = age)
  }),
  mains_skew = of_common(0.25, function(g, e) list(phenotype = e + g[, 1] + g[, 2] + rexp(2000))),
  vqtl = of_common(0.45, function(g, e) {
    list(phenotype = e + noise(g) * 1.3^g[, planted[1]], with = planted[1])
  }),
  ld_typed = of_blocks(0.3, function(g, e) list(phenotype = e + 0.7 * g[, 1] + noise(g))),
  ld_hidden = of_blocks(0.3, function(g, e) {
    list(phenotype = e + 0.7 * g[, 1] + noise(g), copies = cbind(rbinom(2000, 2, 0.3), g[, -1]))
  }),
  anc_var = of_halves(0.5, function(g, e) e + halves + noise(g) * (1 + 0.5 * halves)),
  anc_slope = of_halves(0.35, function(g, e) e + halves * (1 + 0.8 * g[, 1]) + noise(g)),
  anc_cases = of_halves(0.85, function(g, e) cases_at(e - mean(e) - 1.5 + 2 * halves)),
  x_var = situation(0.25, function(m) on_x(halves, m), function(g, e) {
    list(phenotype = e + halves + noise(g) * (1 + 0.3 * halves), covariates = halves, chr = "X")
  }),
  trait_kin = of_sibships(0.4, c(0.05, 0.5), identity),
  few_kin = of_sibships(2, c(0.02, 0.1), function(liability) liability > qnorm(0.95)),
  case_only = function(snps, has_effect) {
    copies <- rare(5000, snps)
    cases <- sample(5000, 1000, prob = exp(effect(copies, 2.2 * has_effect)))
    list(copies = copies[cases, ], phenotype = rep(TRUE, 1000), score = "case-only")
  },
  triples = function(snps, has_effect) {
    copies <- unrelated(500, max(planted, snps / 10), c(0.2, 0.5), 0.4)
    log_odds <- effect(copies - 0.8, 3.2 * has_effect) * (copies[, 1] - 0.8)
    list(copies = copies, phenotype = cases_at(log_odds), order = 3)
  },

  # Mixtures of those.
  admixed_ties = function(snps, has_effect) {
    ancestry <- rbeta(2000, 0.7, 1.5)
    g <- admixed(ancestry, snps, c(0.03, 0.4))
    level <- effect(g, 0.5 * has_effect) + 2 * (ancestry - 0.4)^2 + (0.3 + 0.5 * ancestry) * g[, 1]
    phenotype <- rpois(2000, exp(level - 1 + (0.5 + 0.4 * ancestry) * noise(g)))
    list(
      copies = with_gaps(g, 0.02), phenotype = phenotype, covariates = ancestry,
      trait = "quantitative"
    )
  },
  linked_cases = of_blocks(0.7, function(g, e) {
    age <- noise(g)
    log_odds <- e - mean(e) - 4 + 0.8 * g[, 1] + 1.2 * (g[, 22] > 0) + age
    list(phenotype = cases_at(log_odds), covariates = age, copies = with_gaps(g, 0.01))
  }),
  skewed_sibships = function(snps, has_effect) {
    study <- sibships(1200, snps, c(0.03, 0.4), 10)
    g <- study$copies
    sex <- rbinom(1200, 1, 0.5)
    level <- effect(g, 0.6 * has_effect) + 0.7 * g[, 1] + study$liability * (1 + 0.3 * sex)
    list(copies = g, phenotype = round(exp(level), 1), covariates = sex, kinship = study$kinship)
  },
  small_inbred = function(snps, has_effect) {
    g <- 2 * (unrelated(300, snps, c(0.03, 0.3), 0.25) > 0)
    site <- rep(1:6, 50)
    phenotype <- effect(g, 0.5 * has_effect) + site / 2 + g[, 1] / 2 + rt(300, 4) * (1 + site / 6)
    list(copies = with_gaps(g, 0.05), phenotype = phenotype, strata = site)
  },
  mistyped_age = function(snps, has_effect) {
    g <- unrelated(1500, snps, c(0.02, 0.3))
    age <- 50 + 10 * noise(g)
    phenotype <- effect(g, 0.35 * has_effect) + age / 10 + noise(g)
    list(copies = g, phenotype = phenotype, covariates = replace(age, 1:3, c(999, -999, 450)))
  },
  skewed_covariate = function(snps, has_effect) {
    g <- unrelated(1500, snps, c(0.02, 0.3))
    level <- 1.5 * noise(g)
    log_odds <- effect(g, 0.9 * has_effect) + level - 1
    list(copies = g, phenotype = cases_at(log_odds), covariates = exp(level))
  }
)

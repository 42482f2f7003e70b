# Usage: Rscript components.R [STUDIES] [SITUATION...]
#
# variance_components() on simulated traits, with genotypes that stay the same. For the epistatic
# share, prints the truth, the estimates' mean and SD, their mean standard error, how often the 95%
# interval holds the truth, and how often p is under 0.05. The same follows for the additive share.
library(epituple)
script <- sub("--file=", "", grep("--file=", commandArgs(), value = TRUE))
source(file.path(dirname(script), "null_situations.R"))
arguments <- commandArgs(TRUE)
studies <- as.integer(c(arguments, 100)[1])

families <- function(samples, snps, size) sibships(samples, snps, c(0.1, 0.5), size)$copies
case <- function(method, copies, shares, shape = identity, errors = rnorm) as.list(environment())
# Ancestries of these `sizes`, whose `means` differ. The model isn't told of them.
peoples <- function(method, sizes, fst, means) {
  force(means)
  group <- rep(seq_along(sizes), sizes)
  shared <- runif(1000, 0.1, 0.5)
  drifted <- replicate(length(sizes), rbeta(1000, shared / fst, (1 - shared) / fst))
  copies <- matrix(rbinom(1000 * length(group), 2, t(drifted)[group, ]), length(group))
  case(method, copies, c(0.3, 0), function(y) y + means[group])
}
livestock <- function(copies, sires = 30) {
  gametes <- function(of) rbinom(length(copies), 1, copies[sample(of, nrow(copies), TRUE), ] / 2)
  for (generation in 1:4) copies[] <- gametes(seq_len(sires)) + gametes(seq_len(nrow(copies)))
  copies
}
few_cases <- function(y) y > quantile(y, 0.95)
with_twins <- function(copies, count) copies[c(seq_len(nrow(copies) - count), seq_len(count)), ]
cases <- alist(
  reml_sibships = case("reml", families(400, 100, 10), c(0.3, 0.3)),
  reml_additive = case("reml", families(400, 100, 10), c(0.5, 0)),
  reml_few_cases = case("reml", unrelated(400, 100, c(0.02, 0.5)), c(0, 0), few_cases),
  reml_skewed = case("reml", unrelated(400, 100, c(0.02, 0.5)), c(0, 0), exp),
  reml_long_tails = case("reml", families(400, 100, 10), c(0.5, 0), errors = function(n) rt(n, 3)),
  unrelated = case("moments", unrelated(3000, 200), c(0.3, 0.3)),
  additive = case("moments", unrelated(3000, 200), c(0.5, 0)),
  few_snps = case("moments", unrelated(3000, 60), c(0.3, 0.3)),
  linked = case("moments", in_blocks(3000, 400), c(0.3, 0.3)),
  sibships = case("moments", families(3000, 400, 10), c(0.3, 0.3)),
  sibships_additive = case("moments", families(3000, 400, 10), c(0.5, 0)),
  twins = case("moments", with_twins(unrelated(3000, 1000), 20), c(0.5, 0)),
  few_cases = case("moments", unrelated(3000, 200, c(0.02, 0.5)), c(0, 0), few_cases),
  reml_ancestries = peoples("reml", c(120, 280), 0.05, 0:1),
  two_ancestries = peoples("moments", c(900, 2100), 0.01, 0:1),
  minority = peoples("moments", c(60, 2940), 0.05, 0:1),
  thirty_ancestries = peoples("moments", rep(100, 30), 0.05, rnorm(30, sd = 0.5)),
  admixture = local({
    ancestry <- rbeta(3000, 0.5, 2)
    case("moments", admixed(ancestry, 1000), c(0.3, 0), function(y) y + 2 * ancestry)
  }),
  livestock = case("moments", livestock(unrelated(3000, 300, c(0.2, 0.5))), c(0.3, 0.3))
)
if (length(arguments) > 1) cases <- cases[arguments[-1]]

for (name in names(cases)) {
  set.seed(1)
  study <- eval(cases[[name]])
  snps <- ncol(study$copies)
  map <- data.frame(chr = ceiling(seq_len(snps) / snps * 10), pos = seq_len(snps))
  x <- as_genotypes(study$copies, map = map)
  z <- scale(study$copies)
  part <- function(share, values) sqrt(share) * drop(values) / sd(values)
  product <- function(k) {
    pairs <- matrix(sample(snps, 4000, TRUE), 2)
    pairs <- pairs[, map$chr[pairs[1, ]] != map$chr[pairs[2, ]]]
    (z[, pairs[1, ]] * z[, pairs[2, ]]) %*% rnorm(ncol(pairs))
  }
  found <- replicate(studies, {
    y <- part(study$shares[1], z %*% rnorm(snps))
    y <- y + part(1 - sum(study$shares), study$errors(nrow(x)))
    if (study$shares[2] > 0) y <- y + part(study$shares[2], product())
    phenotype(x) <- study$shape(y)
    rows <- variance_components(
      x, transform = "none", method = study$method, threads = 1, progress = FALSE
    )
    as.matrix(rows[1:2, c("share", "se", "p_value")])
  })
  figures <- lapply(2:1, function(row) {
    share <- found[row, "share", ]
    se <- found[row, "se", ]
    truth <- study$shares[row]
    covered <- abs(share - truth) < qnorm(0.975) * se
    c(truth, mean(share), sd(share), mean(se), mean(covered), mean(found[row, "p_value", ] < 0.05))
  })
  cat("|", paste(c(name, sprintf("%.2f", unlist(figures))), "|"), "\n")
}

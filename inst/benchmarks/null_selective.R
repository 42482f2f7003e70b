# Usage: Rscript null_selective.R [STUDIES]
#
# The sums under selective genotyping. Each study is a new backcross with no QTL, which has the map,
# the trait and the missing calls of R/qtl's `hyper`: most markers were typed only in the extremes.
# Prints the shares of p-values under three levels, and of studies past Bonferroni's threshold.
library(qtl)
library(epituple)
studies <- as.integer(c(commandArgs(TRUE), 100)[1])
data(hyper)
hyper <- subset(hyper, chr = "-X")

null_study <- function() {
  cross <- sim.cross(pull.map(hyper), n.ind = nind(hyper), type = "bc", model = NULL)
  for (chr in names(cross$geno)) cross$geno[[chr]]$data[is.na(hyper$geno[[chr]]$data)] <- NA
  cross$pheno <- hyper$pheno["bp"]
  crosses <- list(calls = cross, dosages = calc.genoprob(cross))
  results <- unlist(recursive = FALSE, lapply(crosses, function(cross) {
    x <- as_genotypes(cross, phenotype = "bp")
    model <- null_model(x)
    list(
      marginal = marginal_epistasis(x, model), variance = variance_qtls(x, model),
      exposure = snp_by_exposure(x, rnorm(nrow(x)), model)
    )
  }))
  vapply(results, function(result) {
    shares <- colMeans(outer(result$p_value, c(0.05, 0.01, 0.001), "<"), na.rm = TRUE)
    c(shares, result$p_bonferroni[1] < 0.05)
  }, c(`0.05` = 0, `0.01` = 0, `0.001` = 0, Bonferroni = 0))
}

set.seed(1)
print(round(t(rowMeans(suppressMessages(replicate(studies, null_study())), dims = 2)), 4))

# Usage: Rscript dosage_lists.R [--seeds=1:3] [--snps=144] [--top=20] [KIND...]
#
# Whether a search of dosages gives the list that testing every pair gives, for a trait and for
# cases in each kind of study. It fails if one doesn't.
library(epituple)
folder <- dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
source(file.path(folder, "studies.R"))
source(file.path(folder, "dosage_studies.R"))

# Or so small a search would screen nothing.
utils::assignInNamespace("least_kept", c(200, 200), "epituple")

studies <- expand.grid(
  is_binary = c(FALSE, TRUE), kind = chosen_cases(dosage_kinds),
  seed = eval(str2lang(option("seeds", "1:3"))), stringsAsFactors = FALSE
)
lost <- unlist(.mapply(dots = studies, MoreArgs = NULL, function(is_binary, kind, seed) {
  study <- dosage_study(kind, is_binary, seed, as.integer(option("snps", 144)))
  lost <- lost_pairs(study, as.integer(option("top", 20)))
  cat(sprintf(
    "%s, %s, seed %d: lost %d\n", kind, if (is_binary) "cases" else "trait", seed, length(lost)
  ))
  length(lost)
}))
cat(sum(lost == 0), "of", length(lost), "lists are whole.\n")
quit(status = any(lost > 0))

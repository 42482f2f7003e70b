# A report's section for each of the tests that add up. They are shown as they are.

reported_snp_columns <- c("snp", "index", "chr", "pos", "p_bonferroni")

sums_sections <- list(
  components = list(
    heading = "Variance components", needs = c("component", "share", "se", "lower", "upper"),
    method = "We split the variance among the relationship matrix, its squares and a residual",
    note = c(
      "Read each share with its interval. Among relatives, dominance and a shared environment pass",
      "for epistasis."
    )
  ),
  marginal = list(
    heading = "Marginal epistasis", needs = reported_snp_columns,
    method = c(
      "For each SNP we summed the squared scores of its products with the SNPs of the other",
      "chromosomes, less each sample's product with itself"
    ),
    note = "The share is of the residual variance. The best partner need not be significant alone."
  ),
  genes = list(
    heading = "Gene pairs",
    needs = c(outer(c("gene", "snps", "snp"), 1:2, paste0), "p_bonferroni"),
    method = c(
      "For each pair of genes we summed the squared scores of the products of their SNPs on",
      "different chromosomes"
    ),
    note = "Linked genes share their signals, so a hit names two regions, and not surely two genes."
  ),
  exposure = list(
    heading = "SNP by exposure", needs = c(reported_snp_columns, "beta"),
    method = "Beside the effects of both, we tested each SNP's allele count times the exposure",
    note = c(
      "The effect is the change in that of one effect allele, for each unit of the exposure or",
      "from its first category. The joint test is of that and the SNP's own effect."
    )
  ),
  spread = list(
    heading = "Variance QTLs", needs = c(reported_snp_columns, "beta"),
    method = "We regressed the residuals' absolute deviations from the median on each SNP",
    note = "The effect is that of one effect allele on the mean absolute deviation."
  )
)

is_sum <- function(result) !is.null(attr(result, "search")[["sums"]])

sums_section <- function(result, x, top, genes, threads) {
  search <- attr(result, "search")
  words <- lapply(sums_sections[[search$sums]], paste, collapse = " ")
  is_shares <- search$sums == "components"
  if (is_shares) result[c("lower", "upper")] <- share_interval(result)
  rows <- if (is_shares) result else result[utils::head(order(result$log10_p), top), ]
  list(
    heading = words$heading, done = sentence(search_summary(search)),
    finding = if (is_shares) shares_finding(result) else sums_finding(result, rows),
    table = if (is_shares) shares_table(result) else sums_table(x, rows, genes, threads),
    note = words$note, figure = if (!all(is.na(result$log10_p))) plot(sums_to_draw(result)),
    methods = sums_methods(result, words$method)
  )
}

sums_to_draw <- function(result) {
  traits <- utils::head(unique(result[["trait"]][order(result$log10_p)]), most_drawn_traits)
  if (is.null(traits)) result else result[result$trait %in% traits, ]
}

for_trait <- function(rows) if (!is.null(rows[["trait"]])) paste(" for", rows$trait) else ""

shares_finding <- function(result) {
  rows <- result[result$component == "epistatic", ]
  rows <- rows[utils::head(order(rows$log10_p), 1), ]
  sprintf(
    "The epistatic share of the variance is %.2f (95%% interval %.2f to %.2f)%s, with p = %s%s.",
    rows$share, rows$lower, rows$upper, for_trait(rows), p_text(rows$log10_p),
    if (is.null(rows[["trait"]])) "" else ", the least of any phenotype and not corrected for them"
  )
}

sums_finding <- function(result, best) {
  search <- attr(result, "search")
  kind <- sums_kinds[[search$sums]]
  units <- as.list(result)[if (search$sums == "genes") c("gene1", "gene2") else "index"]
  passing <- length(unique(do.call(paste, units)[which(result$p_bonferroni < 0.05)]))
  is_part <- nrow(result) < sum(if (is.null(search$ranked_by_trait)) search$ranked else
    search$ranked_by_trait)
  name <- if (search$sums == "genes") paste(best$gene1, "x", best$gene2) else best$snp
  c(
    sentence(
      if (passing == 0) c("No ", kind[["unit"]]) else count_of(passing, kind[["unit"]]),
      if (is_part) c(" of the ", big_number(nrow(result)), " in the result"),
      if (passing > 1) " are" else " is", " significant ",
      paste(c(kind[["by"]], search[["exposure"]]), collapse = " "), " after Bonferroni's correction"
    ),
    if (!is.na(best$log10_p[1])) {
      sentence(
        "The ", if (passing > 0) "best" else "nearest", " is ", name[1], for_trait(best)[1],
        ", with p = ", p_text(best$log10_p[1])
      )
    }
  )
}

shares_table <- function(rows) {
  text_table(
    Component = rows$component, Trait = rows[["trait"]], Share = sprintf("%.3f", rows$share),
    SE = sprintf("%.3f", rows$se), `95% interval` = sprintf("%.3f to %.3f", rows$lower, rows$upper),
    p = p_text(rows$log10_p, "\u2013")
  )
}

# A column that the test doesn't have is left out.
sums_table <- function(x, rows, genes, threads) {
  if (nrow(rows) == 0) {
    return(NULL)
  }
  is_pairs <- !is.null(rows[["gene1"]])
  loci <- annotate_interactions(x, rows, if (!is_pairs) genes, threads = threads)
  cm <- array(x$snps$cm[resolve_tuples(x, rows)], c(nrow(rows), 1 + is_pairs))
  loci[paste0("cm", seq_len(ncol(cm)))] <- as.data.frame(cm)
  lines <- function(describe) {
    do.call(paste, c(lapply(seq_len(1 + is_pairs), function(member) {
      describe(function(stem) loci[[paste0(stem, member)]])
    }), sep = "\n"))
  }
  text_table(
    Rank = seq_len(nrow(rows)), Trait = rows[["trait"]],
    Genes = if (is_pairs) lines(function(of) paste0(of("gene"), " (", of("snps"), " SNPs)")),
    SNP = rows[["snp"]], `Best SNPs` = if (is_pairs) lines(function(of) of("snp")),
    Position = lines(function(of) {
      if (map_unit(x$snps) == "cM") sprintf("%s: %.1f cM", of("chr"), of("cm")) else
        or_dash(paste0(of("chr"), ":", big_number(of("pos"))), is.na(of("pos")))
    }),
    `Nearest gene` = if (!is_pairs && !is.null(genes)) or_dash(loci$gene1, is.na(loci$gene1)),
    `Effect/other allele` = if (!is.null(rows[["beta"]])) {
      paste(id_labels(loci$counted_allele1, 12), id_labels(loci$other_allele1, 12), sep = " / ")
    },
    Category = if (!is.null(rows[["level"]])) or_dash(rows$level, is.na(rows$level)),
    `Effect (95% CI)` = effect_text(rows[["beta"]], rows[["se"]], FALSE),
    z = sprintf("%.1f", rows[["z"]]), Share = sprintf("%.2g", rows[["share"]]),
    `Best partner` = rows[["partner"]], `Best SNPs' p` = plain_p_text(rows[["p_snps"]], "\u2013"),
    p = p_text(rows$log10_p), `Corrected p` = plain_p_text(rows$p_bonferroni, "\u2013"),
    `Joint p` = plain_p_text(rows[["p_joint"]], "\u2013")
  )
}

sums_methods <- function(result, method) {
  search <- attr(result, "search")
  about <- search$model
  given <- c(
    Filter(nzchar, allowed_for(about)), if (!is.null(search$heritability)) "a kinship",
    ancestry_taken(search),
    if (max(0, search$strong) > 0) "the SNPs with significant main effects"
  )
  fitted_by <- c(reml = "REML", moments = "moments")[unique(result[["method"]])]
  scale <- c(rank = "the trait's ranks", none = "the untransformed trait")[about$transform]
  sentence(
    method, if (!is.null(search[["exposure"]])) c(" (", search$exposure, ")"),
    if (length(fitted_by) > 0) c(", by ", paste(fitted_by, collapse = " or ")),
    if (length(scale) > 0) c(", for ", scale),
    if (length(given) > 0) c(", given ", paste(given, collapse = " and "))
  )
}

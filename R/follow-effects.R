# Compares and pools a tuple's effect across studies.

# A genotypic test has no one effect. Its pattern is the z of each product of the members' codes:
# the allele count, and whether heterozygous. The first member's code changes fastest. Gives a
# column for each tuple.
interaction_patterns <- function(x, indices, outcome, settings) {
  snps <- unique(c(indices))
  own <- copy_calls(x, snps, settings$threads)
  calls <- lapply(seq_along(snps), function(snp) {
    copies <- .Call(C_unpack_calls, own[, snp, drop = FALSE], nrow(x))
    has_three <- all(tabulate(copies + 1L, 3) > 0)
    .Call(C_pack_calls, cbind(copies, (copies == 1L) * has_three))
  })
  # No code is another's neighbour.
  chr <- paste0("code", seq_len(2 * length(snps)))
  chr[rep(is_exposure(x$snps)[snps], each = 2)] <- exposure_chromosome
  coded <- new_genotypes(do.call(cbind, calls), snp_table(length(chr), list(chr = chr)), x$samples)
  codes <- as.matrix(expand.grid(rep(list(1:0), ncol(indices))))
  places <- matrix(2L * match(indices, snps), nrow(indices))
  products <- places[rep(seq_len(nrow(indices)), each = nrow(codes)), , drop = FALSE] -
    codes[rep(seq_len(nrow(codes)), nrow(indices)), , drop = FALSE]
  shaped <- function(z) matrix(replace(z, is.na(z), 0), nrow(codes))
  if (outcome$classic) {
    method <- test_of(outcome$family, "product")
    fits <- fit_tuples(coded, products, outcome, method, settings, only = "classic")
    return(shaped(fits$beta / fits$se))
  }
  # Against the null of the tuple's own test, since the classic fits may point another way.
  against <- function(null) {
    scored <- score_tuples(coded, products, null, "product", settings$threads)
    shaped(signed_deviate(scored$sign, scored$log_p))
  }
  null <- null_for(outcome_null(x, outcome, TRUE, settings), "genotypic")
  z <- against(replace(null, "rescaled", NULL))
  # A tuple that is tested on two scales has no direction if they disagree.
  if (!is.null(null$rescaled) && any(bends <- can_bend(x, indices, null, settings$threads))) {
    other <- against(c(null$rescaled, null[c("used", "base", "ratio")]))
    z[, bends & colSums(z * other) < 0] <- 0
  }
  z
}

# Positive if a tuple here goes the way of a `pattern` from elsewhere, which is text. `signs` is -1
# for a member whose other allele was counted there.
pattern_agreement <- function(pattern, signs, x, tuple, ...) {
  then <- suppressWarnings(as.double(strsplit(pattern, " ", fixed = TRUE)[[1]]))
  flips <- Reduce(`*`, expand.grid(lapply(signs, c, 1)))
  agreement <- if (length(then) == length(flips)) {
    sum(then * flips * interaction_patterns(x, rbind(tuple), ...))
  }
  if (isTRUE(agreement != 0)) agreement else NA_real_
}

# The columns of replicate_interactions() that compare a product term with the `result`'s.
compare_effects <- function(result, matched, fits, is_independent) {
  sign <- Reduce(`*`, member_list("member", matched$signs))
  beta <- fits$beta * sign
  z <- fits$z * sign
  se <- replace(fits$se, is.na(beta), NA)
  column <- function(...) {
    values <- result[[paste0(...)]]
    if (is.numeric(values) && has_direction(result, "beta")) values else NA * beta
  }
  if (any(!fits$same_scale & !is.na(beta + column("beta")))) {
    message("The two studies' effects are on different scales, so `p_meta` is left out.")
  }
  earlier <- lapply(seq_len(count_cohorts(result)), function(cohort) {
    own <- lapply(paste0(c("beta", "se", "z", "p"), "_replication_", cohort), column)
    sums <- do.call(effect_sums, own)
    sums[is.na(column("p_meta_", cohort)), ] <- 0
    sums
  })
  first <- effect_sums(column("beta"), column("se"), column("z"), column("p_value"))
  sums <- Reduce(`+`, earlier, first + effect_sums(beta, se, z, log_p = fits$log_p))
  p_meta <- 2 * stats::pnorm(-abs(sums[, 1]) / sqrt(sums[, 2]))
  list(
    beta_replication = beta, se_replication = se, z_replication = z,
    same_direction = z * directions(column("beta"), column("z")) > 0,
    p_meta = replace(p_meta, !(is_independent & fits$same_scale %in% TRUE), NA)
  )
}

# A study's share of an inverse-variance sum, and of that sum's variance.
effect_sums <- function(beta, se, z, p, log_p = log(p)) {
  cbind(study_deviates(beta, se, z, log_p) / se, 1 / se^2)
}

# From a study's own p-values, since in a small one beta / se has heavier tails than a normal.
study_deviates <- function(beta, se, z, log_p) {
  size <- signed_deviate(1, log_p)
  directions(beta, z) * ifelse(is.finite(size), size, abs(ifelse(is.na(z), beta / se, z)))
}

# The signs of a table's tests. The classic `beta` may point against the test, so it serves only for
# want of a `z`, or where it was turned by hand and left `z` behind.
directions <- function(beta, z) {
  sign(ifelse(is.na(z) | any(is_turned(beta, z, 1.01), na.rm = TRUE), beta, z))
}

# No test leaves such a `beta`: see reported_fits(). `slack` allows for rounding.
is_turned <- function(beta, z, slack = 1) {
  beta * z < 0 & abs(z) > slack * stats::qnorm(1 - directed_p / 2)
}

has_direction <- function(result, column) {
  alleles <- paste0("effect_allele", seq_along(member_columns(result, "snp")))
  all(c(column, alleles) %in% names(result))
}

count_cohorts <- function(result) length(grep("^p_replication_[0-9]+$", names(result)))

cohort_columns <- "^(status|matched[1-4]|(n|p|beta|se|z)_replication|same_direction|p_meta)"

# Of every cohort. Without one, a `status` is the user's own.
replication_columns <- function(result) {
  if ("p_replication" %in% names(result)) {
    grep(paste0(cohort_columns, "(_[0-9]+)?$"), names(result), value = TRUE)
  }
}

# Makes room for a further cohort's columns, by numbering the latest's. If `is_again`, they go.
shelve_cohort <- function(result, is_again) {
  latest <- grep(paste0(cohort_columns, "$"), names(result))
  if (is_again || is.null(result[["p_replication"]])) {
    result[latest] <- NULL
  } else {
    names(result)[latest] <- paste0(names(result)[latest], "_", count_cohorts(result) + 1)
  }
  result
}

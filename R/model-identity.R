# How a model, and the study that it is of, are known again.

digest <- function(...) {
  bytes <- lapply(list(...), function(values) {
    if (is.character(values)) {
      return(writeBin(enc2utf8(values), raw(), useBytes = TRUE))
    }
    if (is.logical(values)) values <- as.raw(replace(values, is.na(values), 2L))
    if (anyNA(values)) values <- replace(values, is.na(values), Inf)
    if (is.raw(values)) values else writeBin(as.double(values), raw(), 8, "little")
  })
  bytes <- if (length(bytes) == 1) as.vector(bytes[[1]]) else unlist(bytes)
  substr(cli::hash_raw_md5(bytes), 1, 16)
}

part_digest <- function(part, value) {
  if (is.null(value)) {
    return(NULL)
  }
  switch(part,
    phenotype = digest(
      vapply(unname(value), function(values) digest(is.logical(values), values), ""),
      if (length(value) > 1) names(value)
    ),
    strata = digest(match(value, unique(value[!is.na(value)]))),
    # Its last digits depend on the BLAS.
    kinship = digest(value$known, if (is.null(value$matrix)) {
      ncol(value$genotypes)
    } else {
      weights <- 2 + sin(seq_len(nrow(value$matrix)))
      signif(c(sum(value$matrix^2), sum(weights * value$matrix %*% weights)), 6)
    }),
    digest(value)
  )
}

# What a model keeps of its study: the samples, and their calls at a few SNPs. Ids prove little,
# since many studies number their samples.
study_marks <- function(x) {
  witness <- new_witness(x)
  list(
    ids = x$samples$id, families = x$samples$family, witness = witness, snps = nrow(x$snps),
    sex = if (length(haploid_snps(x)) > 0 && any(x$samples$sex %in% 1:2)) {
      match(x$samples$sex, 1:2, 0L)
    },
    digest = digest(nrow(x$snps), witness$calls)
  )
}

# Up to 8 SNPs: the `first`, and some from all over the study. Their calls are copied, since a view
# would keep all the genotypes alive.
new_witness <- function(x, first = NULL) {
  spread <- as.integer(ceiling(nrow(x$snps) * c(0.5, 0.1, 0.9, 0.3, 0.7, 0.2, 0.8, 0.4)))
  called <- utils::head(setdiff(c(first, spread), c(NA, 0L)), 8)
  list(snps = snp_record(x, list(called)), called = called, calls = copy_calls(x, called))
}

# All that a result says of its model. Nothing here is about a person. Models with one `key` have
# the same samples and parts.
describe_model <- function(model) {
  inputs <- model$inputs
  outcomes <- model$outcomes
  digests <- c(
    samples = digest(model$study$ids),
    unlist(Map(part_digest, model_parts, inputs[model_parts]))
  )
  count <- function(counted) unname(vapply(outcomes, counted, 0L))
  is_binary <- unname(vapply(inputs$phenotype, is.logical, NA))
  # Counts that were said to be a trait must not turn into cases and controls afterwards.
  is_told <- !any(is_binary) && !all(vapply(inputs$phenotype, is_plainly_a_trait, NA))
  about <- list(
    key = digest(names(digests), digests, inputs$transform, inputs$classic, inputs$is_unrelated),
    digests = digests, genotypes = model$study$digest, names = names(outcomes),
    kinds = ifelse(is_binary, "binary", "quantitative"), family = outcomes[[1]]$family,
    read_as = if (is_told) "quantitative" else "auto",
    transform = inputs$transform, classic = inputs$classic, is_unrelated = inputs$is_unrelated,
    samples = count(function(outcome) sum(!is.na(outcome$groups))),
    cases = count(function(outcome) sum(outcome$groups %% 2L, na.rm = TRUE)),
    covariates = covariate_names(inputs$covariates),
    strata = if (!is.null(inputs$strata)) max(count(function(outcome) outcome$stratum_count)),
    kinship = if (!is.null(inputs$kinship)) TRUE, condition = colnames(inputs$condition),
    sex = if (!inputs$classic && !is.null(model$study$sex)) TRUE, sources = inputs$sources
  )
  about[lengths(about) > 0]
}

covariate_names <- function(covariates) {
  names <- attr(covariates, "covariates")
  if (is.null(names)) colnames(covariates) else names
}

# The description for a result. Its `key` keeps the model alive in this session, and is saved as
# plain text.
model_record <- function(model) {
  replace(model$about, "key", list(.Call(C_holding, model$about$key, model)))
}

held_model <- function(about) .Call(C_held_by, about$key)

# The description of the model that a result's latest p-values, or else its search, came from.
latest_model <- function(result) {
  c(attr(result, "test"), attr(result, "search"))[["model"]]
}

# For each sample of `x`, its place among those of a model; NULL for another study. Where the calls
# can't tell, the numbers of the model's `result` may.
model_rows <- function(model, x, advice, result = NULL) {
  study <- model$study
  if (identical(x$samples$id, study$ids) && identical(study_marks(x)$digest, study$digest)) {
    return(seq_along(study$ids))
  }
  calls <- witnessed_calls(study, x)
  line_ups <- sample_line_ups(study, x)
  verdicts <- vapply(names(line_ups), function(by) {
    rows <- line_ups[[by]]
    verdict <- calls_agree(calls, rows, by == "id")
    is_open <- is.na(verdict) && !is.null(result) && identical(sort(rows), seq_along(study$ids))
    if (is_open) first_rows_agree(result, x, model_for_rows(model, x, rows, advice)) else verdict
  }, NA)
  if (any(verdicts, na.rm = TRUE)) {
    return(line_ups[[which(verdicts)[1]]])
  }
  if (is.null(line_ups$id) && any(x$samples$id %in% study$ids)) {
    abort("Can't line these samples up with those of the model, whose ids repeat. ", advice)
  }
  if (!is.null(line_ups$id) && is.na(verdicts[["id"]])) trust_ids(model, x, line_ups$id, advice)
}

# The ways in which the samples of `x` may be a model's: by `id`, and by `position`.
sample_line_ups <- function(study, x) {
  then <- study$ids
  now <- x$samples$id
  if (!is.null(study$families) && (anyDuplicated(then) || anyDuplicated(now))) {
    then <- paste(study$families, then, sep = "\t")
    now <- paste(x$samples$family, now, sep = "\t")
  }
  rows <- match(now, then)
  c(
    if (!any(now %in% then[duplicated(then)]) && !all(is.na(rows))) list(id = rows),
    if (length(now) == length(then)) list(position = seq_along(now))
  )
}

# The last resort, where the calls can't tell.
trust_ids <- function(model, x, rows, advice) {
  modelled <- model$inputs$phenotype[[1]][rows]
  agreement <- (if (is.logical(modelled)) stored_case(x) else x$samples$phenotype) == modelled
  has_same_phenotype <- any(agreement, na.rm = TRUE) && all(agreement, na.rm = TRUE)
  if (!has_same_phenotype && are_serial(model$study$ids)) {
    abort(
      "Can't tell whether these are the samples of the model, since ids such as ",
      x$samples$id[1], " could be any study's. ", advice
    )
  }
  rows
}

# Such as sample1, sample2, ..., even with most of them filtered out.
are_serial <- function(ids) {
  numbers <- suppressWarnings(as.double(gsub("[^0-9]", "", ids)))
  !anyNA(numbers) && diff(range(numbers)) < 10 * length(ids)
}

# The witness's calls, `then`, and the same SNPs' in `x`, `now`; NULL if `x` has none of them.
witnessed_calls <- function(study, x) {
  witness <- study$witness
  if (is.null(witness)) {
    return(NULL)
  }
  found <- find_witnessed(x, witness, study$snps)
  kept <- !is.na(found)
  if (any(kept)) {
    then <- .Call(C_unpack_calls, witness$calls, length(study$ids))
    list(then = then[, kept, drop = FALSE], now = unpack_snps(x, found[kept]))
  }
}

# Where `x` has the SNPs that were `called` in a study of `count` SNPs, or NA.
find_witnessed <- function(x, witness, count) {
  known <- known_snps(witness)
  found <- find_snps(x, known$snp[match(witness$called, known$index)], witness$called, known)
  replace(found$index, found$is_guess & nrow(x$snps) != count, NA)
}

# Whether `x` has the witness's calls if its samples line up as `rows`; NA if too few vary to tell.
# Either allele may be the one that is counted. Samples that were lined up by id may differ a
# little, as they do when called again.
calls_agree <- function(calls, rows, by_id) {
  if (is.null(calls)) {
    return(NA)
  }
  differences <- rowSums(vapply(seq_len(ncol(calls$now)), function(snp) {
    pairs <- matrix(tabulate(1L + calls$then[rows, snp] + 3L * calls$now[, snp], 9), 3)
    if (sum(diag(pairs[3:1, ])) > sum(diag(pairs))) pairs <- pairs[3:1, ]
    sum(pairs) - c(sum(diag(pairs)), sum(rowSums(pairs) * colSums(pairs)) / max(1, sum(pairs)))
  }, c(seen = 0, by_chance = 0)))
  if (differences[["seen"]] > by_id * differences[["by_chance"]] / 20) {
    return(FALSE)
  }
  if (differences[["by_chance"]] >= 10) TRUE else NA
}

#' Add to the table of samples
#'
#' `sample_info(x) <- value` joins a table to the samples, as [joins] describes, and adds its
#' columns to [sample_info()] or replaces those of the same name. `phenotype`, `strata` and
#' `covariates` can then name them. A sample that the table lacks gets `NA` in those columns.
#'
#' `sample_info(x)$age <- values` sets one column, by position, and `NULL` removes one that was
#' added. To change the ids, assign to `rownames(x)`.
#'
#' # Columns with a meaning
#'
#' These are known in any case of letters. All others are kept as they are.
#'
#' | Column | Holds |
#' |---|---|
#' | `sex` | 1, M or male; 2, F or female; 0, -9, `NA`, U or unknown |
#' | `phenotype` | The default phenotype, in any coding of [phenotype()], or a measurement |
#' | `father` or `PAT`, `mother` or `MAT` | The parents' ids |
#'
#' A `sex` of only 0 and 1 could mean anything. If it agrees with the sexes that `x` already has,
#' they say which is which. Otherwise it is read as PLINK would, with a warning.
#'
#' @param x A genotypes object, or anything that [as_genotypes()] takes.
#' @param value A data frame or matrix with column names, such as [read_samples()] returns.
#' @return The genotypes, with the new columns.
#' @examples
#' study <- simulate_genotypes(snps = 10, samples = 4)
#' sample_info(study) <- data.frame(IID = paste0("sample", 4:1), sex = c("F", "M"), age = 51:54)
#' sample_info(study)$site <- c("north", "north", "south", "south")
#' sample_info(study)
#' @export
`sample_info<-` <- function(x, value) {
  x <- genotypes_of(x)
  if (length(dim(value)) != 2 || is.null(colnames(value))) {
    abort(
      "`sample_info(x) <-` takes a table with column names, such as `read_samples()` returns. ",
      "Set one column with `sample_info(x)$name <- values`."
    )
  }
  samples <- as.list(x$samples)
  if (is_edited_sample_table(value, x$samples)) {
    is_changed <- !mapply(identical, as.list(value), samples[names(value)])
    given <- list(columns = as.list(value)[is_changed], ids = samples$id)
    samples <- samples[names(samples) %in% c(names(value), names(sample_defaults))]
  } else {
    given <- sample_values(x, value, "value")
  }
  names <- sample_column_names(names(given$columns))
  check_sample_column_names(names, names(given$columns))
  for (column in seq_along(names)) {
    name <- names[column]
    values <- given$columns[[column]]
    if (!is_plain_vector(values)) abort("The column `", name, "` must be a plain vector.")
    samples[[name]] <- switch(name,
      sex = decode_sex(line_up(values, given$rows), x$samples),
      phenotype = line_up(phenotype_column(values, given$ids), given$rows),
      line_up(values, given$rows)
    )
  }
  if (!identical(samples$phenotype, x$samples$phenotype)) x$stored_from <- NULL
  x$samples <- complete_table(samples, sample_defaults, nrow(x$samples))
  x
}

# Is `value` what `sample_info(x)$name <- ` hands over: the table itself, with a change?
is_edited_sample_table <- function(value, samples) {
  if (!is.data.frame(value) || nrow(value) != nrow(samples)) {
    return(FALSE)
  }
  is_kept <- vapply(names(samples), function(name) identical(value[[name]], samples[[name]]), NA)
  is_one_change <- sum(!is_kept) == 1 && all(names(value) %in% names(samples))
  is_reordered <- .row_names_info(value) > 0 && setequal(value[["id"]], samples$id)
  if (is_one_change && !is_kept[["id"]] && !is_reordered) {
    abort("`sample_info(x) <-` joins by id, so it can't change ids. Assign to `rownames(x)`.")
  }
  is_whole <- all(names(sample_defaults) %in% names(value)) || is_one_change
  # Where ids repeat, a table in another order can have the same column of them.
  is_in_order <- is_kept[["family"]] || !anyDuplicated(samples$id) ||
    (is_one_change && !setequal(value[["family"]], samples$family))
  is_whole && is_kept[["id"]] && is_in_order
}

sample_column_names <- function(names) {
  ours <- c(
    SEX = "sex", PHENOTYPE = "phenotype", PAT = "father", FATHER = "father", MAT = "mother",
    MOTHER = "mother"
  )
  known <- match(heading_words(names), names(ours))
  replace(names, !is.na(known), ours[known[!is.na(known)]])
}

check_sample_column_names <- function(names, given) {
  if (anyNA(names) || !all(nzchar(names))) abort("Every column of `value` needs a name.")
  if ("id" %in% names) abort("`value` has a column `id` beside its sample ids. Rename it.")
  if (anyDuplicated(names)) {
    twice <- names[anyDuplicated(names)]
    abort(
      "More than one column of `value` would be `", twice, "`: ", some_of(given[names == twice]),
      ". Rename or drop one."
    )
  }
}

phenotype_column <- function(values, ids) {
  if (is.character(values)) values <- retype(values)
  # As in a .fam, 1s alone are controls.
  is_coded <- !is.numeric(values) || (all(values %in% c(-9, 0:2, NA)) && any(values %in% c(0, 2)))
  if (is_coded) decode_phenotype(values, ids) + 1 else without_minus_nine(values, "phenotype")
}

decode_sex <- function(values, samples) {
  text <- trimws(as_text(values))
  sex <- for_distinct(text, function(text) {
    codes <- rep(NA_integer_, length(text))
    codes[is_missing_number(text) | is_word(text, c("0", "-9", "u", "unknown"))] <- 0L
    codes[is_word(text, c("1", "m", "males?", "man", "men"))] <- 1L
    replace(codes, is_word(text, c("2", "f", "females?", "woman", "women")), 2L)
  })
  if (anyNA(sex)) {
    bad <- which(is.na(sex))[1]
    abort(
      "`sex` must be 1, M or male; 2, F or female; or 0 or NA if unknown. Sample ", samples$id[bad],
      " has ", shown_field(text[bad]), ". Recode the column, or give it another name."
    )
  }
  zeros <- text %in% "0"
  if (any(sex == 2) || min(sum(zeros), sum(sex == 1)) < length(sex) / 10) {
    return(sex)
  }
  known_as <- function(group) setdiff(samples$sex[group], 0)
  meanings <- list(known_as(zeros), known_as(sex == 1))
  if (all(lengths(meanings) == 1) && meanings[[1]] != meanings[[2]]) {
    return(replace(replace(sex, sex == 1, meanings[[2]]), zeros, meanings[[1]]))
  }
  warn(
    "`sex` is only 0 and 1, and was read as PLINK does: 1 is male, and the ",
    count_of(sum(zeros), "sample"), " with 0 are of unknown sex. Write \"male\", \"female\" or NA ",
    "to say what is meant."
  )
  sex
}

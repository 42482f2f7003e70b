#' The phenotype
#'
#' `phenotype(x)` is the phenotype that searches, tests and filters use by default. Assign to it to
#' change that default, or pass `phenotype` to a single call. Both take the same forms.
#'
#' # Forms of a phenotype
#'
#' | Values | Case | Missing |
#' |---|---|---|
#' | Logical | `TRUE` | `NA` |
#' | Numbers, only 0 and 1 | 1 | -9, `NA` |
#' | Numbers with any 2 (PLINK's coding) | 2 | 0, -9, `NA` |
#' | Two labels that say so: case/control, affected/unaffected, yes/no | As they say | `""`, `NA` |
#' | Two other labels | The factor's second level, and a message says so | `""`, `NA` |
#' | Any other numbers | None: a quantitative trait | `NA`; -9 as [joins] says |
#'
#' A few 2s among many 0s and 1s are read in PLINK's coding too, with a warning that names them.
#'
#' Numbers that may be cases and controls with slips are never taken for a trait unasked: those with
#' only two or three distinct values, and 0s, 1s and 2s with a few others or with a code such as 9
#' or 99. They are an error. If they are a trait, as counts of 0, 1 and 2 may be too, give them to
#' the search or test as `phenotype`, with `trait = "quantitative"`.
#'
#' # Joining to the samples
#'
#' The values are a vector, a table with one column beside its ids, or the name of a column of
#' [sample_info()]. They join by sample id where they have ids, and by position otherwise; see
#' [joins], which also describes `strata` and `covariates`.
#'
#' @param x A genotypes object, or anything that [as_genotypes()] takes.
#' @param value The new phenotype, or `NULL` for none.
#' @return A number for each sample: a trait's value, or in PLINK's coding 1 for a control and 2 for
#'   a case; `NA` if missing. It has no names, so `sample(phenotype(x))` does permute it.
#' @examples
#' study <- simulate_genotypes(snps = 10, samples = 4)
#' phenotype(study) <- c("case", "control", NA, "case")
#' phenotype(study)
#'
#' phenotype(study) <- data.frame(IID = c("sample4", "sample1", "sample2"), asthma = c(1, 2, -9))
#' phenotype(study)
#'
#' phenotype(study) <- c(171.5, 164, 158.9, 180.2)
#' study
#' @export
phenotype <- function(x) genotypes_of(x)$samples$phenotype

#' @rdname phenotype
#' @export
`phenotype<-` <- function(x, value) {
  x <- genotypes_of(x)
  values <- if (is.null(value)) rep(NA, nrow(x$samples)) else given_phenotype(x, value, "auto")
  if (any(is.infinite(values))) refuse_infinite(values, "The trait")
  x$samples$phenotype <- if (is.logical(values)) values + 1 else values
  x$stored_from <- if (is.character(value) && isTRUE(value %in% names(x$samples))) value
  x
}

given_phenotype <- function(x, phenotype, trait) {
  given_phenotypes(x, phenotype, trait, several = FALSE)[[1]]
}

# A list of columns: logical for cases and controls, and doubles for a trait.
given_phenotypes <- function(x, phenotype, trait, several = TRUE) {
  given <- sample_values(x, phenotype, "phenotype")
  # Decoded before the join, since the rows that it drops also show which coding is meant.
  read <- function(values) line_up(read_phenotype(values, given$ids, trait), given$rows)
  names <- names(given$columns)
  if (length(names) == 1) {
    return(stats::setNames(list(read(given$columns[[1]])), if (nzchar(names)) names))
  }
  names <- ifelse(nzchar(names), names, paste0("trait", seq_along(names)))
  if (!several) refuse_columns(names)
  twice <- names[duplicated(names)]
  if (length(twice) > 0) abort("`phenotype` has more than one column named ", twice[1], ".")
  Map(function(name, values) {
    tryCatch(read(values), epituple_input_error = function(error) {
      abort("In the column `", name, "` of `phenotype`: ", conditionMessage(error))
    })
  }, names, given$columns)
}

refuse_columns <- function(names) {
  abort(
    "`phenotype` has ", length(names), " columns of values (", some_of(names),
    "). Keep one, beside any FID and IID."
  )
}

stored_phenotype <- function(x, trait) {
  case <- stored_case(x)
  values <- x$samples$phenotype
  if (is.null(case)) {
    if (trait == "binary" || (trait == "auto" && !is_plainly_a_trait(values))) {
      refuse_values(values, 1:2, x$samples$id, trait)
    }
    return(values)
  }
  if (trait == "quantitative" && !all(is.na(case))) {
    abort(
      "`phenotype(x)` holds cases and controls, in which any 0 of a count was recoded or made ",
      "missing. Give the trait's own numbers as `phenotype`."
    )
  }
  case
}

# A phenotype that is already decoded, as the `trait` that is asked for.
as_kind <- function(values, trait) {
  if (trait == "binary" && !is.logical(values)) {
    abort("The result is of a quantitative trait. This needs cases and controls as `phenotype`.")
  }
  if (trait == "quantitative") as.double(values) else values
}

read_phenotype <- function(values, ids, trait) {
  numbers <- if (is_text(values) && trait != "binary") trait_numbers(values, ids, trait) else values
  if (trait == "quantitative") {
    return(as.double(numbers))
  }
  are_codes <- function(numbers) all(numbers %in% c(phenotype_codes, NA, NaN))
  if (trait == "binary" || !is.numeric(numbers) || (are_codes(numbers[1]) && are_codes(numbers))) {
    return(decode_phenotype(values, ids))
  }
  # A short factor was made to be groups.
  is_groups <- is.factor(values) && nlevels(values) <= 10
  if (is_groups || !is_plainly_a_trait(numbers)) refuse_values(numbers, phenotype_codes, ids, trait)
  as.double(numbers)
}

# The numbers that some text holds, or NULL if it is labels.
trait_numbers <- function(values, ids, trait) {
  text <- as.character(values)
  cells <- read_cells(text)
  if (!cells$is_numeric && trait == "quantitative") {
    abort("A quantitative trait must be numbers, and this is text: ", some_of(unique(text), 3), ".")
  }
  is_few <- trait == "auto" && length(unique(text[!is_blank_cell(text)])) <= 3
  if (cells$is_numeric && !is_few) refuse_cells("The phenotype", text, ids, cells$odd)
  if (cells$is_numeric && !(is_few && anyNA(cells$numbers))) cells$numbers
}

phenotype_codes <- c(-9, 0, 1, 2)

# FALSE for numbers that may be cases and controls: in another coding, with slips, or with a code
# such as 9 for missing.
is_plainly_a_trait <- function(values) {
  # Most traits show it at once, and hashing all of a large one takes as long as ranking it.
  if (length(setdiff(utils::head(values, 100), c(phenotype_codes, NA, NaN))) > 3) {
    count <- function(value) sum(values == value, na.rm = TRUE)
    if (count(0) + count(1) + count(2) < 0.75 * sum(values != -9, na.rm = TRUE)) {
      return(TRUE)
    }
  }
  values <- values[!is.na(values) & values != -9]
  counts <- tabulate(match(values, 0:2), 3)
  others <- unique(values[!values %in% 0:2])
  if (length(others) == 0 || (length(others) + sum(counts > 0)) %in% 2:3) {
    return(FALSE)
  }
  are_slips <- sum(counts) >= 0.75 * length(values) && sort(counts)[2] >= length(others)
  are_codes <- length(others) <= 3 && all(others == round(others) & (others < 0 | others >= 7))
  sum(counts > 0) < 2 || !(are_slips || are_codes)
}

decode_phenotype <- function(values, ids = NULL) {
  if (is.logical(values)) {
    return(as.vector(values))
  }
  if (!is.numeric(values)) {
    return(decode_labels(values, ids))
  }
  counts <- tabulate(match(values, phenotype_codes), 4)
  if (sum(counts) < sum(!is.na(values))) refuse_values(values, phenotype_codes, ids)
  warn_of_stray_twos(values, ids, counts[2:4])
  match(values, if (counts[4] > 0) 1:2 else 0:1) == 2L
}

# TRUE for a case and FALSE for a control in the stored phenotype, or NULL if it is quantitative.
stored_case <- function(x) {
  values <- x$samples$phenotype
  is_coded <- function(values) all(values == 1 | values == 2, na.rm = TRUE)
  if (is_coded(values[1:6]) && is_coded(values)) values == 2
}

# One mistyped 2 turns a coding of 0 and 1 into PLINK's. `counts` are of 0, 1 and 2.
warn_of_stray_twos <- function(values, ids, counts, source = NULL, cure = NULL) {
  twos <- counts[3]
  if (twos == 0 || counts[2] == 0 || twos >= counts[1] || twos > max(3, sum(counts) / 100)) {
    return(invisible())
  }
  where <- which(values == 2)
  warn(
    "The phenotype", source, " is 0 and 1 but for a 2 at ", count_of(twos, "sample"), ": ",
    some_of(if (is.null(ids)) paste("row", where) else as_text(ids[where])),
    ". So it was read in PLINK's coding: 2 is a case, 1 a control, and the ",
    count_of(counts[1], "sample"), " with 0 are left out. If the 2 is a slip, correct it",
    cure, ". Or else write NA for 0."
  )
}

# A few values that aren't `codes` are slips, and many are a measurement.
refuse_values <- function(values, codes, ids = NULL, trait = "binary") {
  odd <- which(!is.na(values) & !values %in% codes)
  held <- paste0(
    "must tell cases from controls (1 and 0, or 2 and 1), but it holds ",
    some_of(unique(signif(values[odd], 6)))
  )
  if (trait == "auto" || !is_plainly_a_trait(values)) {
    where <- if (!is.null(ids)) {
      c(", at ", count_of(length(odd), "sample"), ": ", some_of(as_text(ids[odd])))
    }
    abort(
      "The phenotype ", held, where, ". Correct that, or make it `NA`.",
      if (trait == "auto") {
        " If it is a trait, give it to a search or test with `trait = \"quantitative\"`."
      }
    )
  }
  abort(
    "The phenotype is quantitative. Here it ", held,
    ". Pass a condition, such as `phenotype = trait > median(trait)`."
  )
}

case_labels <- c("case", "cases", "affected", "yes", "y", "true")
control_labels <- c("control", "controls", "ctrl", "unaffected", "healthy", "no", "n", "false")

decode_labels <- function(values, ids) {
  values <- droplevels(as.factor(values))
  shown <- trimws(levels(values))
  labels <- tolower(shown)
  labels[is_blank_cell(labels) | labels %in% "-9"] <- NA
  numbers <- text_numbers(labels)
  if (identical(is.na(numbers), is.na(labels))) {
    return(decode_phenotype(numbers[values], ids))
  }
  case <- ifelse(labels %in% case_labels, TRUE, ifelse(labels %in% control_labels, FALSE, NA))
  if (!identical(is.na(case), is.na(labels))) {
    distinct <- unique(labels[!is.na(labels)])
    if (length(distinct) != 2) {
      abort(
        "`phenotype` must have two labels, and has ", length(distinct), ": ",
        some_of(shown[match(distinct, labels)]), ". A quantitative trait must be numbers."
      )
    }
    said <- case[match(distinct, labels)]
    if (isTRUE(said[1]) || isFALSE(said[2])) distinct <- rev(distinct)
    shown <- shown[match(distinct, labels)]
    message("Taking \"", shown[2], "\" as the cases and \"", shown[1], "\" as the controls.")
    case <- labels == distinct[2]
  }
  case[values]
}

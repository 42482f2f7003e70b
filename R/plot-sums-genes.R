#' @rdname search_gene_pairs
#' @export
plot.epituple_genes <- function(x, ..., top = 20) {
  check_no_dots(...)
  check_number(top, 1, Inf, whole = TRUE)
  check_installed("ggplot2")
  draw_apart(draw_gene_pairs, upgrade(x), top)
}

draw_gene_pairs <- function(x, top) {
  check_plottable(x, c("gene1", "gene2", "p_value"))
  best <- utils::head(order(own_log10_p(x)), top)
  labels <- paste(id_labels(x$gene1[best]), "x", id_labels(x$gene2[best]))
  if (!is.null(trait_panels(x))) labels <- paste0(id_labels(x$trait[best]), ": ", labels)
  points <- data.frame(height = -own_log10_p(x)[best], place = factor(-seq_along(best)))
  search <- attr(x, "search")
  tests <- as.double(length(search$samples)) * search$ranked
  ggplot2::ggplot(points, ggplot2::aes(.data$height, .data$place)) +
    ggplot2::geom_col(fill = plot_colours[["blue"]], width = 0.75) +
    (if (isTRUE(tests > 0)) {
      list(
        ggplot2::geom_vline(xintercept = -log10(0.05 / tests), linetype = "dashed"),
        ggplot2::labs(caption = paste("Dashed: Bonferroni's 5% for", count_of(tests, "test")))
      )
    }) +
    ggplot2::scale_x_continuous(log_p_label(), expand = ggplot2::expansion(c(0, 0.04))) +
    ggplot2::scale_y_discrete(NULL, breaks = points$place, labels = labels) +
    plot_theme() +
    ggplot2::theme(panel.grid.major.y = ggplot2::element_blank())
}

# A run's snapshot, with the fields of `tourstop --json`, and how it is shown.

LOG_SECONDS <- 10 # between lines of progress that cannot overwrite each other

as_result <- function(json) {
  structure(parse_json(json, simplifyVector = TRUE), class = "tourstop_result")
}

# The monitor writes beta.1 as beta[1].
dotted_labels <- function(names) {
  names <- grep("^[^.]+(\\.[0-9]+)+$", names, value = TRUE)
  shown <- paste0(chartr(".", ",", sub(".", "[", names, fixed = TRUE)), "]", recycle0 = TRUE)
  structure(names, names = shown)
}

# `labels` holds the host's names and goals, under the monitor's.
relabel <- function(result, labels) {
  if (!length(labels)) return(result)
  label <- function(names) unname(ifelse(names %in% names(labels), labels[names], names))
  in_text <- function(texts) {
    places <- gregexpr("[[:alpha:]][[:alnum:]_]*(\\[[0-9,]+\\])?", texts)
    regmatches(texts, places) <- lapply(regmatches(texts, places), label)
    texts
  }
  if (length(result$parameters)) result$parameters$name <- label(result$parameters$name)
  if (length(result$bottleneck)) result$bottleneck <- label(result$bottleneck)
  if (length(result$warnings)) result$warnings$message <- in_text(result$warnings$message)
  if (length(result$goals)) {
    result$goals$parameter <- label(as.character(result$goals$parameter))
    result$goals$goal <- label(result$goals$goal)
  }
  result
}

# A fit that ends for another reason than its goals looks like any other, so it needs a warning.
keep_result <- function(fit, result) {
  if (length(result$goals) && result$status != "met") {
    warn("the run's status is '", result$status, "', not 'met'; see ts_result() of the fit")
  }
  attr(fit, "tourstop") <- list(result)
  fit
}

kept_result <- function(fit) {
  kept <- attr(if (inherits(fit, "brmsfit")) fit$fit else fit, "tourstop", exact = TRUE)
  if (is.null(kept)) fail("ts_result() needs a chain, or a fit that a tourstop driver returned")
  kept[[1]]
}

whole <- function(x) formatC(x, format = "f", digits = 0, big.mark = ",")

headline <- function(result) {
  draws <- if (result$status == "running") result$received else result$draws
  line <- paste0(result$run, ": ", result$status, ", ", whole(draws), " draws in ",
                 result$chains, if (isTRUE(result$chains == 1)) " chain" else " chains")
  if (result$status == "running" && length(result$bottleneck)) {
    line <- paste0(line, ", ", floor(100 * result$progress), "%, waiting for ", result$bottleneck)
  }
  if (result$status == "running" && length(result$seconds_remaining)) {
    line <- paste0(line, ", about ", whole(result$seconds_remaining), " s left")
  }
  encodeString(line)
}

print_rows <- function(rows, columns, most, digits) {
  if (!length(rows)) return()
  shown <- utils::head(rows[intersect(columns, names(rows))], most)
  shown <- shown[!vapply(shown, function(column) all(is.na(column)), NA)]
  for (name in names(Filter(is.numeric, shown))) {
    shown[[name]] <- switch(name,
      rhat = sprintf("%.3f", shown[[name]]),
      ess_bulk = , ess_tail = whole(shown[[name]]),
      vapply(shown[[name]], format, "", digits = digits)
    )
  }
  cat("\n")
  print(shown, row.names = FALSE)
  if (nrow(rows) > most) cat("and", nrow(rows) - most, "more rows\n")
}

print.tourstop_result <- function(x, rows = 20, digits = 4, ...) {
  cat(headline(x), if (isTRUE(x$warmup > 0)) c(", after ", whole(x$warmup), " of warm-up in each"),
      "\n", sep = "")
  print_rows(x$goals, c("goal", "parameter", "state", "guarantee", "estimate", "lower", "upper"),
             rows, digits)
  print_rows(x$parameters,
             c("name", "mean", "mcse_mean", "sd", "q5", "q95", "ess_bulk", "ess_tail", "rhat"),
             rows, digits)
  obstacles <- unique(as.character(x$goals$obstacle))
  notes <- c(sprintf("error: %s", x$error), sprintf("warning: %s", x$warnings$message),
             sprintf("in the way: %s", utils::head(obstacles[!is.na(obstacles)], rows)))
  if (length(notes)) writeLines(c("", strwrap(encodeString(notes), exdent = 2)))
  invisible(x)
}

# A function that shows a snapshot as one line, or NULL if none is wanted.
progress_view <- function(wanted = NULL) {
  in_console <- interactive() || (isatty(stderr()) && Sys.getenv("TERM") != "dumb")
  under_run <- length(c(variable("TOURSTOP_ADDRESS"), variable("TOURSTOP_TOKEN"))) == 2
  if (!(wanted %||% getOption("tourstop.progress", in_console && !under_run))) return(NULL)
  logged_at <- -Inf
  function(result) {
    last <- result$status != "running"
    if (in_console) {
      width <- getOption("width") - 1
      line <- format(strtrim(headline(result), width), width = width)
      cat("\r", line, if (last) "\n" else "\r", sep = "", file = stderr())
    } else if (last || now() > logged_at + LOG_SECONDS) {
      logged_at <<- now()
      cat(headline(result), "\n", sep = "", file = stderr())
    }
  }
}

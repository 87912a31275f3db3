# Named arguments, checked and spelled as the options of the command line.

`%||%` <- function(given, otherwise) if (is.null(given)) otherwise else given

now <- function() proc.time()[["elapsed"]]

fail <- function(...) stop(..., call. = FALSE)

warn <- function(...) warning(warningCondition(paste0(...), class = "tourstop_warning"))

is_text <- function(x) is.character(x) && length(x) == 1 && !is.na(x)

is_flag <- function(x) isTRUE(x) || isFALSE(x)

is_positive <- function(x) is.numeric(x) && length(x) == 1 && is.finite(x) && x > 0

is_count <- function(x) is_positive(x) && x == round(x) && x <= .Machine$integer.max

KINDS <- list(
  text = list(holds = is_text, is = "one string"),
  flag = list(holds = is_flag, is = "TRUE or FALSE"),
  count = list(holds = is_count, is = "a whole number from 1"),
  positive = list(holds = is_positive, is = "a positive number")
)

# What the client takes. Every other option goes to the monitor.
FIELDS <- c(
  run = "text", token = "text", address = "text", key = "text", server_key = "text",
  chain = "count", chains = "count", max_treedepth = "count", buffer_bytes = "count",
  from_cluster = "flag", marks_warmup = "flag", thinned = "flag", progress = "flag",
  patience = "positive"
)

SETTINGS <- c(
  "confidence", "params", "exclude", "warmup", "expect", "waive", "min_draws", "max_draws",
  "max_time", "max_divergences", "allow_divergences", "max_memory", "ensemble", "regen", "seed",
  "range", "reversible", "tv", "tail", "minorization", "drift", "excess"
)

check <- function(value, name, kind) {
  if (!KINDS[[kind]]$holds(value)) fail("`", name, "` must be ", KINDS[[kind]]$is)
}

as_text <- function(x) if (is.numeric(x)) sprintf("%.15g", x) else as.character(x)

spell <- function(name, value) {
  option <- paste0("--", gsub("_", "-", name, fixed = TRUE))
  if (is_flag(value)) return(option[value])
  texts <- vapply(value, function(item) paste(as_text(item), collapse = ","), "")
  if (name %in% c("range", "drift") && !is.null(names(value))) {
    texts <- paste0(names(value), "=", texts)
  }
  if (name %in% c("tail", "drift")) texts <- paste(texts, collapse = ",")
  sprintf("%s=%s", option, texts)
}

check_options <- function(until, options) {
  if (!is.null(until) && (!is.character(until) || anyNA(until))) {
    fail("`until` must be goals as strings, such as \"ess>=1000\"")
  }
  if (!is.list(options) || sum(nzchar(names(options))) < length(options)) {
    fail("tourstop's options must be a list, and each must have a name")
  }
  for (name in names(options)) {
    if (!name %in% c(names(FIELDS), SETTINGS)) {
      fail("`", name, "` is not an option of tourstop; see ?ts_attach")
    }
    if (name %in% names(FIELDS) && !is.null(options[[name]])) {
      check(options[[name]], name, FIELDS[[name]])
    }
  }
}

# Sorted, since the chains of a run must spell their options alike.
spell_settings <- function(until, options) {
  settings <- c(list(until = until), options[intersect(SETTINGS, names(options))])
  settings <- settings[lengths(settings) > 0]
  as.character(unlist(Map(spell, names(settings), settings)))
}

script_name <- function() {
  script <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))
  if (length(script)) tools::file_path_sans_ext(basename(script[1])) else "R"
}

variable <- function(name) if (nzchar(Sys.getenv(name))) Sys.getenv(name)

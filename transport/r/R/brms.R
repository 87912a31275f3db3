# brms names its parameters only after sampling: what it calls b_age, CmdStan's files call b[1]. So
# goals are put into Stan's names, and the result into brms's.

# The name that brms gives each of Stan's columns, or NA for one that it drops. They are found by
# having brms rename a fit of one draw, whose values are the columns' numbers.
brms_labels <- function(skeleton, model, arguments, exclude) {
  seed <- get0(".Random.seed", globalenv())
  if (!is.null(seed)) on.exit(assign(".Random.seed", seed, globalenv()))
  folder <- own_folder()
  on.exit(unlink(folder, recursive = TRUE), add = TRUE)
  brief <- list(chains = 1, chain_ids = 1, iter_warmup = 1, iter_sampling = 1, thin = 1, seed = 1,
                max_treedepth = 1, save_warmup = FALSE, diagnostics = "", show_messages = FALSE,
                output_dir = folder)
  arguments <- arguments[intersect(names(arguments), c("data", "init", "threads_per_chain",
                                                       "opencl_ids", "fixed_param"))]
  if (is.list(arguments$init)) arguments$init <- arguments$init[1]
  probe <- do.call(model$sample, c(arguments, brief, show_exceptions = FALSE))
  if (any(probe$return_codes() != 0)) {
    fail("CmdStan cannot start this model:\n",
         paste(utils::tail(probe$runset$procs$proc_output(1)), collapse = "\n"))
  }
  about <- probe$metadata()
  skeleton$fit <- brms::read_csv_as_stanfit(probe$output_files(), about$stan_variables,
                                            exclude = exclude)
  columns <- skeleton$fit@sim$fnames_oi
  skeleton$fit@sim$samples[[1]][] <- as.list(as.numeric(seq_along(columns)))
  renamed <- unlist(as.list(brms::rename_pars(skeleton)$fit@sim$samples[[1]]))
  labels <- names(renamed)[match(match(about$variables, columns), renamed)]
  structure(labels, names = about$variables)
}

# Globs for these of Stan's columns: one for each variable that is there whole.
stan_globs <- function(columns, all_columns) {
  variable_of <- function(names) sub("\\[.*", "[*]", names)
  partial <- variable_of(columns) %in% variable_of(setdiff(all_columns, columns))
  unique(ifelse(partial, columns, variable_of(columns)))
}

squeeze <- function(text) gsub(" ", "", text, fixed = TRUE)

# Stan's names for a glob of brms's.
to_stan <- function(glob, labels) {
  if (glob == "*") return(glob)
  known <- labels[!is.na(labels)]
  pattern <- gsub("([][.+^$(){}|\\\\])", "\\\\\\1", squeeze(glob), perl = TRUE)
  pattern <- paste0("^", chartr("?", ".", gsub("*", ".*", pattern, fixed = TRUE)), "(\\[.*)?$")
  columns <- names(known)[grepl(pattern, squeeze(known))]
  if (!length(columns)) {
    fail("no parameter is named '", glob, "'; the nearest is '",
         known[which.min(utils::adist(glob, known))], "'")
  }
  stan_globs(columns, names(labels))
}

# A goal names its parameter first within its parentheses. Commas within brackets are the name's.
goal_to_stan <- function(goal, labels) {
  parts <- regmatches(goal, regexec("^([^(]*\\(\\s*)((?:\\[[^]]*\\]|[^,<>=)\\s])+)(.*)$", goal,
                                    perl = TRUE))[[1]]
  if (length(parts)) paste0(parts[2], to_stan(parts[3], labels), parts[4]) else goal
}

brms_watch <- function(until, options, labels) {
  each <- function(texts, translate) unlist(lapply(texts, translate, labels))
  dropped <- stan_globs(names(labels)[is.na(labels)], names(labels))
  options$params <- each(options[["params"]], to_stan)
  options$exclude <- c(each(options[["exclude"]], to_stan), dropped)
  ranges <- sub("^--range=", "", if (length(options[["range"]])) spell("range", options[["range"]]))
  options$range <- each(ranges, function(range, labels) {
    paste0(to_stan(sub("=.*", "", range), labels), sub("^[^=]*", "", range))
  })
  goals <- lapply(until, goal_to_stan, labels)
  as_given <- structure(squeeze(rep(until, lengths(goals))), names = squeeze(unlist(goals)))
  stan_watch(unlist(goals), options, "brms", c(labels[!is.na(labels)], as_given))
}

ts_brm <- function(..., iter = 1e5 + 1000, warmup = min(1000, iter %/% 2),
                   backend = "cmdstanr", until = NULL, options = list()) {
  stan_watch(until, options, "brms")
  skeleton <- function() {
    earlier <- list(...)[["fit"]]
    if (inherits(earlier, "brmsfit")) earlier else brms::brm(..., backend = backend, empty = TRUE)
  }
  fit_model <- function(model, exclude, algorithm, backend, future, ...) {
    if (backend != "cmdstanr" || algorithm != "sampling") {
      fail("ts_brm() needs backend = \"cmdstanr\" and algorithm = \"sampling\"")
    }
    sampled <- NULL
    stand_in <- list(sample = function(...) {
      labels <- brms_labels(skeleton(), model, list(...), exclude)
      sampled <<- sample_watched(model, list(...), brms_watch(until, options, labels))
    })
    fit <- utils::getFromNamespace("fit_model", "brms")(
      model = stand_in, exclude = exclude, algorithm = algorithm, backend = backend,
      future = FALSE, ...
    )
    attr(fit, "CmdStanModel") <- model
    attr(fit, "tourstop") <- attr(sampled, "tourstop")
    fit
  }
  brm <- with_replacements(brms::brm, list(fit_model = fit_model))
  brm(..., iter = iter, warmup = warmup, backend = backend)
}

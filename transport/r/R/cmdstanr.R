# cmdstanr prepares the commands and builds the fit as always. In between, tourstop runs the chains,
# and cmdstanr is then shown what each one printed.

utils::globalVariables(c("self", "private", "super"))

# A copy of a host's function that finds `replacements` in place of its package's own.
with_replacements <- function(host, replacements) {
  for (name in setdiff(names(replacements), all.names(body(host)))) {
    fail("tourstop does not work with this version of the sampler's package, which does not use ",
         name)
  }
  environment(host) <- list2env(replacements, parent = environment(host))
  host
}

# cmdstanr names a fit's files by the minute and R's random stream, and deletes temporary ones when
# the fit is collected. Fits from one seed must not share a folder, or one takes the other's draws.
own_folder <- function() {
  dir.create(folder <- tempfile("tourstop"))
  folder
}

stan_watch <- function(until, options, name, labels = NULL) {
  check_options(until, options)
  for (field in setdiff(intersect(names(options), names(FIELDS)), c("run", "progress"))) {
    fail("CmdStan is watched through its files, so `", field, "` does not apply")
  }
  list(words = spell_settings(until, options), name = options[["run"]] %||% name,
       progress = options[["progress"]], labels = labels)
}

# The lines by which cmdstanr knows that a chain ended well.
stopped_trailer <- function(seconds) {
  c("", " Elapsed Time: NaN seconds (Warm-up)", "NaN seconds (Sampling)",
    paste(seconds, "seconds (Total)"))
}

# Runs the chains of a CmdStanRun, and returns the result and the files that hold what they printed.
run_runset <- function(runset, watch, folder) {
  files <- runset$output_files(include_failed = TRUE)
  consoles <- file.path(folder, seq_along(files))
  file.create(c(consoles, paste0(consoles, ".err")))
  threads <- sprintf("STAN_NUM_THREADS=%d", as.integer(runset$procs$threads_per_proc()))
  commands <- lapply(runset$command_args(), function(words) {
    c("env", threads, runset$command(), words)
  })
  started <- now()
  result <- run_chains(commands, dirname(runset$exe_file()), files, consoles, watch)
  seconds <- now() - started
  repaired <- adopt_copies(result$repaired, files)
  if (!any(repaired) && result$status %in% c("limit", "stopped") && !result$draws) {
    fail("CmdStan was stopped in warm-up, so there is no fit")
  }
  for (console in consoles[repaired]) write(stopped_trailer(seconds), console, append = TRUE)
  result$repaired <- NULL
  list(result = result, consoles = consoles, seconds = seconds)
}

watched_runset <- function(watch, keep) {
  original <- utils::getFromNamespace("CmdStanRun", "cmdstanr")
  R6::R6Class("CmdStanRun", inherit = original, private = list(consoles = NULL), public = list(
    initialize = function(args, procs) {
      if (args$using_tempdir) args$output_dir <- own_folder()
      super$initialize(args, procs)
    },
    command = function() if (is.null(private$consoles)) super$command() else "/bin/sh",
    command_args = function() {
      if (is.null(private$consoles)) return(super$command_args())
      lapply(private$consoles, function(file) c("-c", 'cat "$0"; cat "$0.err" >&2', file))
    },
    run_cmdstan = function() {
      folder <- own_folder()
      on.exit({
        private$consoles <- NULL
        unlink(folder, recursive = TRUE)
      })
      ran <- run_runset(self, watch, folder)
      private$consoles <- ran$consoles
      utils::capture.output(super$run_cmdstan())
      self$procs$set_total_time(ran$seconds)
      keep(ran$result)
    }
  ))
}

sample_watched <- function(model, arguments, watch) {
  result <- NULL
  runset <- watched_runset(watch, function(found) result <<- found)
  sample <- with_replacements(model$sample, list(CmdStanRun = runset))
  fit <- do.call("sample", arguments)
  keep_result(fit, result)
}

ts_cmdstanr <- function(model, ..., iter_sampling = 1e5, until = NULL, options = list()) {
  if (!inherits(model, "CmdStanModel")) fail("`model` must be what cmdstan_model() returned")
  watch <- stan_watch(until, options, model$model_name())
  sample_watched(model, list(..., iter_sampling = iter_sampling), watch)
}

# One chain of a run: an environment, whose `handle` is the C client's.

SLICE_SECONDS <- 0.1 # of a wait, after which Ctrl-C is heard
SILENCE_SECONDS <- 2 # after which a monitor that does not answer is given up
WELCOME_SECONDS <- 10 # for a monitor that is known to be there
RESTART_SECONDS <- 5 # between tries to replace a monitor that has gone

# For each process and run, how many chains are not yet detached.
open_chains <- new.env()

count_open <- function(chain, change = 0) {
  open_chains[[chain$group]] <- (open_chains[[chain$group]] %||% 0) + change
}

check_names <- function(names) {
  if (!is.character(names) || !length(names) || anyNA(names) || !all(nzchar(names))) {
    fail("`names` must be a string for each value of a draw")
  }
  if (anyDuplicated(names)) fail("two columns are named '", names[anyDuplicated(names)], "'")
  if ("regen__" %in% names) {
    fail("regen__ is tourstop's own column: give its value as `regen` in each push")
  }
}

ts_attach <- function(names, until = NULL, ...) {
  options <- list(...)
  check_names(names)
  check_options(until, options)
  if (isTRUE(options[["chain"]] > options[["chains"]])) {
    fail("there is no chain ", options[["chain"]], ": chains count from 1 to ", options[["chains"]])
  }
  chain <- structure(new.env(parent = emptyenv()), class = "tourstop_chain")
  chain$names <- as.character(names)
  chain$process <- Sys.getpid()
  chain$restarts <- 0
  if (is.null(options[["address"]] %||% variable("TOURSTOP_ADDRESS"))) {
    if (find_monitor()) chain$restarts <- 3
    options$run <- options[["run"]] %||% variable("TOURSTOP_RUN") %||% script_name()
  }
  chain$patience <- max(SILENCE_SECONDS, options[["patience"]])
  chain$show <- progress_view(options[["progress"]])
  chain$group <- paste(chain$process, options[["run"]], options[["token"]], sep = "/")
  files <- intersect(c("key", "server_key"), base::names(Filter(length, options)))
  options[files] <- lapply(options[files], path.expand)
  fields <- c(list(names = chain$names), options)
  if (.Call(C_attach, chain, spell_settings(until, options), fields)) await_welcome(chain)
  count_open(chain, 1)
  pass_on_warnings(chain)
  chain
}

# A refusal of the caller's goals or options is an error. One for the monitor's limits is not.
await_welcome <- function(chain) {
  deadline <- now() + if (chain$restarts) WELCOME_SECONDS else 1
  while ((state <- .Call(C_state, chain, SLICE_SECONDS)) == "unheard" && now() < deadline) next
  chain$heard_at <- now()
  chain$number <- .Call(C_number, chain)
  if (state != "refused") return()
  reason <- paste(.Call(C_warnings, chain), collapse = "; ")
  if (grepl("--max-(columns|chains|runs|message|total-memory)", reason)) return(warn(reason))
  .Call(C_detach, chain)
  fail(sub("; sampling goes on unwatched$", "", reason))
}

pass_on_warnings <- function(chain) for (message in .Call(C_warnings, chain)) warn(message)

state_of <- function(chain) .Call(C_state, chain, 0)

is_inherited <- function(chain) chain$process != Sys.getpid()

shows_progress <- function(chain) !is.null(chain$show) && identical(chain$number, 1L)

# Called from within a push, a few times a second.
attend <- function(chain) {
  if (is_inherited(chain)) {
    fail("this chain belongs to the process that attached it: call ts_attach() after the fork")
  }
  pass_on_warnings(chain)
  if (state_of(chain) != "unheard") {
    chain$heard_at <- now()
    chain$number <- .Call(C_number, chain)
  } else if (chain$restarts && now() > chain$heard_at + RESTART_SECONDS) {
    chain$restarts <- if (find_monitor(sampling = TRUE)) chain$restarts - 1 else 0
    chain$heard_at <- now()
  }
  if (shows_progress(chain) && !is.null(text <- .Call(C_progress, chain))) {
    found <- as_result(text)
    if (found$status == "running") chain$show(found)
  }
}

ts_push <- function(chain, x, regen = NULL) .Call(C_push, chain, x, regen)

ts_mark_warmup <- function(chain, warmup = TRUE) {
  check(warmup, "warmup", "flag")
  invisible(.Call(C_mark_warmup, chain, warmup))
}

# Asks for as long as the monitor shows that it is alive, and keeps a final answer.
fetch <- function(chain, final = state_of(chain) == "stopped", deadline = Inf) {
  if (!is.null(chain$final)) return(chain$final)
  heard_at <- now()
  while (is.null(text <- .Call(C_ask, chain, final, SLICE_SECONDS))) {
    if (!is.null(.Call(C_progress, chain))) heard_at <- now()
    gone <- isTRUE(chain$freed) || is_inherited(chain)
    if (gone || now() > min(deadline, heard_at + chain$patience)) return(NULL)
    Sys.sleep(0.005)
  }
  found <- relabel(as_result(text), dotted_labels(chain$names))
  if (found$status != "running") {
    chain$final <- found
    if (shows_progress(chain)) chain$show(found)
  }
  found
}

free_chain <- function(chain) {
  .Call(C_detach, chain)
  chain$freed <- TRUE
  pass_on_warnings(chain)
}

end_chain <- function(chain, failed) {
  .Call(C_end, chain, !failed)
  if (!isTRUE(chain$closed)) count_open(chain, -1)
  chain$closed <- TRUE
}

ts_detach <- function(chain, failed = FALSE) {
  check(failed, "failed", "flag")
  end_chain(chain, failed)
  found <- fetch(chain, deadline = if (failed) now() + SILENCE_SECONDS else Inf)
  # While the run goes on, the chain keeps its connection, so that it can ask for the result.
  if (is.null(found) || found$status != "running") free_chain(chain)
  invisible(found)
}

can_end_unaided <- function(chain, found) {
  isTRUE(chain$closed) && !count_open(chain) &&
    !any(found$warnings$code %in% c("chain-missing", "chain-silent"))
}

ts_result <- function(x) {
  if (!inherits(x, "tourstop_chain")) return(kept_result(x))
  found <- fetch(x)
  while (identical(found$status, "running") && can_end_unaided(x, found)) {
    found <- fetch(x, TRUE, now() + 1) %||% fetch(x, FALSE)
  }
  if (isTRUE(x$closed) && !is.null(x$final)) free_chain(x)
  pass_on_warnings(x)
  found
}

print.tourstop_chain <- function(x, ...) {
  state <- if (isTRUE(x$closed)) "detached" else state_of(x)
  cat("tourstop chain ", x$number, " (", toString(x$names, 50), "): ", state, "\n", sep = "")
  invisible(x)
}

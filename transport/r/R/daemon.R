# Starts the monitor that all of a user's processes share, under the Python package's lock.

START_SECONDS <- 20

program <- function() {
  given <- getOption("tourstop.program", "tourstop")
  path <- if (is_text(given)) Sys.which(path.expand(given)) else ""
  if (!nzchar(path)) {
    stop(errorCondition(class = "tourstop_no_program", paste0(
      "cannot find the program '", format(given), "': put tourstop on the PATH, ",
      "or give its path in options(tourstop.program = )"
    )))
  }
  normalizePath(path)
}

# One for each socket, since the nodes of a cluster share a home and daemons share no state.
state_folder <- function(socket) {
  base <- variable("XDG_STATE_HOME") %||% path.expand("~/.local/state")
  if (!startsWith(base, "/")) base <- file.path(getwd(), base)
  name <- paste0(Sys.info()[["nodename"]], "-", .Call(C_checksum, socket))
  file.path(base, "tourstop", "started", name)
}

start_monitor <- function(socket, deadline) {
  idle <- variable("TOURSTOP_IDLE_EXIT") %||% "5m"
  serve <- c(program(), "serve", "--quiet", "--idle-exit", idle, "--state", state_folder(socket))
  log <- paste0(socket, ".log")
  # The shell exits at once, so the daemon is no child of ours.
  command <- c("/bin/sh", "-c", 'cd /; "$@" &', "sh", serve)
  pipe <- .Call(C_spawn, command, log, as.integer(list.files("/proc/self/fd")))
  on.exit(.Call(C_close, pipe))
  repeat {
    hopeless <- .Call(C_has_ended, pipe) || now() > deadline
    if (.Call(C_answers, socket)) return()
    if (hopeless) fail(c(readLines(log, warn = FALSE), "it does not answer")[1])
    Sys.sleep(0.005)
  }
}

ensure_monitor <- function() {
  socket <- .Call(C_default_socket)
  deadline <- now() + START_SECONDS
  while (!.Call(C_answers, socket)) {
    lock <- .Call(C_lock, paste0(socket, ".start"))
    if (!is.null(lock)) {
      on.exit(.Call(C_close, lock))
      return(if (!.Call(C_answers, socket)) start_monitor(socket, deadline))
    }
    if (now() > deadline) fail("another process is starting one, and is stuck")
    Sys.sleep(0.01)
  }
}

# Whether a monitor listens on the default socket. Once sampling has begun, nothing is an error.
find_monitor <- function(sampling = FALSE) {
  tryCatch({
    ensure_monitor()
    TRUE
  }, error = function(problem) {
    if (!sampling && inherits(problem, "tourstop_no_program")) stop(problem)
    warn("cannot start a monitor: ", conditionMessage(problem), "; sampling goes on unwatched")
    FALSE
  })
}

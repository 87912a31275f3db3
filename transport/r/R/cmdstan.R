# Runs CmdStan's chains under `tourstop run`, which stops them and repairs their files.

literal_glob <- function(path) gsub("([][*?\\\\])", "\\\\\\1", path)

# Becomes the chain that `tourstop run` asks for.
chain_script <- function(commands, folder, consoles) {
  lines <- vapply(commands, function(words) paste(shQuote(words), collapse = " "), "")
  c(paste("cd", shQuote(folder), "|| exit"), 'case "$TOURSTOP_CHAIN" in',
    sprintf("%d) exec %s >%s 2>%s ;;", seq_along(lines), lines, shQuote(consoles),
            shQuote(paste0(consoles, ".err"))),
    "esac")
}

# A function that returns the last whole line that was added to a file since its last call.
line_follower <- function(path) {
  offset <- 0
  function() {
    size <- file.size(path)
    if (is.na(size) || size <= offset) return(NULL)
    input <- file(path, "rb")
    on.exit(close(input))
    seek(input, offset)
    bytes <- readBin(input, raw(), size - offset)
    ends <- rev(c(0, which(bytes == charToRaw("\n"))))
    offset <<- offset + ends[1]
    if (length(ends) > 1) rawToChar(bytes[(ends[2] + 1):ends[1]])
  }
}

complaint_in <- function(path) sub("^tourstop: ", "", readLines(path, warn = FALSE))

# A monitor that fails before it has used a draw was given a bad goal. After that, the sampler
# comes first.
await_run <- function(process, log, errors, show) {
  next_line <- line_follower(log)
  begun <- warned <- FALSE
  while (process$is_alive()) {
    Sys.sleep(SLICE_SECONDS / 2)
    if ((!begun || !is.null(show)) && !is.null(line <- next_line())) {
      found <- as_result(line)
      begun <- begun || found$draws > 0
      if (!is.null(show) && found$status == "running") show(found)
    }
    said <- complaint_in(errors)
    cause <- said[grep("goes on unwatched", said, fixed = TRUE) - 1]
    if (length(cause) && !warned) {
      if (!begun) fail(cause)
      warn(cause, "; sampling goes on unwatched")
      warned <- TRUE
    }
  }
}

# Starts `commands` in `folder`, and returns the run's result. Chain i writes `files[i]`, and prints
# to `consoles[i]`.
run_chains <- function(commands, folder, files, consoles, watch) {
  path <- function(name) file.path(dirname(consoles[1]), name)
  writeLines(chain_script(commands, folder, consoles), path("chain.sh"))
  unlink(files, expand = FALSE)
  arguments <- c(
    "run", "--json", "--quiet", paste0("--log=", path("log")), paste0("--name=", watch$name),
    watch$words, paste0("--chains=", length(files)), paste0("--follow=", literal_glob(files)),
    "--", "/bin/sh", path("chain.sh")
  )
  process <- processx::process$new(program(), arguments, stdout = path("result"),
                                   stderr = path("errors"), cleanup = FALSE)
  stop_chains <- function() {
    if (process$is_alive()) process$interrupt()
    process$wait()
  }
  on.exit(stop_chains())
  view <- progress_view(watch$progress)
  show <- if (!is.null(view)) function(found) view(relabel(found, watch$labels))
  tryCatch(await_run(process, path("log"), path("errors"), show), interrupt = function(signal) {
    stop_chains()
    warn("interrupted: the fit holds the draws so far")
  })
  if (!file.size(path("result"))) fail(paste(complaint_in(path("errors")), collapse = "\n"))
  result <- as_result(paste(readLines(path("result"), encoding = "UTF-8"), collapse = ""))
  # The host reports CmdStan's own failures, with what it printed.
  if (result$status == "failed" && !result$draws && !"sampler-failed" %in% result$warnings$code) {
    fail(result$error)
  }
  if (!is.null(show)) show(result)
  relabel(result, watch$labels)
}

# Puts each repaired copy in its original's place, and says which files had one. The originals
# stay as NAME.whole, since only they have the faster chains' last draws.
adopt_copies <- function(copies, files) {
  copies <- as.character(copies)
  places <- match(basename(copies), basename(files))
  originals <- files[places]
  moved <- all(file.rename(originals, sprintf("%s.whole", originals))) &&
    all(file.rename(copies, originals))
  if (!moved) fail("cannot move ", toString(copies))
  for (folder in unique(dirname(copies))) if (!length(list.files(folder))) file.remove(folder)
  seq_along(files) %in% places
}

# Drives a sampler that runs inside R and can be continued, a chunk of draws at a time.

CHUNK_SECONDS <- 0.5

# A chunk is at most a quarter of the run so far, which bounds the draws that a stop wastes, and at
# least a sixteenth, so that a host's cost for each call cannot shrink it to nothing.
next_size <- function(size, seconds, done) {
  timely <- ceiling(size * CHUNK_SECONDS / max(seconds, 0.001))
  max(8, done %/% 16, min(timely, max(256, done %/% 4)))
}

attach_all <- function(chains, blocks, until, options) {
  # The fit holds every draw, so by default the goals must hold of them all.
  options$marks_warmup <- TRUE
  if (length(blocks) > 1) {
    options$chains <- length(blocks)
    options$token <- paste(Sys.info()[["nodename"]], tempfile())
  }
  for (i in seq_along(blocks)) {
    if (length(blocks) > 1) options$chain <- i
    chains$each[[i]] <- do.call(ts_attach, c(list(colnames(blocks[[1]]), until), options))
  }
}

# `advance(n)` makes and keeps n more iterations, and returns a matrix of draws for each chain.
# Returns the run's result.
drive <- function(advance, most, until, options) {
  check_options(until, options)
  chains <- new.env()
  on.exit({
    for (chain in chains$each) end_chain(chain, failed = TRUE)
    for (chain in chains$each) free_chain(chain)
  })
  done <- 0
  size <- min(16, most)
  told <- FALSE
  tryCatch(
    while (size > 0 && !told) {
      started <- now()
      blocks <- advance(size)
      seconds <- now() - started
      if (!done) attach_all(chains, blocks, until, options)
      done <- done + size
      told <- any(unlist(Map(ts_push, chains$each, blocks)))
      size <- min(next_size(size, seconds, done), most - done)
    },
    interrupt = function(signal) {
      if (!done) fail("interrupted before the first draws")
      warn("interrupted: the fit holds the draws so far")
    }
  )
  for (chain in chains$each) end_chain(chain, failed = FALSE)
  ts_result(chains$each[[1]])
}

# Each chunk is a list with an entry for each chain.
by_chain <- function(chunks) lapply(seq_along(chunks[[1]]), function(i) lapply(chunks, `[[`, i))

# Chunks are made with blen = 1 and averaged here, so that the monitor sees draws and not means.

# mcmc::metrop, without the collection of garbage with which its system.time() begins every call.
quick_metrop <- function() {
  scope <- new.env(parent = environment(mcmc::metrop))
  scope$system.time <- function(expr) system.time(expr, gcFirst = FALSE)
  method <- function(class) {
    `environment<-`(utils::getS3method("metrop", class, envir = scope), scope)
  }
  scope$metrop.function <- method("function")
  restart <- method("metropolis")
  function(obj, ...) if (is.function(obj)) scope$metrop.function(obj, ...) else restart(obj, ...)
}

batch_means <- function(values, blen) {
  if (blen == 1) return(values)
  values <- as.matrix(values)
  colMeans(array(values, c(blen, nrow(values) / blen, ncol(values))))
}

join_metrop <- function(pieces, blen) {
  field <- function(name) lapply(pieces, `[[`, name)
  out <- pieces[[length(pieces)]]
  out[c("initial", "initial.seed")] <- pieces[[1]][c("initial", "initial.seed")]
  for (name in intersect(c("batch", "current", "proposal", "z"), names(out))) {
    out[[name]] <- do.call(rbind, field(name))
  }
  for (name in intersect(c("accept.batch", "log.green", "u", "debug.accept"), names(out))) {
    out[[name]] <- unlist(field(name))
  }
  out$accept <- mean(out$accept.batch)
  out$time <- Reduce(`+`, field("time"))
  out$nbatch <- as.numeric(nrow(out$batch))
  out$blen <- blen
  out
}

# The arguments of each chain's first call. A restart restores its own seed, so chains that began on
# one stream would reuse each other's proposals.
metrop_starts <- function(obj, initial) {
  if (inherits(obj, "metropolis")) return(list(list(obj = obj)))
  if (is.list(obj) && all(vapply(obj, inherits, NA, "metropolis"))) {
    return(lapply(obj, function(earlier) list(obj = earlier)))
  }
  if (!is.function(obj)) fail("`obj` must be a function, a fit of metrop, or a list of such fits")
  if (!is.list(initial)) return(list(list(obj = obj, initial = initial)))
  Map(function(point, seed) list(obj = obj, initial = point, seed = seed),
      initial, sample.int(.Machine$integer.max, length(initial)))
}

metrop_names <- function(out, start, given) {
  count <- ncol(out$batch)
  own <- names(start$initial)
  if (is.function(out$outfun)) own <- NULL else if (!is.null(out$outfun)) own <- own[out$outfun]
  if (identical(out$outfun, if (is.list(start$obj)) start$obj$outfun else NA)) {
    own <- attr(start$obj, "columns")
  }
  if (!is.null(given) && length(given) != count) {
    fail("`names` must have a string for each of the ", count, " columns of a batch")
  }
  if (length(own) != count || !all(nzchar(own))) own <- paste0("x[", seq_len(count), "]")
  given %||% own
}

ts_metrop <- function(obj, initial, nbatch = 1e5, blen = NULL, ..., names = NULL,
                      until = NULL, options = list()) {
  several <- !inherits(obj, "metropolis") && (is.list(obj) || is.list(initial))
  starts <- metrop_starts(obj, initial)
  if (!length(starts)) fail("there must be at least one chain")
  earlier <- if (is.list(starts[[1]]$obj)) starts[[1]]$obj
  blen <- blen %||% earlier$blen %||% 1
  check(nbatch, "nbatch", "count")
  check(blen, "blen", "count")
  options$thinned <- (list(...)[["nspac"]] %||% earlier$nspac %||% 1) > 1
  chunks <- list()
  metrop <- quick_metrop()
  step <- function(start, batches) {
    if (!is.null(start$seed)) set.seed(start$seed)
    metrop(obj = start$obj, initial = start$initial, nbatch = batches * blen, blen = 1, ...)
  }
  advance <- function(batches) {
    outs <- lapply(starts, step, batches)
    if (!length(chunks)) names <<- metrop_names(outs[[1]], starts[[1]], names)
    starts <<- lapply(outs, function(out) list(obj = out))
    chunks[[length(chunks) + 1]] <<- lapply(outs, function(out) {
      out$batch <- batch_means(out$batch, blen)
      out$accept.batch <- as.vector(batch_means(out$accept.batch, blen))
      out
    })
    lapply(outs, function(out) `colnames<-`(out$batch, names))
  }
  result <- drive(advance, nbatch, until, options)
  fits <- lapply(by_chain(chunks), function(pieces) {
    structure(join_metrop(pieces, blen), columns = names)
  })
  keep_result(if (several) fits else fits[[1]], result)
}

ts_coda_samples <- function(model, variable.names, n.iter = 1e5 * thin, thin = 1, ...,
                            until = NULL, options = list()) {
  check(thin, "thin", "count")
  check(n.iter, "n.iter", "count")
  if (n.iter < thin) fail("`n.iter` must be at least `thin`")
  arguments <- utils::modifyList(list(...), list(progress.bar = "none"))
  chunks <- list()
  advance <- function(draws) {
    chunk <- do.call(rjags::coda.samples,
                     c(list(model, variable.names, draws * thin, thin), arguments))
    chunks[[length(chunks) + 1]] <<- chunk
    lapply(chunk, unclass)
  }
  options$thinned <- thin > 1
  result <- drive(advance, n.iter %/% thin, until, options)
  start <- coda::mcpar(chunks[[1]][[1]])[1]
  join <- function(pieces) coda::mcmc(do.call(rbind, pieces), start = start, thin = thin)
  keep_result(coda::mcmc.list(lapply(by_chain(chunks), join)), result)
}

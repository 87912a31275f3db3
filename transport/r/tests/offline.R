# What holds with no monitor. The project's own tests drive the package against a real one.
library(tourstop)

fails <- function(call) inherits(try(call, silent = TRUE), "try-error")
nowhere <- paste0("ipc://", tempfile())

stopifnot(fails(ts_attach(c("a", "a"), address = nowhere)),
          fails(ts_attach("a", address = nowhere, chain = 3, chains = 2)))

warned <- FALSE
withCallingHandlers({
  chain <- ts_attach(c("a", "b"), until = "ess>=100", address = nowhere)
  stopifnot(!ts_push(chain, 1:2), fails(ts_push(chain, 1:3)), !ts_push(chain, diag(2)))
  ts_detach(chain)
}, tourstop_warning = function(warning) {
  warned <<- TRUE
  invokeRestart("muffleWarning")
})
stopifnot(warned, is.null(ts_result(chain)))

# Long work is cut into chunks here and nowhere else. The chunks depend only on
# the size of the job, so a result is the same under every `future` plan.

chunk_ranges <- function(count, size) {
  lapply(size * (seq_len(max(1, ceiling(count / size))) - 1), function(done) {
    seq.int(done + 1, length.out = min(size, count - done))
  })
}

# lapply(chunks, fun, ...). With `random`, each chunk gets its own seed from
# the session's stream.
map_chunks <- function(chunks, fun, ..., random = FALSE) {
  seeds <- if (random) sample.int(.Machine$integer.max, length(chunks))
  if (length(chunks) == 1) {
    return(list(run_chunk(chunks[[1]], fun, list(...), seeds)))
  }
  tick <- function(done) {
    note_progress(paste("part", done, "of", length(chunks)))
  }
  if (shows_progress() && is.null(watched$call)) {
    bar <- utils::txtProgressBar(0, length(chunks), style = 3, file = stderr())
    on.exit(close(bar))
    tick <- function(done) utils::setTxtProgressBar(bar, done)
  }
  run <- if (has_future_plan()) run_on_workers else run_here
  run(chunks, fun, list(...), seeds, tick)
}

has_future_plan <- function() {
  isNamespaceLoaded("future") && !inherits(future::plan(), "sequential")
}

run_chunk <- function(chunk, fun, arguments, seed) {
  if (!is.null(seed)) {
    stream <- globalenv()[[".Random.seed"]]
    on.exit(restore_stream(stream))
    set.seed(seed, "Mersenne-Twister", "Inversion", "Rejection")
  }
  do.call(function(...) fun(chunk, ...), arguments, quote = TRUE)
}

restore_stream <- function(stream) {
  session <- globalenv()
  if (is.null(stream)) {
    rm(".Random.seed", envir = session)
  } else {
    session[[".Random.seed"]] <- stream
  }
}

run_here <- function(chunks, fun, arguments, seeds, tick) {
  lapply(seq_along(chunks), function(i) {
    on.exit(tick(i))
    run_chunk(chunks[[i]], fun, arguments, seeds[i])
  })
}

# A worker starts without the caller's options, and may serve others afterwards.
run_on_worker <- function(job, threads) {
  saved <- options(linksmooth.threads = threads)
  on.exit(options(saved))
  do.call(run_chunk, job, quote = TRUE)
}

run_on_workers <- function(chunks, fun, arguments, seeds, tick) {
  saved <- options(future.globals.maxSize = Inf)
  on.exit(options(saved))
  # The user's functions may lean on objects in the workspace.
  functions <- Filter(is.function, arguments)
  names(functions) <- sprintf(".function%d", seq_along(functions))
  needed <- future::getGlobalsAndPackages(
    as.call(lapply(c("list", names(functions)), as.name)),
    list2env(functions, parent = globalenv())
  )
  launch <- function(i) {
    job <- list(chunks[[i]], fun, arguments, seeds[i])
    future::future(
      # Values and not names, which could hide the user's own objects.
      as.call(list(run_on_worker, job, getOption("linksmooth.threads", 1))),
      substitute = FALSE,
      packages = needed$packages,
      seed = NULL,
      globals = needed$globals
    )
  }
  tryCatch(
    {
      futures <- lapply(seq_along(chunks), function(i) {
        on.exit(tick(i - 1))
        launch(i)
      })
      tick(length(chunks))
      lapply(futures, future::value)
    },
    FutureError = function(error) {
      abort(
        "A worker failed, so there is no result. Set the plan again and ",
        "rerun. It reported: ", conditionMessage(error)
      )
    }
  )
}

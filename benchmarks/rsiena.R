# Fit or simulate models with RSiena. benchmarks/rsiena.py writes the jobs and reads the answers.
suppressPackageStartupMessages(library(RSiena))
files <- commandArgs(trailingOnly = TRUE)
options(socketOptions = "no-delay") # else each message to a worker waits some 40 ms

as_matrix <- function(cells) {
  filled <- matrix(0, cells$shape[1], cells$shape[2])
  filled[cbind(unlist(cells$i), unlist(cells$j))] <- as.numeric(unlist(cells$x))
  filled
}
as_array <- function(waves) simplify2array(lapply(waves, as_matrix))

as_variable <- function(x) {
  sets <- unlist(x$sets)
  switch(x$kind,
    network = if (length(sets) == 2) {
      sienaDependent(as_array(x$waves), "bipartite", nodeSet = sets)
    } else {
      sienaDependent(as_array(x$waves))
    },
    behavior = sienaDependent(sapply(x$waves, as.numeric), type = "behavior"),
    constant = coCovar(as.numeric(x$waves[[1]]), centered = x$centered, nodeSet = sets),
    varying = varCovar(sapply(x$waves, as.numeric), centered = x$centered, nodeSet = sets),
    constant_pairs = coDyadCovar(as_matrix(x$waves[[1]]), centered = x$centered, nodeSets = sets),
    varying_pairs = varDyadCovar(as_array(x$waves), centered = x$centered, nodeSets = sets),
    stays = sienaCompositionChange(x$stays)
  )
}

as_data <- function(group) {
  sets <- unname(Map(function(name, n) sienaNodeSet(n, nodeSetName = name), names(group$sets), group$sets))
  do.call(sienaDataCreate, c(lapply(group$variables, as_variable), list(nodeSets = sets)))
}

# Returns the effects object, and its row for each of our parameters: NA where RSiena does not offer the effect.
as_effects <- function(data, terms) {
  effects <- getEffects(data, nintn = 10, behNintn = 10)
  effects$include <- effects$basicRate
  of <- paste(pmin(effects$interaction1, effects$interaction2), pmax(effects$interaction1, effects$interaction2))
  rows <- c()
  for (term in terms) {
    own <- effects$name == term$variable & effects$type == term$use
    if (length(term$factors) == 0) {
      rows <- c(rows, which(own & effects$basicRate))
      next
    }
    parts <- sapply(term$factors, function(factor) {
      names <- c(unlist(factor$of), "", "")[1:2]
      which(own & effects$shortName == factor$name & of == paste(min(names), max(names)))[1]
    })
    row <- if (anyNA(parts)) NA else parts
    for (k in seq_along(parts)[!is.na(row)]) {
      if (!is.null(term$factors[[k]]$parameter)) effects$parm[parts[k]] <- term$factors[[k]]$parameter
    }
    if (length(row) > 1) {
      row <- which(own & effects$shortName %in% c("unspInt", "behUnspInt") & !effects$include)[1]
      effects[row, c("effect1", "effect2", "effect3")] <- c(effects$effectNumber[parts], 0)[1:3]
    }
    if (!is.na(row)) effects$include[row] <- TRUE
    rows <- c(rows, row)
  }
  list(effects = effects, rows = rows)
}

# Runs again from the last answer until the overall ratio is under 0.25, up to job$runs times. After a run that breaks
# down, the first gain is a quarter of what it was, and the time is counted apart.
estimate <- function(job, data, effects) {
  found <- list(seconds = 0, cpu_seconds = 0, lost_seconds = 0, runs = 0, breakdowns = 0)
  for (attempt in seq_len(job$runs)) {
    algorithm <- sienaAlgorithmCreate(
      projname = NULL, cond = FALSE, seed = job$seed + 1000 * (attempt - 1), n3 = job$n3, nsub = job$nsub,
      simOnly = job$task == "simulate", MaxDegree = unlist(job$max_outdegree), modelType = unlist(job$model_type),
      firstg = job$firstg / 4^found$breakdowns, silent = TRUE
    )
    time <- system.time(fit <- try(silent = TRUE, siena07(
      algorithm, data = data, effects = effects, batch = TRUE, silent = TRUE, prevAns = found$fit,
      useCluster = job$cores > 1, nbrNodes = job$cores, clusterType = "FORK"
    )))
    if (inherits(fit, "try-error")) {
      found$breakdowns <- found$breakdowns + 1
      found$lost_seconds <- found$lost_seconds + time[["elapsed"]]
      next
    }
    found$fit <- fit
    found$runs <- found$runs + 1
    found$seconds <- found$seconds + time[["elapsed"]]
    found$cpu_seconds <- found$cpu_seconds + sum(time[1:2])
    if (isTRUE(c(fit$tconv.max) < 0.25)) break
  }
  if (is.null(found$fit)) stop(attr(fit, "condition"))
  found
}

run <- function(job) {
  groups <- lapply(job$groups, as_data)
  data <- if (length(groups) == 1) groups[[1]] else sienaGroupCreate(groups)
  made <- as_effects(data, job$terms)
  effects <- made$effects
  rows <- made$rows
  order <- rank(rows, na.last = "keep")
  if (!is.null(job$start)) effects$initialValue[rows[!is.na(rows)]] <- job$start[!is.na(rows)]
  held <- rows[unlist(c(job$tested, job$fixed))]
  effects$fix[held[!is.na(held)]] <- TRUE
  effects$test[rows[unlist(job$tested)]] <- TRUE
  found <- estimate(job, data, effects)
  fit <- found$fit
  answer <- c(found[names(found) != "fit"], list(targets = fit$targets[order]))
  if (job$task == "simulate") {
    return(c(answer, list(means = (colMeans(fit$sf) + fit$targets)[order], sds = apply(fit$sf, 2, sd)[order])))
  }
  answer <- c(answer, list(coef = fit$theta[order], se = fit$se[order], convergence = c(fit$tconv.max)))
  if (length(job$tested)) answer$score_test <- c(fit$testresOverall)
  if (isTRUE(job$time_test)) answer$time_test <- c(sienaTimeTest(fit)$JointTestStatistics$testresOverall)
  answer
}

jobs <- jsonlite::read_json(files[1], simplifyVector = TRUE, simplifyDataFrame = FALSE, simplifyMatrix = FALSE)
answers <- lapply(jobs, function(job) tryCatch(run(job), error = function(e) list(error = conditionMessage(e))))
jsonlite::write_json(answers, files[2], auto_unbox = TRUE, digits = 10, na = "null", null = "null")

# Fit or simulate one model with RSiena. benchmarks/rsiena.py writes the job and reads the answer.
suppressPackageStartupMessages(library(RSiena))
files <- commandArgs(trailingOnly = TRUE)
job <- jsonlite::read_json(files[1], simplifyVector = TRUE, simplifyDataFrame = FALSE, simplifyMatrix = FALSE)

as_matrix <- function(cells, n) {
  filled <- matrix(0, n, n)
  filled[cbind(unlist(cells$i), unlist(cells$j))] <- as.numeric(unlist(cells$x))
  filled
}
as_array <- function(waves, n) simplify2array(lapply(waves, as_matrix, n))
as_columns <- function(waves) sapply(waves, as.numeric)

as_data <- function(group) {
  n <- group$n
  do.call(sienaDataCreate, c(
    list(net = sienaDependent(as_array(group$waves, n))),
    lapply(group$behaviors, function(x) sienaDependent(as_columns(x), type = "behavior")),
    lapply(group$constant, function(x) coCovar(as.numeric(x))),
    lapply(group$varying, function(x) varCovar(as_columns(x))),
    lapply(group$constant_pairs, function(x) coDyadCovar(as_matrix(x, n))),
    lapply(group$varying_pairs, function(x) varDyadCovar(as_array(x, n)))
  ))
}
groups <- lapply(job$groups, as_data)
data <- if (length(groups) == 1) groups[[1]] else sienaGroupCreate(groups)

effects <- getEffects(data, nintn = 20, behNintn = 10)
effects$include <- effects$basicRate
row_of <- function(term, factor, type) {
  which(effects$name == term$variable & effects$shortName == factor$name & effects$type == type &
    effects$interaction1 == factor$of & effects$interaction2 == "")[1]
}
rows <- c()
for (term in job$terms) {
  if (length(term$factors) == 0) {
    rows <- c(rows, which(effects$name == term$variable & effects$basicRate))
    next
  }
  parts <- sapply(term$factors, function(factor) row_of(term, factor, term$use))
  for (k in seq_along(parts)) {
    if (!is.null(term$factors[[k]]$parameter)) effects$parm[parts[k]] <- term$factors[[k]]$parameter
  }
  row <- parts
  if (length(parts) > 1) {
    row <- which(effects$name == term$variable & effects$shortName %in% c("unspInt", "behUnspInt") &
      effects$type == term$use & !effects$include)[1]
    effects[row, c("effect1", "effect2", "effect3")] <- c(effects$effectNumber[parts], 0)[1:3]
  }
  effects$include[row] <- TRUE
  rows <- c(rows, row)
}
if (!is.null(job$start)) effects$initialValue[rows] <- job$start
effects$fix[rows[unlist(job$tested)]] <- effects$test[rows[unlist(job$tested)]] <- TRUE

algorithm <- sienaAlgorithmCreate(
  projname = NULL, cond = FALSE, seed = job$seed, n3 = job$n3, nsub = job$nsub, simOnly = job$nsub == 0,
  MaxDegree = if (!is.null(job$max_outdegree)) c(net = job$max_outdegree), silent = TRUE
)
time <- system.time(fit <- siena07(algorithm, data = data, effects = effects, batch = TRUE, silent = TRUE))
order <- rank(rows)
answer <- list(targets = fit$targets[order], seconds = time[["elapsed"]], cpu_seconds = time[["user.self"]])
if (job$nsub == 0) {
  answer <- c(answer, list(means = (colMeans(fit$sf) + fit$targets)[order], sds = apply(fit$sf, 2, sd)[order]))
} else {
  answer <- c(answer, list(coef = fit$theta[order], se = fit$se[order], convergence = c(fit$tconv.max)))
  if (length(job$tested)) answer$score_test <- c(fit$testresOverall)
  if (isTRUE(job$time_test)) answer$time_test <- c(sienaTimeTest(fit)$JointTestStatistics$testresOverall)
}
jsonlite::write_json(answer, files[2], auto_unbox = TRUE, digits = 10, na = "null")

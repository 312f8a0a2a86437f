# Prints the seconds of one ergm() fit at its defaults. Arguments: a folder, TRUE if directed, the formula.
suppressMessages(library(ergm))
arguments <- commandArgs(trailingOnly = TRUE)
nodes <- read.csv(file.path(arguments[1], "nodes.csv"))
ties <- read.csv(file.path(arguments[1], "ties.csv"), header = FALSE)
net <- add.edges(network.initialize(nrow(nodes), directed = as.logical(arguments[2])), ties[[1]], ties[[2]])
for (name in names(nodes)) net %v% name <- nodes[[name]]
set.seed(1)
cat(system.time(ergm(as.formula(paste("net ~", arguments[3]))))[["elapsed"]], "\n")

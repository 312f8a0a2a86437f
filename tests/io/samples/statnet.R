# Writes the three small R files beside it, from made-up data. Run it in this folder; it needs the network package.
library(network)

survey <- network.initialize(3, directed = TRUE)
network.vertex.names(survey) <- c("a", "b", "c")
add.edges(survey, c(1, 2, 3), c(2, 1, 1))
delete.edges(survey, 2)
survey[2, 3] <- NA
survey %v% "age" <- c(1L, NA, 3L)
survey %v% "club" <- c("\u00e9", "x", NA)
survey %n% "km" <- matrix(c(0, 0, 0, 0, 0, 0, 5, 0, 0), 3)
saveRDS(survey, "survey.rds")

clubs <- network(matrix(c(1, 0, 0, 0, 0, 1), 2), bipartite = 2, directed = FALSE)
waves <- list(network(matrix(c(0, 1, 0, 0, 0, 1, 0, 0, 0), 3)), network.initialize(3))
save(clubs, waves, file = "several.RData", compress = "xz")

saveRDS(matrix(c(0L, NA, 1L, 0L), 2, dimnames = list(c("a", "b"), c("a", "b"))), "matrix.rds")

"""What is timed: Python expressions over the names in ``inputs``, where ``n`` is the number of nodes."""

from typing import NamedTuple


class Case(NamedTuple):
    name: str
    ours: str
    peer: str = ""
    """A peer's name, a colon, and its expression for the same job."""
    large: int = 10_000


_FILES = "{csv} --nodes {node_csv} --undirected"
_RUN = "--seed 1 --threads 1"

# ruff: noqa: E501  (a case to a line)
CASES = {
    "Networks and files": [
        Case("Network.from_ties", "tw.Network.from_ties(ties, nodes, directed=True)", "igraph: ig.Graph.DataFrame(ties, vertices=nodes)"),
        Case("Network.from_matrix", "tw.Network.from_matrix(matrix)", "NetworkX: nx.from_scipy_sparse_array(matrix)"),
        Case("subset, symmetrise", "arcs.subset(range(n // 2)).symmetrise('weak')", "igraph: igraph_arcs.subgraph(range(n // 2)).as_undirected()"),
        Case("split, stack", "tw.Network.stack(classes.split())"),
        Case("mark, handle_missing", "gaps.mark(nonrespondents=[1, 2]).handle_missing('drop')"),
        Case("Panel.from_waves", "tw.Panel.from_waves([net, other])"),
        Case("datasets.load", "tw.datasets.load('sampson')", large=0),
        Case("read CSV", "tw.read(csv, node_csv, directed=True)", "igraph: ig.Graph.DataFrame(pd.read_csv(csv), vertices=pd.read_csv(node_csv))"),
        Case("read GraphML", "tw.read(graphml)", "igraph: ig.Graph.Read_GraphML(graphml)", 3000),
        Case("read GEXF", "tw.read(gexf)", "NetworkX: nx.read_gexf(gexf)", 3000),
        Case("read GML", "tw.read(gml)", "igraph: ig.Graph.Read_GML(gml)", 3000),
        Case("read Pajek", "tw.read(pajek)", "igraph: ig.Graph.Read_Pajek(pajek)"),
        Case("read UCINET DL", "tw.read(dl, directed=True)"),
        Case("read NetworkX", "tw.read(graph)", "igraph: ig.Graph.from_networkx(graph)"),
        Case("read igraph", "tw.read(igraph)"),
        Case("read_panel", "tw.read_panel([csv, csv], node_csv, directed=True)"),
        Case("write CSV", "tw.write(net, 'out.csv', nodes='out-nodes.csv')"),
        Case("write GraphML", "tw.write(net, 'out.graphml')", "igraph: igraph.write_graphml('out.graphml')", 3000),
        Case("write Pajek", "tw.write(net, 'out.paj')", large=3000),
        Case("export NetworkX", "tw.export(net, 'networkx')", "igraph: igraph.to_networkx()"),
        Case("export igraph", "tw.export(net, 'igraph')"),
        Case("save", "tw.save(logit_fit, 'out.tiewise')"),
        Case("load", "tw.load(saved)"),
    ],
    "Measures": [
        Case("describe", "tw.describe(net)"),
        Case("describe, hubs", "tw.describe(hub_arcs)"),
        Case("describe, two modes with hubs", "tw.describe(modes)"),
        Case("describe, ring", "tw.describe(ring)", "igraph's distances alone: igraph_ring.path_length_hist()", 2000),
        Case("describe, groups", "tw.describe(classes)"),
        Case("describe, panel", "tw.describe(panel)"),
        Case("mixing, 200 levels", "tw.mixing(net, 'town')"),
        Case("triad_census", "tw.triad_census(arcs)", "igraph: igraph_arcs.triad_census()"),
        Case("triad_census, hubs", "tw.triad_census(hub_arcs)", "igraph: igraph_hubs.triad_census()"),
        Case("statistics", "tw.statistics(net, CIRCUIT)", "ergmx: ergmx.summary_stats(igraph, CIRCUIT)"),
        Case("statistics, hubs", "tw.statistics(hubs, CIRCUIT + ' + triangle + kstar(2)')"),
        Case("statistics of pairs' partners, hubs", "tw.statistics(hubs, 'gwdsp(0.5, fixed=TRUE) + cycle(4)')"),
        Case("term", "tw.term(same_parity) and tw.statistics(net, 'same_parity')"),
    ],
    "Random graphs": [
        Case("Bernoulli", "tw.Bernoulli(n, 6 / n).sample(**one)", "NetworKit: nk.generators.ErdosRenyiGenerator(n, 6 / n).generate()"),
        Case("Bernoulli, 200 blocks", "tw.Bernoulli.fit(net, 'town').sample(**one)"),
        Case("FixedTies", "tw.FixedTies(n, 3 * n).sample(**one)", "igraph: ig.Graph.Erdos_Renyi(n, m=3 * n)"),
        Case("FixedTies, groups", "tw.FixedTies.fit(classes).sample(**one)"),
        Case("FixedDyads", "tw.FixedDyads.fit(arcs).sample(**one)"),
        Case("Configuration", "tw.Configuration.fit(net).sample(**one)", "NetworKit: nk.randomization.GlobalCurveball(kit, 20).run().getGraph()"),
        Case("Configuration, hubs", "tw.Configuration.fit(hub_arcs).sample(**one)"),
        Case("StubMatching", "tw.StubMatching.fit(net).sample(seed=1)", "igraph: ig.Graph.Degree_Sequence(igraph.degree())"),
        Case("SmallWorld", "tw.SmallWorld(n, 6, 0.1).sample(**one)", "igraph: ig.Graph.Watts_Strogatz(1, n, 3, 0.1)"),
        Case("SmallWorld.curve, indices", "tw.SmallWorld.curve(n, 6, draws=2, **one), tw.SmallWorld.indices(net, draws=19, **one)", large=3000),
        Case("expected values, log_prob", "bernoulli.expected_degrees(), bernoulli.expected_triad_census(), bernoulli.log_prob(net)"),
    ],
    "Tests": [
        Case("homophily_test, 200 draws", "tw.homophily_test(net, 'sex', draws=200, **one)"),
        Case("homophily_test, numeric, 200 draws", "tw.homophily_test(classes, 'age', draws=200, **one)"),
        Case("homophily_test, two modes with hubs, 200 draws", "tw.homophily_test(clubs, 'x', draws=200, **one)"),
        Case("qap_correlation, 100 draws", "tw.qap_correlation(net, other, draws=100, **one)"),
        Case("cug_test, 20 draws", "tw.cug_test(net, 'transitivity', draws=20, **one)", "igraph: [ig.Graph.Erdos_Renyi(n, m=net.n_ties).transitivity_undirected() for _ in range(20)]"),
        Case("cug_test of terms, 20 draws", "tw.cug_test(arcs, 'mutual + ttriple', draws=20, **one)"),
        Case("gof, 19 draws", "tw.gof(bernoulli, draws=19, **one)"),
        Case("gof, hubs, 19 draws", "tw.gof(bernoulli, hubs, draws=19, **one)"),
        Case("gof, two modes with hubs, 19 draws", "tw.gof(tw.Bernoulli.fit(modes), draws=19, **one)"),
    ],
    "Models": [
        Case("logit", "tw.logit(net, DYADIC + ' + shared_partners', **one)"),
        Case("logit, hubs", "tw.logit(hubs, 'edges + absdiff(\"age\") + shared_partners', **one)"),
        Case("logit, 200 levels", "tw.logit(net, 'edges + nodefactor(\"town\")', **one)", large=3000),
        Case("logit: sample", "logit_fit.sample(**one)"),
        Case("logit: marginal_effects", "logit_fit.marginal_effects()"),
        Case("qap, 20 draws", "tw.qap(net, DYADIC, draws=20, **one)"),
        Case("ergm, dyadic", "tw.ergm(arcs, DYADIC + ' + mutual')"),
        Case("ergm, 200 levels", "tw.ergm(net, 'edges + nodefactor(\"town\")')"),
        Case("ergm, continuous covariate", "tw.ergm(net, 'edges + absdiff(\"age\")', **one)", "ergmx: ergmx.ergm(igraph, 'edges + absdiff(\"age\")')", 200),
        Case("ergm, continuous covariate, simulated", "tw.ergm(arcs, 'edges + absdiff(\"age\")', **one)", large=300),
        Case("ergm, sparse covariate", "tw.ergm(net.with_covariates(c=other), 'edges + edgecov(\"c\")', **one)"),
        Case("ergm, categories of 25", "tw.ergm(net, 'edges + nodematch(\"room\")', **one)"),
        Case("ergm, p1", "tw.ergm(arcs, 'edges + sender + receiver + mutual')", large=30),
        Case("ergm, social circuit", "tw.ergm(net, CIRCUIT, **one)", large=300),
        Case("ergm: sample", "ergm_fit.sample(**one)", large=300),
        Case("ergm: predict", "ergm_fit.predict()", large=300),
        Case("ERGM", "tw.ERGM(net, CIRCUIT, [-np.log(n / 5), 0, 0, 0.5]).sample(**one)", large=3000),
        Case("ergm_by_group", "tw.ergm_by_group(classes, 'edges + mutual', **one)", large=500),
        Case("meta_analysis", "tw.meta_analysis(group_fits, seed=1)", large=500),
        Case("compare, lr_test", "tw.compare(null_fit, dyadic_fit), tw.lr_test(null_fit, dyadic_fit)"),
        Case("alaam", "tw.alaam(net, 'smokes', **one)"),
        Case("alaam: simulate, gof", "alaam_fit.simulate(**one), tw.gof(alaam_fit, draws=19, **one)", large=1000),
        Case("impute, 2 times", "tw.impute(gaps, count=2, **one)"),
        Case("imputations: fit", "imputed.fit(tw.ergm, DYADIC, threads=1)"),
        Case("saom", "tw.saom(panel, **one)", large=100),
        Case("saom_by_group", "tw.saom_by_group(schools, **one)", large=100),
        Case("SAOM", "tw.SAOM.of(panel, 'density + recip', coef=saom_fit.coef).sample(**one)", large=100),
    ],
    "Reports": [
        Case("study, 100 draws", "tw.study(net, same=['sex'], draws=100, **one)", large=30),
        Case("study, 100 draws, 2 s for each part", "tw.study(net, same=['sex'], draws=100, budget=2, **one)", large=1000),
        Case("render_to, a study's page", "tw.render_to(studied, 'out.html')", large=300),
        Case("summary, render", "[tw.render(each, style) for each in (net, described, logit_fit) for style in ('text', 'html', 'json')]"),
        Case("table", "tw.table(null_fit, dyadic_fit, logit_fit).write('out.xlsx')"),
        Case("plot a network", "tw.plot(net, color='sex', path='out.png')"),
        Case("plot a matrix", "net.plot('matrix', by='grade', path='out.png')"),
        Case("plot waves", "panel.plot(path='out.png')"),
        Case("plot simulated", "bernoulli.plot('simulated', seed=1, path='out.png')"),
        Case("plot degrees, hubs", "hubs.plot('degrees', path='out.png')"),
        Case("plot gof, coefficients", "checked.plot(path='out.png'), logit_fit.plot(path='out.png')"),
    ],
    "Commands": [
        Case("tiewise describe", f"command(f'describe {_FILES} --json')"),
        Case("tiewise test", f"command(f'test {_FILES} --same sex --draws 200 {_RUN}')"),
        Case("tiewise fit", f"command(f'fit {_FILES} -f edges --save out.tiewise {_RUN}')"),
        Case("tiewise simulate", f"command(f'simulate --model ties --n {{n}} --ties {{3 * n}} --write out.csv --write-nodes out-nodes.csv {_RUN}')"),
        Case("tiewise study", f"command(f'study {_FILES} --same sex --draws 100 {_RUN}')", large=20),
    ],
}  # fmt: skip

"""Each command gives the library's numbers, and refuses what it cannot honour."""

import json
import shlex
import signal
import subprocess
import sys

import pytest

import tiewise as tw
from tiewise.cli import main

FAMILIES = tw.datasets.load("florentine")
MONKS = tw.datasets.load("sampson")


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def command(line, code=0):
        assert main(shlex.split(line) + ["--json"] * (code == 0)) == code, capsys.readouterr().err
        out, err = capsys.readouterr()
        return json.loads(out) if code == 0 else err

    return command


@pytest.mark.parametrize("arguments", [["--help"], ["fit", "--help"], ["--version"]])
def test_help_loads_neither_numba_nor_pandas(arguments):
    code = (
        f"from tiewise.cli import main; import sys; main({arguments}); print({{'numba', 'pandas'}} & {{*sys.modules}})"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "tiewise" in done.stdout and done.stdout.endswith("set()\n")


def test_study_reads_files_and_its_script_reads_them_again(run, tmp_path):
    tw.write(FAMILIES, "ties.csv", nodes="nodes.csv")
    found = run("study ties.csv --nodes nodes.csv --undirected --similar wealth --decay 0.25 --seed 2 -o r.md")
    exec(found["script"], space := {})
    fit = space["social_circuit"]
    assert found["ladder"]["rungs"]["Social circuit"]["coef"] == fit.coef.to_dict() and "gwesp.fixed.0.25" in fit.coef
    assert "## Methods" in (tmp_path / "r.md").read_text()


def test_describe_counts_converts_and_draws(run, tmp_path):
    found = run("describe --example florentine --statistics triangle --write f.graphml --plot matrix=m.svg")
    assert found["density"] == 0.125 and found["statistics"] == {"triangle": 5}
    assert tw.read("f.graphml").n_nodes == 16 and (tmp_path / "m.svg").exists()
    run("describe --example sampson --write wave.graphml")
    assert tw.read("wave-3.graphml").n_ties == MONKS.wave(3).n_ties


def test_tests_are_the_librarys(run):
    found = run("test --example florentine --statistic triangles --given degrees --similar wealth --draws 200 --seed 1")
    assert found["statistic"]["p_value"] == tw.cug_test(FAMILIES, "triangles", "degrees", draws=200, seed=1).p_value
    expected = tw.homophily_test(FAMILIES, "wealth", kind="numeric", draws=200, seed=1)
    assert found["similar wealth"]["p_value"] == expected.p_value


def test_a_fit_is_saved_shown_checked_and_drawn_from(run):
    formula = "edges + gwesp(0.25, fixed=TRUE)"
    found = run(f"fit --example florentine -f '{formula}' --seed 1 --save fit.tiewise --odds-ratios --wald edges")
    fit = tw.ergm(FAMILIES, formula, seed=1)
    assert found["coef"] == fit.coef.to_dict() and found["loglik"] == fit.loglik
    assert found["wald_test"]["p_value"] == pytest.approx(fit.p_values["edges"])
    again = run("fit --load fit.tiewise --gof --gof-draws 50 --seed 3")
    assert (
        again["coef"] == found["coef"] and again["gof"]["p_values"] == tw.gof(fit, draws=50, seed=3).p_values.to_dict()
    )
    drawn = run("simulate --load fit.tiewise --count 2 --seed 4")
    assert drawn["ties"] == [net.ties.to_numpy().tolist() for net in fit.sample(2, seed=4)]
    assert run("test --load fit.tiewise --statistic isolates --draws 30")["n_draws"] == 30


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("-m logit -f edges+mutual --se classical", lambda net: tw.logit(net, "edges + mutual", se="classical")),
        (
            "-m qap -f edges+nodematch(~group) --family gaussian --draws 20",
            lambda net: tw.qap(net, "edges + nodematch('group')", family="gaussian", draws=20),
        ),
        (
            "-f offset(edges)+mutual --offset-coef -2",
            lambda net: tw.ergm(net, "offset(edges) + mutual", offset_coef=[-2]),
        ),
        ("-f mutual --constraints edges", lambda net: tw.ergm(net, "mutual", constraints="edges", seed=1)),
        (
            "--outcome cloisterville -f density+contagion",
            lambda net: tw.alaam(net, "cloisterville", "density + contagion", seed=1),
        ),
    ],
)
def test_options_reach_their_models(run, options, expected):
    found = run(f"fit --example sampson --wave 3 --seed 1 {options}")
    assert found["coef"] == pytest.approx(expected(MONKS.wave(3)).coef.to_dict())


def test_waves_take_temporal_and_actor_oriented_models(run):
    formula = "Form(~edges + mutual) + Persist(~edges)"
    assert run(f"fit --example sampson -f '{formula}'")["coef"] == tw.ergm(MONKS, formula).coef.to_dict()
    found = run("fit --example sampson -m saom -f density+recip --fixed density=-1.5 --score-test transTrip --seed 1")
    fit = tw.saom(MONKS, "density + recip", fixed={"density": -1.5}, seed=1)
    assert found["coef"] == fit.coef.to_dict() and found["score_test"]["p_value"] == fit.score_test("transTrip").p_value


def test_groups_are_pooled_and_gaps_imputed(run):
    gappy = MONKS.wave(3).nodes["group"].astype(object).mask(lambda values: values.index.isin(values.index[:2]))
    tw.write(MONKS.wave(3).with_attributes(group=gappy), "gappy.graphml")
    found = run("fit gappy.graphml -f edges+nodematch(~group) --impute 4 --seed 1")
    pooled = tw.impute(tw.read("gappy.graphml"), ["group"], count=4, seed=1).fit(tw.ergm, "edges + nodematch('group')")
    assert found["coef"] == pooled.coef.to_dict()
    tw.write(tw.Network.stack([wave.with_attributes(group=None) for wave in MONKS]), "groups.graphml")
    assert run("fit groups.graphml -f edges --by-group")["heterogeneity"]["edges"]["groups"] == 3


def test_several_formulas_are_set_side_by_side_and_compared(run, tmp_path):
    found = run("fit --example sampson --wave 3 -f edges -f edges+mutual --compare -o models.tex")
    assert found["comparison"]["best"] == "Model 2" and found["Model 2"]["aic"] < found["Model 1"]["aic"]
    assert r"\toprule" in (tmp_path / "models.tex").read_text()


@pytest.mark.parametrize(
    ("options", "model"),
    [
        ("-m bernoulli --n 9 --p 0.3 --directed", lambda: tw.Bernoulli(9, 0.3, directed=True)),
        ("-m ties --n 4,5 --ties 7", lambda: tw.FixedTies((4, 5), 7)),
        ("-m dyads --n 6 --mutual 2 --asymmetric 3", lambda: tw.FixedDyads(6, 2, 3)),
        ("-m configuration --degrees 2,2,1,1", lambda: tw.Configuration([2, 2, 1, 1])),
        ("-m stubs --degrees 2,2,1,1", lambda: tw.StubMatching([2, 2, 1, 1])),
        ("-m small-world --n 12 --k 4 --p 0.2", lambda: tw.SmallWorld(12, 4, 0.2)),
        ("-m configuration --example florentine", lambda: tw.Configuration.fit(FAMILIES)),
        ("--n 8 -f edges --coef -1", lambda: tw.ERGM(tw.Network.empty(8, directed=False), "edges", [-1])),
    ],
)
def test_simulate_draws_what_the_library_draws(run, options, model):
    assert run(f"simulate {options} --seed 5")["ties"] == [model().sample(seed=5)[0].ties.to_numpy().tolist()]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("fit --example florentine -m logit -f edges --taper", "--taper does not apply"),
        ("fit --example florentine -f edges --time-test period", "--time-test does not apply"),
        ("fit --example florentine -f edges --gof-draws 20", "without --gof"),
        ("fit --example florentine -f edges+triangel", "Did you mean 'triangle'"),
        ("fit --example florentine -m egrm -f edges", "Did you mean 'ergm'"),
        ("fit --example florentine -f edges -o no/such/folder.md", "cannot be written"),
        ("fit --example florentine -f edges --scheduler nowhere --threads 2", "--threads does not apply"),
        ("test --example florentine --similar wealth --given ties", "--given does not apply"),
        ("test --example florentine", "Name a test"),
        ("simulate -m ties --n 5 --p 0.5", "--p does not apply"),
        ("simulate -m ties --n 5", "needs --ties"),
        ("simulate -m ties --n 5 --ties 2 --threshold 2", "--threshold does not apply"),
        ("simulate --n 5 -f edges --coef edges=1,2", "--coef LABEL=NUMBER"),
        ("fit --example sampson -m saom -f density --fixed density=1,2", "--fixed LABEL=NUMBER"),
        ("describe --example florentine --lossy", "without --write"),
        ("describe 'no\x1b[2J.csv'", r"no\x1b[2J.csv"),
        ("study --example florentine --html report.doc", ".html"),
        ("study --example florentine --bogus", "bogus"),
    ],
)
def test_a_mistake_is_named_with_exit_code_2(run, line, cause):
    assert cause in run(line, code=2)


def test_an_input_is_never_overwritten(run, tmp_path):
    (tmp_path / "ties.csv").write_text(text := "from,to\na,b\n")
    assert "would replace an input" in run("describe ties.csv --directed --write ./ties.csv", code=2)
    assert (tmp_path / "ties.csv").read_text() == text


def test_a_model_without_an_estimate_exits_with_3(run):
    assert "collinear" in run("fit --example florentine -f edges+kstar(1)", code=3)


def test_a_fit_is_kept_when_a_question_about_it_fails(run):
    run("fit --example florentine -f edges --wald nothing --save fit.tiewise", code=2)
    assert list(tw.load("fit.tiewise").coef.index) == ["edges"]


def test_a_scheduler_gives_the_threads_result(run):
    distributed = pytest.importorskip("distributed", reason="needs the dask extra")
    line = "test --example florentine --statistic transitivity --draws 100 --seed 1"
    options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None, "processes": False, "n_workers": 1}
    with distributed.LocalCluster(**options) as cluster:
        assert run(f"{line} --scheduler {cluster.scheduler_address}") == run(line)
        assert sum(worker.state.executed_count for worker in cluster.workers.values()) > 0


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_ends_a_long_run_quietly():
    code = (
        "import signal, sys; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "from tiewise.cli import main; from tiewise.engine import progress;"
        "progress.report = lambda text: text.startswith('1 of') and print('working', flush=True);"
        "sys.exit(main('test --example florentine --statistic diameter --draws 9000000'.split()))"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"working\n"
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.communicate(timeout=60)[1] and process.returncode == 130


def test_layers_are_read_described_fitted_and_drawn(run, tmp_path):
    layers = tw.Network.combine(marriage=tw.datasets.load("florentine_marriage"), business=FAMILIES)
    layers.ties.to_csv("ties.csv", index=False)
    layers.nodes.to_csv("nodes.csv", index_label="name")
    formula, options = "edges + L(~edges, ~marriage & business)", "--nodes nodes.csv --undirected --layers"
    assert "--layers" in run("fit ties.csv --undirected -f edges", 2)
    described = run(f"describe ties.csv {options} --statistics '{formula}' --write own.csv --lossy")
    assert list(described["statistics"].values()) == [35, 8]
    coef = pytest.approx(tw.ergm(layers, formula).coef.to_dict())
    assert run(f"fit ties.csv {options} -f '{formula}' --save fit.tiewise")["coef"] == coef
    assert run(f"fit own-marriage.csv own-business.csv {options} -f 'edges + L(~edges, ~`1` & `2`)'")["n_pairs"] == 240
    run("simulate --load fit.tiewise --count 2 --write drawn.graphml")
    assert tw.read(tmp_path / "drawn-2-business.graphml").n_nodes == 16


def test_waves_are_simulated_forward(run):
    run("fit --example sampson -f 'edges + memory' --save fit.tiewise")
    drawn = run("simulate --load fit.tiewise --forward 2 --statistic ties --seed 1")["statistics"]
    run_of_waves = tw.ergm(MONKS, "edges + memory").forecast(2, seed=1)[0]
    assert [row["ties"] for row in drawn] == [wave.n_ties for wave in run_of_waves]


def test_an_alaam_has_odds_ratios(run):
    found = run("fit --example sampson --wave 3 --outcome cloisterville -f density --odds-ratios")
    assert found["odds_ratios"]["density"]["odds_ratio"] == pytest.approx(6 / 12)


def test_a_label_of_a_coefficient_may_hold_an_equals_sign(run):
    line = "simulate --example florentine -f 'edges + mm(wealth > 40 ~ .)' --seed 1"
    assert run(f"{line} --coef mm[wealth>40=TRUE,.]=1 --coef edges=-2") == run(f"{line} --coef=-2,1")


@pytest.mark.parametrize("command", ["simulate -m saom", "power --effect density"])
def test_a_policy_for_missing_attributes_reaches_the_formula_of_a_behaviour(run, tmp_path, monkeypatch, command):
    def stop(waves, **_):
        raise tw.InputError(f"x is {waves.nodes['x'].tolist()}")

    monkeypatch.setattr(tw.SAOM, "of", stop)
    (tmp_path / "ties.csv").write_text("from,to,wave\na,b,1\nb,c,2\n")
    (tmp_path / "nodes.csv").write_text("id,x,z1,z2\na,1,1,2\nb,,2,2\nc,3,1,1\n")
    data = "ties.csv --directed --nodes nodes.csv --varying z=z1,z2 --missing-attributes mean"
    assert "x is [1.0, 2.0, 3.0]" in run(f"{command} {data} -f density --behavior 'z: effFrom(x)' --coef density=0", 2)

import dataclasses
import inspect
import io
import json
import pickle
import random
import zipfile
from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from generated_networks import content, networks
from hypothesis import given, settings
from scipy import sparse

import tiewise as tw
from tiewise.io.saved import kinds
from tiewise.results import Result

SAMPLES = sorted((Path(__file__).parent / "samples").glob("*.tiewise"))
REGENERATE = "Add it to tests/io/samples/make_saved.py if need be, and run that."


def assert_same(a, b):
    assert type(a) is type(b)
    if (names := kinds.field_names(type(a))) is not None:
        assert_same([getattr(a, name) for name in names], [getattr(b, name) for name in names])
    elif isinstance(a, dict):
        assert_same(list(a.items()), list(b.items()))
    elif isinstance(a, list | tuple):
        for one, other in zip(a, b, strict=True):
            assert_same(one, other)
    elif isinstance(a, pd.DataFrame):
        pd.testing.assert_frame_equal(a, b, check_exact=True)
    elif isinstance(a, pd.Series):
        pd.testing.assert_series_equal(a, b, check_exact=True)
    elif sparse.issparse(a):
        assert_same(a.toarray(), b.toarray())
    else:
        np.testing.assert_array_equal(a, b, strict=True)


def manifest_of(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("manifest.json"))


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
def test_saved_files_still_load_print_and_survive_another_round(sample, tmp_path):
    results = tw.load(sample)
    tw.save(results, tmp_path / "again")
    assert_same(results, tw.load(tmp_path / "again"))
    assert all(repr(result) and isinstance(result.to_frame(), pd.DataFrame) for result in results)


def test_a_version_one_fit_has_its_data_formula_seed_and_version():
    fit = tw.load(SAMPLES[0])[0]
    assert (fit.formula, fit.seed) == ("edges + gwesp(0.25, fixed=TRUE)", 1)
    assert content(fit.network) == content(tw.datasets.load("florentine_marriage"))
    assert fit.coef["edges"] == pytest.approx(-1.7, abs=0.15)
    assert (manifest_of(SAMPLES[0])["version"], manifest_of(SAMPLES[0])["written_by"]["tiewise"]) == (1, "0.1.0")


def test_every_kind_of_result_is_in_a_sample_with_the_fields_that_it_has_today():
    stored = {item["kind"]: item for sample in SAMPLES for item in manifest_of(sample)["objects"]}
    defined = {
        kind
        for module in kinds.modules()
        for kind in vars(import_module(module)).values()
        if inspect.isclass(kind) and issubclass(kind, Result) and not inspect.isabstract(kind)
    }
    assert len({kind.__name__ for kind in defined}) == len(defined), "Two results have the same name."
    assert not {kind.__name__ for kind in defined} - set(stored), f"A result is in no sample. {REGENERATE}"
    for name, item in stored.items():
        today = kinds.field_names(kinds.resolve(name, item["home"], set(item["fields"])))
        assert set(today) == set(item["fields"]), f"The stored fields of {name} changed. {REGENERATE}"


@settings(max_examples=20)
@given(networks())
def test_a_network_comes_back_exactly(tmp_path, net):
    net.save(tmp_path / "net")
    assert_same(net, tw.load(tmp_path / "net"))


def test_plain_data_of_every_type_comes_back_exactly(tmp_path):
    frame = pd.DataFrame(
        {
            "text": ["a", None],
            "mixed": np.array([1, "a"], object),
            "maybe": pd.array([1, None], "Int64"),
            "level": pd.Categorical(["b", "a"], ["b", "a"], ordered=True),
            "day": pd.to_datetime(["2020-01-01", None]),
            "zoned": pd.to_datetime(["2020-01-01", None], utc=True),
            3: np.array([0.1, np.inf], np.float32),
        },
        pd.MultiIndex.from_tuples([("a", 1), ("b", 2)], names=["x", None]),
    )
    data = {
        (1, "a"): [None, True, 2**70, -np.inf, np.nan, "\ud800é", (), {"type": "object"}],
        "arrays": [
            np.arange(6).reshape(2, 3).T,
            np.zeros((0, 2), np.int32),
            np.array(1.5),
            sparse.csr_array(np.eye(2)),
        ],
        "frames": [
            frame,
            frame["level"],
            frame.iloc[:0, :3],
            frame.iloc[:, :0],
            pd.DataFrame([[1, 2]], columns=["a", "a"]),
        ],
    }
    tw.save(data, tmp_path / "data")
    assert_same(data, tw.load(tmp_path / "data"))


def test_what_is_shared_is_stored_once(tmp_path):
    net = tw.datasets.load("florentine")
    tw.save([net, net], tmp_path / "two")
    first, second = tw.load(tmp_path / "two")
    assert first is second


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    @dataclasses.dataclass(frozen=True)
    class Foreign:
        x: int

    (tmp_path / "fit").write_text("before")
    for value in (print, Foreign(1)):
        with pytest.raises(tw.InputError, match="cannot be saved"):
            tw.save([value], tmp_path / "fit")

    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(np.lib.format, "write_array", lambda *a, **_: full())
    with pytest.raises(tw.InputError, match="No space"):
        tw.save(np.ones(3), tmp_path / "fit")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("fit", "before")]
    with pytest.raises(tw.InputError, match="cannot be written"):
        tw.save(1, tmp_path / "nowhere" / "fit")


@pytest.fixture
def edited(tmp_path):
    """Save a network, change its manifest or its members, and load it."""

    def load(change=lambda manifest: None, **members):
        tw.save(tw.Network.from_ties([("a", "b")], directed=True), tmp_path / "good")
        manifest = manifest_of(tmp_path / "good")
        change(manifest)
        with (
            zipfile.ZipFile(tmp_path / "good") as good,
            zipfile.ZipFile(tmp_path / "bad", "w", zipfile.ZIP_DEFLATED) as bad,
        ):
            found = {name: good.read(name) for name in good.namelist()} | {"manifest.json": json.dumps(manifest)}
            for name, data in (found | members).items():
                bad.writestr(name, data)
        return tw.load(tmp_path / "bad")

    return load


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


def test_a_class_is_found_after_its_module_has_moved(edited):
    assert edited(lambda manifest: manifest["objects"][0].update(home="tiewise.gone")).n_ties == 1


@pytest.mark.parametrize(
    ("kind", "home"), [("Popen", "subprocess"), ("Path", "tiewise.io.files"), ("contents", "tiewise.io.files")]
)
def test_only_our_own_records_are_made(edited, kind, home):
    with pytest.raises(tw.InputError, match="does not know"):
        edited(lambda manifest: manifest["objects"][0].update(kind=kind, home=home, fields={}))


def test_a_newer_file_asks_for_an_upgrade(edited):
    for change in (lambda m: m.update(version=2), lambda m: m["objects"][0]["fields"].update(novel=1)):
        with pytest.raises(tw.InputError, match="Upgrade"):
            edited(change)


@pytest.mark.parametrize(
    "member",
    [
        npy(np.array([[0, 7]], np.int32)),
        npy(np.array([[1, 1]], np.int32)),
        npy(np.array([[0.0, 1.0]])),
        npy(np.array([print], object)),
        npy(np.zeros((1, 2), np.int32)).replace(b"(1, 2), }" + b" " * 8, b"(999999999, 2), }"),
        bytes(30_000_000),
    ],
    ids=["out of range", "loop", "floats", "pickle", "false shape", "expands"],
)
def test_damaged_arrays_are_refused(edited, member):
    with pytest.raises(tw.InputError, match="bad: "):
        edited(**{"arrays/0.npy": member})


def test_truncated_corrupt_and_foreign_files_are_refused(tmp_path):
    net = tw.datasets.load("florentine")
    net.save(path := tmp_path / "net")
    whole, rng = path.read_bytes(), random.Random(1)
    for data in (b"", pickle.dumps(1), b"from,to\n", *(whole[:size] for size in range(1, len(whole), 97))):
        path.write_bytes(data)
        with pytest.raises(tw.InputError, match="not a whole file"):
            tw.load(path)
    for at in rng.sample(range(len(whole)), 100):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 16]) + whole[at + 1 :])
        try:
            loaded = tw.load(path)
        except tw.InputError:
            continue
        assert_same(net, loaded)

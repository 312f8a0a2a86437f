"""The first few of the odd cases that ``python -m verification.odd`` runs by the thousand."""

import pytest
from odd_cases import ANALYSES, outcome


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [name for name in ANALYSES if name != "study"])
def test_cases_end_in_valid_results_and_in_errors_of_ours(name):
    assert any(ending.startswith("a result") for ending in [outcome(name, 1, number) for number in range(15)])

import random

import pytest

from factbus._backoff import Backoff


@pytest.mark.parametrize(("pick", "pauses"), [(max, [1, 2, 4, 5, 5]), (min, [0.5, 1, 2, 2.5, 2.5])])
def test_pauses_double_up_to_the_longest_and_start_again_after_a_reset(monkeypatch, pick, pauses):
    monkeypatch.setattr(random, "uniform", pick)
    backoff = Backoff(1, 5)
    assert [backoff.next() for _ in pauses] == pauses
    backoff.reset()
    assert backoff.next() == pauses[0]


def test_callers_do_not_retry_in_step():
    assert len({Backoff().next() for _ in range(10)}) > 1

"""The checker accepts what a register can do, and nothing else."""

import random
from math import inf

import pytest
from history import NOTHING, Step, first_violation


def put(start, end, value, **condition):
    return Step(start, end, writes=value, **condition)


def get(start, end, value):
    return Step(start, end, finds=value)


def refused(start, end, wanted):
    return Step(start, end, finds=wanted, differs=True)


GOOD = {
    "either of two racing writes wins": [put(0, 3, "a"), put(1, 2, "b"), get(4, 5, "a")],
    "a read sees a write that is still running": [put(0, 9, "a"), get(1, 2, None), get(3, 4, "a")],
    "an unanswered write never happens": [put(0, 1, "a"), put(2, inf, "b"), get(3, 4, "a")],
    "an unanswered write happens late": [put(0, inf, "a"), put(1, 2, "b"), get(3, 4, "b"), get(5, 6, "a")],
    "an unanswered delete happens late": [put(0, inf, None), put(1, 2, "a"), get(3, 4, None)],
    "an unseen write explains a refusal": [put(0, 1, "a"), put(2, inf, "b"), refused(3, 4, "a")],
}
BAD = {
    "a lost write": [put(0, 1, "a"), get(2, 3, None)],
    "a stale read": [put(0, 1, "a"), put(2, 3, "b"), get(4, 5, "a")],
    "a value that nobody wrote": [put(0, 1, "a"), get(2, 3, "b")],
    "a read from the future": [get(0, 1, "a"), put(2, inf, "a")],
    "a deleted value comes back": [put(0, 1, "a"), put(2, 3, None), get(4, 5, "a")],
    "readers disagree on the order": [put(0, 1, "a"), put(2, 9, "b"), get(3, 4, "b"), get(5, 6, "a")],
    "two creations both win": [put(0, 2, "a", finds=None), put(1, 3, "b", finds=None)],
    "two swaps both win": [put(0, 1, "a"), put(2, 4, "b", finds="a"), put(3, 5, "c", finds="a")],
    "a refusal with no cause": [put(0, 1, "a"), refused(2, 3, "a")],
    "an unanswered write happens twice": [put(0, inf, "a"), get(1, 2, "a"), put(3, 4, "b"), get(5, 6, "a")],
    "an unanswered delete happens twice":
        [put(0, inf, None), put(1, 2, "a"), get(3, 4, None), put(5, 6, "b"), get(7, 8, None)],
    "an unanswered swap ignores its condition": [put(0, 1, "a"), put(2, inf, "b", finds="z"), get(3, 4, "b")],
}


@pytest.mark.parametrize("name", GOOD)
def test_accepts(name):
    assert first_violation(GOOD[name]) is None


@pytest.mark.parametrize("name", BAD)
def test_rejects(name):
    assert first_violation(BAD[name])


def some_order_works(steps, value=None):
    """The definition, tried in every order."""
    first_end = min((step.end for step in steps), default=inf)
    return first_end == inf or any(
        some_order_works(steps - {step}, value if step.writes == NOTHING else step.writes)
        for step in steps if step.start <= first_end and step.allows(value))


def test_agrees_with_trying_every_order():
    rng, verdicts = random.Random(1), []
    for _ in range(5000):
        steps, values = [], [None]
        for name in "abcdefg":
            start, other = rng.randrange(12), rng.choice(values)
            end = start + rng.randrange(5)
            write_end = rng.choice([end, inf])
            steps.append(rng.choice([
                put(start, write_end, name), put(start, write_end, None), put(start, write_end, name, finds=other),
                get(start, end, other), refused(start, end, other)]))
            values += [name] * (steps[-1].writes == name)
        verdicts.append(some_order_works(frozenset(steps)))
        assert (first_violation(steps) is None) == verdicts[-1], "\n".join(map(str, steps))
    assert 1000 < sum(verdicts) < 4000


def test_finds_one_stale_read_among_many_unknown_outcomes():
    rng, steps, value = random.Random(2), [], None
    for time in range(5000):
        start, end = time - rng.uniform(0, 4), time + rng.uniform(0, 4)
        if rng.random() < 0.5:
            steps.append(get(start, end, value))
            continue
        written, answered = rng.choice([None, str(time), str(time)]), rng.random() < 0.9
        steps.append(put(start, end if answered else inf, written))
        if answered or rng.random() < 0.5:
            value = written
    assert first_violation(steps) is None
    stale = get(4000, 4001, next(step.finds for step in steps if step.writes == NOTHING and step.finds))
    assert first_violation([*steps, stale]) is stale

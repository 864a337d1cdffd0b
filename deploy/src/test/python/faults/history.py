"""Decides whether one key's history is linearizable.

The key is a register: None when absent, and otherwise a value that only one request ever wrote. The search is Lowe's
just-in-time one ("Testing for linearizability", 2017). It walks through time with every state that the register could
be in, and when a request ends it keeps the states in which that request has taken effect.

A write with no answer may take effect at any later time, or never, so each would double the states for good. Instead,
one whose value was seen must have happened by then, and becomes an ordinary write. The others are spares, each used at
most once and only to explain an answer that nothing else does.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, replace

ANY = "<any>"
NOTHING = "<nothing>"
UNSEEN = "<a value that nobody saw>"


@dataclass(frozen=True, eq=False)
class Step:
    """What one request did to one key. It found `finds` there (or anything else, if `differs`), and left `writes`."""

    start: float
    end: float  # infinite if the outcome is unknown
    finds: str | None = ANY
    differs: bool = False
    writes: str | None = NOTHING
    by: str = ""

    def allows(self, value):
        return self.finds == ANY or (value == self.finds) != self.differs

    def __str__(self):
        found = "" if self.finds == ANY else f" finds {'other than ' * self.differs}{self.finds}"
        return f"{self.start:9.3f} to {self.end:9.3f} {self.by}{found}" + f" writes {self.writes}" * (self.writes != NOTHING)


def first_violation(steps):
    """The first step to end that no order of the steps explains, or None. The key starts absent."""
    certain, spares = _settle_unknowns(steps)
    events = [(step.start, False, step) for step in certain] + [(step.end, True, step) for step in certain]
    states, running = {(None, frozenset(), frozenset())}, set()
    for time, ends, step in sorted(events, key=lambda event: event[:2]):
        if not ends:
            running.add(step)
            continue
        states = _thriftiest(_after(step, states, running, [spare for spare in spares if spare.start <= time]))
        running.discard(step)
        if not states:
            return step
    return None


def explain(steps, violation):
    """The steps around a violation, and those that wrote what it found."""
    before = sorted((step for step in steps if step.start <= violation.end), key=lambda step: step.start)
    sources = [step for step in before[:-25] if violation.finds and step.writes == violation.finds]
    return "\n".join([*map(str, sources + before[-25:]), f"No order explains: {violation}"])


def _settle_unknowns(steps):
    """Returns the steps that took effect, and the spares."""
    certain = [step for step in steps if step.end < math.inf]
    unknown = {step for step in steps if step.end == math.inf}
    writer_of = {step.writes: step for step in unknown if step.writes is not None}
    for witness in sorted(certain, key=lambda step: step.end):
        while not witness.differs and (writer := writer_of.pop(witness.finds, None)):
            unknown.remove(writer)
            certain.append(witness := replace(writer, end=max(writer.start, witness.end)))
    named = {step.finds for step in steps} | {None}
    spares = [step if step.writes in named else replace(step, writes=UNSEEN) for step in unknown]
    return certain, sorted(spares, key=lambda step: step.start)


def _after(ending, states, running, spares):
    """A state is the value, the running steps that have taken effect, and the spares that are used up."""
    todo, met = list(states), set()
    while todo:
        value, done, used = todo.pop()
        done |= {step for step in running if step.writes == NOTHING and step.allows(value)}  # never a worse choice
        if (value, done, used) in met:
            continue
        met.add((value, done, used))
        if ending in done:
            yield value, done - {ending}, used
            continue
        for step in running - done:
            if step.allows(value):
                todo.append((step.writes, done | {step}, used))
                continue
            # Spares that do the same are interchangeable, so only the first of each kind is tried.
            helpers = {(spare.finds, spare.writes): spare for spare in reversed(spares)
                       if spare not in used and spare.allows(value) and step.allows(spare.writes)}
            todo += [(spare.writes, done, used | {spare}) for spare in helpers.values()]


def _thriftiest(states):
    """Drops each state that another equals with spares left over."""
    uses = defaultdict(set)
    for value, done, used in states:
        uses[value, done].add(used)
    return {(*state, used) for state, sets in uses.items() for used in sets if not any(other < used for other in sets)}

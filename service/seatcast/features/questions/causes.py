"""How much of a move in the expected shares came from which polls, and how much from time passing."""

from dataclasses import dataclass, replace
from itertools import pairwise

from seatcast.engine.arrays.devices import one_blas_thread
from seatcast.engine.declared.polls import Poll, identity
from seatcast.engine.errors import InvalidInput
from seatcast.engine.opinion.trend.model import Trend
from seatcast.engine.opinion.trend.polls import read_polling
from seatcast.features.forecasts.request import Snapshot
from seatcast.features.questions.evidence import PollChanges

MOST_STEPS = 12
MOST_POLLS_FITTED = 40_000
Points = dict[str, float]


@dataclass(frozen=True)
class PollCause:
    added: list[Poll]
    removed: list[Poll]
    """A correction is one of each."""
    points: Points


@dataclass(frozen=True)
class Causes:
    """In points, by polled party or group. Each is the change that it makes after those before it."""

    other_inputs: Points
    time: Points
    """What the days would have done had the polls shown no change: less of the campaign is left to pull."""
    polls: list[PollCause]
    """The oldest first. Where there are many, the first entry holds several."""


def find_causes(before: Snapshot, after: Snapshot, changes: PollChanges) -> Causes | None:
    """None unless both are `trend` forecasts, and the earlier polls suit the later election."""
    if not (isinstance(before.model, Trend) and isinstance(model := after.model, Trend)):
        return None
    old, new = (replace(one.inputs({})[0], reporting=False) for one in (before, after))
    steps = [([one.after], [one.before]) for one in changes.corrected]
    steps += [([], [poll]) for poll in changes.removed]
    steps += [([poll], []) for poll in changes.added]
    steps = [step for step in steps if (step[0] or step[1])[0].round == 1]
    steps.sort(key=lambda step: (step[0] or step[1])[0].sort_key)
    together = len(steps) + 1 - min(max(MOST_POLLS_FITTED // max(len(new.polls), 1), 1), MOST_STEPS)
    if together > 1:
        added, removed = ([poll for step in steps[:together] for poll in step[side]] for side in (0, 1))
        steps[:together] = [(added, removed)]
    try:
        with one_blas_thread():
            last = int(read_polling(new, model.pollsters).campaign.day.max())
            opinions = [before.model.fit(old), model.fit(replace(new, polls=old.polls, as_of=old.as_of))]
            opinions.append(model.fit(replace(new, polls=(polls := old.polls)), last))
            for added, removed in steps:
                gone = set(map(identity, removed))
                kept = [poll for poll in polls if identity(poll) not in gone] if gone else polls
                polls = tuple(sorted([*kept, *added], key=lambda poll: poll.sort_key))
                opinions.append(model.fit(replace(new, polls=polls), last))
    except InvalidInput:
        return None
    means = [dict(zip(one.names, (100 * one.mean[0]).tolist(), strict=True)) for one in opinions]
    other, time, *moves = (
        {name: now.get(name, 0) - was.get(name, 0) for name in means[-1]} for was, now in pairwise(means)
    )
    return Causes(
        other, time, [PollCause(step[0], step[1], move) for step, move in zip(steps, moves, strict=True)]
    )

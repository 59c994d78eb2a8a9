"""How much of a move in the expected shares came from which polls, and how much from time passing."""

from dataclasses import dataclass, replace
from itertools import pairwise

from seatcast.engine.arrays.devices import one_blas_thread
from seatcast.engine.declared.polls import Poll, identity
from seatcast.engine.errors import InvalidInput
from seatcast.engine.opinion.survey.model import Level, SurveyModel
from seatcast.engine.opinion.trend.model import Trend
from seatcast.engine.opinion.trend.polls import read_polling
from seatcast.engine.resolved.stages import Inputs
from seatcast.features.forecasts.request import Snapshot
from seatcast.features.forecasts.views import Document
from seatcast.features.questions.evidence import PollChanges
from seatcast.platform.validation import validate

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
    survey: Points | None
    """Under a survey model: what a new survey did, or a later day for an undated one."""


@dataclass(frozen=True)
class _Pooling:
    """How a forecast's polls became its shares. A survey's estimate is as stored, since a fit takes long."""

    trend: Trend
    level: Level | None = None

    def pooled(self, inputs: Inputs) -> Inputs:
        if self.level is None:
            return inputs
        polls = [poll for poll in inputs.polls if poll.label not in self.level.copies]
        return replace(inputs, polls=(*polls, *(one.as_poll() for one in self.level.readings if polls)))

    def percent(self, inputs: Inputs, until: int = 0) -> Points:
        if not (pooled := self.pooled(inputs)).polls and self.level:
            return self.level.survey_percent
        opinion = self.trend.fit(pooled, until)
        return dict(zip(opinion.names, (100 * opinion.mean[0]).tolist(), strict=True))


def _pooling(snapshot: Snapshot, document: Document) -> _Pooling | None:
    if isinstance(model := snapshot.model, Trend):
        return _Pooling(model)
    if isinstance(model, SurveyModel) and model.uses_polls and "readings" in (document.get("level") or ()):
        return _Pooling(model.trend, validate(Level, document["level"]))
    return None


def find_causes(
    snapshots: tuple[Snapshot, Snapshot], documents: tuple[Document, Document], changes: PollChanges
) -> Causes | None:
    """None unless both pool polls, and the earlier polls suit the later election."""
    before, after = map(_pooling, snapshots, documents)
    old, new = (replace(one.inputs({})[0], reporting=False) for one in snapshots)
    if before is None or after is None or not (old.polls or new.polls):
        return None
    steps, between = _steps(changes, len(new.polls)), after
    if before.level and after.level:
        readings = before.level.readings or after.level.readings
        between = replace(after, level=replace(before.level, readings=readings, copies=after.level.copies))
    try:
        with one_blas_thread():
            polled = after.pooled(new)
            last = int(read_polling(polled, after.trend.pollsters).campaign.day.max()) if polled.polls else 0
            means = [before.percent(old), between.percent(replace(new, polls=old.polls, as_of=old.as_of))]
            means.append(between.percent(replace(new, polls=(polls := old.polls)), last))
            for added, removed in steps:
                gone = set(map(identity, removed))
                kept = [poll for poll in polls if identity(poll) not in gone] if gone else polls
                polls = tuple(sorted([*kept, *added], key=lambda poll: poll.sort_key))
                means.append(between.percent(replace(new, polls=polls), last))
            means.append(means[-1] if between is after else after.percent(new))
    except InvalidInput:
        return None
    other, time, *moves, survey = (
        {name: now.get(name, 0) - was.get(name, 0) for name in means[-1]} for was, now in pairwise(means)
    )
    by_poll = [PollCause(step[0], step[1], move) for step, move in zip(steps, moves, strict=True)]
    return Causes(other, time, by_poll, survey if after.level else None)


def _steps(changes: PollChanges, polls: int) -> list[tuple[list[Poll], list[Poll]]]:
    """The polls added and removed at each."""
    steps = [([one.after], [one.before]) for one in changes.corrected]
    steps += [([], [poll]) for poll in changes.removed]
    steps += [([poll], []) for poll in changes.added]
    steps = [step for step in steps if (step[0] or step[1])[0].round == 1]
    steps.sort(key=lambda step: (step[0] or step[1])[0].sort_key)
    together = len(steps) + 1 - min(max(MOST_POLLS_FITTED // max(polls, 1), 1), MOST_STEPS)
    if together > 1:
        added, removed = ([poll for step in steps[:together] for poll in step[side]] for side in (0, 1))
        steps[:together] = [(added, removed)]
    return steps

"""Finding the traits that tell of the previous election: whether a person voted, and for whom."""

import re
from dataclasses import dataclass

import numpy as np

from seatcast.engine.declared.election import Election
from seatcast.engine.opinion.survey.frame import Frame
from seatcast.engine.opinion.survey.matching import PartyNames, label_key
from seatcast.engine.opinion.survey.samples import Survey

_FLAG_LEVELS = (["0", "1"], ["no", "yes"], ["false", "true"])


@dataclass(frozen=True)
class PastTraits:
    turnout: str | None
    """A trait such as `turnout_2014`, whose second level means that the person voted."""
    vote: str | None
    """A trait of the survey that is named as a vote, or whose levels are parties."""

    def turnout_by_area(self, frame: Frame) -> np.ndarray:
        if self.turnout is None:
            return np.full(len(frame.areas), np.nan)
        return np.bincount(frame.area.codes, frame.count * frame.traits[self.turnout].codes) / frame.adults


def find_past_traits(election: Election, frame: Frame, survey: Survey) -> PastTraits:
    """Where several traits would do, the last by name is taken, since names usually end in the year."""
    flags = [
        name
        for name, trait in frame.traits.items()
        if re.search("turnout|voted", label_key(name)) and list(map(label_key, trait.levels)) in _FLAG_LEVELS
    ]
    names, asked = PartyNames(election), survey.traits.keys() - flags
    named = [name for name in asked if re.search(r"(?i)(?<![a-z])vote(?![a-z])", name)]
    partisan = [
        name
        for name in asked
        if len({names.among(survey.choices, level) for level in frame.traits[name].levels} - {None}) > 1
    ]
    return PastTraits(max(flags, default=None), max(named or partisan, default=None))

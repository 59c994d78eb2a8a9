"""The weights and errors of the races model. `python -m benchmarks.united_states --fit` gives the defaults.

Sizes are in points of the lead of one side over the other, as they are in a close race.
"""

from dataclasses import dataclass, field
from typing import Annotated

from seatcast.engine.declared.election import Election
from seatcast.engine.declared.options import Limits, Options

Points = Annotated[float, Limits(ge=0, le=50)]
Error = Annotated[float, Limits(ge=0.01, le=50)]
Part = Annotated[float, Limits(ge=0, le=0.9)]
Weight = Annotated[float, Limits(ge=0, le=2)]


@dataclass(frozen=True, kw_only=True)
class PresidentSettings(Options):
    """Where a race stands before its polls, if every district votes on the same candidates."""

    lean: Weight = 1.02
    """The weight of a district's previous lead over the nation's."""
    momentum: Annotated[float, Limits(ge=-1, le=1)] = -0.03
    """How much of its last change goes on."""
    first_term: Points = 3.0
    """The national lead, before any poll, of a party that has held the office for one term."""
    later_term: Points = 2.0
    """How far one that has held it for longer trails."""
    mood: Error = 6.0
    """The error of that."""
    shared: Error = 6.64
    """The error that near and like districts share."""
    own: Error = 5.14


@dataclass(frozen=True, kw_only=True)
class ChamberSettings(Options):
    """Where a race stands before its polls, if each has its own candidates."""

    lean: Weight = 0.93
    incumbent: Points = 3.85
    personal: Weight = 0.6
    """How much a sitting member keeps of what they won last time beyond the `lean`."""
    inherited: Weight = 0.4
    """The same for their party, where the seat is open."""
    contested: Part = 0.15
    """A race is polled because it is thought close, so this part of the lead that was expected there goes."""
    midterm: Points = 6.0
    """How far the president's party trails nationally in a midterm, before any poll."""
    mood: Error = 6.0
    """The error of that."""
    level: Error = 2.12
    """How far the races together stray from the national mood."""
    turnout: Points = 1.04
    """How far districts stray together for each SD of their previous turnout, which tells of who lives there."""
    shared: Error = 2.38
    state: Error = 3.21
    own: Error = 4.64


@dataclass(frozen=True, kw_only=True)
class SenateSettings(ChamberSettings):
    lean: Weight = 0.92
    incumbent: Points = 4.76
    personal: Weight = 0.27
    inherited: Weight = 0.21
    contested: Part = 0.11
    level: Error = 2.95
    turnout: Points = 0.0
    shared: Error = 3.79
    state: Error = 4.95
    own: Error = 6.75


@dataclass(frozen=True, kw_only=True)
class PollSettings(Options):
    flattening: Part = 0.12
    """The part of a district's lean that its polls miss, since they understate safe races."""
    undecided: Weight = 0.23
    """The part of the undecided who split evenly. The rest divide as the decided do."""
    unsettled: Weight = 0.49
    """The polls' biases grow as this power of the share who name neither main party."""
    sponsor: Points = 3.55
    """How far a party's own polls favour it."""
    noise: Error = 2.24
    """One poll's error beyond sampling."""
    outlier_rounds: Annotated[int, Limits(ge=0, le=10)] = 4
    """How often the polls furthest from the rest are sought and doubted. With 0, each is taken at its word."""
    house: Error = 2.04
    """A pollster's lean everywhere."""
    house_tilt: Error = 2.18
    """Its further lean in a district that leans by 25 points."""
    house_in_race: Error = 1.75
    """Its further lean in one race."""
    national_bias: Error = 2.45
    """The error that all polls share."""
    local_bias: Error = 1.02
    """The further error that all polls of races share."""
    shared_bias: Error = 2.39
    """The error that polls of near and like districts share."""
    own_bias: Error = 1.88
    """The error that all polls of one race share."""
    candidate_bias: Error = 1.93
    """More of it, where each race has its own candidates."""
    national_drift: Error = 2.81
    """How far the mood moves in 60 days."""
    shared_drift: Error = 1.28
    own_drift: Error = 1.59
    candidate_drift: Error = 4.98


@dataclass(frozen=True, kw_only=True)
class RaceSettings(Options):
    president: PresidentSettings = field(default_factory=PresidentSettings)
    senate: SenateSettings = field(default_factory=SenateSettings)
    house: ChamberSettings = field(default_factory=ChamberSettings)
    polls: PollSettings = field(default_factory=PollSettings)

    def of(self, election: Election) -> PresidentSettings | ChamberSettings:
        """A rule that names no office is taken for the one that it is most like."""
        if election.rule.office:
            return getattr(self, election.rule.office)
        if any(district.seats > 1 for district in election.districts):
            return self.president
        return self.senate if election.holdover_seats else self.house


DEFAULTS = RaceSettings()

"""How votes usually move under each method, before anything is known of the country. All are natural logs."""

from dataclasses import dataclass
from typing import NamedTuple


class Sizes(NamedTuple):
    """The deviations of the parts that add up to a cell of the table."""

    appeal: float
    """Of a recipient, to everyone's voters."""
    blocs: float
    """Between one bloc and another. A party with no bloc is one by itself."""
    parties: float
    nowhere: float
    """Of exhausting or staying at home, for all voters alike."""


@dataclass(frozen=True, kw_only=True)
class Habits:
    power: float
    """A candidate's pull is their first preferences, in quotas, to this power."""
    nowhere: float
    """The weight of exhausting, against that of a rival who holds a quota."""
    unknown: Sizes
    """How far a country's table may lie from the usual one."""
    drift: Sizes
    """How far it moves from one election to the next."""
    local: float
    """The deviation of a candidate's pull or, in a second round, of their whole vote."""
    own_turnout: float = 0
    """The deviation of the turnout of a party's own voters in a second round."""
    poll_error: float
    """Of the head-to-head polls of the last days, all together, given the first preferences. In shares."""
    poll_drift: float
    """The same, for the root of each day still to go."""
    poll_trust: float = 1
    """Divides the polls' scatter where they are weighed against a table that is seldom right."""
    same_bloc: float = 1.2
    running_mate: float = 2.1
    against_pact: float = -1.2
    """From the parties of a pact to those whom it is to stop."""


HABITS = {
    "instant-runoff": Habits(
        power=0.2,
        nowhere=-0.7,
        unknown=Sizes(0.35, 0.5, 0.4, 0.6),
        drift=Sizes(0.05, 0.07, 0.12, 0.2),
        local=0.18,
        poll_error=0.009,
        poll_drift=0.0005,
    ),
    "stv": Habits(
        power=0.6,
        nowhere=-0.6,
        unknown=Sizes(0.3, 0.4, 0.3, 0.5),
        drift=Sizes(0.15, 0.12, 0.15, 0.2),
        local=0.28,
        poll_error=0.009,
        poll_drift=0.0005,
    ),
    "two-round": Habits(
        power=0.2,
        nowhere=0.0,
        unknown=Sizes(0.35, 0.48, 0.32, 0.4),
        drift=Sizes(0.35, 0.48, 0.32, 0.4),
        local=0.1,
        own_turnout=0.07,
        poll_error=0.03,
        poll_drift=0.004,
        poll_trust=3,
    ),
}
# Of the drift, what is left where the rates come from polls of this campaign.
POLLED_DRIFT = 0.5

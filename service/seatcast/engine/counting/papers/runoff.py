"""Two rounds: a win at the first ballot or, among those who qualify and stay, most votes at the second."""

from collections.abc import Mapping
from fractions import Fraction

import numpy as np

from seatcast.engine.arrays.arithmetic import exactly
from seatcast.engine.counting.papers.contest import Contest, RoundsCount, Stage
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.papers import CountedDistrict
from seatcast.engine.declared.rounds import Runoff
from seatcast.engine.errors import InvalidInput, listed
from seatcast.engine.resolved.places import are_shares


def count_two_rounds(
    election: Election, contest: Contest, district: CountedDistrict, rule: Runoff
) -> RoundsCount:
    first = _by_number(contest, _first_round(district), "votes")
    second = _by_number(contest, district.runoff_votes, "runoff_votes")
    withdrawn = {contest.number(name, "withdrawn") for name in district.withdrawn}
    # A named candidate can win under any label. Among bare `votes`, "Others" cannot.
    able = {
        who: n
        for who, n in first.items()
        if n and (district.candidates or election.can_win(contest.ids[who]))
    }
    if not able:
        raise InvalidInput("votes", "Nobody who can win has a vote here. Give the first round's votes.")
    valid, electors = sum(first.values(), Fraction()), _electors(district, rule, first)
    stages = [stage := Stage("first-round", _shown(contest, first))]
    leaders = [who for who in able if able[who] == max(able.values())]
    most = able[leaders[0]]
    if (
        len(leaders) == 1
        and most > _part(rule.outright_percent, valid)
        and most >= _part(rule.outright_electors_percent, electors)
    ):
        stage.elected[contest.ids[leaders[0]]] = "majority"
        if any(second.values()):
            raise InvalidInput(
                "runoff_votes",
                f"{contest.ids[leaders[0]]!r} won in the first round. Check its votes and `electors`.",
            )
    else:
        qualified = _qualifiers(contest, rule, able, electors, withdrawn, second)
        _check_runoff(contest, second, qualified, withdrawn)
        stage.qualified = contest.names(qualified)
        stage.withdrawn = contest.names(
            who for who in qualified if who in withdrawn or (any(second.values()) and who not in second)
        )
        if any(second.values()):
            [winner] = contest.strongest("second-round", 1, {who: (n,) for who, n in second.items()}, ())
            stages.append(
                Stage("second-round", _shown(contest, second), elected={contest.ids[winner]: "most-votes"})
            )
    elected = list(stages[-1].elected)
    return RoundsCount(
        contest.parties, elected, stages, contest.ties, _figure(valid), undecided=1 - len(elected)
    )


def _qualifiers(
    contest: Contest,
    rule: Runoff,
    votes: dict[int, Fraction],
    electors: Fraction,
    withdrawn: set[int],
    second: dict[int, Fraction],
) -> list[int]:
    """Most votes first, with those who then withdrew."""
    ranked = sorted(votes, key=votes.__getitem__, reverse=True)
    field = [who for who in ranked if not (rule.next_steps_in and who in withdrawn)]
    floor = rule.qualifying_electors_percent
    above = 0 if floor is None else sum(votes[who] >= _part(floor, electors) for who in field)
    # Where a real tie was settled, the second round shows how.
    figures = {who: (votes[who], bool(second.get(who))) for who in field}
    chosen = contest.strongest("qualifying", max(rule.qualifiers, above), figures, ["second-round"])
    weakest = votes[chosen[-1]] if chosen else 0
    return [who for who in ranked if who in chosen or (who not in field and votes[who] >= weakest)]


def _check_runoff(
    contest: Contest, second: dict[int, Fraction], qualified: list[int], withdrawn: set[int]
) -> None:
    for who, votes in second.items():
        if votes and who in withdrawn:
            raise InvalidInput(
                "runoff_votes", f"{contest.ids[who]!r} is among the `withdrawn`. Remove one of the two."
            )
        if votes and who not in qualified:
            raise InvalidInput(
                "runoff_votes",
                f"{contest.ids[who]!r} did not qualify: {listed(contest.names(qualified))} did. Check the first "
                "round's votes, `electors` and `withdrawn`.",
            )


def _first_round(district: CountedDistrict) -> Mapping[str, float]:
    own = {person.id: person.votes for person in district.candidates if person.votes is not None}
    if not own:
        return district.votes
    if missing := [person.id for person in district.candidates if person.votes is None]:
        raise InvalidInput("candidates", f"Give the first-round `votes` of {listed(missing)} too.")
    if district.votes and sum(map(exactly, district.votes.values())) != sum(map(exactly, own.values())):
        raise InvalidInput("votes", "They do not add up to the candidates' votes. Give only one of the two.")
    return own


def _by_number(contest: Contest, votes: Mapping[str, float], path: str) -> dict[int, Fraction]:
    found = {}
    for name, count in votes.items():
        if (who := contest.number(name, path)) in found:
            raise InvalidInput(
                f"{path}.{name}", f"This names {contest.ids[who]!r} a second time. Give it once."
            )
        found[who] = exactly(count)
    return found


def _electors(district: CountedDistrict, rule: Runoff, first: dict[int, Fraction]) -> Fraction:
    if not rule.needs_electors:
        return Fraction()
    if not district.electors:
        raise InvalidInput("electors", "This rule's thresholds are shares of the register. Give its size.")
    if (valid := sum(first.values())) > district.electors:
        raise InvalidInput(
            "electors", f"They are fewer than the {float(valid):,.0f} votes. Correct one of the two."
        )
    if are_shares(np.array([float(valid)]), district.electors).any() and district.electors > 10 * valid:
        raise InvalidInput(
            "votes", "They look like shares. Thresholds on the register need numbers of votes."
        )
    return exactly(district.electors)


def _part(percent: float, whole: Fraction) -> Fraction:
    return exactly(percent) * whole / 100


def _shown(contest: Contest, votes: dict[int, Fraction]) -> dict[str, float]:
    return {contest.ids[who]: _figure(count) for who, count in votes.items()}


def _figure(votes: Fraction) -> float:
    return int(votes) if votes.denominator == 1 else float(votes)

"""From a count in rounds to its answer, with each round put into words."""

from collections import Counter
from collections.abc import Iterator, Sequence

from seatcast.engine.counting.holdovers import as_seated
from seatcast.engine.counting.papers.contest import Ground, RoundsCount, Stage
from seatcast.engine.counting.papers.count import count_in_rounds
from seatcast.engine.declared.papers import CountedDistrict
from seatcast.engine.declared.rule import Method
from seatcast.engine.declared.rule_checks import counted_apart, rule_warnings
from seatcast.engine.notices import Notice, notice
from seatcast.features.allocations.allocation import Allocation, DistrictResult, Round, Tie
from seatcast.features.allocations.request import AllocationRequest

GROUNDS: dict[Ground, str] = {
    "quota": "on reaching the quota",
    "majority": "with a majority",
    "most-votes": "with most votes",
    "last-standing": "as no more candidates continue than seats are left",
    "out-of-reach": "as no further transfer could change the result",
}


def allocate_in_rounds(election: AllocationRequest, seed: int) -> Allocation:
    method, districts = election.rule.method, election.districts
    assert method is not None
    counts = count_in_rounds(election, districts, seed)
    results = [_result(method, *pair) for pair in zip(districts, counts, strict=True)]
    seats = Counter(dict.fromkeys(election.party_ids, 0))
    for result in results:
        seats.update(result.seats)
    undecided = sum(count.undecided for count in counts)
    seated = as_seated(election, seats)
    return Allocation(
        seats={name: seated[name] for name in seats},
        coalitions={
            name: sum(seated[party] for party in members) for name, members in election.coalitions.items()
        },
        house=sum(seated.values()),
        vacant=election.seat_plan.house - seats.total() - undecided,
        undecided=undecided,
        unplaced={},
        districts=results,
        entitlements=[],
        missed_thresholds=[],
        ties=[
            Tie(tie.step, district.id, tie.between, tie.winners, tie.broken_by)
            for district, count in zip(districts, counts, strict=True)
            for tie in count.ties
        ],
        clauses=[],
        seed=seed,
        warnings=[*rule_warnings(election), *counted_apart(seats), *_warnings(method, results)],
    )


def _result(method: Method, district: CountedDistrict, count: RoundsCount) -> DistrictResult:
    won = Counter(count.parties[id] for id in count.elected)
    rounds = [
        Round(
            number=number,
            action=stage.action,
            moved_from=stage.sources,
            transfers=stage.transfers,
            votes=stage.votes,
            exhausted=stage.exhausted,
            lost=stage.lost,
            elected=list(stage.elected),
            qualified=stage.qualified,
            withdrawn=stage.withdrawn,
            explanation=" ".join(_sentences(method, district, count, stage)),
        )
        for number, stage in enumerate(count.stages, 1)
    ]
    return DistrictResult(
        id=district.id,
        seats={party: won[party] for party in count.parties.values()},
        last_seat=None,
        constituencies=[],
        elected=count.elected,
        rounds=rounds,
        valid=count.valid,
        invalid=count.invalid if method.is_ranked else None,
        quota=count.quota,
    )


def _sentences(method: Method, district: CountedDistrict, count: RoundsCount, stage: Stage) -> Iterator[str]:
    if stage.action == "first-preferences":
        yield f"The first preferences of {figure(count.valid)} valid papers are counted."
        if count.quota is not None:
            yield f"The quota is {figure(count.quota)}."
    elif stage.action == "first-round":
        yield from _first_round(method, district, count, stage)
    elif stage.action == "second-round":
        yield f"The second round has {figure(sum(stage.votes.values()))} valid votes."
    elif stage.action == "exclusion":
        yield from _exclusion(stage)
    else:
        yield _surplus(method, stage)
    if stage.withdrawn:
        yield f"{_joined(stage.withdrawn)} withdrew."
    for ground, words in GROUNDS.items():
        if names := [name for name, why in stage.elected.items() if why == ground]:
            yield f"{_joined(names)} {_is(names)} elected, {words}."


def _first_round(
    method: Method, district: CountedDistrict, count: RoundsCount, stage: Stage
) -> Iterator[str]:
    rule, electors = method.runoff, district.electors or 0

    def of_electors(percent: float) -> str:
        return f"{percent:g}% of the {figure(electors)} electors ({figure(percent * electors / 100)})"

    also = f", and {of_electors(rule.outright_electors_percent)}" if rule.outright_electors_percent else ""
    yield f"A win needs over {rule.outright_percent:g}% of the {figure(count.valid)} valid votes{also}."
    if stage.qualified:
        floor = rule.qualifying_electors_percent
        also = "" if floor is None else f", and anyone with {of_electors(floor)}"
        yield f"Nobody has that. The first {rule.qualifiers} go on{also}: {_joined(stage.qualified)}."


def _exclusion(stage: Stage) -> Iterator[str]:
    if stage.waiting:
        yield f"A surplus of {figure(stage.waiting)} waits, as it could neither elect anyone nor save the last."
    why = "with fewest votes" if len(stage.sources) == 1 else "as even together they could not pass the next"
    moved = figure(sum(stage.transfers.values()))
    yield f"{_joined(stage.sources)} {_is(stage.sources)} excluded, {why}, and {moved} votes pass on."


def _surplus(method: Method, stage: Stage) -> str:
    assert stage.surplus is not None
    votes, papers, transferable = map(figure, stage.surplus)
    opening = f"The surplus of {stage.sources[0]}, {votes} votes, moves."
    if method.ranking.surplus == "all-papers":
        total = figure(stage.votes[stage.sources[0]] + stage.surplus.votes)
        return (
            f"{opening} Of {papers} papers, {transferable} pass on, each at {votes} / {total} of its value."
        )
    how = "share it in proportion" if stage.surplus.transferable > stage.surplus.votes else "all pass on"
    return (
        f"{opening} Of the {papers} papers last received, {transferable} have a next preference, and {how}."
    )


def _warnings(method: Method, results: Sequence[DistrictResult]) -> Iterator[Notice]:
    if papers := sum(result.invalid or 0 for result in results):
        if method.ranking.full:
            yield notice("papers_not_fully_ranked", papers=papers)
        else:
            yield notice("papers_without_first_preference", papers=papers)


def figure(votes: float) -> str:
    return f"{votes:,.5f}".rstrip("0").rstrip(".")


def _joined(names: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def _is(names: Sequence[str]) -> str:
    return "is" if len(names) == 1 else "are"

"""A forecast from end to end: fit the stages, simulate, and sum up."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from seatcast.engine.arrays.crew import ALONE, Crew, Progress, part_of
from seatcast.engine.arrays.devices import one_blas_thread
from seatcast.engine.arrays.shapes import Float
from seatcast.engine.counting.counter import prepare_counter
from seatcast.engine.counting.holdovers import with_holdovers
from seatcast.engine.counting.transfers.expected import expected_rounds, two_party_preferred
from seatcast.engine.counting.transfers.model import FittedTransfers, fit_count
from seatcast.engine.declared.election import MAX_PARTIES, Election
from seatcast.engine.declared.rule_checks import rule_warnings
from seatcast.engine.errors import InvalidInput
from seatcast.engine.geography.apart import set_apart
from seatcast.engine.geography.margins.model import spread_together
from seatcast.engine.notices import Notice, notice
from seatcast.engine.opinion.dirichlet import Dirichlet
from seatcast.engine.opinion.fixed import Fixed
from seatcast.engine.opinion.trend.model import Trend
from seatcast.engine.outcomes.casting import with_casting_vote
from seatcast.engine.outcomes.draws import Draws
from seatcast.engine.outcomes.summary import Odds, summarise
from seatcast.engine.outcomes.tally import prepare_observer
from seatcast.engine.outside.heeding import heed_seat_totals
from seatcast.engine.resolved.ballot import Ballot
from seatcast.engine.resolved.results import read_results
from seatcast.engine.resolved.stages import Geography, Inputs, Opinion, OpinionModel, Spread
from seatcast.engine.run.simulate import STORED_DRAWS, Pipeline, Simulated, block_size, merge, simulate

MOST_DRAWS = 10**9
# Draws × candidacies.
MOST_WORK = 10**11
QUICK_WORK = 5 * 10**8
# Enough for a shard to take about a second, which hides the cost of sending it.
SHARD_WORK = 2 * 10**8
SHARDS_PER_WORKER = 6
USUAL_WORK = 10**8
USUAL_DRAWS = (10_000, 1_000_000)


@dataclass(frozen=True, eq=False)
class Fitted:
    """All that the simulation needs. It gives the same draws wherever it is run."""

    election: Election
    ballot: Ballot
    pipeline: Pipeline
    seed: int
    draws: int
    work: int
    bank: int | None
    warnings: tuple[Notice, ...]
    report: Mapping[str, Any]
    describe: Callable[[Float[np.ndarray, "candidacy draw"]], Mapping[str, Any]] | None
    transfers: FittedTransfers | None = None


@dataclass(frozen=True, eq=False)
class Forecast:
    odds: Odds
    stored: Draws
    draws: int
    effective_draws: int
    warnings: tuple[Notice, ...]
    report: Mapping[str, Any]


def check_forecast(inputs: Inputs, model: OpinionModel, geography: Geography, draws: int | None) -> None:
    """Refuse at once what is sure to fail."""
    _unless_counted(inputs, model).check(inputs)
    geography.check(inputs)
    _check_work(draws or 0, MOST_WORK // _least_candidacies(inputs.election))


def is_long(election: Election, model: OpinionModel, geography: Geography, draws: int | None) -> bool:
    """Whether the forecast may take more than a few seconds."""
    return model.slow or geography.slow or (draws or 0) * _least_candidacies(election) > QUICK_WORK


def forecast(
    inputs: Inputs, model: OpinionModel, geography: Geography, draws: int | None = None, crew: Crew = ALONE
) -> Forecast:
    fitting = 0.7 if model.slow else 0.05
    fitted = fit(replace(inputs, progress=part_of(inputs.progress, 0, fitting)), model, geography, draws)
    return conclude(fitted, _simulate_in_shards(fitted, crew, part_of(inputs.progress, fitting, 0.99)))


def fit(inputs: Inputs, model: OpinionModel, geography: Geography, draws: int | None = None) -> Fitted:
    # Threaded linear algebra changes its last bits with the number of cores, and the draws would follow.
    with one_blas_thread():
        opinion = set_apart(inputs.election, _unless_counted(inputs, model).fit(inputs))
        spread = geography.fit(replace(inputs, progress=part_of(inputs.progress, 1, 1)), opinion)
    return assemble(inputs, opinion, spread, draws)


def forecast_together(
    members: Sequence[Inputs], model: OpinionModel, draws: int | None, progress: Progress, crew: Crew = ALONE
) -> list[Forecast]:
    """Elections of two-sided races, with one seed, so that draw n of each is the same world."""
    with one_blas_thread():
        opinions = [set_apart(inputs.election, model.fit(inputs)) for inputs in members]
        spreads = spread_together(list(zip(members, opinions, strict=True)))
    draws = draws or _usual_draws(sum(_rows_drawn(spread.ballot) for spread in spreads))
    parts = [assemble(*part, draws) for part in zip(members, opinions, spreads, strict=True)]
    ends = 0.05 + 0.94 * np.cumsum([0, *(part.work for part in parts)]) / sum(part.work for part in parts)
    results = [
        conclude(part, _simulate_in_shards(part, crew, part_of(progress, *span)))
        for part, span in zip(parts, pairwise(ends.tolist()), strict=True)
    ]
    presidents = [
        one
        for one, inputs in zip(results, members, strict=True)
        if inputs.election.rule.office == "president"
    ]
    for at, election in enumerate(inputs.election for inputs in members):
        if len(presidents) == 1 and election.rule.office == "senate" and election.tie_goes_to is None:
            odds, stored = with_casting_vote(results[at].odds, results[at].stored, presidents[0].stored)
            warnings = (*results[at].warnings, notice("casting_vote_follows_presidency"))
            results[at] = replace(results[at], odds=odds, stored=stored, warnings=warnings)
    return results


def assemble(inputs: Inputs, opinion: Opinion, spread: Spread, draws: int | None) -> Fitted:
    with one_blas_thread():
        transfers = fit_count(inputs, spread.ballot) if inputs.election.rule.transfers_votes else None
    counter = transfers.counter if transfers else prepare_counter(inputs.election, spread.ballot)
    counter = with_holdovers(inputs.election, spread.ballot, counter)
    with one_blas_thread():
        spread = heed_seat_totals(inputs, opinion, spread, counter)
    if transfers:
        spread = replace(spread, ballot=transfers.ballot, warnings=(*spread.warnings, *transfers.warnings))
    elif inputs.runoff_polls:
        spread = replace(spread, warnings=(*spread.warnings, notice("runoff_polls_unused")))
    observer = prepare_observer(inputs.election, spread.ballot, counter.most_seats)
    candidacies = _rows_drawn(spread.ballot)
    block = spread.block or block_size(candidacies)
    counting = transfers.lineup.work if transfers else 0
    draws = draws or spread.usual_draws or _usual_draws(candidacies + counting)
    draw_work = spread.cost * candidacies + counting
    _check_work(draws, MOST_WORK // draw_work)
    return Fitted(
        election=inputs.election,
        ballot=spread.ballot,
        pipeline=Pipeline(opinion.sampler, spread.sampler, counter, observer, block, spread.keeps_shares),
        seed=inputs.seed,
        draws=draws,
        work=draws * draw_work,
        bank=opinion.bank,
        warnings=(*opinion.warnings, *spread.warnings, *rule_warnings(inputs.election)),
        report={**opinion.report, **spread.report},
        describe=spread.describe,
        transfers=transfers if inputs.reporting else None,
    )


def conclude(fitted: Fitted, simulated: Simulated) -> Forecast:
    stored = min(fitted.draws, STORED_DRAWS)
    # The summary turns the votes into shares.
    votes: Any = (fitted.transfers or fitted.describe) and np.array(simulated.kept.votes[:, :stored])
    odds, draws = summarise(
        fitted.election,
        fitted.ballot,
        simulated.tally,
        simulated.kept,
        stored,
        fitted.pipeline.keeps_shares,
    )
    if fitted.transfers:
        odds = _with_transfers(odds, fitted.transfers, votes, fitted.seed)
    effective = round(1 / (1 / fitted.draws + 1 / fitted.bank)) if fitted.bank else fitted.draws
    report = dict(fitted.report)
    if fitted.describe:
        report |= fitted.describe(votes)
    return Forecast(odds, draws, fitted.draws, max(effective, 1), fitted.warnings, report)


def _unless_counted(inputs: Inputs, model: OpinionModel) -> OpinionModel:
    """Once every first preference is declared, the transfers can be forecast with no poll of those."""
    election = inputs.election
    if inputs.polls or not (election.rule.transfers_votes and isinstance(model, Trend | Dirichlet)):
        return model
    reports = read_results(election, inputs.tables.get("results")).districts.values()
    if sum(report.counted == 1 for report in reports) < len(election.districts):
        return model
    votes = sum((Counter(report.votes) for report in reports), Counter[str]())
    percent = {party: 100 * votes[party] / votes.total() for party in election.party_ids if votes[party]}
    return Fixed(percent=percent) if percent else model


def _with_transfers(odds: Odds, transfers: FittedTransfers, votes: np.ndarray, seed: int) -> Odds:
    parts = transfers.lineup, transfers.trial, votes
    rounds = zip(odds.districts, expected_rounds(*parts), strict=True)
    ranked = transfers.counter.method.type == "instant-runoff"
    return replace(
        odds,
        districts=[replace(district, rounds=own) for district, own in rounds],
        two_party_preferred=two_party_preferred(*parts, seed) if ranked else None,
    )


def _simulate_in_shards(fitted: Fitted, crew: Crew, progress: Progress) -> Simulated:
    whole = partial(simulate, fitted.pipeline, fitted.seed, fitted.draws)
    blocks = -(-fitted.draws // fitted.pipeline.block)
    rounds = min(min(fitted.work // SHARD_WORK, blocks) // crew.size, SHARDS_PER_WORKER)
    if crew.size == 1 or rounds < 2:
        return whole(progress=progress)
    edges = np.linspace(0, blocks, rounds * crew.size + 1).astype(int).tolist()
    return merge(crew.run([partial(whole, blocks=range(*ends)) for ends in pairwise(edges)], progress))


def _rows_drawn(ballot: Ballot) -> int:
    first_votes = 0 if ballot.constituencies is None else len(ballot.constituencies.party)
    return len(ballot.districts.party) + first_votes + len(ballot.candidates)


def _usual_draws(candidacies: int) -> int:
    """A round number that takes about a second."""
    draws = USUAL_WORK / candidacies
    magnitude = 10 ** math.floor(math.log10(draws))
    return int(np.clip(draws // magnitude * magnitude, *USUAL_DRAWS))


def _least_candidacies(election: Election) -> int:
    """Before the geography has settled who stands where, this is a guide to a draw's cost."""
    return sum(
        min(len(district.votes) or MAX_PARTIES, len(election.parties)) for district in election.districts
    )


def _check_work(draws: int, most: int) -> None:
    if draws > most:
        raise InvalidInput("draws", f"An election of this size takes at most {most:,} draws. Ask for fewer.")

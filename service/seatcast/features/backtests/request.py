"""A backtest as it is asked for, and as it is snapshotted for its job."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Annotated, Any

from seatcast.engine.arrays.crew import ALONE, Crew, Progress, no_progress
from seatcast.engine.declared.election import MAX_DISTRICTS, Election
from seatcast.engine.declared.names import OTHERS
from seatcast.engine.declared.options import Limits, Name, VoteCount
from seatcast.engine.declared.polls import Poll, by_party, in_terms_of
from seatcast.engine.errors import InvalidInput, unknown
from seatcast.engine.geography.swing.model import Swing
from seatcast.engine.opinion.trend.model import Trend
from seatcast.engine.opinion.trend.refit import LEAST_GENERAL_FOLDS
from seatcast.engine.opinion.trend.settings import TrendSettings
from seatcast.engine.outcomes.margin_scores import shows_winner
from seatcast.engine.outcomes.previous import first_takes_all
from seatcast.engine.outcomes.scores import Actual, Names
from seatcast.engine.research.backtest import BacktestOptions, Replay, backtest, fold_labels
from seatcast.engine.resolved.evidence import by_the_day
from seatcast.engine.resolved.stages import Inputs
from seatcast.features.backtests.summary import Backtest, sum_up
from seatcast.features.forecasts.request import GeographyChoice, IdOrElection, ModelChoice, Polls

MOST_ELECTIONS = 300
MOST_POLLS = 100_000
MOST_FORECASTS = 300
MOST_UNKNOWN_SHARE = 0.02
Tables = Mapping[str, Any]
Lookup = Callable[[str], tuple[Election, tuple[Poll, ...], Tables]]
"""A stored election, its polls, and those of its tables that the backtest may see."""


@dataclass(frozen=True, kw_only=True)
class PastRequest(Actual):
    """A past election, and any part of its result. `percent` is of the area that the polls cover."""

    election: IdOrElection
    """A stored election's id, or a whole election. It needs a `date`."""
    polls: Polls | None = None
    """By default, the stored election's."""
    votes: Annotated[dict[Name, dict[Name, VoteCount]], Limits(max_length=MAX_DISTRICTS)] | None = None
    """By district and party. They give `percent`, `winners` and single seats, where those are left out."""
    first_votes: (
        Annotated[dict[Name, dict[Name, dict[Name, VoteCount]]], Limits(max_length=MAX_DISTRICTS)] | None
    ) = None
    """In a mixed system: by district, constituency and party."""
    country: Name | None = None
    """A refit holds a country's elections out together."""

    def __post_init__(self) -> None:
        if not (self.votes or self.seats or self.percent or self.winners or self.areas):
            raise InvalidInput(
                "percent",
                "Give the result: `percent`, `seats`, `winners`, `votes` or `areas`.",
            )
        if self.percent:
            super().__post_init__()


@dataclass(frozen=True, kw_only=True)
class BacktestMethod(BacktestOptions):
    model: ModelChoice = field(default_factory=Trend)
    geography: GeographyChoice = field(default_factory=Swing)
    settings: TrendSettings | None = None
    """Short for the `trend` model's `settings`."""

    def __post_init__(self) -> None:
        if self.settings and not (isinstance(self.model, Trend) and self.model.settings == TrendSettings()):
            raise InvalidInput(
                "settings", "These are the `trend` model's. Give settings once, inside `model`."
            )
        if self.true_vote and (
            self.settings or self.model != Trend() or self.horizons != BacktestOptions.horizons
        ):
            raise InvalidInput(
                "true_vote", "It takes the place of `model`, `settings` and `horizons`. Remove them."
            )


@dataclass(frozen=True, kw_only=True)
class BacktestRequest(BacktestMethod):
    elections: Annotated[tuple[PastRequest, ...], Limits(min_length=1, max_length=MOST_ELECTIONS)]


@dataclass(frozen=True, kw_only=True)
class Snapshot(BacktestMethod):
    history: tuple[Replay, ...]
    """Without their tables, which a job is given apart."""

    def run(
        self, tables: Tables | None = None, progress: Progress = no_progress, crew: Crew = ALONE
    ) -> Backtest:
        """Tables are named by `table_key`."""
        history = [
            replace(
                past,
                tables={
                    name: table
                    for name in (*self.model.tables, "transfers", "fit")
                    if (table := (tables or {}).get(table_key(past.id, name))) is not None
                },
            )
            for past in self.history
        ]
        return sum_up(backtest(history, self, progress, crew))


def table_key(election_id: str, name: str) -> str:
    return name if name == "fit" else f"{election_id}/{name}"


def take_snapshot(request: BacktestRequest, look_up: Lookup, fit: Tables | None = None) -> Snapshot:
    options = {one.name: getattr(request, one.name) for one in fields(BacktestOptions)}
    if request.settings:
        options["model"] = replace(options["model"], settings=request.settings)
    history, polls, forecastable = [], 0, False
    for position, asked in enumerate(request.elections):
        try:
            past = _resolve(asked, look_up)
            _check(past := replace(past, tables={**past.tables, **(fit or {})}), request)
        except InvalidInput as error:
            raise error.inside(f"elections[{position}]") from None
        forecastable = forecastable or bool(past.horizons(request))
        history.append(replace(past, tables={}))
        if (polls := polls + len(past.polls)) > MOST_POLLS:
            raise InvalidInput("elections", f"A backtest takes at most {MOST_POLLS:,} polls. Leave some out.")
    if not forecastable:
        raise InvalidInput(
            "horizons", "No poll or dated response is that early. Use shorter horizons, or check the dates."
        )
    _check_history(history, request)
    return Snapshot(**options, history=tuple(history))


def _check(past: Replay, request: BacktestRequest) -> None:
    inputs = Inputs(election=past.election, as_of=past.as_of(0), polls=past.polls, tables=past.tables)
    if past.actual:
        request.geography.check(inputs)
    if request.true_vote and not (past.percent and past.actual):
        raise InvalidInput(
            "percent", "`true_vote` needs `percent`, and `seats` or `winners`; or else all `votes`."
        )
    if request.refit and (past.votes or past.first_votes) and not past.percent:
        raise InvalidInput("percent", "A refit needs it, unless `votes` covers every district. Add it.")
    if request.true_vote:
        past.true_vote()
    else:
        request.model.check(inputs)
    if past.actual and past.actual.areas and "frame" not in past.tables:
        raise InvalidInput("areas", "Only the survey models have areas. Give districts' results as `votes`.")


def _check_history(history: Sequence[Replay], request: BacktestRequest) -> None:
    # A copy would be scored by settings that were fitted on its twin.
    [(label, times)] = Counter(past.id for past in history).most_common(1)
    if times > 1:
        raise InvalidInput(
            "elections", f"{label!r} appears {times} times. Give each once, with its own `name`."
        )
    if request.refit == "general" and len(set(fold_labels(history))) < LEAST_GENERAL_FOLDS:
        raise InvalidInput(
            "refit",
            f"A general refit needs {LEAST_GENERAL_FOLDS} countries, or as many elections of one. "
            "Add some, or refit to your own history with `true`.",
        )
    forecasts = len(request.days) * sum(past.actual is not None for past in history)
    if not forecasts and request.geography != Swing():
        raise InvalidInput("geography", "Shares alone do not test it. Give `seats`, `winners` or `votes`.")
    if forecasts > MOST_FORECASTS:
        raise InvalidInput(
            "horizons",
            f"This takes {forecasts} forecasts of seats, and the most is {MOST_FORECASTS}. "
            "Leave some horizons or elections out.",
        )


def _resolve(past: PastRequest, look_up: Lookup) -> Replay:
    if isinstance(past.election, str):
        (election, stored, tables), label = look_up(past.election), past.election
    else:
        election, stored, tables = past.election, (), {}
        label = " ".join(str(part) for part in (election.name or past.country, election.date) if part)
    election = election.canonical
    if election.date is None:
        raise InvalidInput("election.date", "A backtest counts back from the election's `date`. Give it.")
    polls = []
    for position, poll in enumerate(stored if past.polls is None else past.polls):
        try:
            polls.append(by_the_day(election, in_terms_of(election, poll)))
        except InvalidInput as error:
            raise error.inside(f"polls[{position}]") from None
    percent, votes, actual = _result(election, past)
    return Replay(
        id=label,
        election=_before_the_count(election),
        polls=tuple(polls),
        percent=percent,
        votes=votes,
        first_votes=_first_votes(election, past.first_votes or {}),
        actual=actual,
        country=past.country,
        tables=dict(tables),
    )


def _result(
    election: Election, past: PastRequest
) -> tuple[dict[str, float], dict[str, dict[str, float]], Actual | None]:
    """The shares, the districts' votes and the rest of the result, under the election's own names."""
    percent = by_party(election, past.percent or {}, "percent")
    if not (past.seats or past.winners or past.votes or past.areas):
        return percent, {}, Actual(percent=percent) if past.first_votes else None
    names, votes, winners = Names(election, election.voted_names), {}, {}
    named = _names_in_votes(names, past.votes or {})
    for label, given in (past.votes or {}).items():
        district = election.districts[election.find_district(label, f"votes.{label}")].id
        if district in votes or not any(given.values()):
            raise InvalidInput(f"votes.{label}", "Give each district once, with some votes.")
        votes[district] = table = dict.fromkeys(map(named.__getitem__, given), 0.0)
        for name, count in given.items():
            table[named[name]] += count
        runners = [name for name in given if election.can_win(election.identify(name) or name)]
        if shows_winner(election, district, given):
            winners[district] = named[max(runners or given, key=given.__getitem__)]
        elif not past.winners:
            raise InvalidInput(
                "winners", f"The first preferences do not say who won {district}. Give `winners`."
            )
    for label, name in (past.winners or {}).items():
        district = election.districts[election.find_district(label, f"winners.{label}")].id
        winners[district] = names.find(name, f"winners.{label}")
    seats = names.rename(past.seats or {}, "seats")
    if not seats and first_takes_all(election) and len(winners) == len(election.districts):
        for one in election.districts:
            seats[winners[one.id]] = seats.get(winners[one.id], 0) + one.seats
    polled = [votes.get(election.districts[at].id) for at in election.districts_in(election.poll_area)]
    if not percent and all(polled):
        shares = {
            name: 100 * share
            for name, share in _shares(filter(None, polled)).items()
            if election.identify(name)
        }
        percent = by_party(election, shares, "votes")
    return percent, votes, Actual(seats=seats or None, winners=winners or None, areas=past.areas)


def _first_votes(
    election: Election, given: Mapping[str, Mapping[str, Mapping[str, float]]]
) -> dict[str, dict[str, dict[str, float]]]:
    found: dict[str, dict[str, dict[str, float]]] = {}
    for label, seats in given.items():
        district = election.districts[election.find_district(label, f"first_votes.{label}")]
        known = {seat.id: seat for seat in district.constituencies}
        for seat, votes in seats.items():
            if seat not in known:
                raise unknown(f"first_votes.{label}", "constituency", seat, known)
            if seat in found.get(district.id, ()) or not any(votes.values()):
                raise InvalidInput(
                    f"first_votes.{label}.{seat}", "Give each constituency once, with some votes."
                )
            table = found.setdefault(district.id, {}).setdefault(seat, {})
            for name, count in zip(map(election.roster.spell, votes), votes.values(), strict=True):
                table[name] = table.get(name, 0) + count
    return found


def _shares(tables: Iterable[Mapping[str, float]]) -> dict[str, float]:
    totals: Counter[str] = Counter()
    for table in tables:
        totals.update(table)
    whole = totals.total() or 1
    return {name: count / whole for name, count in totals.items()}


def _names_in_votes(names: Names, votes: Mapping[str, Mapping[str, float]]) -> dict[str, str]:
    """A real result has many small names that no forecast knew. A large one is more likely misspelt."""
    found = {}
    for name, share in _shares(votes.values()).items():
        try:
            found[name] = names.find(name, "votes")
        except InvalidInput:
            if share > MOST_UNKNOWN_SHARE:
                raise
            found[name] = OTHERS
    return found


def _before_the_count(election: Election) -> Election:
    """Constituencies hold their counts and calls in the election itself."""
    if not any(one.counted_percent or one.called for d in election.districts for one in d.constituencies):
        return election
    districts = []
    for district in election.districts:
        uncounted = tuple(
            replace(one, votes=one.previous, previous_votes={}, counted_percent=0, called=None)
            for one in district.constituencies
        )
        districts.append(replace(district, constituencies=uncounted))
    return replace(election, districts=tuple(districts))

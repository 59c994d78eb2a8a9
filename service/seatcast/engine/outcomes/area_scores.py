"""How well a survey model foretold the result in each area and zone."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np

from seatcast.engine.declared.election import MAX_PARTIES, Election
from seatcast.engine.declared.names import OTHERS
from seatcast.engine.declared.options import Limits, Name, Options, Percent, VoteCount
from seatcast.engine.declared.polls import Poll
from seatcast.engine.errors import InvalidInput, unknown
from seatcast.engine.opinion.survey.labels import PartyNames, label_key

TURNOUT = ""
"""Stands beside the choices as a key of a place's figures; no party has an empty id."""
Figures = dict[str, float]
Document = Mapping[str, Any]
"""A forecast as it is published."""


@dataclass(frozen=True, kw_only=True)
class AreaResult(Options):
    id: Name
    percent: Annotated[dict[Name, Percent], Limits(min_length=1, max_length=2 * MAX_PARTIES)] | None = None
    """Of valid votes. Parties that the survey measured together are added up."""
    turnout: Percent | None = None
    votes: VoteCount | None = None
    """Weighs the area in its zone. Unless every area has it, the forecast's own voters do."""

    def __post_init__(self) -> None:
        if self.percent is None and self.turnout is None:
            raise InvalidInput("percent", "There is nothing to score. Give `percent` or `turnout`.")
        if self.percent:
            Poll(percent=self.percent)
        if self.turnout is not None and self.turnout <= 1:
            raise InvalidInput("turnout", "Give percent (67), not a fraction (0.67).")


@dataclass(frozen=True)
class Agreement:
    mae: float
    """The mean absolute error of the forecast's means, in points."""
    bias: float
    """The mean of forecast less result."""
    correlation: float | None
    """Pearson's; null with fewer than three figures, or where one side does not vary."""
    coverage: float


@dataclass(frozen=True)
class ChoiceAgreement(Agreement):
    id: str


@dataclass(frozen=True)
class PlaceError:
    id: str
    percent: dict[str, float]
    """The forecast's mean less the result, by choice."""
    turnout: float | None


@dataclass(frozen=True)
class PlaceScores:
    """Every place counts alike, whatever its size."""

    mae: float | None
    """Over places and choices, `others` included."""
    coverage: float | None
    parties: list[ChoiceAgreement]
    turnout: Agreement | None
    errors: list[PlaceError]


def score_areas(
    election: Election, forecast: Document, results: Sequence[AreaResult]
) -> tuple[PlaceScores, dict[str, PlaceScores]]:
    """The scores by area, and by zone for each grouping. A zone counts once all its areas have a result."""
    if not forecast.get("areas"):
        raise InvalidInput("areas", "Only forecasts of `forest` and `multilevel` have areas. Leave it out.")
    published = {area["id"]: area for area in forecast["areas"]}
    ids = {label_key(id): id for id in published}
    choices = tuple(party["id"] for party in forecast["areas"][0]["parties"])
    names = PartyNames(election, choices)
    true: dict[str, Figures] = {}
    for position, result in enumerate(results):
        if (id := ids.get(label_key(result.id))) is None:
            raise unknown(f"areas[{position}].id", "area", result.id, published)
        if id in true:
            raise InvalidInput(f"areas[{position}].id", f"{id!r} appears a second time. Give it once.")
        true[id] = _figures(result, names, choices, f"areas[{position}].percent")

    if all(result.votes for result in results):
        voters = {id: result.votes or 0 for id, result in zip(true, results, strict=True)}
    else:
        voters = {id: a["population"] * (a["turnout"] or {"mean": 1})["mean"] for id, a in published.items()}
    members: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for id, area in published.items():
        for grouping, zone in area["groupings"].items():
            members[grouping][zone].append(id)
    zones = {}
    for grouping, by_zone in members.items():
        pooled = {
            zone: _pooled(ids, true, voters) for zone, ids in by_zone.items() if true.keys() >= set(ids)
        }
        zones[grouping] = _score(forecast["breakdowns"][grouping], pooled)
    return _score(forecast["areas"], true), zones


def _figures(result: AreaResult, names: PartyNames, choices: tuple[str, ...], path: str) -> Figures:
    figures: Figures = {} if result.turnout is None else {TURNOUT: result.turnout}
    for label, percent in (result.percent or {}).items():
        if names.identify(label) is None:
            raise unknown(f"{path}.{label}", "party", label, choices)
        at = names.rest if (own := names.choice(label)) is None else own
        choice = OTHERS if at is None else choices[at]
        if percent or choice in choices:
            figures[choice] = figures.get(choice, 0) + percent
    return figures


def _pooled(areas: list[str], true: Mapping[str, Figures], voters: Mapping[str, float]) -> Figures:
    pooled, weights = {}, np.array([voters[area] for area in areas])
    for key in set.intersection(*(set(true[area]) for area in areas)):
        values = np.array([true[area][key] for area in areas])
        pooled[key] = float(np.average(values, weights=weights / values if key == TURNOUT else weights))
    return pooled


def _score(places: Sequence[Document], true: Mapping[str, Figures]) -> PlaceScores:
    rows, errors = defaultdict(list), []
    for place in places:
        estimates = {party["id"]: party["percent"] for party in place["parties"]}
        # A forecast without others gave them nothing, which is a miss if they won votes.
        estimates.setdefault(OTHERS, {"mean": 0, "low": 0, "high": 0})
        estimates[TURNOUT] = place["turnout"]
        missed = {}
        for key, estimate in estimates.items():
            if estimate and (actual := true.get(place["id"], {}).get(key)) is not None:
                rows[key].append((actual, estimate["mean"], estimate["low"], estimate["high"]))
                missed[key] = estimate["mean"] - actual
        if missed:
            turnout = missed.pop(TURNOUT, None)
            errors.append(PlaceError(place["id"], missed, turnout))
    turnouts = rows.pop(TURNOUT, None)
    overall = agreement([row for each in rows.values() for row in each]) if rows else None
    return PlaceScores(
        mae=overall.mae if overall else None,
        coverage=overall.coverage if overall else None,
        parties=[ChoiceAgreement(**vars(agreement(each)), id=choice) for choice, each in rows.items()],
        turnout=agreement(turnouts) if turnouts else None,
        errors=errors,
    )


def agreement(rows: Sequence[tuple[float, float, float, float]]) -> Agreement:
    actual, mean, low, high = np.transpose(rows)
    varied = len(rows) > 2 and min(np.ptp(actual), np.ptp(mean)) > 1e-9
    return Agreement(
        mae=float(np.abs(mean - actual).mean()),
        bias=float((mean - actual).mean()),
        correlation=float(np.corrcoef(actual, mean)[0, 1]) if varied else None,
        coverage=float(((low <= actual) & (actual <= high)).mean()),
    )

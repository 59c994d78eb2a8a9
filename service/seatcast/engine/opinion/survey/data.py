"""Everything that a survey model is fitted to."""

from dataclasses import dataclass, replace

import numpy as np

from seatcast.engine.arrays.shapes import Bool, Float
from seatcast.engine.declared.names import OTHERS
from seatcast.engine.declared.options import without_effect
from seatcast.engine.errors import InvalidInput, quote_labels, unknown
from seatcast.engine.notices import Notice, notice
from seatcast.engine.opinion.survey.frame import (
    Frame,
    Predictors,
    code_frame,
    code_predictors,
    require_columns,
)
from seatcast.engine.opinion.survey.labels import MISSING, Coded, PartyNames, quotable
from seatcast.engine.opinion.survey.model import SurveyModel, SurveySettings
from seatcast.engine.opinion.survey.previous import (
    PastTraits,
    Placement,
    PreviousByArea,
    find_past_traits,
    place_districts,
    previous_from_columns,
)
from seatcast.engine.opinion.survey.samples import Respondents, Survey, code_sample, code_survey
from seatcast.engine.resolved.stages import Inputs

MOST_UNNAMED = 20
MOST_FOR_A_NEW_PARTY = 0.02


@dataclass(frozen=True, eq=False, repr=False)
class SurveyData:
    frame: Frame
    survey: Survey
    turnout_sample: Respondents | None
    """The turnout survey or, failing that, the survey if it asks about turnout."""
    predictors: Predictors
    placement: Placement
    contested: Bool[np.ndarray, "area choice"]
    """False where `stands_in` keeps a party, or all of a group, out."""
    previous: PreviousByArea
    past_traits: PastTraits
    unnamed: dict[str, Float[np.ndarray, "area"]]
    """The declared parties that no respondent names, with about their previous shares."""
    weeks_ahead: float
    """From the middle of the last week of interviews, or without dates from `as_of`, to the election."""
    settings: SurveySettings
    warnings: tuple[Notice, ...]

    @property
    def choices(self) -> tuple[str, ...]:
        return self.survey.choices

    @property
    def is_sum(self) -> Bool[np.ndarray, "choice"]:
        """Whether it stands for many lists, whose number changes from one election to the next."""
        return np.array([*map(self.placement.race.roster.is_sum, self.choices)])


def read_surveys(inputs: Inputs, model: SurveyModel, settings: SurveySettings) -> SurveyData:
    """Code the election's tables."""
    tables, election, turnout_column = inputs.tables, inputs.election, model.turnout_column
    for name in ("frame", "survey"):
        if name not in tables:
            raise InvalidInput(
                "model", f"It needs a {name}. Upload one with PUT /v1/elections/{{id}}/{name}."
            )
    study = tables.get("turnout-survey")
    asked = [*tables["survey"].columns, *(() if study is None else set(study.columns) - {turnout_column})]

    warnings = without_effect(model, "a turnout survey", "turnout_column") if study is None else []
    if inputs.polls and any(poll.end_date for poll in inputs.polls):
        replace(model.trend, pollsters={}).check(inputs)
    frame = code_frame(tables["frame"], asked)
    placement = place_districts(election, frame.areas, warnings)
    survey = code_survey(tables["survey"], frame, election, inputs.as_of, warnings)
    contested = placement.contested(survey.choices)
    survey = _without_impossible_votes(survey, contested, warnings)
    turnout_sample: Respondents = survey
    if study is not None:
        require_columns("turnout-survey", study, "area")
        if turnout_column not in study:
            raise unknown(
                "model.turnout_column", "column of the turnout survey", turnout_column, study.columns
            )
        turnout_sample = code_sample("turnout-survey", study, frame, turnout_column, warnings)[1]
    predictors = code_predictors(tables.get("areas"), frame.areas, warnings)
    from_columns = previous_from_columns(placement, predictors.numbers, survey)
    previous = placement.previous(survey.choices).filled_from(from_columns)
    past_traits = find_past_traits(election, frame, survey)
    if past_traits.turnout and np.isnan(previous.turnout).all():
        voters = frame.count * frame.traits[past_traits.turnout].codes
        previous = replace(previous, turnout=np.bincount(frame.area.codes, voters) / frame.adults)
    if read := [*previous.share_columns, *filter(None, [previous.turnout_column])]:
        warnings.append(notice("previous_read_from_areas", columns=read))
    days_left = max(((election.date or inputs.as_of) - inputs.as_of).days, 0)
    return SurveyData(
        frame=frame,
        survey=survey,
        turnout_sample=None if np.isnan(turnout_sample.turnout).all() else turnout_sample,
        predictors=predictors,
        placement=placement,
        contested=contested,
        previous=previous,
        past_traits=past_traits,
        unnamed=_find_unnamed(placement, survey, warnings),
        weeks_ahead=days_left / 7 if survey.period.ahead is None else survey.period.ahead + 0.5,
        settings=settings,
        warnings=tuple(warnings),
    )


def _without_impossible_votes(survey: Survey, contested: np.ndarray, warnings: list[Notice]) -> Survey:
    impossible = (survey.area != MISSING) & (survey.vote != MISSING) & ~contested[survey.area, survey.vote]
    if not impossible.any():
        return survey
    rows = Coded(survey.choices, survey.vote[impossible]).rows_by_level()
    named = quotable({choice: count for choice, count in rows.items() if count})
    if (impossible | (survey.vote == MISSING)).all():
        raise InvalidInput(
            "survey.vote", f"No party stands where it is named: {quote_labels(named)}. Check `stands_in`."
        )
    warnings.append(notice("votes_where_not_standing", labels=named))
    return replace(survey, vote=np.where(impossible, MISSING, survey.vote))


def _find_unnamed(placement: Placement, survey: Survey, warnings: list[Notice]) -> dict[str, np.ndarray]:
    """Without `other` answers to hold them they were most likely not offered, which is not zero."""
    roster, known = placement.race.roster, PartyNames(placement.race.election, survey.choices)
    names = [party for party in roster.parties if not roster.is_sum(party) and known.choice(party) is None]
    if not names or known.rest is not None:
        return {}
    previous = placement.previous((*names, *survey.choices, OTHERS)).shares[:, : len(names)]
    known_areas = np.maximum((~np.isnan(previous)).sum(axis=0), 1)
    usual = np.nansum(previous, axis=0) / known_areas
    unseen = min(1 / (survey.vote != MISSING).sum(), MOST_FOR_A_NEW_PARTY / len(names))
    shares = np.where(np.isnan(previous), np.where(usual > 0, usual, unseen), previous)
    shares *= placement.contested((*names, *survey.choices))[:, : len(names)]
    kept = np.sort(np.argsort(-shares.sum(axis=0), kind="stable")[:MOST_UNNAMED])
    unnamed = {names[party]: shares[:, party] for party in kept}
    warnings.append(notice("parties_unnamed", parties=list(unnamed)))
    return unnamed

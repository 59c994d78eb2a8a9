"""The three jobs, from their snapshots to their documents."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import Field

from seatcast.engine.arrays.crew import Progress, no_progress
from seatcast.engine.declared.election import Election
from seatcast.engine.declared.options import Shorthand
from seatcast.engine.geography.spatial.models import Concentration
from seatcast.engine.research import sweep
from seatcast.engine.research.fits.fit import Fit, ModelComparison, compare_models, fit_model
from seatcast.engine.research.fits.observed import observe
from seatcast.engine.research.fits.options import FitOptions, Fitting
from seatcast.engine.resolved.stages import Inputs
from seatcast.platform import parquet
from seatcast.platform.jobs.kinds import Outcome, Task
from seatcast.platform.validation import to_json, validate
from seatcast.wording import worded


@dataclass(frozen=True, kw_only=True)
class SweepRequest(sweep.SweepOptions):
    geography: Annotated[sweep.AnySpatial, Field(discriminator="type"), Shorthand("type")] = field(
        default_factory=Concentration
    )
    """The model, with the parameters that stay as they are, or a fit."""

    def inputs(
        self, election: Election, tables: Mapping[str, Any], progress: Progress = no_progress
    ) -> Inputs:
        # The shares are given, so the date changes nothing.
        return Inputs(
            election=election, as_of=datetime.date.max, seed=self.seed, tables=tables, progress=progress
        )


@dataclass(frozen=True, kw_only=True)
class Stored:
    id: str
    election: str


@dataclass(frozen=True, kw_only=True)
class StoredFit(Fit, Stored):
    pass


@dataclass(frozen=True, kw_only=True)
class StoredComparison(ModelComparison, Stored):
    pass


@dataclass(frozen=True, kw_only=True)
class StoredSweep(sweep.Sweep, Stored):
    pass


def compute_fit(task: Task, progress: Progress) -> Outcome:
    """The notes are the fit's sample, as a stored table."""
    import pandas as pd

    fitted = fit_model(
        observe(_election(task)), validate(FitOptions, task.request["options"]), progress, task.crew
    )
    return Outcome(_document(task, worded(fitted.report)), notes=parquet.encode(pd.DataFrame(fitted.sample)))


def compute_comparison(task: Task, progress: Progress) -> Outcome:
    options = validate(Fitting, task.request["options"])
    comparison = compare_models(observe(_election(task)), options, progress, task.crew)
    models = [vars(model) | {"fit": worded(model.fit)} for model in comparison.models]
    return Outcome(_document(task, vars(comparison) | {"models": models}))


def compute_sweep(task: Task, progress: Progress) -> Outcome:
    request: SweepRequest = validate(SweepRequest, task.request["options"])
    swept = sweep.sweep(request.inputs(_election(task), task.tables(), progress), request)
    return Outcome(_document(task, worded(swept)))


def _election(task: Task) -> Election:
    return validate(Election, task.request["election"])


def _document(task: Task, result: dict[str, Any]) -> bytes:
    return to_json({"id": task.id, "election": task.request["election_id"], **result})

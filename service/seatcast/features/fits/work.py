"""Ordering fits, comparisons and sweeps. Each is checked first, so that a bad request stores nothing."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy.orm import Session

from seatcast.engine.declared.election import Election
from seatcast.engine.geography.spatial.parameters import SAMPLE_SIZE
from seatcast.engine.research.fits.fit import check_fit, each_model
from seatcast.engine.research.fits.observed import observe
from seatcast.engine.research.fits.options import FitOptions, Fitting
from seatcast.engine.research.sweep import check_sweep
from seatcast.features.elections import store as elections
from seatcast.features.fits.compute import SweepRequest, compute_comparison, compute_fit, compute_sweep
from seatcast.features.tables import store as tables
from seatcast.platform import parquet
from seatcast.platform.jobs.kinds import JobKind, Outcome
from seatcast.platform.jobs.rows import JobRow
from seatcast.platform.jobs.store import Order
from seatcast.platform.validation import dump


def _keep_sample(db: Session, job: JobRow, outcome: Outcome) -> None:
    tables.keep_with_result(db, job, "fit", outcome.notes, SAMPLE_SIZE)


FIT = JobKind("fit", "/v1/fits", compute_fit, _keep_sample)
COMPARISON = JobKind("comparison", "/v1/comparisons", compute_comparison)
SWEEP = JobKind("sweep", "/v1/sweeps", compute_sweep, load_tables=tables.load)


def order_fit(db: Session, id: str, options: FitOptions) -> Order:
    election = elections.definition(elections.lock(db, id))
    check_fit(observe(election), options)
    return _order(FIT, id, election, options)


def order_comparison(db: Session, id: str, options: Fitting) -> Order:
    election = elections.definition(elections.lock(db, id))
    observed = observe(election)
    for model in each_model(options):
        check_fit(observed, model)
    return _order(COMPARISON, id, election, options)


def order_sweep(db: Session, id: str, request: SweepRequest) -> Order:
    election, fit_id = elections.definition(elections.lock(db, id)), request.geography.fit_id
    versions = {"fit": tables.of_result(db, "fit", fit_id, "geography.fit")} if fit_id else {}
    check_sweep(request.inputs(election, parquet.decode_all(tables.load(db, versions))), request)
    return _order(SWEEP, id, election, request, versions)


def _order(
    kind: JobKind, id: str, election: Election, options: Any, versions: Mapping[str, str] | None = None
) -> Order:
    return Order(
        kind, {"election_id": id, "election": dump(election), "options": dump(options)}, id, versions
    )

"""Ordering a forecast, and filing it when it is made."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import orjson
from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from seatcast.engine.declared.polls import Poll
from seatcast.engine.opinion.survey.model import SurveyModel
from seatcast.engine.opinion.trend.model import Trend
from seatcast.engine.resolved.evidence import embargo_ends, screen_polls
from seatcast.engine.resolved.results import read_results
from seatcast.engine.run.forecast import is_long
from seatcast.features.doubts import store as doubts
from seatcast.features.doubts.results import set_apart
from seatcast.features.elections import store as elections
from seatcast.features.elections.rows import ElectionRow
from seatcast.features.estimates import store as estimates
from seatcast.features.forecasts import pruning, snapshots
from seatcast.features.forecasts.compute import compute
from seatcast.features.forecasts.embargoes import hold_back, hold_back_estimates
from seatcast.features.forecasts.formats import FORMAT
from seatcast.features.forecasts.record import stored_record
from seatcast.features.forecasts.request import ForecastRequest, Snapshot, take_snapshot
from seatcast.features.forecasts.rows import ForecastRow
from seatcast.features.forecasts.timing import is_before_results, screen_results
from seatcast.features.polls import store as polls
from seatcast.features.tables import store as tables
from seatcast.features.tables.rows import TableRow
from seatcast.platform import parquet
from seatcast.platform.jobs import store as jobs
from seatcast.platform.jobs.kinds import Chore, JobKind, Outcome
from seatcast.platform.jobs.rows import JobRow
from seatcast.platform.jobs.store import Order
from seatcast.platform.validation import dump, to_json


@dataclass(frozen=True)
class Draft:
    """A forecast that has been checked, and may yet be found to repeat the last."""

    snapshot: Snapshot
    election_id: str | None
    versions: dict[str, str]
    what_if: bool
    dated: bool = False
    """Whether its `as_of` was asked for."""
    stored: Mapping[str, bytes] = field(default_factory=dict)
    results: Any = None
    """The table, as far as the forecast may see it."""
    sound: Any = None
    """The table with doubted reports replaced, to be kept for the forecast in place of the stored one."""
    held: Sequence[str] = ()
    """`polls` or `results`, where the forecast would have used some that are held in doubt."""

    def digest(self) -> str:
        """Equal for drafts that give the same forecast, however often and in whatever order results were sent."""
        reports = read_results(self.snapshot.election, self.results)
        counts = sorted(
            repr((place, sorted(report.votes.items()), replace(report, votes={})))
            for place, report in (*reports.districts.items(), *reports.constituencies.items())
        )
        others = {name: _digest(table) for name, table in self.stored.items() if name != "results"}
        return _digest(to_json([dump(self.snapshot), counts, others, self.held]))

    def order(self, db: Session, passing: bool = False) -> Order:
        """A `passing` forecast is one of a night's many, whose draws need not all be kept."""
        versions = dict(self.versions)
        if self.sound is not None and self.election_id:
            encoded = parquet.encode(self.sound)
            versions["results"] = tables.keep_apart(db, self.election_id, "results", encoded, len(self.sound))
        tables.keep(db, versions)
        snapshot = self.snapshot
        job = {
            "format": FORMAT,
            "snapshot": dump(snapshot),
            "election_id": self.election_id,
            "what_if": self.what_if,
            "dated": self.dated,
            "passing": passing,
            "held": self.held,
        }
        long = is_long(snapshot.election, snapshot.model, snapshot.geography, snapshot.draws)
        return Order(FORECAST, job, self.election_id, versions, long)


def draft_forecast(db: Session, request: ForecastRequest) -> Draft:
    row, versions, evidence = None, {}, request.polls or ()
    unused: tuple[Poll, ...] = ()
    if isinstance(request.election, str):
        row = elections.lock(db, request.election)
        election = elections.definition(row)
        versions, (model, _) = (
            tables.versions(db, row, request.table_names(election)),
            request.stages(election),
        )
        request = replace(request, rehearsal=True) if row.rehearsal_of else request
        if request.polls is None and model.uses_polls:
            evidence, unused = polls.load(db, row.id), polls.held(db, row.id)
        if request.record is None and isinstance(model, (Trend, SurveyModel) if evidence else Trend):
            request = replace(request, record=stored_record(db, election) or None)
    else:
        election = request.election
    if request.tables is not None:
        versions = tables.chosen(db, request.tables, request.table_names(election))
    if fit_id := getattr(request.geography, "fit_id", None):
        versions["fit"] = tables.of_result(db, "fit", fit_id, "geography.fit")
    uploaded = parquet.decode_all(stored := tables.load(db, versions))
    sound = doubted = None
    as_stored = request.tables is None
    if row and as_stored and "results" in versions and (doubts_on := doubts.of(db, row, "result")):
        sound, doubted = set_apart(election, uploaded.pop("results"), doubts_on)
        if sound is None:
            del versions["results"]
        else:
            uploaded["results"] = sound
    outside = tuple(estimates.load(db, row.id).values()) if row else ()
    snapshot = take_snapshot(request, election, evidence, uploaded, outside)
    if "results" in versions and not snapshot.rehearsal:
        # In format 1, results that came before election day were stored with no time.
        undated = uploaded["results"]["reported_at"].isna().any()
        if undated and is_before_results(election, db.get_one(TableRow, versions["results"]).created_at):
            del versions["results"], uploaded["results"]
            sound = None
    inputs = snapshot.check(uploaded)
    made_up = snapshot.rehearsal and not (row and row.rehearsal_of)
    own_evidence = request.polls is not None or request.estimates is not None or not as_stored
    what_if = row is None or own_evidence or snapshot.model.is_what_if or made_up
    dated = request.as_of is not None
    results, held = inputs.tables.get("results"), _held(snapshot, unused, doubted)
    return Draft(snapshot, row.id if row else None, versions, what_if, dated, stored, results, sound, held)


def _held(snapshot: Snapshot, unused: Sequence[Poll], doubted: Any) -> list[str]:
    election, as_of = snapshot.election, snapshot.as_of
    # A warning can become public, and must not show that a poll under embargo is a surprise.
    released = screen_polls(election, [one for one in unused if not embargo_ends(election, [one])], as_of)
    results = doubted is not None and len(screen_results(election, doubted, as_of, snapshot.rehearsal)[0])
    return ["polls"] * bool(released.polls) + ["results"] * bool(results)


def inputs_of(db: Session, forecast: ForecastRow) -> Any:
    """The snapshot and the versions of its tables, as parsed JSON. A `fit` is named by its geography."""
    versions = {name: id for name, id in jobs.find(db, forecast.id).tables.items() if name != "fit"}
    return snapshots.as_request(db, forecast.snapshot_id) | ({"tables": versions} if versions else {})


def draft_rerun(db: Session, forecast: ForecastRow) -> Draft:
    """The same inputs and the same versions of the tables, as a what-if."""
    job, snapshot = jobs.find(db, forecast.id), snapshots.read(db, forecast.snapshot_id)
    tables.load(db, job.tables)
    held = orjson.loads(job.request).get("held", ())
    return Draft(snapshot, forecast.election_id, job.tables, True, held=held)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def file_forecast(db: Session, job: JobRow, outcome: Outcome) -> None:
    listing, has_results = outcome.notes
    request = orjson.loads(job.request)
    snapshot = request.pop("snapshot")
    job.request = to_json(request)
    election = elections.lock(db, job.election_id) if job.election_id else None
    of_election = ForecastRow.election_id == job.election_id
    later = exists().where(of_election, ForecastRow.published, ForecastRow.as_of > listing.as_of)
    passing = request.get("passing") and has_results and not pruning.needs_milestone(db, job)
    db.add(
        ForecastRow(
            id=job.id,
            election_id=job.election_id,
            requested_at=job.created_at,
            what_if=request["what_if"],
            published=snapshot["publish"] and not request["what_if"],
            backdated=request["dated"] and bool(db.scalar(select(later))),
            snapshot_id=snapshots.keep(db, snapshot, request["format"]),
            draws_kept="for now" if passing else "all",
            **vars(listing),
        )
    )
    if election:
        _heed_new_embargoes(db, election, job.id)


def _heed_new_embargoes(db: Session, election: ElectionRow, forecast_id: str) -> None:
    declared, made = elections.definition(election), ForecastRow.id == forecast_id
    hold_back(db, declared, polls.under_embargo(db, election).values(), made)
    hold_back_estimates(db, declared, estimates.load(db, election.id).values(), made)


FORECAST = JobKind("forecast", "/v1/forecasts", compute, file_forecast, tables.load)
PRUNE_PASSING = Chore("prune passing draws", lambda storage, *_: pruning.prune_passing(storage), 2)

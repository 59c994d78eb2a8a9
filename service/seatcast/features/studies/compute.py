from dataclasses import dataclass

from seatcast.engine.arrays.crew import Progress
from seatcast.engine.declared.election import Election
from seatcast.engine.research.study import Study, StudyOptions, run_study
from seatcast.features.forecasts.request import IdOrElection
from seatcast.platform.jobs.kinds import Outcome, Task
from seatcast.platform.validation import to_json, validate


@dataclass(frozen=True, kw_only=True)
class StudyRequest(StudyOptions):
    election: IdOrElection
    """Its districts' `votes` and `blank` are the known result."""


@dataclass(frozen=True, kw_only=True)
class StudyDocument(Study):
    id: str
    random_samples: int
    draws: int
    seed: int


def compute(task: Task, progress: Progress) -> Outcome:
    request: StudyRequest = validate(StudyRequest, task.request)
    assert isinstance(request.election, Election)
    study = run_study(request.election, request, progress)
    return Outcome(
        to_json(
            StudyDocument(
                id=task.id,
                random_samples=request.random_samples,
                draws=request.draws,
                seed=request.seed,
                **vars(study),
            )
        )
    )

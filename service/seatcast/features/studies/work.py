from dataclasses import replace

from sqlalchemy.orm import Session

from seatcast.engine.research.study import check_study
from seatcast.features.elections import store as elections
from seatcast.features.studies.compute import StudyRequest, compute
from seatcast.platform.jobs.kinds import JobKind
from seatcast.platform.jobs.store import Order
from seatcast.platform.validation import dump

STUDY = JobKind("study", "/v1/studies", compute)


def order_study(db: Session, request: StudyRequest) -> Order:
    election = request.election
    if isinstance(election, str):
        election = elections.definition(elections.find(db, election))
    check_study(election, request)
    return Order(STUDY, dump(replace(request, election=election)))

from dataclasses import replace

from sqlalchemy.orm import Session

from seatcast.elections import store as elections
from seatcast.engine.study import check_study
from seatcast.jobs.kinds import JobKind
from seatcast.jobs.store import Order
from seatcast.studies.compute import StudyRequest, compute
from seatcast.validation import dump

STUDY = JobKind("study", "/v1/studies", compute)


def order_study(db: Session, request: StudyRequest) -> Order:
    election = request.election
    if isinstance(election, str):
        election = elections.definition(elections.find(db, election))
    check_study(election, request)
    return Order(STUDY, dump(replace(request, election=election)))

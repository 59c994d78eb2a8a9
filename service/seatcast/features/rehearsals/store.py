from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from seatcast.features.elections.rows import ElectionRow
from seatcast.features.forecasts import snapshots
from seatcast.features.forecasts.rows import ForecastRow
from seatcast.platform.jobs.rows import JobRow


def discard(db: Session, id: str) -> bool:
    """Delete an election's rehearsal, and all that was made from it. False if there is none."""
    if (copy_id := db.scalar(select(ElectionRow.id).filter_by(rehearsal_of=id))) is None:
        return False
    # Jobs first, which is the order in which a worker locks them.
    snapshot_ids = set(db.scalars(select(ForecastRow.snapshot_id).filter_by(election_id=copy_id)))
    db.execute(delete(JobRow).filter_by(election_id=copy_id))
    db.execute(delete(ElectionRow).filter_by(id=copy_id))
    for snapshot_id in snapshot_ids:
        snapshots.release(db, snapshot_id)
    return True

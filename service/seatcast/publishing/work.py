from seatcast.jobs.kinds import Chore
from seatcast.publishing.refresh import refresh_stale

REFRESH = Chore(
    "refresh", lambda storage, queue, settings: refresh_stale(storage, queue, settings.max_queued_jobs), 0.5
)

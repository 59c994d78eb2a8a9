from seatcast.features.publishing.refresh import refresh_stale
from seatcast.platform.jobs.kinds import Chore

REFRESH = Chore(
    "refresh", lambda storage, queue, settings: refresh_stale(storage, queue, settings.max_queued_jobs), 0.5
)

from seatcast.features.doubts.settling import settle_due
from seatcast.platform.jobs.kinds import Chore

SETTLE = Chore("settle doubts", lambda storage, *_: settle_due(storage), 2)

from seatcast.jobs.kinds import JobKind
from seatcast.jobs.parcels import compute_shard

SHARD = JobKind("shard", "/v1/jobs", compute_shard)

from seatcast.platform.jobs.kinds import Chore, JobKind
from seatcast.platform.jobs.parcels import compute_shard
from seatcast.platform.jobs.pruning import prune_jobs

SHARD = JobKind("shard", "/v1/jobs", compute_shard)
PRUNE_JOBS = Chore("prune jobs", prune_jobs, 60)

from seatcast.jobs.kinds import Chore, JobKind
from seatcast.jobs.parcels import compute_shard
from seatcast.jobs.pruning import prune_jobs

SHARD = JobKind("shard", "/v1/jobs", compute_shard)
PRUNE_JOBS = Chore("prune jobs", prune_jobs, 60)

"""The study of sample sizes on Brazil's Chamber of Deputies in 2010, state by state."""

import tempfile

from tests.official import official
from tests.running import Service


def main():
    election = official("brazil-2010", candidates=False).request
    parties = sorted({name for district in election["districts"] for name in district["votes"]})
    request = {"election": election | {"parties": parties}, "sample_sizes": [1000]}
    with tempfile.TemporaryDirectory() as folder, Service(folder) as service:
        study = service.api.run("/v1/studies", request)
    print("| State | Seats | Lists | Perfect: rate | right | Random: rate | right |\n" + "|---" * 7 + "|")
    for district in sorted(study["districts"], key=lambda one: (-one["seats"], one["id"])):
        [point] = district["curve"]
        scores = [*point["perfect"].values(), *(score["mean"] for score in point["random"].values())]
        cells = [district["id"], district["seats"], district["lists"], *(f"{score:.2f}" for score in scores)]
        print("|", " | ".join(map(str, cells)), "|")


if __name__ == "__main__":
    main()

from sqlalchemy.orm import Session

from seatcast.features.assets import store as assets
from seatcast.features.elections.rows import ElectionRow
from seatcast.features.maps.outlines import Map
from seatcast.platform.validation import adapter, to_json
from seatcast.platform.web.responses import JSON

ASSET = "map"


def save(db: Session, election: ElectionRow, map: Map) -> None:
    assets.put(db, election, ASSET, JSON, to_json(map))


def load(db: Session, election_id: str) -> Map:
    return adapter(Map).validate_json(assets.find(db, election_id, ASSET).content)

from fastapi import APIRouter

from seatcast.features.uploads import district_fields, districts, mappings, polls, tables

router = APIRouter()
for _part in (polls, districts, district_fields, tables, mappings):
    router.include_router(_part.router)

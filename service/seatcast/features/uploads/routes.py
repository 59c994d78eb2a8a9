from fastapi import APIRouter

from seatcast.features.uploads import districts, mappings, polls, tables

router = APIRouter()
for _part in (polls, districts, tables, mappings):
    router.include_router(_part.router)

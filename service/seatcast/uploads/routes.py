from fastapi import APIRouter

from seatcast.uploads import districts, polls, tables

router = APIRouter()
for _part in (polls, districts, tables):
    router.include_router(_part.router)

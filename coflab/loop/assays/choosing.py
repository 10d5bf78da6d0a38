from coflab.loop.desk import Desk
from coflab.loop.listing import scale
from coflab.loop.results.assays import Assays


def propose_assays(desk: Desk) -> Assays:
    return Assays([], True, scale(desk.pool), [])

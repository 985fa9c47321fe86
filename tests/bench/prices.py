"""The buyer's sum: the CPU that an encode route takes against the traffic that it saves."""

from typing import NamedTuple

from tables import print_table

FRAMES_PER_SECOND = 1000 * 60
MONTH_SECONDS = 730 * 3600
# Cores are bought for the peak, with room to spare.
BUSY = 0.5


class Cost(NamedTuple):
    """Of one frame."""

    stream: str
    cpu_us: float
    plain_bytes: float
    link_bytes: float


def show(costs: list[Cost], core_price: float, traffic_price: float) -> None:
    byte_price = FRAMES_PER_SECOND * MONTH_SECONDS / 1e9 * traffic_price
    rows = []
    for cost in costs:
        cores = FRAMES_PER_SECOND * cost.cpu_us / 1e6 / BUSY
        saved_bytes = cost.plain_bytes - cost.link_bytes
        rows.append([cost.stream, f"{cores:.1f}", *(f"{figure:,.0f}" for figure in (
            cores * core_price, saved_bytes, saved_bytes * byte_price,
            cores * core_price / byte_price))])
    print_table(f"A month of 1,000 players, at {core_price:g} a core and {traffic_price:g} a GB",
                ["stream", "cores", "their price", "bytes saved per frame", "their price",
                 "bytes per frame that pay for the cores"], rows)

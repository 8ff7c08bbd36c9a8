"""The cell list of the anchors, from which neighbor lists are rebuilt."""

import numpy as np

from quasi2d.core.arrays import AnyArray
from quasi2d.runtime.jit import compile_inline
from quasi2d.simulate.engines.cpu.kernels.records import CellList, Index, Record
from quasi2d.simulate.engines.cpu.kernels.simd import (
    GROUP_SIZE,
    LANE_COUNT,
    compute_mask_below,
    find_lowest_bit,
    load_group,
    prefetch_element,
    store_set_bits,
)
from quasi2d.simulate.engines.physics.domain import Domain, wrap_displacement

FULL_GROUP = 2**GROUP_SIZE - 1


@compile_inline
def _locate_on_axis(position: float, length: float, cell_count: int) -> int:
    """Return the cell index of `position` along one axis."""
    return min(max(int((position / length + 0.5) * cell_count), 0), cell_count - 1)


@compile_inline
def locate_cell(domain: Domain, anchor: Record) -> tuple[int, int]:
    """Return the column and the row of the cell that contains `anchor`."""
    return (
        _locate_on_axis(np.float64(anchor.x), domain.lx, domain.column_count),
        _locate_on_axis(np.float64(anchor.y), domain.ly, domain.row_count),
    )


@compile_inline
def _shift_cell(cell: int, shift: int, cell_count: int) -> int:
    """Return (`cell` + `shift`) modulo `cell_count`, for a shift of at most 1."""
    cell += shift
    return cell + cell_count * ((cell < 0) - (cell >= cell_count))


@compile_inline
def _compute_range_mask(
    cells: CellList, domain: Domain, x: float, y: float, slot: int, may_wrap: bool
) -> int:
    """Return a bit mask of the anchors in range of (x, y), in the group that starts at `slot`."""
    dx = load_group(cells.coordinates, 2 * slot) - x
    dy = load_group(cells.coordinates, 2 * slot + GROUP_SIZE) - y
    if may_wrap:
        dx = wrap_displacement(dx, domain.lx, domain.inverse_period_x)
        dy = wrap_displacement(dy, domain.ly, domain.inverse_period_y)
    mask = compute_mask_below(dx * dx + dy * dy, domain.list_range * domain.list_range)
    return int(mask & cells.occupancy[np.uint64(slot // GROUP_SIZE)])


@compile_inline
def find_slots_in_range(
    cells: CellList, domain: Domain, anchor: Record, column: int, row: int, slots: AnyArray
) -> int:
    """Store the slots of the anchors in range of `anchor` in `slots`, and return their count."""
    x, y, count = np.float64(anchor.x), np.float64(anchor.y), 0
    may_wrap = not (0 < column < domain.column_count - 1 and 0 < row < domain.row_count - 1)
    for offset in range(0, cells.cell_capacity, LANE_COUNT):
        for shift_y in range(-1, min(domain.row_count, 3) - 1):
            first_cell = _shift_cell(row, shift_y, domain.row_count) * domain.column_count
            for shift_x in range(-1, min(domain.column_count, 3) - 1):
                cell = first_cell + _shift_cell(column, shift_x, domain.column_count)
                slot = cell * cells.cell_capacity + offset
                prefetch_element(cells.sphere, slot)
                mask = _compute_range_mask(cells, domain, x, y, slot, may_wrap)
                count += store_set_bits(mask, slot, slots, count)
                slot += GROUP_SIZE
                if cells.occupancy[np.uint64(slot // GROUP_SIZE)]:  # Rare in a thin layer.
                    mask = _compute_range_mask(cells, domain, x, y, slot, may_wrap)
                    count += store_set_bits(mask, slot, slots, count)
    return count


@compile_inline
def insert_anchor(cells: CellList, anchor: Record, sphere: Index, cell: int) -> bool:
    """Store `anchor` in the first free slot of `cell`. Return False if the cell is full."""
    group_count = cells.cell_capacity // GROUP_SIZE
    for group in range(cell * group_count, (cell + 1) * group_count):
        occupancy = np.int64(cells.occupancy[np.uint64(group)])
        if occupancy != FULL_GROUP:
            lane = find_lowest_bit(~occupancy)
            cells.occupancy[np.uint64(group)] = occupancy | 1 << lane
            cells.coordinates[np.uint64(2 * group * GROUP_SIZE + lane)] = anchor.x
            cells.coordinates[np.uint64((2 * group + 1) * GROUP_SIZE + lane)] = anchor.y
            anchor.cell_slot = group * GROUP_SIZE + lane
            cells.sphere[anchor.cell_slot] = sphere
            return True
    return False


@compile_inline
def remove_anchor(cells: CellList, anchor: Record) -> None:
    """Free the slot of `anchor`."""
    slot = np.int64(anchor.cell_slot)
    cells.occupancy[np.uint64(slot // GROUP_SIZE)] &= ~(1 << slot % GROUP_SIZE)

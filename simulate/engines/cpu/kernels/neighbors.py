"""In-plane neighbor lists. A sphere rebuilds its list when it reaches the boundary of its skin.

The lists depend only on the anchors, and their order affects no result.
"""

import numpy as np

from quasi2d.runtime.jit import compile_inline, compile_kernel
from quasi2d.simulate.engines.cpu.kernels.cells import (
    find_slots_in_range,
    insert_anchor,
    locate_cell,
    remove_anchor,
)
from quasi2d.simulate.engines.cpu.kernels.records import Index, NeighborLists
from quasi2d.simulate.engines.cpu.kernels.simd import (
    LANE_COUNT,
    compute_mask_equal,
    find_lowest_bit,
    prefetch_element,
)
from quasi2d.simulate.engines.physics.domain import Domain, wrap_position


@compile_inline
def get_slot(lists: NeighborLists, sphere: Index, index: int) -> Index:
    """Return the position in `lists.neighbors` of entry `index` of the list of `sphere`.

    The first blocks of all lists are contiguous, for cache locality.
    """
    block = index // LANE_COUNT * len(lists.anchors) + sphere
    return np.uint64(block * LANE_COUNT + index % LANE_COUNT)


@compile_inline
def prefetch_list(lists: NeighborLists, sphere: Index) -> None:
    """Start loading the anchor of `sphere` and the first block of its list into the cache."""
    prefetch_element(lists.anchors, sphere)
    prefetch_element(lists.neighbors, sphere * LANE_COUNT)


@compile_inline
def _append_neighbor(lists: NeighborLists, sphere: Index, neighbor: Index) -> bool:
    """Append `neighbor` to the list of `sphere`. Return False if the list is full."""
    anchor = lists.anchors[sphere]
    slot = get_slot(lists, sphere, anchor.neighbor_count)
    if slot >= np.uint64(len(lists.neighbors)):
        return False
    lists.neighbors[slot] = neighbor
    anchor.neighbor_count += 1
    return True


@compile_inline
def _remove_neighbor(lists: NeighborLists, sphere: Index, neighbor: Index) -> None:
    """Replace `neighbor` in the list of `sphere` with the last entry."""
    anchor = lists.anchors[sphere]
    anchor.neighbor_count -= 1
    slot = get_slot(lists, sphere, 0)
    while compute_mask_equal(lists.neighbors, slot, neighbor) == 0:
        slot += np.uint64(len(lists.anchors) * LANE_COUNT)
    slot += np.uint64(find_lowest_bit(compute_mask_equal(lists.neighbors, slot, neighbor)))
    last_slot = get_slot(lists, sphere, anchor.neighbor_count)
    lists.neighbors[slot] = lists.neighbors[last_slot]
    lists.neighbors[last_slot] = len(lists.anchors)


@compile_inline
def _mark_spheres_in_range(lists: NeighborLists, in_range_count: int) -> None:
    """Replace the cell slots in `lists.in_range` with their spheres, and mark these."""
    for index in range(in_range_count):
        neighbor = lists.in_range[index] = lists.cells.sphere[lists.in_range[index]]
        lists.is_marked[neighbor] = True
        prefetch_list(lists, neighbor)


@compile_inline
def _remove_stale_neighbors(lists: NeighborLists, sphere: Index) -> None:
    """Remove the unmarked neighbors of `sphere`. On return, `is_marked` flags only new ones."""
    anchor, sentinel_index = lists.anchors[sphere], len(lists.anchors)
    kept_count = removed_count = 0
    for index in range(anchor.neighbor_count):
        neighbor = lists.neighbors[get_slot(lists, sphere, index)]
        is_kept, lists.is_marked[neighbor] = lists.is_marked[neighbor], False
        lists.neighbors[get_slot(lists, sphere, index)] = sentinel_index
        lists.neighbors[get_slot(lists, sphere, kept_count)] = (
            neighbor if is_kept else sentinel_index
        )
        lists.changed[np.uint64(removed_count)] = neighbor
        kept_count += is_kept
        removed_count += not is_kept
    anchor.neighbor_count = kept_count
    for index in range(removed_count):
        _remove_neighbor(lists, lists.changed[index], sphere)


@compile_inline
def _add_new_neighbors(lists: NeighborLists, sphere: Index, in_range_count: int) -> bool:
    """Add `sphere` and the marked spheres to each other's lists. Return False if one is full."""
    added_count = 0
    for index in range(in_range_count):
        neighbor = lists.changed[np.uint64(added_count)] = lists.in_range[index]
        added_count += lists.is_marked[neighbor]
        lists.is_marked[neighbor] = False
    for index in range(added_count):
        neighbor = lists.changed[index]
        if not (
            _append_neighbor(lists, sphere, neighbor) and _append_neighbor(lists, neighbor, sphere)
        ):
            return False
    return True


@compile_inline
def _rebuild_neighbor_list(lists: NeighborLists, domain: Domain, sphere: Index) -> bool:
    """Insert `sphere` into its cell and update the lists. Return False if either is full."""
    anchor = lists.anchors[sphere]
    column, row = locate_cell(domain, anchor)
    in_range_count = find_slots_in_range(lists.cells, domain, anchor, column, row, lists.in_range)
    _mark_spheres_in_range(lists, in_range_count)
    _remove_stale_neighbors(lists, sphere)
    is_inserted = insert_anchor(lists.cells, anchor, sphere, row * domain.column_count + column)
    return is_inserted and _add_new_neighbors(lists, sphere, in_range_count)


@compile_inline
def move_anchor(lists: NeighborLists, domain: Domain, sphere: int, x: float, y: float) -> bool:
    """Anchor `sphere` at (x, y). Return False on overflow, after which all lists are invalid."""
    anchor = lists.anchors[sphere]
    for lane in range(LANE_COUNT):
        prefetch_list(lists, lists.neighbors[get_slot(lists, sphere, lane)])
    remove_anchor(lists.cells, anchor)
    anchor.x, _ = wrap_position(x, domain.lx, domain.inverse_period_x)
    anchor.y, _ = wrap_position(y, domain.ly, domain.inverse_period_y)
    return _rebuild_neighbor_list(lists, domain, sphere)


@compile_kernel
def fill_neighbor_lists(lists: NeighborLists, domain: Domain) -> bool:
    """Fill empty lists from the anchors. Return False if their capacity is too small."""
    sphere = 0
    while sphere < len(lists.anchors) and _rebuild_neighbor_list(lists, domain, np.uint32(sphere)):
        sphere += 1
    return sphere == len(lists.anchors)

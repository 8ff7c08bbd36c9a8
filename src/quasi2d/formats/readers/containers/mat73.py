"""Loading of MATLAB 7.3 files, which are HDF5, into the form that `load_mat5` returns."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyfive

from quasi2d.formats.readers.containers.hdf5 import (
    MAX_DEPTH,
    Hdf5Node,
    get_links,
    load_dataset,
    open_hdf5,
)


def load_mat73(hdf5_path: Path, original_path: Path) -> dict[str, Any]:
    """Return the variables of the file at `hdf5_path`, which has no user block."""
    with open_hdf5(hdf5_path) as root:
        loader = _Loader(root, original_path)
        return {key: loader.load(root[key], 0) for key in root if not key.startswith("#")}


class _Loader:
    """Converts structs to dicts, struct arrays to lists, and cell arrays to object arrays."""

    def __init__(self, root: Hdf5Node, path: Path) -> None:
        self.root, self.path = root, path
        self.values_by_address: dict[int, object] = {}

    @cached_property
    def references(self) -> tuple[Hdf5Node, dict[int, str]]:
        group = self.root["#refs#"]
        return group, {address: name for name, address in get_links(group).items()}

    def load(self, node: Hdf5Node, depth: int) -> object:
        """Return the value of `node`, or None if it is text, an object or sparse."""
        if depth > MAX_DEPTH:
            raise ValueError(f"variables are nested more than {MAX_DEPTH} deep")
        matlab_class = node.attrs.get("MATLAB_class", b"double")
        if isinstance(node, pyfive.Group):
            return None if "MATLAB_sparse" in node.attrs else self._load_struct(node, depth)
        if node.attrs.get("MATLAB_empty"):
            return np.empty((0, 0))
        if matlab_class == b"cell":
            cells = self._load_references(node, depth)
            if any(isinstance(cell, dict | list) for cell in cells):
                return cells
            return np.fromiter(cells, object, len(cells))
        if matlab_class in (b"double", b"single", b"logical") or bytes(matlab_class).lstrip(
            b"u"
        ).startswith(b"int"):
            return load_dataset(node, self.path).T.squeeze()  # HDF5 stores the axes reversed
        return None

    def _load_struct(self, group: Hdf5Node, depth: int) -> object:
        nodes = {key: group[key] for key in group}
        # The fields of a struct array are arrays of references, and have no class.
        if nodes and all(_is_reference_array(node) for node in nodes.values()):
            fields = [self._load_references(node, depth) for node in nodes.values()]
            return [dict(zip(nodes, values, strict=True)) for values in zip(*fields, strict=True)]
        return {key: self.load(node, depth + 1) for key, node in nodes.items()}

    def _load_references(self, dataset: Hdf5Node, depth: int) -> list[object]:
        references = load_dataset(dataset, self.path).ravel()
        if references.dtype == object:
            addresses = np.ravel([reference.address_of_reference for reference in references])
        else:  # pyfive returns raw bytes for the compact layout
            addresses = references.view("<u8")
        group, names = self.references
        for address in addresses.tolist():
            if address not in self.values_by_address:
                self.values_by_address[address] = self.load(group[names[address]], depth + 1)
        return [self.values_by_address[address] for address in addresses.tolist()]


def _is_reference_array(node: Hdf5Node) -> bool:
    return (
        not isinstance(node, pyfive.Group)
        and "MATLAB_class" not in node.attrs
        and node.dtype.kind in "OV"
    )

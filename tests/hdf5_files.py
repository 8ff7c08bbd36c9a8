"""A minimal HDF5 writer, because neither h5py nor PyTables has a build for this Python.

It writes superblock 2 and object headers 2 without checksums, which pyfive does not verify.
"""

import struct

import numpy as np

MATLAB_HEADER = (b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM").ljust(512, b"\0")


class Hdf5Writer:
    """Each method appends an object and returns its address."""

    def __init__(self, *, is_compact=False):
        self.content, self.is_compact = bytearray(48), is_compact

    def add_dataset(self, array, *, is_reference=False, **attributes):
        array = np.ascontiguousarray(array)
        datatype = struct.pack("<B3xI", 0x17, 8) if is_reference else _encode_datatype(array)
        layout = struct.pack("<BBH", 3, 0, array.nbytes % 2**16) + array.tobytes()
        if not self.is_compact:
            layout = struct.pack("<BBQQ", 3, 1, len(self.content), array.nbytes)
            self.content += array.tobytes()
        messages = [(1, _encode_shape(array)), (3, datatype), (5, b"\x03\x0a"), (8, layout)]
        return self._add_object(messages, attributes)

    def add_group(self, members, **attributes):
        links = [
            (6, bytes([1, 0, len(name)]) + name.encode() + struct.pack("<Q", address))
            for name, address in members.items()
        ]
        return self._add_object([(2, bytes(2) + b"\xff" * 16), *links], attributes)

    def finish(self, members):
        root = self.add_group(members)
        superblock = struct.pack("<4BQqQQI", 2, 8, 8, 0, 0, -1, len(self.content), root, 0)
        return b"\x89HDF\r\n\x1a\n" + superblock + self.content[48:]

    def _add_object(self, messages, attributes):
        for name, value in attributes.items():
            array = np.asarray(value)
            parts = name.encode() + b"\0", _encode_datatype(array), _encode_shape(array)
            header = struct.pack("<BB3HB", 3, 0, *map(len, parts), 0)
            messages.append((12, header + b"".join(parts) + array.tobytes()))
        body = b"".join(struct.pack("<BHB", kind, len(data), 0) + data for kind, data in messages)
        address = len(self.content)
        self.content += b"OHDR\x02\x02" + struct.pack("<I", len(body)) + body + bytes(4)
        return address


def _encode_shape(array):
    return struct.pack(f"<4B{array.ndim}Q", 2, array.ndim, 0, array.ndim > 0, *array.shape)


def _encode_datatype(array):
    if array.dtype.kind == "S":
        return struct.pack("<B3xI", 0x13, array.itemsize)
    if array.dtype.kind == "f":
        return struct.pack("<4BIHH4BI", 0x11, 0x20, 63, 0, 8, 0, 64, 52, 11, 0, 52, 1023)
    return struct.pack("<BB2xIHH", 0x10, 8, 8, 0, 64)


def build_pandas_file(frames_by_key, pandas_type=b"frame"):
    """Return pandas' fixed format, with a block per column."""
    writer, groups = Hdf5Writer(), {}
    for key, table in frames_by_key.items():
        index_name = (table.index.name or "N.").encode()
        members = {"axis1": writer.add_dataset(table.index.to_numpy(), name=index_name)}
        for block, name in enumerate(table):
            members[f"block{block}_items"] = writer.add_dataset(np.array([name.encode()]))
            members[f"block{block}_values"] = writer.add_dataset(table[[name]].to_numpy())
        groups[key] = writer.add_group(members, pandas_type=pandas_type, nblocks=table.shape[1])
    return writer.finish(groups)


def build_matlab_file(variables, *, is_compact=False):
    """Return version 7.3, with a list as a cell array and a dict as a struct."""
    writer, references = Hdf5Writer(is_compact=is_compact), {}

    def add_value(value):
        if isinstance(value, dict):
            fields = {name: add_value(field) for name, field in value.items()}
            return writer.add_group(fields, MATLAB_class=b"struct")
        if isinstance(value, list):
            addresses = [add_value(cell) for cell in value]
            references.update({f"r{address}": address for address in addresses})
            return writer.add_dataset([addresses], is_reference=True, MATLAB_class=b"cell")
        return writer.add_dataset(np.atleast_2d(value).T.astype(float), MATLAB_class=b"double")

    members = {name: add_value(value) for name, value in variables.items()}
    return MATLAB_HEADER + writer.finish(members | {"#refs#": writer.add_group(references)})

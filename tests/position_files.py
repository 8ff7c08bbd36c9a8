"""The content of files in every input format, built from one trajectory."""

import io

import numpy as np
import pandas as pd
from hdf5_files import Hdf5Writer, build_matlab_file, build_pandas_file
from scipy.io import savemat


def build_lattice(side=12, frame_count=4, noise=0.02):
    """Return a square lattice in [0, side)², shape (frames, side², 2)."""
    sites = np.mgrid[:side, :side].reshape(2, -1).T + 0.5
    return np.round(sites + np.random.default_rng(0).normal(0, noise, (frame_count, side**2, 2)), 4)


def build_table(stack):
    frame, particle = np.indices(stack.shape[:2]).reshape(2, -1)
    x, y = stack.reshape(-1, 2).T
    return pd.DataFrame({"frame": frame, "x": x, "y": y, "particle": particle})


def format_frames(stack, header, row):
    """Format `header` with each frame's index f, count n and time t, and `row` with i, x and y."""
    return "".join(
        header.format(f=f, n=len(frame), t=f * 2.5)
        + "".join(row.format(i=i, f=f, x=x, y=y) for i, (x, y) in enumerate(frame))
        for f, frame in enumerate(stack)
    )


def format_dump(stack, step="{f}00", bounds="0 12\n0 12\n0 1", columns="x y", row="{x} {y}"):
    header = (
        f"ITEM: TIMESTEP\n{step}\nITEM: NUMBER OF ATOMS\n{{n}}\nITEM: BOX BOUNDS pp pp pp\n"
        f"{bounds}\nITEM: ATOMS id {columns}\n"
    )
    return format_frames(stack, header, f"{{i}} {row}\n")


def build_npz(**variables):
    np.savez(file := io.BytesIO(), **variables)
    return file.getvalue()


def build_mat(**variables):
    savemat(file := io.BytesIO(), variables)
    return file.getvalue()


def build_structs(records):
    array = np.empty(len(records), [(name, object) for name in records[0]])
    array[:] = [tuple(record.values()) for record in records]
    return array


def build_cells(values):
    return np.fromiter(values, object)


def build_plain_hdf5(stack):
    writer = Hdf5Writer()
    return writer.finish({"run": writer.add_group({"positions": writer.add_dataset(stack)})})


def format_wide(stack, header):
    return header + "".join(
        f"{f / 10}," + ",".join(map(str, frame.ravel())) + "\n" for f, frame in enumerate(stack)
    )


def format_trackmate(stack, unit="pixel"):
    spot = '<Spot ID="{f}0{i}" FRAME="{f}" POSITION_X="{x}" POSITION_Y="{y}" VISIBILITY="1"/>\n'
    edges = [
        f'<Edge SPOT_SOURCE_ID="{f}0{i}" SPOT_TARGET_ID="{f + 1}0{i}"/>'
        for f, i in np.ndindex(len(stack) - 1, stack.shape[1])
    ]
    hidden = '<Spot ID="7777777" FRAME="0" POSITION_X="3" POSITION_Y="3" VISIBILITY="0"/>'
    return (
        f'<?xml version="1.0"?>\n<TrackMate><Model spatialunits="{unit}"><AllSpots>{hidden}'
        f"{format_frames(stack, '', spot)}</AllSpots>{''.join(edges)}</Model></TrackMate>"
    )


def format_trackmate_tracks(stack):
    paths = format_frames(
        stack.swapaxes(0, 1), "</particle><particle>", '<detection t="{i}" x="{x}" y="{y}"/>'
    )
    return f'<?xml version="1.0"?><Tracks spaceUnits="mm"><particle>{paths}</particle></Tracks>'


def get_rows(stack):
    return stack.reshape(-1, 2)


BUILDERS = {
    "line breaks in cells": lambda s: (
        build_table(s).assign(contour='[[1, 2],\n\n [3, "4"]]').to_csv()
    ),
    "wide": lambda s: format_wide(
        s, "t" + "".join(f",x{i},y{i}" for i in range(s.shape[1])) + "\n"
    ),
    "wide with two headers": lambda s: format_wide(
        s, "".join(f",bead {i}," for i in range(s.shape[1])) + "\ntime" + ",x,y" * s.shape[1] + "\n"
    ),
    "wide with units": lambda s: BUILDERS["wide"](s).replace(
        "\n", "\ns" + ",mm" * s[0].size + "\n", 1
    ),
    "wide pivot": lambda s: build_table(s).pivot(index="frame", columns="particle").to_csv(),
    "empty lines": lambda s: format_frames(s, "\n", "{x} {y}\n"),
    "pandas HDF5": lambda s: build_pandas_file({"data": build_table(s).set_index("frame")}),
    "pandas HDF5 per frame": lambda s: build_pandas_file(
        {f"Frame_{f}": rows for f, rows in build_table(s).groupby("frame")}
    ),
    "plain HDF5": build_plain_hdf5,
    "TrackMate": format_trackmate,
    "TrackMate tracks": format_trackmate_tracks,
    "7.3 compact cells": lambda s: build_matlab_file({"pos": list(s)}, is_compact=True),
    "7.3 beside structs": lambda s: build_matlab_file(
        {"opts": [{"a": 1}, {"a": 2}], "pos": s.transpose(1, 2, 0)}
    ),
    "struct per particle": lambda s: build_mat(p=build_structs(build_table(s).to_dict("records"))),
    "struct per track": lambda s: build_mat(
        tracks=build_structs(
            [{"x": x, "y": y, "t": np.arange(len(s))} for x, y in s.transpose(1, 2, 0)]
        )
    ),
    "struct per track without times": lambda s: build_mat(
        tracks=build_structs([{"pos": path} for path in s.swapaxes(0, 1)])
    ),
    "struct per frame": lambda s: build_mat(frames=build_structs([{"pos": frame} for frame in s])),
    "regionprops per frame": lambda s: build_mat(
        stats=build_cells(
            build_structs([{"Centroid": xy, "Area": 3} for xy in frame]) for frame in s
        )
    ),
    "x and y matrices": lambda s: build_mat(x=s[..., 0].T, y=s[..., 1].T),
    "xyt beside radius": lambda s: build_mat(
        pos=build_table(s)[["x", "y", "frame"]].to_numpy(), radius=np.ones(s.size // 2)
    ),
    "frame offsets": lambda s: build_npz(
        xy=get_rows(s), frame_offsets=np.arange(len(s) + 1) * s.shape[1]
    ),
    "frame sizes": lambda s: build_npz(xy=get_rows(s), counts=[s.shape[1]] * len(s)),
    "float time steps": lambda s: format_dump(s, step="{t:f}"),
    "xu with y": lambda s: format_dump(s, columns="xu y"),
    "layer in xz": lambda s: format_dump(
        s, bounds="0 12\n0 1\n0 12", columns="x y z", row="{x} 0.5 {y}"
    ),
    "layer in yz": lambda s: format_frames(s, "{n}\n\n", "A 0 {x} {y}\n"),
    "sph": lambda s: format_frames(s, "{n}\n12.0 12.0 1.3\n", "a {x} {y} 0.6 0.5\n"),
    "MercuryDPM 2D": lambda s: format_frames(s, "{n} {t} 0 0 12 12\n", "{x} {y} 0 0 0.5 0 0 0\n"),
    "MercuryDPM 3D": lambda s: format_frames(
        s, "{n} {t} 0 0 0 12 12 1\n", "{x} {y} 0.6 0 0 0 0.5" + " 0" * 7 + "\n"
    ),
}
"""Each returns text or bytes for an array of shape (frames, particles, 2)."""

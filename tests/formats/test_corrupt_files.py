"""Reading a corrupt file returns valid frames or raises InputError."""

import gzip
import io
import multiprocessing
import signal
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from position_files import BUILDERS, build_lattice
from scipy.io import savemat

from quasi2d import Frame, InputError, read
from quasi2d.core.frames import TrajectoryMetadata
from quasi2d.formats.writers.annotated_gsd import open_annotated_gsd

DUMP = (
    "ITEM: TIMESTEP\n{}\nITEM: NUMBER OF ATOMS\n3\nITEM: BOX BOUNDS xy xz yz pp pp pp\n"
    "0 9 1\n0 8 0\n-1 1 0\nITEM: ATOMS id type xs ys zs\n1 1 .1 .2 .5\n2 2 .5 .5 .5\n3 1 .7 .1 .6\n"
)
XYZ = (
    '2\nLattice="9 0 0 1 8 0 0 0 2" Properties=species:S:1:pos:R:3 pbc="T T F"\nA 1 2 0\nB 3 4 1\n'
)
TEXTS = {
    "CSV": "# run 1\nframe,x [px],y [px],type\n0,1.5,2,A\n0,3,4.25,B\n1,1,2,A\n1,-3e1,4,B\n",
    "semicolons": 'Title\n\nX;Y;image\n1,5;2;"a 1.png"\n1.003,5;4;"a 2.png"\n',
    "times": "t\tx\ty\tz\n0.1\t1\t2\t0\n0.2\t3\t4\t1\n0.4\t5\t6\t0\n",
    "no header": "1 1.5 2\n2 3 4.5\n3 7 1\n",
    "LAMMPS": DUMP.format(0) + DUMP.format(10),
    "extended XYZ": XYZ * 2,
    "XYZ": "2\nstep 1\nA 1 2 0\nB 3 4 1\n" * 2,
}
INSERTED_BYTES = [*b'\n\r\t ,;"#.-:=0\x00\xff', *range(0, 256, 17)]
INSERTED_TOKENS = [
    b"nan",
    b"1e999",
    b"1e308",
    b"9" * 25,
    b"x",
    b"ITEM: ",
    b"\n\n",
    "µ²".encode(),
    b"",
]
EDITS = st.lists(
    st.tuples(
        st.integers(0, 10**6),
        st.sampled_from([0, 0, 1, 1, 2, 9, 10**6]),
        st.sampled_from([bytes([byte]) for byte in INSERTED_BYTES] + INSERTED_TOKENS),
    ),
    min_size=1,
    max_size=4,
)


@pytest.fixture(scope="module")
def samples(lattice_table, tmp_path_factory):
    table = lattice_table[::9]
    stack = table[["x", "y"]].to_numpy().reshape(3, 4, 2)
    writers = {
        "Parquet": table.to_parquet,
        "xlsx": lambda file: table.to_excel(file, engine="openpyxl"),
        "npy": lambda file: np.save(file, stack),
        "npz": lambda file: np.savez(file, *stack),
        "mat": lambda file: savemat(file, {"r": stack}, do_compression=True),
    }
    contents = {name: text.encode() for name, text in TEXTS.items()}
    for name, build in BUILDERS.items():
        content = build(build_lattice(2, 3))
        contents[name] = content if isinstance(content, bytes) else content.encode()
    for name, write in writers.items():
        write(file := io.BytesIO())
        contents[name] = file.getvalue()
    path = tmp_path_factory.mktemp("corrupt") / "sample"
    with open_annotated_gsd(path, TrajectoryMetadata("")) as append:
        for number, positions in enumerate(stack):
            append(Frame(positions, number), {})
    return path, contents | {"GSD": path.read_bytes(), "gzip": gzip.compress(contents["CSV"])}


@pytest.mark.parametrize(
    "format_name", [*TEXTS, "Parquet", "xlsx", "npy", "npz", "mat", "GSD", "gzip"]
)
@settings(max_examples=50)
@given(edits=EDITS)
def test_corrupt_file_gives_valid_frames_or_input_error(format_name, samples, edits):
    check_corrupt_file(format_name, samples, edits)


@pytest.mark.parametrize("format_name", BUILDERS)
@settings(max_examples=15)
@given(edits=EDITS)
def test_corrupt_layout_gives_valid_frames_or_input_error(format_name, samples, edits):
    check_corrupt_file(format_name, samples, edits)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_AS")
@pytest.mark.parametrize("format_name", [*TEXTS, *BUILDERS, "xlsx", "npy", "npz", "mat", "GSD"])
def test_corrupt_files_stay_within_memory_and_time(format_name, samples):
    process = multiprocessing.get_context("fork").Process(
        target=check_under_limits, args=(format_name, samples)
    )
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # fork with threads
        process.start()
    process.join()
    assert process.exitcode == 0


def check_under_limits(format_name, samples):
    """Read 150 corrupt copies, each within 5 s of CPU time and 2 GB of added address space."""
    import resource

    size = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (size + 2 * 10**9,) * 2)
    rng = np.random.default_rng(0)
    for _ in range(150):
        signal.setitimer(signal.ITIMER_PROF, 5)
        signal.alarm(60)
        edits = [
            (offset, rng.choice([1] * 9 + [10**6]), rng.bytes(1))
            for offset in rng.integers(10**6, size=rng.integers(1, 4))
        ]
        check_corrupt_file(format_name, samples, edits)


def check_corrupt_file(format_name, samples, edits):
    path, contents = samples
    content = bytearray(contents[format_name])
    for offset, removed_count, inserted in edits:
        start = offset % (len(content) + 1)
        content[start : start + removed_count] = inserted
    path.unlink()
    path.write_bytes(content)
    try:
        frames = list(read(path))
    except InputError as error:
        message = str(error)
    else:
        assert all(np.isfinite(frame.positions).all() for frame in frames)
        assert (np.diff([frame.clock for frame in frames]) > 0).all()
        return
    assert str(path) in message
    assert "\n" not in message


@pytest.mark.parametrize(
    "format_name", ["LAMMPS", "extended XYZ", "Parquet", "npy", "npz", "gzip", "GSD"]
)
def test_truncated_file_gives_prefix_of_frames_or_input_error(format_name, samples):
    path, contents = samples
    path.write_bytes(contents[format_name])
    expected = [frame.positions.tolist() for frame in read(path)]
    for length in np.linspace(0, len(contents[format_name]) - 1, 40).astype(int):
        path.write_bytes(contents[format_name][:length])
        try:
            frames = [frame.positions.tolist() for frame in read(path)]
        except InputError:
            continue
        assert frames == expected[: len(frames)]

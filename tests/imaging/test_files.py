"""Image files and the commands: round trips, damage and limits."""

import struct
import tracemalloc
import zlib

import av
import numpy as np
import pandas as pd
import pytest
import tifffile
from output_files import skip_report_figures, snapshot_files
from PIL import Image
from references.images import draw_discs, make_lattice, match_centers

from quasi2d import Analysis, InputError, RenderSettings, locate_particles, score_positions
from quasi2d.imaging import IncompleteImagesError, is_image_source, write_images, write_positions

CENTERS = make_lattice(128, 14)
IMAGES = np.array([draw_discs(CENTERS, 128, 14, seed=seed) for seed in range(12)])
POSITIONS = [make_lattice(10, 1, seed=seed) for seed in range(3)]


def write_video(path, codec, pixel_format, **options):
    with av.open(str(path), "w", container_options=options) as container:
        stream = container.add_stream(codec, 25, {"g": "1"}, bit_rate=4_000_000)
        context = stream.codec_context
        context.width, context.height, context.pix_fmt = 128, 128, pixel_format
        for image in IMAGES:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "gray")))
        container.mux(stream.encode())


def write_pillow_stack(path, **options):
    first, *others = map(Image.fromarray, IMAGES)
    first.save(path, save_all=True, append_images=others, **options)


WRITERS = {
    "shaped.tif": lambda path: tifffile.imwrite(path, IMAGES),
    "imagej.tif": lambda path: tifffile.imwrite(
        path, IMAGES.astype(np.uint16) * 200, imagej=True, byteorder=">", metadata={"axes": "TYX"}
    ),
    "channels.tif": lambda path: tifffile.imwrite(
        path, np.stack([IMAGES, IMAGES // 2], 1), imagej=True, metadata={"axes": "TCYX"}
    ),
    "color.tif": lambda path: tifffile.imwrite(
        path, np.stack([IMAGES] * 3, -1), compression="zlib"
    ),
    "lzw.tif": lambda path: write_pillow_stack(path, compression="tiff_lzw"),
    "plain.tif": write_pillow_stack,
    "a.gif": write_pillow_stack,
    "a.avi": lambda path: write_video(path, "mjpeg", "yuvj420p"),
    "a.mkv": lambda path: write_video(path, "ffv1", "gray16le"),
    "a.mp4": lambda path: write_video(path, "libx264", "yuv420p", movflags="faststart"),
}


@pytest.mark.parametrize("name", WRITERS)
def test_locate_reads_every_frame(tmp_path, name):
    WRITERS[name](tmp_path / name)
    table = locate_particles(tmp_path / name)
    assert table.groupby("frame").size().to_dict() == dict.fromkeys(range(12), len(CENTERS))
    assert match_centers(CENTERS, table, 0.7)[:2] == (1, 1)


@pytest.mark.parametrize("name", sorted(WRITERS.keys() - {"a.gif"}))
def test_truncated_file_raises_and_keeps_complete_frames(run_cli, tmp_path, name):
    WRITERS[name](path := tmp_path / name)
    path.write_bytes(path.read_bytes()[: int(0.55 * path.stat().st_size)])
    status, _, stderr = run_cli("locate", path, "--out", tmp_path / "p.csv")
    assert status == 1
    assert "truncated" in stderr
    counts = pd.read_csv(tmp_path / "p.csv").groupby("frame").size()
    assert f"Kept the {len(counts)} complete frames" in stderr
    assert 4 <= len(counts) <= 6
    assert counts.to_dict() == dict.fromkeys(range(len(counts)), len(CENTERS))


def test_sequence_is_numbered_by_name_and_stops_at_size_change(tmp_path):
    for number, image in ((9, IMAGES[0]), (10, IMAGES[1]), (11, IMAGES[2, :100])):
        Image.fromarray(image).save(tmp_path / f"f{number}.png")
    with pytest.raises(IncompleteImagesError, match="frame 11 is 128 × 100 pixels") as raised:
        locate_particles(tmp_path, workers=2)
    assert raised.value.positions["frame"].unique().tolist() == [9, 10]


@pytest.mark.parametrize("side", [9500, 60_000])
def test_image_above_size_limit_is_rejected_before_decoding(tmp_path, side):
    Image.fromarray(IMAGES[0]).save(path := tmp_path / "a.png")
    content = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    path.write_bytes(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])
    with pytest.raises(InputError, match="exceeds the limit of 80,000,000 pixels"):
        locate_particles(path)


@pytest.mark.parametrize(
    "content", [b"", b"x,y\n1,2", b"\x89PNG\r\n", b"II*\0\xff", b"\0\0\0 ftypisom"]
)
def test_invalid_file_raises_and_writes_nothing(run_cli, tmp_path, content):
    (tmp_path / "a.png").write_bytes(content)
    status, _, stderr = run_cli("locate", tmp_path / "a.png", "--out", tmp_path / "p.csv")
    assert status == 1
    assert "corrupt" in stderr
    assert not (tmp_path / "p.csv").exists()


@pytest.mark.parametrize(
    ("name", "bit_depth"), [("a.tif", 16), ("a.mkv", 16), ("a.avi", 8), ("a.mp4", 8), ("a", 16)]
)
def test_rendered_file_round_trips_to_its_ground_truth(tmp_path, name, bit_depth):
    truth_path, _ = write_images(tmp_path / name, POSITIONS, RenderSettings(bit_depth=bit_depth))
    located = write_positions(tmp_path / "found.parquet", tmp_path / name)
    scores = score_positions(truth_path, located.path, tolerance=1)
    assert truth_path.name == "a.positions.csv"
    assert (scores.recall, scores.precision) == (1, 1)
    assert scores.rms_error < 0.1


def test_commands_replace_neither_inputs_nor_foreign_files(run_cli, tmp_path):
    Image.fromarray(IMAGES[0]).save(tmp_path / "p.detections.png")
    pd.DataFrame(POSITIONS[0], columns=["x", "y"]).to_csv(tmp_path / "a.positions.csv", index=False)
    (tmp_path / "b.tif").write_text("mine")
    before = snapshot_files(tmp_path)
    for command, source, out in (
        ("locate", "p.detections.png", "p.csv"),
        ("render", "a.positions.csv", "a.tif"),
        ("render", "a.positions.csv", "a"),
        ("render", "a.positions.csv", "b.tif"),
    ):
        assert run_cli(command, tmp_path / source, "--out", tmp_path / out, "--overwrite")[0] == 1
    assert snapshot_files(tmp_path) == before


def test_directory_of_positions_with_an_image_is_not_an_image_source(tmp_path):
    for name in ("f0.png", "f1.png", "f2.png", "notes.txt"):
        (tmp_path / name).touch()
    assert is_image_source(tmp_path)
    for name in ("f0.txt", "f1.txt"):
        (tmp_path / name).touch()
    assert not is_image_source(tmp_path)


def test_analyze_command_draws_results_over_video(run_cli, tmp_path, monkeypatch):
    skip_report_figures(monkeypatch)
    images = []
    monkeypatch.setattr(
        "quasi2d.cli.analyze.write_run_report", lambda *_, image, **__: images.append(image)
    )
    WRITERS["plain.tif"](tmp_path / "a.tif")
    arguments = ("analyze", tmp_path / "a.tif", "--frames", "2::3", "--out", tmp_path / "result")
    for flags in ((), ("--overwrite",)):
        status, stdout, stderr = run_cli(*arguments, *flags)
        assert status == 0, stderr
    analysis = Analysis.load(tmp_path / "result")
    assert "dark on a brighter field" in stdout
    assert analysis.frames["frame"].tolist() == [2, 5, 8, 11]
    assert analysis.summary.crystal.symmetry == 6
    assert analysis.summary.source.y_down
    np.testing.assert_array_equal(images[0].pixels, IMAGES[2])


@pytest.mark.slow
def test_trackpy_links_located_positions(tmp_path):
    import trackpy

    table = pd.read_csv(write_positions(tmp_path / "p.csv", IMAGES).path)
    assert trackpy.link(table, 3)["particle"].nunique() == len(CENTERS)


@pytest.mark.slow
def test_memory_does_not_grow_with_frame_count(tmp_path):
    peaks = []
    for count in (2, 300, 1500):
        tracemalloc.start()
        write_positions(tmp_path / f"{count}.csv", (IMAGES[0].copy() for _ in range(count)))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]

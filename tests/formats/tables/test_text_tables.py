import gzip
import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from quasi2d import InputError
from quasi2d.formats.limits import MAX_LINE_LENGTH


def remove_header(text):
    return text.partition("\n")[2]


def map_rows(text, transform):
    return "".join(transform(row) + "\n" for row in text.splitlines())


def to_decimal_commas(text):
    return text.replace(",", ";").replace(".", ",")


def group_thousands(text, separator):
    return re.sub(r"(\d)(\d{3}[.,]\d)", rf"\1{separator}\2", text)


ACCENTED_HEADER = "Partículas, medición nº 3\nframe,x (µm),y (µm)\n"
TEXT_VARIANTS = {
    "plain": lambda text: text,
    "decimal commas": to_decimal_commas,
    "decimal commas and tabs": lambda text: to_decimal_commas(text).replace(";", "\t"),
    "decimal commas and spaces": lambda text: to_decimal_commas(text).replace(";", " "),
    "decimal commas in quotes": lambda text: map_rows(
        to_decimal_commas(text), lambda row: '"' + row.replace(";", '","') + '"'
    ),
    "thousands points": lambda text: group_thousands(to_decimal_commas(text), "."),
    "thousands commas": lambda text: group_thousands(text.replace(",", "\t"), ","),
    "thousands spaces": lambda text: group_thousands(to_decimal_commas(text), "\u00a0"),
    "typographic minus": lambda text: text.replace("-", "−"),
    "Fortran exponents": lambda text: re.sub(r"(\.\d+)", r"\1D+00", text),
    "frames with a point": lambda text: re.sub(r"(?m)^(\d),", r"\1.0,", text),
    "tabs": lambda text: text.replace(",", "\t"),
    "doubled tabs": lambda text: "frame\tx\ty\n" + remove_header(text).replace(",", "\t\t"),
    "bars": lambda text: text.replace(",", "|"),
    "runs of spaces": lambda text: map_rows(text, lambda row: f"  {row.replace(',', '     ')} "),
    "spaces after commas": lambda text: text.replace(",", ", "),
    "trailing separators": lambda text: text.replace("\n", ",\n"),
    "trailing separators below the header": lambda text: (
        "frame,x,y\n" + remove_header(text).replace("\n", ",\n")
    ),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: (ACCENTED_HEADER + remove_header(text)).encode("utf-16"),
    "UTF-16 without a BOM": lambda text: text.encode("utf-16-le"),
    "cp1252": lambda text: (ACCENTED_HEADER + remove_header(text)).encode("cp1252"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no final newline": lambda text: text.rstrip(),
    "title": lambda text: "Run 4: x and y of 36 beads\n\n" + text,
    "metadata": lambda text: "sep=,\nsize,512,512\nfps,30\n\n" + text,
    "comments": lambda text: "# x y frame\n" * 500 + text.replace("\n1,", "\n# 1,2,3\n1,"),
    "commented header": lambda text: "# made by savetxt\n# " + text.replace(",", " "),
    "units row": lambda text: "frame,x,y\n,px,px\n" + remove_header(text),
    "units among spaces": lambda text: (
        "Frame X [px] Y [px]\n" + remove_header(text).replace(",", " ")
    ),
    "ruled header": lambda text: (
        "frame x y\n----- --- ---\n" + remove_header(text).replace(",", " ")
    ),
    "group names": lambda text: "time,position,position\n" + text,
    "repeated header": lambda text: text.replace("\n1,", "\nframe,x,y\n1,", 1),
    "empty rows": lambda text: text.replace("\n1,", "\n\n  \n,,\n1,") + "\n\n",
    "y before x": lambda text: map_rows(text, lambda row: ",".join(row.split(",")[::-1])),
    "ids that look like comments": lambda text: (
        "id,frame,x,y\n" + map_rows(remove_header(text), "#7,{}".format)
    ),
    "a note with commas": lambda text: map_rows(text, '{},"a, b; c"'.format),
    "R's row names": lambda text: (
        '"frame" "x" "y"\n'
        + "".join(
            f'"{i}" {r}\n'
            for i, r in enumerate(remove_header(text).replace(",", " ").splitlines(), 1)
        )
    ),
}


@pytest.mark.parametrize("variant", TEXT_VARIANTS)
def test_text_variants_give_same_positions(variant, lattice_table, read_text, tabulate_trajectory):
    trajectory = read_text(TEXT_VARIANTS[variant](lattice_table.to_csv(index=False)))
    assert_array_equal(tabulate_trajectory(trajectory), lattice_table)


@pytest.mark.parametrize(
    "header",
    [
        "FRAME ,X [px], Y [px] ",
        "Slice,XM,YM",
        "frame_no,pos_x,pos_y",
        "t,xpos,ypos",
        "Tiempo (s),Posición X,Posición Y",
        "FrameNumber,CentroidX,CentroidY",
        "frame,Centroid_1,Centroid_2",
        "frame,centroid-1,centroid-0",
        "step,x/µm,y/µm",
    ],
)
def test_header_variants_give_same_positions(header, lattice_table, read_text, tabulate_trajectory):
    assert_array_equal(
        tabulate_trajectory(
            read_text(f"{header}\n{remove_header(lattice_table.to_csv(index=False))}")
        ),
        lattice_table,
    )


def test_rows_sorted_by_particle_keep_their_row_numbers(
    lattice_table, read_text, tabulate_trajectory
):
    by_particle = lattice_table.assign(particle=np.tile(range(36), 3)).sort_values(
        ["particle", "frame"]
    )
    trajectory = read_text(by_particle.to_csv(index=False))
    assert_array_equal(tabulate_trajectory(trajectory), lattice_table)
    assert_array_equal(by_particle[["x", "y"]].iloc[trajectory[1].rows], trajectory[1].positions)


def test_trackpy_table_reads_with_frame_as_index_and_column(
    lattice_table, read_text, tabulate_trajectory
):
    linked = lattice_table[["y", "x", "frame"]].assign(mass=1.0).set_index("frame", drop=False)
    trajectory = read_text(linked.to_csv())
    assert_array_equal(tabulate_trajectory(trajectory), lattice_table)
    assert trajectory.source.y_down


def test_trackmate_table_keeps_spots_without_track(lattice_table, read_text, tabulate_trajectory):
    header = (
        "LABEL,ID,TRACK_ID,QUALITY,POSITION_X,POSITION_Y,POSITION_Z,POSITION_T,FRAME\n"
        "Label,Spot ID,Track ID,Quality,X,Y,Z,T,Frame\n"
        "Label,Spot ID,Track ID,Quality,X,Y,Z,T,Frame\n"
        ",,,(quality),(micron),(micron),(micron),(sec),\n"
    )
    rows = [
        f"ID{i},{i},{i % 36 if i % 5 else ''},9.5,{x},{y},0.0,{frame / 25},{frame}\n"
        for i, frame, x, y in lattice_table.itertuples()
    ]
    for columns in (None, "x=POSITION_X,y=POSITION_Y,frame=FRAME"):
        trajectory = read_text(header + "".join(rows), columns=columns)
        assert_array_equal(tabulate_trajectory(trajectory), lattice_table)
    assert trajectory[0].z is None
    assert trajectory.source.row_count == 108
    assert "left out" not in trajectory.source.understood


@pytest.mark.parametrize("separator", [",", "\t"])
def test_imagej_table_uses_slice_as_frame(separator, lattice_table, read_text, tabulate_trajectory):
    rows = [f"{i + 1},12,{x},{y},{frame + 1}\n" for i, frame, x, y in lattice_table.itertuples()]
    trajectory = read_text("".join([" ,Area,XM,YM,Slice\n", *rows]).replace(",", separator))
    assert_array_equal(
        tabulate_trajectory(trajectory), lattice_table.assign(frame=lattice_table.frame + 1)
    )


@pytest.mark.parametrize(
    "text",
    [
        "1.5 2\n3 4.5\n7 1\n",
        "Beads on the plate today\n1.5,2\n3,4.5\n7,1\n",
        "1,5;2\n3;4,5\n7;1\n",
        "0,1\n1.5,2\n3,4.5\n7,1\n",
        ",0,1\n0,1.5,2\n1,3,4.5\n2,7,1\n",
        "1 1.5 2 0\n2 3 4.5 0\n3 7 1 0\n",
        "a,1.5,2\nb,3,4.5\nc,7,1\n",
    ],
)
def test_headerless_table_is_read_when_unambiguous(text, read_text):
    assert read_text(text)[0].positions.tolist() == [[1.5, 2], [3, 4.5], [7, 1]]


def test_headerless_table_requires_columns_when_ambiguous(
    lattice_table, read_text, tabulate_trajectory
):
    text = lattice_table.to_csv(index=False, header=False)
    with pytest.raises(
        InputError, match=rf"first row is '0 {lattice_table.x[0]} .*`columns`.* x=1"
    ):
        read_text(text)
    assert_array_equal(
        tabulate_trajectory(read_text(text, columns="frame=1,x=2,y=3")), lattice_table
    )
    assert_array_equal(tabulate_trajectory(read_text(text, columns="frame=1")), lattice_table)


def test_missing_values_are_dropped_and_counted(read_text):
    rows = ",1,0", "1,2,0", "NaN,1,0", "#N/A,1,0", "3,inf,0", "3,4,0", "5,6,", "n/a,#DIV/0!,1"
    trajectory = read_text("x,y,frame\n" + "\n".join(rows))
    assert trajectory[0].positions.tolist() == [[1, 2], [3, 4]]
    assert trajectory[0].rows.tolist() == [1, 5]
    assert len(trajectory[1]) == 0
    assert trajectory.source.understood["left out"].startswith("6 rows")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n1,2\n\n# note\n3,abc\n", r"positions.csv, line 5: 'abc' in column 'y'"),
        ("x,y\nabout 1,2\n3,4\n", "line 2: 'about 1'"),
        ("x,y\n1,2\n(3),4\n", "line 3"),
        ("x;y\n1,5;2\n3.5;4\n", "line 3: '3.5' .* decimal comma"),
        ("x,y\n1,5,2,5\n3,5,4,5\n", "line 2: .* 4 cells"),
        ("x,y,frame\n1,2,0\n3,4,0\n5,", "line 4: .* truncated"),
        ('x,y,note\n1,2,"open\n3,4,b\n5,6,c"\n', "line 2: a quotation mark"),
        ("x,y,frame\n1,2,0\n1,2,1\n1,2,two\n", "line 4: 'two' .* not a frame number"),
        ("x,y,frame\n1,2,0\n1,2,0.5\n", "line 3: '0.5' .* not an integer frame number"),
        ("n,Label,X,Y\n1,a,1,2\n2,a,3,4\n3,Mean,2,3\n", "summary row"),
        ("x;y\n1,234;987\n12;2,345\n", "`decimal`"),
        ("x;y\n1.234;987\n12;2.345\n", "`decimal`"),
        ("x (px),y (px),x (mm),y (mm)\n1,2,3,4\n", "several pairs"),
        ("x1,y1,x2,y2\n1,2,3,4\n", "no columns recognized as x and y"),
        ("vx,vy\n1,2\n", "no columns recognized as x and y among vx, vy"),
        ("x,y\n", "a header and no rows"),
        ("", "is empty"),
        ("Dear colleague,\nhere are the data.\n", "no rows of positions"),
    ],
)
def test_invalid_table_error_reports_cause(text, message, read_text):
    with pytest.raises(InputError, match=message):
        read_text(text)


def test_three_decimals_are_not_thousands(read_text):
    assert read_text("x;y\n1,234;987,000\n")[0].positions.tolist() == [[1.234, 987]]
    assert read_text("x\ty\n1.234\t5\n")[0].positions.tolist() == [[1.234, 5]]
    assert read_text("x;y\n1,234;987\n", decimal=".")[0].positions.tolist() == [[1234, 987]]
    assert read_text("x;y\n1.234;987\n", decimal=",")[0].positions.tolist() == [[1234, 987]]


def test_decimal_commas_and_errors_are_detected_after_first_block(read_text):
    start = "x;y;frame\n" + "1000;2000;0\n" * 100_000
    assert read_text(start + "1,5;2;1\n")[1].positions.tolist() == [[1.5, 2]]
    with pytest.raises(InputError, match="line 100003: 'oops'"):
        read_text(start + "\noops;2;1\n")


def test_encoding_is_detected_with_multibyte_character_at_sample_boundary(read_text):
    for padding in range(4):
        text = " " * padding + "x,y,image\n" + "1,2,ééééééééé\n" * 2000
        assert read_text(text).source.frame_names == {0: "ééééééééé"}


def test_read_rejects_superimposed_frames_in_unrecognized_column(
    lattice_table, read_text, tabulate_trajectory
):
    text = lattice_table.rename(columns={"frame": "Bild"}).to_csv(index=False)
    with pytest.raises(InputError, match="frame=Bild"):
        read_text(text)
    assert_array_equal(tabulate_trajectory(read_text(text, columns="frame=bild")), lattice_table)
    assert len(read_text(text, columns="frame=none")[0]) == 108


def format_frame_blocks(table):
    return [rows.to_csv(columns=["x", "y"], index=False) for _, rows in table.groupby("frame")]


@pytest.mark.parametrize("gap", ["\n", "\n\n", ",\n"])
def test_empty_lines_delimit_frames(lattice_table, read_text, tabulate_trajectory, gap):
    text = "x,y\n" + gap.join(map(remove_header, format_frame_blocks(lattice_table)))
    assert_array_equal(tabulate_trajectory(read_text(text)), lattice_table)
    assert len(read_text(text, columns="frame=none")) == 1


def test_empty_line_within_frame_is_ignored(lattice_table, read_text):
    halves = format_frame_blocks(lattice_table[:36].assign(frame=np.arange(36) // 18))
    assert [len(frame) for frame in read_text("\n".join(map(remove_header, halves)))] == [36]


def test_read_rejects_frames_delimited_by_titles_or_uneven_gaps(lattice_table, read_text):
    first, second, third = format_frame_blocks(lattice_table)
    for text in (
        first + second + third,
        f"{first}\n{remove_header(second)}\n\n{remove_header(third)}",
    ):
        with pytest.raises(InputError, match="several frames"):
            read_text(text)


def test_frame_column_is_not_selected_by_name_alone(lattice_table, read_text, tabulate_trajectory):
    with_lengths = lattice_table.rename(columns={"frame": "t"}).assign(n_frames=3)
    assert_array_equal(
        tabulate_trajectory(read_text(with_lengths.to_csv(index=False))), lattice_table
    )
    assert_array_equal(
        tabulate_trajectory(read_text(lattice_table.assign(frames=3).to_csv(index=False))),
        lattice_table,
    )
    with_temperature = (
        lattice_table[["x", "y"]]
        .assign(T=np.linspace(1, 2, len(lattice_table)))
        .to_csv(index=False)
    )
    with pytest.raises(InputError, match="'T' is named like a frame column"):
        read_text(with_temperature)


def test_read_rejects_concatenated_recordings(lattice_table, read_text):
    second = lattice_table.assign(x=lattice_table.x + 90).to_csv(index=False)
    with pytest.raises(InputError, match="frame 0 more than once"):
        read_text(lattice_table.to_csv(index=False) + second)


@pytest.mark.parametrize("seed", range(10))
def test_groups_within_one_frame_are_not_detected_as_frames(seed, read_text):
    rng = np.random.default_rng(seed)
    rows = np.c_[rng.random((300, 2)), rng.integers(0, [2, 5, 12, 20], (300, 4))]
    text = "x,y,a,b,c,d\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)
    assert len(read_text(text)[0]) == 300


@pytest.mark.parametrize(
    ("header", "labels", "numbers", "snapshots"),
    [
        ("frame", "0 1 2 3 6", [0, 1, 2, 3, 6], False),
        ("frame", "20 0 10", [0, 10, 20], False),
        ("time", "0.0 0.033 0.067 0.133", [0, 1, 2, 4], False),
        ("time_ms", "0 33 67 100", [0, 1, 2, 3], False),
        ("time_ms", "0 40 80", [0, 1, 2], False),
        ("t", "5 6 8", [5, 6, 8], False),
        ("image", "cam2_f10.png cam2_f9.png", [9, 10], False),
        ("image", "hex_1.png square_1.png", [0, 1], True),
    ],
)
def test_frame_numbers_are_inferred_from_labels(header, labels, numbers, snapshots, read_text):
    trajectory = read_text(f"x,y,{header}\n" + "".join(f"1,2,{n}\n" for n in labels.split()))
    assert [frame.number for frame in trajectory] == numbers
    assert trajectory.source.snapshots == snapshots


def test_read_rejects_overlong_line(read_text):
    content = gzip.compress(b"x,y\n1,2\n" + b"7" * (3 * MAX_LINE_LENGTH))
    with pytest.raises(InputError, match="longer than the limit of 1,000,000"):
        read_text(content)


def test_read_rejects_frame_over_particle_limit(read_text, monkeypatch):
    monkeypatch.setattr("quasi2d.formats.limits.MAX_PARTICLES_PER_FRAME", 2)
    for text in ("x,y\n1,2\n3,4\n5,6\n", "x,y,frame\n1,2,0\n3,4,0\n5,6,0\n"):
        with pytest.raises(InputError, match="exceeds the limit"):
            read_text(text)

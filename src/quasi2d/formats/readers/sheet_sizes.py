"""Detection of sheets with a distant cell, for which calamine would allocate every cell."""

import re
import zipfile
from pathlib import Path
from xml.etree import ElementTree as ET

import numpy as np

from quasi2d.formats.limits import require_compression_ratio

MAX_EMPTY_CELLS = 2_000_000
_CELL_PATTERN = re.compile(rb"""\sr=["']([A-Z]+)([0-9]+)["'][^>]*(?<!/)>""")


def find_sparse_sheets(path: Path) -> set[str]:
    """Return the names of the xlsx sheets that span more than `MAX_EMPTY_CELLS` empty cells."""
    if not zipfile.is_zipfile(path):
        return set()
    with zipfile.ZipFile(path) as archive:
        content_bytes = sum(member.file_size for member in archive.infolist())
        require_compression_ratio(content_bytes, path.stat().st_size, str(path))
        if "xl/workbook.xml" not in archive.namelist():
            return set()
        relations = ET.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        targets = {node.get("Id"): node.get("Target", "") for node in relations}
        names = set()
        for sheet in ET.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
            target = targets[next(value for key, value in sheet.items() if key.endswith("}id"))]
            if _is_sparse(archive.read(target[1:] if target.startswith("/") else f"xl/{target}")):
                names.add(sheet.get("name", ""))
        return names


def _is_sparse(content: bytes) -> bool:
    # Within column Z and row 99,999, a sheet is small enough.
    data = np.frombuffer(content, np.uint8)
    is_letter = data - np.uint8(ord("A")) < 26
    has_long_column = (is_letter[2:] & is_letter[1:-1] & (data[:-2] - np.uint8(ord('"')) < 6))[
        max(content.find(b"sheetData"), 0) : content.rfind(b"sheetData")
    ].any()
    last_cell = _CELL_PATTERN.search(content, max(content.rfind(b"<row "), 0))
    if not has_long_column and last_cell is not None and len(last_cell[2]) < 6:
        return False
    columns, rows = zip(*_CELL_PATTERN.findall(content) or [(b"A", b"1")], strict=True)
    last_column = max(set(columns), key=lambda letters: (len(letters), letters))
    column_count = sum((letter - 64) * 26**power for power, letter in enumerate(last_column[::-1]))
    return bool(column_count * max(map(int, set(rows))) > MAX_EMPTY_CELLS + 3 * len(rows))

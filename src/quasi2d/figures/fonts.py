"""A subset of matplotlib's default font. Subsetting the complete font takes 0.15 s per PDF."""

import atexit
import functools
import tempfile
from pathlib import Path

from fontTools import subset
from fontTools.ttLib import TTFont
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont
from matplotlib.text import Text

CHARACTERS = frozenset(
    [*map(chr, range(32, 127)), *"\nαβγΓεζηκΛμξρστχ⁻⁰¹²³⁴⁵⁶⁷⁸⁹₀₁₂₃₄₅₆₇₈₉⟨⟩−–×±∝≥≤µ°Åεψφ"]
)


@functools.cache
def _write_font_subset(font_file: str) -> Path:
    """Write the glyphs of `CHARACTERS` to a temporary font file, and return its path."""
    directory = tempfile.TemporaryDirectory()
    atexit.register(directory.cleanup)
    # Every PDF parses the remaining tables again. The legacy table has the same kerning as GPOS.
    options = subset.Options(legacy_kern=True, glyph_names=True, notdef_outline=True, hinting=False)
    options.drop_tables += ["FFTM", "MATH", "GPOS", "GSUB", "GDEF"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(text="".join(CHARACTERS))
    with TTFont(font_file) as font:
        subsetter.subset(font)
        font.save(path := Path(directory.name, "subset.ttf"))
    return path


def apply_font_subset(figure: Figure) -> None:
    """Use the font subset for every text of `figure` whose characters it contains."""
    default_font = findfont(FontProperties())
    for text in figure.findobj(Text):
        properties = text.get_fontproperties()
        if CHARACTERS.issuperset(text.get_text()) and findfont(properties) == default_font:
            # This copies the properties: the original is a key in matplotlib's font cache.
            text.set_fontproperties(properties)
            text.get_fontproperties().set_file(_write_font_subset(default_font))

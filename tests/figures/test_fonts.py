from matplotlib.figure import Figure
from matplotlib.font_manager import findfont

from quasi2d.figures.fonts import apply_font_subset


def test_font_subset_applies_to_covered_text_and_preserves_cache_keys():
    figure = Figure()
    covered_text, uncovered_text = figure.text(0, 0, "Γ = 5"), figure.text(0, 1, "Жидкость")
    key = covered_text.get_fontproperties()
    default_font, initial_hash = findfont(key), hash(key)
    apply_font_subset(figure)
    assert hash(key) == initial_hash
    assert findfont(covered_text.get_fontproperties()) != default_font
    assert findfont(uncovered_text.get_fontproperties()) == default_font

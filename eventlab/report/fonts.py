"""A trimmed copy of the figures' font, which is quick to embed.

For each PDF, matplotlib parses the whole font to cut out the letters in use. With DejaVu's 6,000
glyphs, that takes several times as long as drawing the figure.
"""

import string
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fontTools import subset
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

from eventlab.report.canvas import house_style
from eventlab.runtime.memory import scratch_error

#: A figure with any other letter is set in the whole font, and looks the same.
_LETTERS = frozenset(string.printable + "αβγδκνρσφΠõ⁻⁰¹²³⁴⁵⁶⁷⁸⁹ᵝᵞᵟₑₙ×−–…≤≥“”")


@contextmanager
def trimmed_font() -> Iterator[Path]:
    """A scratch file of the font, with the usual letters and their kerning and ligatures."""
    # Matplotlib 3.10 kerns from the legacy table alone.
    options = subset.Options(glyph_names=True, recommended_glyphs=True, legacy_kern=True)
    options.drop_tables += ["FFTM", "MATH"]
    with house_style():
        whole = font_manager.findfont(font_manager.FontProperties())
    try:
        with tempfile.TemporaryDirectory(prefix="eventlab-", ignore_cleanup_errors=True) as folder:
            with subset.load_font(whole, options) as font:
                trimmer = subset.Subsetter(options)
                trimmer.populate(unicodes=map(ord, _LETTERS))
                trimmer.subset(font)
                font.save(path := Path(folder, "trimmed.ttf"))
            yield path
    except OSError as error:
        raise scratch_error(error) from error


def set_in(figure: Figure, trimmed: Path) -> None:
    """Use the trimmed font if it has every letter. Ticks have none until the figure is drawn."""
    texts = figure.findobj(Text)
    if all(_LETTERS.issuperset(each.get_text()) for each in texts):
        for each in texts:
            each.get_fontproperties().set_file(trimmed)

from functools import cache

import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from formicary.plot import _fonts, cluster_map


@pytest.fixture
def _one_chinese_font(tmp_path, monkeypatch):
    """The machine's only font has two letters, and came after matplotlib had listed the fonts."""
    builder, names = FontBuilder(1000), [".notdef", "letter"]
    builder.setupGlyphOrder(names)
    builder.setupCharacterMap(dict.fromkeys(map(ord, "退款"), "letter"))
    builder.setupGlyf({name: TTGlyphPen(None).glyph() for name in names})
    builder.setupHorizontalMetrics(dict.fromkeys(names, (1000, 0)))
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "Two Letters", "styleName": "Regular"})
    builder.setupOS2()
    builder.setupPost()
    builder.save(path := str(tmp_path / "two.ttf"))
    own = [each for each in font_manager.fontManager.ttflist if "mpl-data" in each.fname]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", own)
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [path])
    for name in ("_installed", "_font_with"):
        monkeypatch.setattr(_fonts, name, cache(getattr(_fonts, name).__wrapped__))


@pytest.mark.usefixtures("_one_chinese_font")
@pytest.mark.filterwarnings("error:Glyph")
def test_no_letter_is_drawn_as_a_box(caplog):
    names = ["café", "wifi 密码", "mixed: พัสดุ, บัญชี", "退款"]
    X = [[10 * place + shift, shift % 2] for place in range(4) for shift in range(3)]
    ax = cluster_map([name for name in names for _ in range(3)], X, ax=Figure().add_subplot())
    FigureCanvasAgg(ax.figure).draw()
    shown = {text.get_text(): text.get_fontfamily()[1:] for text in ax.texts}
    assert shown == {"café": [], "wifi …": [], _fonts._NO_FONT: [], "退款": ["Two Letters"]}
    assert not [each for each in caplog.messages if "findfont" in each]

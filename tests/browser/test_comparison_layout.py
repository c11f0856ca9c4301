"""A comparison's HTML alone, with no server."""

import pytest

from inspector.views import comparison
from inspector.views.comparison import comparison_piece
from inspector.views.pieces import asset
from tests.scripted import scripted


@pytest.mark.parametrize(("width", "scrolls"), [(1280, False), (390, True)])
def test_a_table_says_so_when_it_scrolls_sideways(page, width, scrolls):
    traces = {letter: scripted("?", letter * 400) for letter in "abcd"}
    runs = comparison_piece("runs", list(traces), comparison.sections(traces))
    engines = comparison_piece("engines", comparison.ENGINE_COLUMNS, comparison.engine_rows(traces))
    page.set_viewport_size({"width": width, "height": 900})
    for table in (runs, engines):
        page.set_content(f"<style>{asset('style.css')}</style>{comparison_piece('style')}{table}")
        assert page.locator(".li-scroll").evaluate("e => e.scrollWidth > e.clientWidth") == scrolls
        assert page.get_by_text("Scroll sideways").is_visible() == scrolls

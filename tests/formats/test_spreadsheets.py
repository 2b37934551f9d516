import datetime
from decimal import ROUND_HALF_UP, Decimal

import pytest
from documents import extracted_here, saved
from hypothesis import given
from hypothesis import strategies as st

from greplore.formats.number_format import format_moment, format_number

MOMENT = datetime.datetime(2024, 3, 1, 14, 5, 9)


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (2.675, "0.00", "2.68"),
        (0.125, "0%", "13%"),
        (2.5, "0", "3"),
        (-0.001, "0.00", "0.00"),
        (-1234.5, "$#,##0.00", "-$1,234.50"),
        (-1234.5, "#,##0.00_);[Red](#,##0.00)", "(1,234.50)"),
        (1234.5, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)', "$1,234.50"),
        (0, '#,##0;-#,##0;"nil"', "nil"),
        (1234.5, "#,##0.00\\ [$€-407]", "1,234.50 €"),
        (12_345_678, '0.0,,"M"', "12.3M"),
        (5551234567, "[<=9999999]###-####;(###) ###-####", "(555) 123-4567"),
        (12345678, "000-00-0000", "012-34-5678"),
        (-11, '[<-10]0" low"', "-11 low"),
        (0.000123, "0.00E+00", "1.23E-04"),
        (99999, "0.0E+0", "1.0E+5"),
        (1.75, "# ?/?", "1 3/4"),
        (0.3, "?/8", "2/8"),
        (5, 'General" kg"', "5 kg"),
    ],
)
def test_numbers_are_shown_as_excel_shows_them(value, code, shown):
    assert format_number(value, code) == shown


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (MOMENT, "d-mmm-yy", "1-Mar-24"),
        (MOMENT, "[$-409]dddd, mmmm d, yyyy;@", "Friday, March 1, 2024"),
        (MOMENT, "dd/mm/yyyy h:mm AM/PM", "01/03/2024 2:05 PM"),
        (MOMENT, 'yyyy"年"m"月"d"日"', "2024年3月1日"),
        (MOMENT.time(), "mm:ss", "05:09"),
        (datetime.timedelta(hours=30, minutes=4), "[h]:mm", "30:04"),
    ],
)
def test_dates_are_shown_as_excel_shows_them(value, code, shown):
    assert format_moment(value, code) == shown


@given(st.decimals(1, 10**9, places=4), st.integers(1, 3))
def test_rounding_is_half_up_in_decimal(number, places):
    expected = number.quantize(Decimal(10) ** -places, ROUND_HALF_UP)
    assert format_number(float(number), "#,##0." + "0" * places) == f"{expected:,}"


@given(st.floats(), st.text('0#?.,%;E+-/ "\\_*[]$<1@ymdhs', max_size=12))
def test_any_format_gives_one_line(value, code):
    assert "\n" not in format_number(value, code) + format_moment(MOMENT, code)


def test_a_cell_is_found_as_shown_and_as_stored_and_a_row_can_be_quoted(make_corpus):
    from openpyxl import Workbook

    book = Workbook()
    book.active.append([1234.567, "yearly rent", "=A1*2"])
    book.active["A1"].number_format = "$#,##0.00"
    book.active.oddFooter.center.text = "Draft &P"
    corpus = make_corpus({"a.xlsx": saved(book)})
    for phrase in ("$1,234.57 yearly rent", "1234.567", "Draft"):
        assert (result := corpus.search(phrase, mode="phrase")).passages
    assert "formulas with no saved value" in result.skipped[0].reason


def test_a_chart_on_a_sheet_of_its_own_is_read():
    from openpyxl import Workbook
    from openpyxl.chart import BarChart, Reference

    book, chart = Workbook(), BarChart()
    book.active.append([3])
    chart.add_data(Reference(book.active, 1, 1))
    chart.title, chart.y_axis.title = "Visitors", "Thousands"
    book.create_chartsheet("Plot").add_chart(chart)
    assert extracted_here("a.xlsx", saved(book)).text == "Sheet\n3\n\nPlot\nVisitors\nThousands\n"


def test_a_slide_s_chart_has_its_labels_and_values():
    from pptx import Presentation
    from pptx.chart.data import CategoryChartData
    from pptx.enum.chart import XL_CHART_TYPE

    deck, data = Presentation(), CategoryChartData(number_format="0%")
    data.categories = ["North", "South"]
    data.add_series("Share", [0.25, 0.75])
    slide = deck.slides.add_slide(deck.slide_layouts[6])
    slide.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 9, 9, data)
    assert "North\tSouth\nShare\t25%\t75%" in extracted_here("a.pptx", saved(deck)).text

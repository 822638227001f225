"""One table, as people save and type it."""

import gzip

import numpy as np
import pytest

from formicary._core.errors import InputError
from formicary._files import decoding
from formicary._files.reading import read_table

BODY = "1.5,20\n2.5,31\n3.25,45\n4.5,27\n"
CLEAN = "größe,y\n" + BODY
RIGHT = {"größe": [1.5, 2.5, 3.25, 4.5], "y": [20, 31, 45, 27]}
GERMAN = CLEAN.replace(",", ";").replace(".", ",")

FORMS = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", "   "),
    "spaces and decimal commas": GERMAN.replace(";", " "),
    "comma and space": "My report\n" + CLEAN.replace(",", ", "),
    "german": GERMAN,
    "german with a title": "Bericht, Mai 2024;\n;\n" + GERMAN,
    "declared separator": "sep=;\n" + GERMAN,
    "title": "Report\n\n" + CLEAN,
    "title as wide as the header": "Report, May 2024\n" + CLEAN,
    "title above spaces": "A much longer title\n" + CLEAN.replace(",", " "),
    "metadata": "Year,2024\nSite,5\n\n" + CLEAN,
    "comments": "# one, two\n# three\n" + CLEAN,
    "numpy header": "# " + CLEAN,
    "units": "größe,y\nmm,g\n" + BODY,
    "blank rows": CLEAN.replace("31\n", "31\n\n,\n  \n") + "\n\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "header repeated": CLEAN.replace("31\n", "31\ngröße,y\n"),
    "row index": ",größe,y\n" + "".join(f"{n},{line}\n" for n, line in enumerate(BODY.split())),
    "r row names": "größe y\n"
    + "".join(f'"r{n}" {x}\n' for n, x in enumerate(BODY.split())).replace(",", " "),
    "markdown": "| größe | y |\n|---|---|\n"
    + "".join(f"| {x} |\n" for x in BODY.split()).replace(",", " | "),
    "footnote": CLEAN + "\nMade by some tool\n",
    "total": "n,größe,y\n" + "".join(f"r{n},{x}\n" for n, x in enumerate(BODY.split())) + "Total,11.75,123\n",
    "mean": "größe,y,n\n" + BODY.replace("\n", ",a\n") + "2.9,30.8,Mean\n",
    "sum and mean": "größe,y,n\n" + BODY.replace("\n", ",a\n") + "11.75,123,Sum\n2.9,30.8,Mean\n",
    "other total": "größe,y,n\n" + BODY.replace("\n", ",a\n") + "11.75,123,Total sales\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_reads_as_the_clean_one(read, values_of, form):
    assert values_of(read(FORMS[form])) == RIGHT


def test_skipped_rows_are_told_and_the_rest_keep_their_numbers(read):
    prepared = read("Report\n\n" + CLEAN + "Source: us\n")
    assert prepared.table.rows.tolist() == [4, 5, 6, 7]
    assert "starts at row 3" in prepared.notes[0]
    assert "Row 8" in prepared.notes[1]


@pytest.mark.parametrize("first", ["9.5,11", "?,11", "None,11"])
def test_a_table_with_no_header_keeps_its_first_row(read, values_of, first):
    prepared = read(f"{first}\n{BODY}")
    assert values_of(prepared)["column_2"] == [11, 20, 31, 45, 27]
    assert "--header-row" in prepared.notes[0]


@pytest.mark.parametrize("header", ["0,1", "2019,2020", "2020,2019"])
def test_numbers_may_be_names(read, values_of, header):
    prepared = read(f"{header}\n{BODY}")
    assert list(values_of(prepared)) == header.split(",")
    assert "--header-row 0" in prepared.notes[0]
    assert len(read(f"{header}\n{BODY}", header_row=0).X) == 5


def test_names_of_several_words_above_spaced_columns(read, values_of):
    body = BODY.replace(",", "  ")
    assert list(values_of(read("body mass  y\n" + body))) == ["body mass", "y"]
    with pytest.raises(InputError, match="3 words"):
        read("body mass y\n" + body)


def test_one_column_of_decimal_commas_is_not_two_columns(read, values_of):
    assert values_of(read("x\n1,5\n2,5\n7,25\n")) == {"x": [1.5, 2.5, 7.25]}


@pytest.mark.parametrize("name", ["Total Recall", "Average"])
def test_a_last_row_that_is_only_named_like_a_total_stays(read, name):
    assert len(read(f"film,x,y\na,1.5,2\nb,2.5,7\nc,1,1\n{name},3,4\n").X) == 4


def test_quotation_marks_inside_cells(read, values_of):
    text = 'n,x\n5" pipe,1.5\n"a,\nb",2.5\n5" pipe,7\n"a,\nb",9\n'
    assert values_of(read(text)) == {"n": ['5" pipe', "a, b"] * 2, "x": [1.5, 2.5, 7, 9]}


def test_a_control_character_may_be_the_separator(table_of):
    assert table_of(("x,y\n" + BODY).replace(",", "\x01"), separator="\x01").cells.shape == (4, 2)


def test_other_encodings_by_name(read, values_of):
    data = ("体重,y\n" + BODY).encode("shift_jis")
    assert list(values_of(read(data, encoding="shift_jis"))) == ["体重", "y"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("x,y\n", "no rows of data"),
        ("x,y\n1,2\n", "only one row"),
        (CLEAN + "1,234.5,3\n", "Row 6 .* has 3 cells"),
        ("x,y\n1,5,20\n2,5,31\n3,5,4\n", "2 names, but its rows have 3 cells"),
        (CLEAN + '"5,3\n6,4\n7,5\n', "Row 6 .* quotation mark"),
        ("<html><table>", "markup"),
        ('"x,y\n1,2\n3,"4" 5\n6,7\n', "quotation mark"),
        (CLEAN.encode("utf-16-le"), "--encoding"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "incomplete gzip"),
        (b"PAR1\x15\x04\x15", "Parquet"),
        (b"PK\x03\x04 and no more", "workbook"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


HEADINGS = {
    "survey": ("id,Age?,Rate,,\n,Response,a,b,c", "id|Age? Response|Rate a|Rate b|Rate c"),
    "one answer each": ("id,Age?,Size?,Kids?,Cars?\n,R,R,R,R", "id|Age? R|Size? R|Kids? R|Cars? R"),
    "groups": (",bill,,wing,\nid,a,b,a,c", "id|bill a|bill b|wing a|wing c"),
    "groups of distinct names": (",bill,,wing,\nid,a,b,c,d", "id|a|b|c|d"),
    "one group": (",,,after,\nid,a,b,a,b", "id|a|b|after a|after b"),
    "pandas": (",p,p,q,q\n,a,b,a,b\nid,,,,", "id|p a|p b|q a|q b"),
    "years above": (",2020,2020,2021,2021\nid,m,f,m,f", "id|2020 m|2020 f|2021 m|2021 f"),
    "years below": ("id,m,,f,\n,2020,2021,2020,2021", "id|m 2020|m 2021|f 2020|f 2021"),
    "three rows": (",p,,,\n,a,,b,\nid,x,y,x,y", "id|a x|a y|b x|b y"),
    "under a title": ("Report,,,,\nid,p,,q,\n,a,b,a,b", "id|p a|p b|q a|q b"),
    "bands": (
        "id,People,,,\n,0 - 17,18 - 39,40 - 64,65+",
        "id|People 0 - 17|People 18 - 39|People 40 - 64|People 65+",
    ),
    "bands alone": ("id,0,1-4,5-9,10-14", "id|0|1-4|5-9|10-14"),
    "seasons": ("id,2020-21,2021-22,2022-23,2023-24", "id|2020-21|2021-22|2022-23|2023-24"),
    "dates": (
        "id,2024-01-31,2024-02-29,2024-03-31,2024-04-30",
        "id|2024-01-31|2024-02-29|2024-03-31|2024-04-30",
    ),
    "a title": ("Report,,,,\n,a,a,b,c", "column_1|a|a_2|b|c"),
    "a centred title": (",,Report,,\nid,a,b,c,d", "id|a|b|c|d"),
    "a title and a date": ("Report,,,Date: May,\nid,a,b,c,d", "id|a|b|c|d"),
    "metadata": ("Site,North,,,\nid,a,b,c,d", "id|a|b|c|d"),
    "questions under short names": ("id,Q1,Q2,Q3,Q4\nWho?,Age?,Size?,Kids?,Cars?", "id|Q1|Q2|Q3|Q4"),
}
FIVE_COLUMNS = "".join(f"{n}7,{n}.5,3{n},{n},9\n" for n in range(1, 9))


@pytest.mark.parametrize("form", HEADINGS)
def test_rows_of_headings_are_joined_and_titles_are_not(table_of, form):
    headings, names = HEADINGS[form]
    table = table_of(f"{headings}\n{FIVE_COLUMNS}")
    assert (table.cells.columns, table.cells.height) == (names.split("|"), 8)
    assert any("were joined" in note for note in table.notes) == (" " in names)


def test_two_rows_of_headings_above_words(table_of):
    table = table_of("who,Likes,\n,tea,milk\nann,yes,no\nbo,no,no\ncy,yes,yes\n")
    assert (table.cells.columns, table.cells.height) == (["who", "Likes tea", "Likes milk"], 3)


def test_a_named_header_row_stands_alone(table_of):
    table = table_of(f"{HEADINGS['groups'][0]}\n{FIVE_COLUMNS}", header_row=2)
    assert table.cells.columns == ["id", "a", "b", "a_2", "c"]


@pytest.mark.parametrize("first", ["ann,bo,NA", "ann,bo,", "ann,bo,2020"])
def test_a_first_row_of_data_is_not_joined_to_repeated_names(table_of, first):
    assert table_of(f"name,name,x\n{first}\ncy,di,1.5\ned,flo,2.5\ngil,hal,4\n").cells.height == 4


def test_questions_below_their_codes_are_no_answers(table_of):
    table = table_of("Q1,Q2,Q3\nHow was it?,Again?,Size\nQID1,QID2,QID3\n" + "good,yes,S\nbad,no,M\n" * 15)
    assert (table.cells.columns, table.cells.height, len(table.notes)) == (["Q1", "Q2", "Q3"], 30, 2)


def test_tick_boxes_may_repeat_their_headings(table_of):
    assert table_of("tea,milk,jam\n" + "tea,,jam\n,milk,\n" * 5).cells.columns == ["tea", "milk", "jam"]


def test_a_lone_column_of_texts_has_no_comments(table_of):
    assert table_of("body\nit broke\n# 2 is late again\nwhere is my parcel\nhelp\n").cells.height == 4
    assert table_of("x\n1.5\n# second day\n2.5\n3.5\n").cells.height == 3


def test_bands_above_numbers_beside_names(table_of):
    table = table_of("town,0-17,18-64\nAyr,12,40\nBude,15,38\nCork,11,52\n")
    assert (table.cells.columns, table.cells.height) == (["town", "0-17", "18-64"], 3)


def test_bands_below_bands_are_data(table_of):
    assert table_of("18-24,0-5,1.5\n25-34,6-9,2.5\n18-24,6-9,4\n35-44,0-5,3\n").cells.height == 4


def test_every_row_that_is_left_out_is_told(table_of):
    table = table_of("x,y\n1.5,2\n,\n\n2.5,3\n# later\nx,y\n3.5,4\n,\n\n\n")
    assert table.rows.tolist() == [2, 5, 8]
    assert table.notes == (
        "Skipped 3 rows of blank cells, first in row 3.",
        "Skipped 1 row of comments, in row 6.",
        "Skipped 1 row of repeated headings, in row 7.",
    )
    assert table_of(CLEAN + "\n\n").notes == ()


@pytest.mark.parametrize("other", ["fine", '5" pipe'])
def test_empty_records_of_a_lone_column_keep_their_rows(table_of, other):
    table = table_of(f'body\nlate\n""\n{other}\n""\n')
    assert (table.cells["body"].to_list(), table.notes) == (["late", "", other, ""], ())


TAGS = {
    "uneven": ["mail;web", "app", "web;app;mail", "mail", "app;web", "web;mail"],
    "pairs": ["mail;web", "app;mail", "web;app", "mail;app", "app;web", "web;mail"],
    "commas": ["mail, web", "app", "web, app, mail", "mail", "app, web", "web, mail"],
    "codes": ["1|3", "2", "1|2|3", "3", "2|3", "1|2"],
}


@pytest.mark.parametrize("form", TAGS)
def test_a_lone_column_of_tags_is_not_cut(table_of, form):
    cells = TAGS[form] * 5
    assert table_of("\n".join(["uses", *cells])).cells.to_dict(as_series=False) == {"uses": cells}


def test_baskets_with_no_header_are_one_column(table_of):
    assert table_of("\n".join(TAGS["commas"] * 5)).cells["column_1"].to_list() == TAGS["commas"] * 5


@pytest.mark.parametrize("top", ["Visitors\nsex;area\n", "Visitors\n", "sex;area\n", ""])
def test_a_table_of_words_is_not_tags(table_of, top):
    assert table_of(top + "f;north\nm;south\nf;south\nm;north\n" * 5).cells.width == 2


SENTENCES = {
    "one comma each": ["It broke, so I want my money back.", "Where is it, and when will it come?"],
    "no stops": ["late again, sadly", "we paid 1,200 for 2 chairs", "no, no, and no again", "all was fine"],
    "quotes": ['"Great" is not the word; it broke.', 'The 5" pipe leaks.', "# 2 is late again.", "Total"],
    "numbers and no commas": ["I waited 3 days for it.", "It cost me 20 dollars more."],
    "unspaced": ["我的快递有问题。", "请帮我查一下账单和发票。"],
}


@pytest.mark.parametrize("form", SENTENCES)
def test_one_text_on_each_line(tmp_path, table_of, form):
    texts = SENTENCES[form] * 10
    table = table_of("\n".join(texts))
    assert table.cells.to_dict(as_series=False) == {"column_1": texts}
    assert "--header-row 1" in table.notes[0]
    for name in ("text", "What would you have us do better?") if form != "quotes" else ():
        (tmp_path / "t.csv").write_text("\n".join([name, *texts]))
        assert read_table(tmp_path / "t.csv").cells.to_dict(as_series=False) == {name: texts}
    assert table_of("\n".join(["text", *texts[:3] * 5])).cells.columns == ["text"]


def test_a_table_with_spaces_after_its_commas_is_no_prose(table_of):
    rows = "Ann Lee, New York, It was fine.\nBo van Dam, Cape Town, Too slow for me.\n" * 5
    assert table_of("full name, city, remark\n" + rows).cells.shape == (10, 3)
    assert table_of("id, text\n" + '1, "It broke, sadly."\n2, "No, no, and no again."\n' * 5).cells.shape == (
        10,
        2,
    )


def test_short_answers_below_a_lone_name_keep_their_commas(table_of):
    answers = ["good, cheap", "bad", "slow, late, rude", "fine thanks", "ok, I guess"]
    assert table_of("\n".join(["text", *answers])).cells.to_dict(as_series=False) == {"text": answers}


def ledger(below=None, above=None, outer=None):
    """Twelve blocks of sales with a rate, and the rows of data among them."""
    rng, lines, data = np.random.default_rng(0), ["area,shop,sales,returns,rate"], []
    blocks = [rng.uniform(10, 90, (n, 3)).round(2) for n in (5, 1, 9, 4) * 3]
    for area, block in enumerate(blocks):
        sums, means = (",".join(f"{x:.2f}" for x in each) for each in (block.sum(0), block.mean(0)))
        mixed = f"{sums.rpartition(',')[0]},{means.rpartition(',')[2]}"
        figures = {"area": area, "sums": sums, "means": means, "mixed": mixed}
        shops = ["Total Wine" if (area, n) == (2, 3) else f"Shop {n}" for n in range(len(block))]
        rows = [f"Area {area},{shop},{a},{b},{c}" for shop, (a, b, c) in zip(shops, block, strict=True)]
        data += rows
        lines += [each.format(**figures) for each in (above, *rows, below) if each]
        if outer and area % 4 == 3:
            lines.append(
                outer.format(",".join(f"{x:.2f}" for x in np.vstack(blocks[area - 3 : area + 1]).sum(0)))
            )
    return "\n".join(lines), data


SUBTOTALS = {
    "excel": {"below": "Area {area} Total,,{sums}"},
    "with a rate": {"below": ",Subtotal,{mixed}"},
    "german": {"below": "Zwischensumme,,{sums}"},
    "chinese": {"below": "小计,,{sums}"},
    "means": {"below": "Area {area} Average,,{means}"},
    "no label": {"below": "Area {area},,{sums}"},
    "two levels": {"below": "Area {area} Total,,{sums}", "outer": "Region total,,{}"},
    "above": {"above": "Area {area},all,{sums}"},
}


@pytest.mark.parametrize("form", SUBTOTALS)
def test_subtotals_are_left_out_and_told(table_of, monkeypatch, form):
    text, data = ledger(**SUBTOTALS[form])
    for size in (2**22, 700):
        monkeypatch.setattr(decoding, "BLOCK_BYTES", size)
        table = table_of(text)
        assert [",".join(row) for row in table.cells.fill_null("").rows()] == data
        assert f"Skipped {text.count(chr(10)) - len(data)} rows of subtotals" in table.notes[-1]


def test_the_headings_of_blocks_go_with_their_subtotals(table_of):
    text, data = ledger(above="Area {area},,,,", below="Total,,{sums}")
    assert [",".join(row) for row in table_of(text).cells.rows()] == data


def test_rows_that_are_only_named_like_subtotals_stay(table_of):
    for seed in range(20):
        rng = np.random.default_rng(seed)
        plans = rng.choice(
            ["Total Care", "Basic", "Average", ""], rng.integers(5, 200), p=rng.dirichlet([1] * 4)
        )
        text = "plan,a,b,c\n" + "".join(f"{p},{','.join(map(str, rng.integers(1, 6, 3)))}\n" for p in plans)
        assert table_of(text + "Basic,1,1,1").cells.height == len(plans) + 1, seed


def test_orange_declares_types_and_roles(read, values_of):
    rows = "".join(f"{n}.5\t{n % 3}\t{'xy?'[n % 3]}\t{n * n}.25\n" for n in range(9))
    prepared = read("mass\tgrade\tsort\tlot\ncontinuous\td\tx y\tc\n\t\tclass\tmeta\n" + rows)
    assert values_of(prepared)["mass"] == [n + 0.5 for n in range(9)]
    assert (values_of(prepared)["grade"], values_of(prepared)["sort"]) == ([*"012"] * 3, ["x", "y", None] * 3)
    assert {"mass"} <= {*prepared.encoder.sources} <= {"mass", "grade"}
    assert "marks it as the class" in prepared.decisions[2].note


def test_letters_that_recur_are_not_oranges_types(table_of):
    assert table_of("cap,stem\n" + "c,s\nm,w\nc,w\nm,s\n" * 5).cells.height == 20


def test_a_title_above_a_lone_column_of_words(table_of):
    cells = TAGS["uneven"] * 5
    assert table_of("\n".join(["May report", "", "uses", *cells])).cells.to_dict(as_series=False) == {
        "uses": cells
    }
    assert table_of("\n".join(["uses", "web", "", "app", *cells])).cells.columns == ["uses"]


@pytest.mark.parametrize(
    "rows", ["c,c,d\n,,class", "Size?,Mass?,Sort?\n" + ",".join(['"{""ImportId"":1}"'] * 3)]
)
def test_a_tools_headings_may_have_a_title_or_a_blank_row(table_of, rows):
    for head in (f"Report\n\nx,y,t\n{rows}", "x,y,t\n" + rows.replace("\n", "\n,,\n")):
        table = table_of(head + "\n" + BODY.replace("\n", ",a\n"))
        assert (table.cells.columns, table.cells["x"].to_list()) == (
            ["x", "y", "t"],
            ["1.5", "2.5", "3.25", "4.5"],
        )


@pytest.mark.parametrize("count", [1, 2, 3, 6])
def test_a_few_new_lines_are_read_as_many_are(table_of, count):
    assert (
        table_of("\n".join(["uses", *TAGS["uneven"][:count]])).cells["uses"].to_list()
        == TAGS["uneven"][:count]
    )
    texts = (SENTENCES["one comma each"] * 3)[:count]
    assert table_of("\n".join(texts)).cells["column_1"].to_list() == texts


BLOCKS = [[(12.5 + 7 * n + block, 300.25 - 11 * n) for n in range(6)] for block in range(3)]


@pytest.mark.parametrize(
    ("cell", "below"),
    [
        ("{:.2f}".format, ["{name},NULL,{sums}"]),
        ("{:.2f}".format, ["*,{name},{sums}"]),
        ("{:.2f}".format, ["{name},Result,{sums}"]),
        ("{:.2f}".format, ["Subtotal,Sum,{sums}", ",Count,6,6"]),
        ("{:.0f}".format, ["{name} Total,,{sums}"]),
        ("Rs. {:.2f}".format, ["{name} Total,,{sums}"]),
        (lambda value: f"${value / 1000:.2f}M" if value > 999 else f"${value}K", ["{name} Total,,{sums}"]),
    ],
)
def test_subtotals_are_known_by_their_figures_however_marked_or_rounded(table_of, cell, below):
    lines = ["region,customer,a,b"]
    for name, block in zip(["East", "North", "West"], BLOCKS, strict=True):
        lines += [f"{name},Shop,{cell(a)},{cell(b)}" for a, b in block]
        sums = ",".join(cell(sum(column)) for column in zip(*block, strict=True))
        lines += [each.format(name=name, sums=sums) for each in below]
    assert table_of("\n".join(lines)).cells["customer"].to_list() == ["Shop"] * 18


def test_a_saved_index_is_no_count_of_a_block(table_of):
    names = ["Total Wine" if n in (8, 15) else "Shop" for n in range(20)]
    assert table_of("n,name\n" + "".join(f"{n},{name}\n" for n, name in enumerate(names))).cells.height == 20


def test_numbers_up_to_an_open_band_are_headings(table_of):
    assert table_of("1,2,3+\n" + "40,17,5\n38,2,9\n" * 5).cells.columns == ["1", "2", "3+"]


def test_mails_in_quoted_cells_do_not_make_the_file_one_column(tmp_path):
    mail = "Hi team,\n\nWhere is my new card?\nIt has not come yet.\nI ordered it last week."
    rows = "".join(f'{number},{number % 5},"{mail} {number}"\n' for number in range(40))
    (tmp_path / "mails.csv").write_text("id,stars,body\n" + rows)
    table = read_table(tmp_path / "mails.csv")
    assert table.cells.columns == ["id", "stars", "body"]
    assert table.cells["body"].to_list() == [f"{mail} {number}" for number in range(40)]

from bundwall_services.intake.reading import read_document


def test_a_short_table_among_many_plain_lines_is_csv():
    heading = "".join(f"Field {number}: value\n" for number in range(12))
    table = "Point;Nominal;Last;Now\nA;7,1;6,9;6,5\nB;7,1;6,8;6,4\n"
    (page,) = read_document("report.csv", (heading + table).encode()).pages
    assert [cell.text for cell in page.blocks[0].table.rows[-1].cells] == ["B", "7,1", "6,8", "6,4"]

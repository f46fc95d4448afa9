from recpilot.data.generating import generate
from recpilot.papers.im.domains import compare
from recpilot.papers.im.settings import ImSettings
from recpilot.papers.im.study import run
from recpilot.report.blocks import Chart, Table
from recpilot.report.im import complete, domains_section, section
from recpilot.studies.study import Context


def result(**dials):
    ratings = generate(users=40, items=30, density=0.4, **dials)
    return complete(run(ratings, Context(), ImSettings(user_draws=6, item_draws=1)))


def parts(made):
    blocks = [block for block in made.blocks if isinstance(block, Chart | Table)]
    for block in blocks:
        if isinstance(block, Table):
            assert {len(row) for row in block.rows} == {len(block.header)}
        else:
            assert all(len(series.x) == len(series.y) > 0 for series in block.series)
    return {block.title.split(".")[0] for block in blocks}


def test_two_modes_give_every_table_and_figure():
    figures = {f"Figure {name}" for name in ("4a", "4b", "5a", "5b", "5c", "6a", "6b")}
    tables = {f"Table {number}" for number in (1, 2, 4, 5)}
    assert parts(section(result(modes=2))) == figures | tables | {
        "Pilot",
        "Slope tests",
        "Normality",
    }


def test_data_without_modes_leaves_out_what_needs_them():
    made = section(result())
    assert not parts(made) & {"Figure 6a", "Table 4", "Slope tests"}
    assert "H1 (accuracy rises with the number of users) is" in made.answer
    assert not any(name in made.answer for name in ("H2", "H3a", "H3b", "H4"))


def test_clicks_are_explained():
    assert "these are clicks" in section(result(implicit=True)).answer


def test_domains():
    results = {"films": result(), "papers": result(modes=2, seed=1)}
    made = domains_section(results, complete(compare(results)))
    assert "faster in papers than in films" in made.question
    assert parts(made) == {"Table 1", "Figure 5b", "Slope tests", "Table 5"}

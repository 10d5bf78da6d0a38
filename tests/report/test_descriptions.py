"""The pages and the report draw their shared charts from the same descriptions. All values are made up."""

from coflab.loop.outputs.common import Front, Goal, Placed
from coflab.loop.report_data.landscape import ChemicalMap
from coflab.report import descriptions


def test_a_trade_off_leaves_out_what_lacks_a_value_and_orders_the_front():
    goals = [Goal(name, "%", "max", None, None, measured=3, known=False) for name in ("yield", "ee")]

    def placed(number, *values):
        return Placed(candidate=None, values=dict(zip(("yield", "ee"), values, strict=True)), number=number)

    front = Front(goals, [placed(1, 90, 10), placed(2, 20, 99)], [], [placed(3, 5, 5), placed(4, 5, None)])
    (chart,) = descriptions.trade_offs(front)
    assert (chart.x_label, chart.y_label) == ("yield (%)", "ee (%)")
    assert [spot.key for spot in chart.series[descriptions.ON_FRONT]] == [2, 1]
    assert [spot.key for spot in chart.series[descriptions.BEATEN]] == [3]


def test_the_map_has_a_series_for_the_literature_and_for_each_state():
    own = [(0, 0, 1), (1, 1, 2), (2, 2, 3)]
    found = ChemicalMap([(5, 5, 9)], [((3, 3, -1), "a paper")], own, of=1, outside_of=1)
    chart = descriptions.chemical_map(found, {1: "pending", 2: "measured", 3: "pending"}.get)
    keys = {name: [spot.key for spot in spots] for name, spots in chart.series.items()}
    assert keys == {"literature": [-1], "pending": [1, 3], "measured": [2]}
    assert [spot.key for spot in chart.backdrop] == [9]

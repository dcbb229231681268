"""What each figure draws, read back from matplotlib and compared with the closed forms of the literature."""

import math
import re
from dataclasses import replace
from fractions import Fraction
from io import BytesIO
from xml.etree import ElementTree

import pytest
from needs import need_module, need_program

from symloss.read.formula import read_claim, read_point
from symloss.read.loss_file import definition_from, read_source, table_of
from symloss.record.findings import Report, Result, Verdict
from symloss.syntax.errors import InputError
from symloss.write import documents
from symloss.write.compose import report_page
from symloss.write.figures import embedding, plates
from symloss.write.files import saving
from symloss.write.pdf import compile_tex, compile_typst
from symloss.write.style import Style

NAME = "50% \\input{x} <script> $x^$ 损"


@pytest.fixture(autouse=True)
def np():
    need_module("mpltern")
    return need_module("numpy")


def sheet(source, kinds, *findings, style=None, **points):
    definition = read_source(source) if isinstance(source, str) else definition_from(source)
    chosen = {name: read_point(point) for name, point in points.items()}
    drawings = plates.drawings(Report(definition, findings), kinds.split(), **chosen)
    return plates.Sheet(drawings, definition, style or Style())


def drawn(figure, gid):
    return figure.findobj(lambda artist: artist.get_gid() == gid)


def assert_graph(figure, gid, function, tolerance=1e-4):
    (curve,) = drawn(figure, gid)
    points = [(x, y) for x, y in curve.get_xydata() if math.isfinite(y) and 0.05 < abs(x) < 0.95]
    assert len(points) > 50
    assert [y for _, y in points] == pytest.approx([function(x) for x, _ in points], rel=tolerance, abs=tolerance)


@pytest.mark.parametrize(
    ("source", "kind", "gid", "function"),
    [
        ("log", "partial_loss", r"\ell_2", lambda x: -math.log(1 - x)),
        ({"loss": "p[y]", "orientation": "reward"}, "partial_loss", r"\ell_1", lambda x: -x),
        (
            {"score_loss": "sum(v[j] for j) - log(v[y])", "domain": "v[i] > 0"},
            "partial_loss",
            r"\ell_1",
            lambda v: 1 - math.log(v),
        ),
        ("hinge", "partial_loss", r"\phi(-v)", lambda v: 1 + v),
        ("exponential", "bayes_risk", r"\BayesRisk(\eta)", lambda x: 2 * math.sqrt(x * (1 - x))),
        ({"loss": "1 - p[y]"}, "bayes_risk", r"\BayesRisk(\eta)", lambda x: min(x, 1 - x)),
        ("exponential", "link", "link", lambda x: math.log(x / (1 - x)) / 2),
        ({"margin": "log(1 + exp(-v/40))"}, "link", "link", lambda x: 40 * math.log(x / (1 - x))),
        ("softmax", "link", "link", lambda x: math.log(x / (1 - x)) / 2),
        ({"loss": "(1 - p[y])^3"}, "link", "link", lambda x: 1 / (1 + math.sqrt((1 - x) / x))),
        ("brier", "link", "link", lambda x: 4 * x - 2),
        ("logistic", "weight", "weight", lambda c: 1 / (c * (1 - c))),
        ({"weight": "c^2"}, "weight", "weight", lambda c: c * c),
    ],
)
def test_a_curve_for_two_classes(source, kind, gid, function):
    assert_graph(sheet(source, kind).painted(), gid, function, 2e-3 if kind == "weight" else 2e-4)


BALL = {"score_loss": "-v[y]", "domain": "sum(v[i]^2 for i) <= 1"}
SPHERE = BALL | {"domain": "sum(v[i]^2 for i) == 1"}
SLANTED = {"score_loss": "-log(v[y])", "domain": "v[i] > 0 and sum(v[i] for i) <= 1"}
PINNED = {"score_loss": "log(sum(exp(v[j]) for j)) - v[y]", "domain": "v[n] == 1/3"}


@pytest.mark.parametrize(
    ("source", "kind", "gid", "function"),
    [
        (SPHERE, "bayes_risk", r"\BayesRisk(\eta)", lambda x: -math.hypot(x, 1 - x)),
        (BALL, "weight", "weight", lambda c: math.hypot(c, 1 - c) ** -3),
        (SLANTED, "weight", "weight", lambda c: 1 / (c * (1 - c))),
        (PINNED, "link", "link", lambda x: 1 / 3 + math.log(x / (1 - x))),
    ],
)
def test_a_curve_whose_optimum_slides_along_the_edge_of_the_domain(source, kind, gid, function):
    figure = sheet(source, kind).painted()
    assert_graph(figure, gid, function, 2e-3)
    assert not drawn(figure, "mass")


def test_the_optimum_is_found_beside_a_pole():
    from symloss.write.figures.scene import Scene  # it needs NumPy

    landscape = Scene(Report(definition_from(SLANTED | {"domain": "v[i] > 0 and sum(v[i] for i) == 1"}))).landscape(3)
    for p in ([0.9992, 0.0004, 0.0004], [0.0004, 0.4996, 0.5]):
        assert landscape.optimum(p).x == pytest.approx(p, rel=1e-3)


def test_the_derived_link_serves_where_no_search_does():
    table = BALL | {"domain": "sum(v[i]^2 for i) <= 1 or v[1] + v[2] == -9"}
    with pytest.raises(InputError, match="no link was derived"):
        sheet(table, "bayes_risk")
    link = Result("link", read_claim(definition_from(table), "link", "p[y]/sqrt(sum(p[i]^2 for i))"))
    regret = math.hypot(0.7, 0.3) - 0.42 / math.hypot(0.7, 0.3)
    assert f"about ${regret:.3g}$" in sheet(table, "bayes_risk", link).caption("tex")


def test_the_gap_under_the_tangent_is_the_divergence():
    figure = sheet("log", "bayes_risk", p="0.9,0.1", q="1/2,1/2")
    (_, low), (_, high) = drawn(figure.painted(), "regret")[0].get_xydata()
    assert high - low == pytest.approx(0.9 * math.log(1.8) + 0.1 * math.log(0.2))
    assert "its tangent at $q_1 = 1/2$" in figure.caption("tex") and "about $0.368$" in figure.caption("tex")
    assert "tangent" not in sheet("focal", "bayes_risk").caption("text")


def test_a_kink_of_the_risk_is_a_point_mass():
    (mass,) = drawn(sheet({"bayes_risk": "min(3*eta, 1 - eta)"}, "weight").painted(), "mass")
    assert (mass.get_text(), mass.get_position()[0]) == ("$4$", pytest.approx(0.25, abs=1e-3))


def test_the_line_supports_the_superprediction_set(np):
    figure = sheet("exponential", "superprediction_set", p="0.8,0.2").painted()
    assert drawn(figure, "line")[0].get_xydata() @ (0.8, 0.2) == pytest.approx([0.8, 0.8])
    assert np.nanmin(drawn(figure, "losses")[0].get_xydata() @ (0.8, 0.2)) == pytest.approx(0.8, abs=1e-4)


def barycentric(x, y):
    return y, (1 - y - math.sqrt(3) * x) / 2, (1 - y + math.sqrt(3) * x) / 2


@pytest.mark.parametrize(
    ("source", "kind", "function"),
    [
        ("lee-lin-wahba", "risk_triangle", lambda p: 3 * (1 - max(p))),
        ({"loss": "sum(p[i]^2 for i) - 2*p[y]"}, "regret_triangle", lambda q: math.dist(q, (0.5, 0.3, 0.2)) ** 2),
    ],
)
def test_level_curves_on_the_triangle(source, kind, function):
    (lines,) = drawn(sheet(source, kind).painted(), "levels")
    errors = [
        abs(function(barycentric(*point)) - level)
        for level, pieces in zip(lines.levels, lines.allsegs)
        for piece in pieces
        for point in piece
    ]
    assert len(errors) > 300 and max(errors) < 0.01


def test_the_regions_of_the_sum_to_zero_hinge_loss_depend_on_the_least_likely_class(np):
    figure = sheet("angle-hinge", "regions").painted()
    labels = [x.get_text() for x in figure.axes[0].texts if x.get_text().startswith("$(")]
    assert len(labels) == 3
    for k, label in enumerate(labels, 1):
        centre = barycentric(*drawn(figure, f"region{k}")[0].get_xy()[:-1].mean(axis=0))
        assert label.strip("$()").split(",") == ["{-}2" if x == min(centre) else "1" for x in centre]


@pytest.mark.parametrize(("source", "count"), [("zero-one", 3), ("crammer-singer", 4)])
def test_no_region_is_lost_or_doubled(source, count):
    assert len(sheet(source, "regions").painted().axes[0].patches) == count


def test_a_class_is_chosen_wrongly_where_it_has_a_majority_that_does_not_pay():
    table = table_of(read_source("crammer-singer-abstain")) | {"parameters": {"r": "1/4"}}
    hatched = drawn(sheet(table, "decisions").painted(), "wrong")
    leads = {round(max(barycentric(*corner)), 6) for patch in hatched for corner in patch.get_xy()}
    assert len(hatched) == 3 and leads == {0.5, 0.75}


def test_a_cell_is_where_its_ratio_is_the_largest():
    figure, cost = sheet("log", "cells", cost="0.6,0.3,0.1").painted(), (0.6, 0.3, 0.1)
    for k in range(3):
        for corner in drawn(figure, f"region{k + 1}")[0].get_xy():
            ratios = [a / c for a, c in zip(barycentric(*corner), cost)]
            assert ratios[k] == pytest.approx(max(ratios))


def test_the_loss_along_an_edge_is_the_binary_loss():
    figure = sheet("log", "line", start="0,1,0,0", end="1,0,0,0").painted()
    assert_graph(figure, r"q \cdot \ell(r)", lambda x: -math.log(x))


def test_the_code_is_that_of_zhang_and_liu():
    corners = drawn(sheet("angle-logistic", "simplex_code").painted(), "code")[0].get_xy()
    shift = -(1 + math.sqrt(3)) / 2**1.5
    expected = [0.5**0.5, 0.5**0.5, shift + math.sqrt(1.5), shift, shift, shift + math.sqrt(1.5)]
    assert list(corners[:3].ravel()) == pytest.approx(expected)


def refuted(key, **points):
    witness = tuple((name, read_point(point)) for name, point in points.items())
    return Verdict(key, "refuted", witness=witness, witness_classes=len(witness[0][1]))


@pytest.mark.parametrize(
    ("source", "verdict", "words"),
    [
        ({"loss": "1 - p[y]"}, refuted("proper", p="1/2,1/4,1/4", q="1,0,0"), "q costs 0.125 less"),
        ("zero-one", refuted("strictly_proper", p="3/4,1/4", q="2/3,1/3"), "is as good as the honest one"),
        ("zero-one", refuted("strictly_proper", p="1,0", q="1/2,1/2"), "q = (3/4, 1/4), the report q is as good"),
        ({"bayes_risk": "sum(p[i]^2 for i)"}, refuted("concave", p="1,0", q="0,1"), "lies 0.5 below its chord"),
        ("angle-hinge", refuted("classification_calibrated", p="2/5,7/20,1/4"), "class 2 first, in a tie"),
    ],
)
def test_a_counterexample_is_drawn_at_the_witness(source, verdict, words):
    figure = sheet(source, "counterexample", verdict)
    assert words in " ".join(figure.caption("text").split()) and figure.painted().axes


@pytest.mark.parametrize(
    ("source", "kind", "cause"),
    [
        ("log", "regions", "not seen to be polyhedral"),
        ("hinge", "risk_triangle", "it is for 3 classes"),
        ("sigmoid", "link", "grows without bound"),
        ({"margin": "-v"}, "bayes_risk", "no lower bound"),
        ({"bayes_risk": "sum(g(p[i]) for i)", "functions": {"g": "concave"}}, "weight", "g is not specified"),
        ("log", "counterexample", "no verdict has one"),
        ("log", "wieght", "Did you mean `weight`"),
    ],
)
def test_a_figure_that_the_loss_lacks_is_refused_with_the_cause(source, kind, cause):
    with pytest.raises(InputError, match=cause):
        sheet(source, kind)


def test_a_parameter_gets_an_allowed_value_that_the_caption_states():
    figure = sheet({"margin": "exp(-a*v)", "parameters": {"a": "7 < a < 8"}}, "link")
    a = Fraction(re.search(r"a = ([\d/]+)", figure.caption("text"))[1])
    assert 7 < a < 8
    assert_graph(figure.painted(), "link", lambda x: math.log(x / (1 - x)) / 2 / a)


def test_the_notation_reaches_the_labels():
    figure = sheet("log", "bayes_risk", style=Style(notation={"bayes_risk": "H", "eta": r"\pi"})).painted()
    assert figure.axes[0].get_legend().get_texts()[0].get_text() == r"$H(\pi)$"
    with pytest.raises(InputError, match="plainer notation"):
        sheet("log", "bayes_risk", style=Style(notation={"bayes_risk": r"\myrisk"})).painted()


@pytest.mark.parametrize("format", plates.FORMATS)
def test_a_file_is_the_same_whatever_the_date_and_the_users_settings(format, monkeypatch):
    first = sheet({"loss": "-log(p[y])", "name": NAME}, "weight cells").encoded(format)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")
    with need_module("matplotlib").rc_context({"lines.linewidth": 7, "text.usetex": True}):
        assert sheet({"loss": "-log(p[y])", "name": NAME}, "weight cells").encoded(format) == first
    assert b"Type3" not in first and b"<script" not in first
    if format == "svg":
        assert ElementTree.fromstring(first).get("width").startswith("430.")


def test_the_name_is_text_on_a_sheet():
    title = sheet({"loss": "-log(p[y])", "name": NAME}, "weight cells").painted().texts[-1]
    assert title.get_text() == NAME.replace("损", "[U+635F]") and not title.get_parse_math()


def test_grey_has_no_colour(np):
    png = replace(sheet("log", "superprediction_set"), grey=True).encoded("png")
    image = need_module("matplotlib.image").imread(BytesIO(png))
    assert np.ptp(image[..., :3], axis=2).max() == 0 and image[..., 0].min() == 0


@pytest.mark.parametrize("width", [None, "8cm"])
def test_figures_in_a_document(tmp_path, width):
    need_program("pdflatex")
    figures = sheet({"loss": "-log(p[y])", "name": NAME}, "weight cells", style=Style(width=width))
    page = report_page(Report(figures.definition), figures.style)

    def saved(name):
        with saving(tmp_path / name, [], force=False) as batch:
            return documents.add(batch, embedding.document(page, figures, tmp_path / name))[0]

    saved("50% x.tex")
    files = {x.name: x.read_bytes() for x in tmp_path.glob("*.pdf")}
    assert sorted(files) == ["50-x-cells.pdf", "50-x-weight.pdf"]
    assert "Overfull" not in compile_tex((tmp_path / "50% x.tex").read_text(), files)[1]
    first, second = (saved(name).path for name in ("a.pdf", "b.pdf"))
    assert first.suffix == ".pdf" and first.read_bytes() == second.read_bytes()
    saved("c.typ")
    drawn_files = {x.name: x.read_bytes() for x in tmp_path.glob("c-*.svg")}
    assert len(drawn_files) == 2 and compile_typst((tmp_path / "c.typ").read_text("utf-8"), drawn_files)[1] == ""
    html = embedding.render(page, figures, "html")
    assert html.count('<img src="data:image/svg+xml;base64,') == 2 and "<script" not in html


def test_without_the_libraries_the_message_names_the_extra(monkeypatch):
    monkeypatch.setattr(plates, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=re.escape("pip install 'symloss[plot]'")):
        sheet("log", "weight")


def test_the_triangle_stands_clear_of_the_curves_along_a_line():
    curves, triangle = sheet("log", "line").painted().axes
    assert curves.get_position().x1 < triangle.get_position(original=True).x0


@pytest.mark.parametrize("gamma", ["gamma >= 0", 2])
def test_a_figure_on_its_own_shows_its_parameters(gamma):
    figure = sheet({"loss": "-(1 - p[y])^gamma*log(p[y])", "parameters": {"gamma": gamma}}, "partial_loss")
    assert [x.get_text() for x in figure.painted().texts] == [r"$\gamma = 2$"] and "γ = 2" in figure.caption("text")

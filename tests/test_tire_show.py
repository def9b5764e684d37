"""`tirefmu tire show` gives the figures that the coefficients imply, and finds what is implausible."""

import pytest

from tirefmu.cli import main
from tirefmu.files.tir import default_tire, write_tir
from tirefmu.studies.tire_summary import doubts, figures

TIRE = default_tire().replace(FNOMIN=4000, PDX1=1.2, PKX1=20, PHX1=0, PDY1=0.9, PKY1=-20, PKY2=2, UNLOADED_RADIUS=0.3)


def test_figures_follow_from_the_coefficients():
    found = figures(TIRE, 4000)
    assert found["peak friction, braking"].startswith("1.200 at")
    assert found["peak friction, angle > 0"].startswith("0.900 at")
    assert found["slip stiffness"] == "800 N/%"
    assert found["cornering stiffness"] == "1117 N/°"  # 20 × 4000 N × sin(2 atan 0.5) in a radian
    assert found["pneumatic trail"] == "30.0 mm"
    assert doubts(TIRE) == []


@pytest.mark.parametrize(
    ("change", "finding"),
    [
        ({"PKY1": 20}, "At 4000 N, the lateral stiffness"),
        ({"PDX2": -1}, "At 8000 N, the longitudinal peak friction is 0.20"),
        ({"PCY1": 2.6}, "lateral force changes sign"),
        ({"PHY1": 0.03}, "lateral force without slip"),
        ({"RBX1": 0.1, "RBY1": 0.1}, "adhesion ellipse"),
        ({"QDZ1": -0.1}, "pneumatic trail"),
        ({"QSY1": -0.02}, "rolling resistance"),
        ({"UNLOADED_RADIUS": 300}, "rolling radius"),
    ],
)
def test_what_is_implausible_is_named(change, finding):
    assert finding in " ".join(doubts(TIRE.replace(**change)))


def test_the_command_overlays_files(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_tir(TIRE, "_a$&$[b].tir")
    write_tir(TIRE.replace(PKY1=20), "b.tir")
    assert main(["tire", "show", "_a$&$[b].tir", "b.tir", "--load", "3 kN"]) == 0
    printed, page = capsys.readouterr().out, (tmp_path / "tire.html").read_text(encoding="utf-8")
    assert printed.count("3000 N") == 2
    assert "_a$&$[b].tir" in printed
    assert "<th>_a$&amp;$[b].tir</th><th>b.tir</th>" in page
    assert "Implausible" in page
    assert "data:image/png" in page
    assert "http" not in page.partition("base64")[0]


def test_every_law_is_shown(tmp_path, capsys):
    assert main(["tire", "show", "ellipse", "fiala", "table", "--out", str(tmp_path / "laws.html")]) == 0
    assert capsys.readouterr().out.count("Nothing implausible") == 3
    assert "<td>0.850</td>" in (tmp_path / "laws.html").read_text(encoding="utf-8")  # Fiala's friction

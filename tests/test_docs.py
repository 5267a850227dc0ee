import re
import sys
from pathlib import Path

import pytest
from running import command
from stored import write_run

from habitat_heightnav.results.sweep_file import read_sweep

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_the_python_of_a_page_runs(page):
    write_run(Path("runs/heights/a"), [1, 0] * 20)
    assert command("-c", "\n".join(blocks(page, "python")), program=[sys.executable]).stdout


def test_the_sweep_files_are_valid():
    Path("shown.yaml").write_text("\n".join(blocks(ROOT / "docs/comparing.md", "yaml")))
    for path in (Path("shown.yaml"), *ROOT.glob("examples/*.yaml"), *ROOT.glob("benchmarks/**/*.yaml")):
        assert {0.28, 0.88} & set(read_sweep(path).heights_m)


def test_links_lead_somewhere():
    for page in PAGES:
        for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / link).exists(), f"{page.name}: {link}"

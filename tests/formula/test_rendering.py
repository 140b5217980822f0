"""Reports show the same figures in every medium, and users' names stay text."""

import os
import shutil
import subprocess
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import bayeszoo as bz
from bayeszoo.catalogue import entry_named

pytestmark = pytest.mark.mcmc
NAMES = ["<b>$x_</b>", "[red]$y_[/red]"]


@pytest.fixture(scope="module")
def report():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(10, 2)), columns=NAMES)
    return bz.check(bz.NormalWishart([0, 1], 1, 4, np.eye(2)), data)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.texts, self.addresses = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.texts.append(text)


def test_terminal_and_notebook_views(report):
    mean = f"{report.table['exact_mean'].iloc[0]:.4g}"
    for text in (str(report), " ".join(Page(report._repr_html_()).texts)):
        for expected in (*(f"mu[{name}]" for name in NAMES), mean, "pass", "R-hat", "independent draws"):
            assert expected in text


def test_a_name_cannot_command_the_terminal():
    data = pd.DataFrame({"\x1b[2J": [1.0, 2.0]})
    assert "mu[\\x1b[2J]" in str(bz.check(bz.NormalWishart([0], 1, 4, [[1]]), data, mcmc=False))


def test_a_large_offset_keeps_the_digits_that_differ():
    report = bz.check(bz.NormalMean(1e6, 1, sigma=1), [1e6 + 0.5], mcmc=False)
    assert "1000000.25" in str(report)


@pytest.mark.parametrize("name", ["hypergeometric", "von-mises-mean", "gaussian-mixture"])
def test_discrete_circular_and_mixture_checks_have_pictures(name):
    entry = entry_named(name)
    figure = bz.check(entry.prior, *entry.data, **entry.known).plot(Figure())
    assert all(ax.has_data() for ax in figure.axes)


def test_the_page_in_a_browser(report, tmp_path):
    chromium = shutil.which("chromium") or pytest.skip("Chromium is not installed")
    path = tmp_path / "report.html"
    path.write_text(report.to_html(), encoding="utf-8")
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
    ]
    flags += ["--disable-component-update", "--disable-sync", f"--user-data-dir={tmp_path / 'profile'}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")  # Chromium refuses to start as root without it.
    shown = subprocess.run(
        [chromium, *flags, "--dump-dom", path.as_uri()], capture_output=True, timeout=180, check=True
    )
    page = Page(shown.stdout.decode())
    assert "mu[<b>$x_</b>]" in page.texts
    assert [address[:22] for address in page.addresses] == ["data:image/png;base64,"]

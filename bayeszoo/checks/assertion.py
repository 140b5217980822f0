"""An assertion for users' own test suites."""

from typing import Protocol


class Judged(Protocol):
    """Any of the checker's reports."""

    @property
    def verdict(self) -> str:
        """One of "pass", "fail" and "inconclusive"."""


def assert_passes(report: Judged) -> None:
    """Raise an `AssertionError` whose message is the report, unless the verdict is "pass".

    It takes the result of `check`, `check_formula`, `check_model` or `calibrate`. An inconclusive
    check has shown nothing, so it fails too.

    >>> import bayeszoo as bz
    >>> bz.assert_passes(bz.check(bz.BetaBernoulli(a=2, b=2), [1, 0, 1], mcmc=False))
    """
    __tracebackhide__ = True  # pytest then points at the caller's line
    if report.verdict != "pass":
        raise AssertionError(str(report))

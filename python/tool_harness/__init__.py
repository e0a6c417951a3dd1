"""Runs the scenarios of a `harness` suite as tests, and shows the harness a plain function's calls."""

from ._calls import ToolFault, tool
from ._scenarios import Scenario, SuiteError, scenarios

__all__ = ["Scenario", "SuiteError", "ToolFault", "scenarios", "tool"]

"""Cases as pytest tests. Pytest loads this in every project, so the rest is imported only when asked for."""

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("goalpath", "cases played against a live agent")
    group.addoption("--goalpath", action="store_true", help="Also run the cases that [tool.goalpath] names.")
    group.addoption("--goalpath-cases", metavar="CASES", help="Also run this case, or the cases in this folder.")
    group.addoption("--goalpath-agent", metavar="SPEC", help="The agent, as in `goalpath evaluate --agent`.")
    group.addoption("--goalpath-replay", metavar="RUNS", help="Answer tool calls from these runs. No tool runs.")
    group.addoption("--goalpath-cassette", metavar="DIR", help="Store model responses here, and reuse them.")
    group.addoption("--goalpath-offline", action="store_true", help="A request that is not stored is an error.")


def pytest_configure(config: pytest.Config) -> None:
    if any(value for name, value in vars(config.option).items() if name.startswith("goalpath")):
        from goalpath.pytest_plugin.collection import CasePlugin

        config.pluginmanager.register(CasePlugin(config), "goalpath-cases")

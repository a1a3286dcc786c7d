"""Where ledgers are kept. The folder is hidden and the file is no `*.json`, so no loader takes it for a case or run."""

from pathlib import Path


def case_ledger(cases: Path) -> Path:
    """One case file shares the ledger of its folder."""
    return (cases if cases.is_dir() else cases.parent) / ".audit" / "ledger.jsonl"


def table_ledger(table: Path) -> Path:
    return table.parent / ".audit" / f"{table.name}.jsonl"

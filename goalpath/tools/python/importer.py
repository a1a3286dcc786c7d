"""Importing the user's files, and importing them again for fresh state."""

import importlib
import importlib.util
import os
import sys
import sysconfig
from pathlib import Path
from types import ModuleType

from goalpath.text.encoding import decode

_PACKAGE = "_goalpath_tools"
_NOT_TOOLS = ("_*", ".*", "test_*.py", "*_test.py", "conftest.py", "setup.py", "tests", "node_modules", "site-packages")
_LIBRARIES = (sysconfig.get_path("stdlib"), str(Path(__file__).parents[2]))


def _files(folder: Path) -> list[Path]:
    if (folder / "pyvenv.cfg").exists():
        return []
    files = []
    for path in sorted(folder.iterdir()):
        if path.name == "__init__.py" or not any(path.match(pattern) for pattern in _NOT_TOOLS):
            if path.is_dir() and not path.is_symlink():
                files += _files(path)
            elif path.suffix == ".py":
                files.append(path)
    return files


def _is_user_module(module: ModuleType) -> bool:
    attributes = getattr(module, "__dict__", {})
    file = attributes.get("__file__") or next(iter(attributes.get("__path__") or ()), None)
    return bool(file) and is_users_file(str(file))


def is_users_file(file: str) -> bool:
    return not file.startswith((*_LIBRARIES, "<")) and "-packages" not in file


def forget_users_modules(keep: set[str]) -> None:
    for name in [name for name in sys.modules.keys() - keep if _is_user_module(sys.modules[name])]:
        del sys.modules[name]


class Importer:
    """Libraries stay imported between loads, which is what makes fresh state cheap. The user's own modules do not."""

    def __init__(self, source: Path) -> None:
        source = source.resolve()
        self.root = source if source.is_dir() else source.parent
        self._files = _files(source) if source.is_dir() else [source]
        self._modules = set(sys.modules)
        self._environment = dict(os.environ)
        self._folder = Path.cwd()
        self._path = list(sys.path)

    def fresh_modules(self) -> list[ModuleType]:
        forget_users_modules(self._modules)
        if os.environ != self._environment:
            os.environ.clear()
            os.environ.update(self._environment)
        os.chdir(self._folder)
        sys.path[:] = [*self._path, str(self._folder)]
        return [self._import(file) for file in self._files]

    def _import(self, file: Path) -> ModuleType:
        """Import `file` under the name by which its neighbours would, so that all of them share one copy."""
        top = file.parent
        while (top / "__init__.py").exists() and top != top.parent:
            top = top.parent
        sys.path[:0] = [folder for folder in dict.fromkeys(map(str, (top, self.root))) if folder not in sys.path]
        sys.path.append(str(file.parent))
        for module in list(sys.modules.values()):
            if getattr(module, "__dict__", {}).get("__file__") == str(file):
                return module
        parts = file.relative_to(top).with_suffix("").parts
        if len(parts) > 1 and not any("." in part for part in parts):
            return importlib.import_module(".".join(parts).removesuffix(".__init__"))
        return _execute(file, f"{_PACKAGE}_{len(sys.modules)}" if file.stem in sys.modules else file.stem)


def _execute(file: Path, name: str) -> ModuleType:
    """Like an import, but also of a file in UTF-16 or Windows-1252, or with a name that is taken."""
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(file)
    exec(compile(read_source(file), file, "exec", dont_inherit=True), vars(module))
    return module


def read_source(file: Path) -> str:
    data = file.read_bytes()
    try:
        text = importlib.util.decode_source(data)
    except (SyntaxError, UnicodeDecodeError):
        text = "\0"
    return decode(data, file.name) if "\0" in text else text

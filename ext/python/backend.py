"""Builds the wheel (PEP 517). make does the compiling, so no build tool need be downloaded."""

import base64
import hashlib
import subprocess
import sysconfig
import tempfile
import zipfile
from pathlib import Path
from typing import NoReturn

HERE = Path(__file__).resolve().parent
PACKAGE = "sqlite_fjoin"

METADATA = """\
Metadata-Version: 2.1
Name: sqlite-fjoin
Version: {version}
Summary: Fast joins for SQLite: equality, range, overlap, as-of and theta
Requires-Python: >=3.9
Classifier: Framework :: Datasette
Classifier: Topic :: Database
Classifier: Typing :: Typed
Description-Content-Type: text/markdown

{readme}"""

WHEEL = """\
Wheel-Version: 1.0
Generator: sqlite-fjoin
Root-Is-Purelib: false
Tag: {tag}
"""

ENTRY_POINTS = """\
[datasette]
fjoin = sqlite_fjoin.plugin

[sqlite_utils]
fjoin = sqlite_fjoin.plugin
"""


class UnsupportedOperation(Exception):  # noqa: N818 (PEP 517 gives the name)
    """Tells a front end to build the wheel straight from the checkout."""


def make(*arguments: str) -> str:
    command = ["make", "--silent", "-C", str(HERE.parent.parent), *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def library() -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        make("bundled", f"INTO={folder}")
        return Path(folder, "fjoin.so").read_bytes()


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    version = make("version")
    # The library does not use Python's C API, so one wheel serves every Python on a platform.
    tag = "py3-none-" + sysconfig.get_platform().replace("-", "_").replace(".", "_")
    info = f"{PACKAGE}-{version}.dist-info"
    readme = (HERE / "README.md").read_text(encoding="utf-8")

    sources = [*sorted((HERE / PACKAGE).glob("*.py")), HERE / PACKAGE / "py.typed"]
    files = {f"{PACKAGE}/{path.name}": path.read_bytes() for path in sources}
    files[f"{PACKAGE}/fjoin.so"] = library()
    files[f"{info}/METADATA"] = METADATA.format(version=version, readme=readme).encode()
    files[f"{info}/WHEEL"] = WHEEL.format(tag=tag).encode()
    files[f"{info}/entry_points.txt"] = ENTRY_POINTS.encode()
    record = "".join(record_line(name, content) for name, content in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    wheel_name = f"{PACKAGE}-{version}-{tag}.whl"
    with zipfile.ZipFile(Path(wheel_directory, wheel_name), "w") as wheel:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return wheel_name


def build_sdist(sdist_directory: str, config_settings: object = None) -> NoReturn:
    raise UnsupportedOperation("sqlite-fjoin builds from a checkout of the whole repository")

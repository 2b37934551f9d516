"""setuptools, and a C compiler from the package index for a machine that has none."""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig

from setuptools.build_meta import *  # noqa: F403

COMPILER = "ziglang"


def get_requires_for_build_wheel(config_settings: dict[str, str] | None = None) -> list[str]:
    return [COMPILER] if _lacks_compiler() and _can_get_compiler() else []


get_requires_for_build_editable = get_requires_for_build_wheel


def _lacks_compiler() -> bool:
    """On Windows, setuptools can use only Microsoft's compiler, which it finds itself."""
    if sys.platform == "win32" or os.environ.get("GREPLORE_COMPILE") == "0":
        return False
    command = shlex.split(os.environ.get("CC") or sysconfig.get_config_var("CC") or "cc")
    if not shutil.which(command[0]):
        return True
    # Without its developer tools, macOS has a compiler that only asks for them.
    return subprocess.run([*command, "--version"], capture_output=True).returncode != 0


def _can_get_compiler() -> bool:
    """A build requirement that cannot be met would end the install, so ask pip first."""
    # The build's PYTHONPATH hides pip.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    options = ["--dry-run", "--ignore-installed", "--no-deps", "--only-binary=:all:"]
    asked = subprocess.run(
        [sys.executable, "-m", "pip", "install", *options, COMPILER],
        capture_output=True,
        env=environment,
    )
    return asked.returncode == 0 or b"No module named pip" in asked.stderr

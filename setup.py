"""Compiles each module that has a `.pxd` file. Without a compiler, they run as plain Python.

GREPLORE_COMPILE=0 leaves them uncompiled, and GREPLORE_COMPILE=1 makes a failure an error.
GREPLORE_COMPILE=checked also checks every index in every module, for tests and fuzzing.
"""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

CHOICE = os.environ.get("GREPLORE_COMPILE")
# What every compiled module needs of Cython is built once, into this module.
SHARED = "greplore._cython"
# Whatever reads a segment checks every index, so that no damaged cache can crash the process.
# These modules read only arrays that they have sized themselves, and are twice as fast unchecked.
UNCHECKED = {"greplore.text.folding", "greplore.index.inverter", "greplore.index.vocabulary"}
DIRECTIVES = {
    "annotation_typing": False,  # the annotations are for mypy, and the C types in the .pxd
    "infer_types": True,
    "auto_pickle": False,
    "wraparound": False,
    "cdivision": True,
    "initializedcheck": False,
    "show_performance_hints": False,
}


class BuildAllOrNothing(build_ext):
    """Compiled modules call one another directly, so they cannot be mixed with plain ones."""

    def build_extensions(self) -> None:
        if self.compiler.compiler_type == "unix":
            if find_spec("ziglang"):  # see build_support/build_backend.py
                zig = [sys.executable, "-m", "ziglang", "cc"]
                linking = ["-undefined", "dynamic_lookup"] if sys.platform == "darwin" else []
                self.compiler.compiler_so = [*zig, "-fPIC", "-fwrapv", "-DNDEBUG"]
                self.compiler.linker_so = [*zig, "-shared", "-s", *linking]
            for extension in self.extensions:
                extension.extra_compile_args += ["-O3", "-g0"]
        self.parallel = self.parallel or os.cpu_count()
        super().build_extensions()

    def run(self) -> None:
        try:
            super().run()
        except Exception as error:  # each platform's compiler fails in its own way
            if CHOICE:
                raise
            for extension in self.extensions:
                name = self.get_ext_filename(extension.name)
                for folder in (self.build_lib, "src"):
                    Path(folder, name).unlink(missing_ok=True)
            self.extensions = self.distribution.ext_modules = []
            self.warn(f"greplore will run uncompiled, and so more slowly: {error}")


def extensions() -> list[Extension]:
    modules = [
        Extension(".".join(file.with_suffix("").parts[1:]), [file.with_suffix(".py").as_posix()])
        for file in sorted(Path("src").rglob("*.pxd"))
    ]
    folder = f"build/c-{CHOICE}" if CHOICE == "checked" else "build/c"
    Path(folder).mkdir(parents=True, exist_ok=True)
    modules.append(Extension(SHARED, [f"{folder}/_cython.c"]))
    return [
        extension
        for is_checked in (True, False)
        for extension in cythonize(
            [m for m in modules if is_checked == (CHOICE == "checked" or m.name not in UNCHECKED)],
            build_dir=folder,
            include_path=["src"],
            compiler_directives={**DIRECTIVES, "boundscheck": is_checked},
            shared_utility_qualified_name=SHARED,
            quiet=True,
        )
    ]


setup(ext_modules=[] if CHOICE == "0" else extensions(), cmdclass={"build_ext": BuildAllOrNothing})

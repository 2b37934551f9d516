"""Compiles each module that has a `.pxd` file. Without a compiler, they run as plain Python.

GREPLORE_COMPILE=0 leaves them uncompiled, and GREPLORE_COMPILE=1 makes a failure an error.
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
DIRECTIVES = {
    "annotation_typing": False,  # the annotations are for mypy, and the C types in the .pxd
    "infer_types": True,
    "boundscheck": True,  # so that no damaged cache and no odd file can crash the process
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
            if CHOICE == "1":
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
    Path("build/c").mkdir(parents=True, exist_ok=True)
    return cythonize(
        [*modules, Extension(SHARED, ["build/c/_cython.c"])],
        build_dir="build/c",
        include_path=["src"],
        compiler_directives=DIRECTIVES,
        shared_utility_qualified_name=SHARED,
        quiet=True,
    )


setup(ext_modules=[] if CHOICE == "0" else extensions(), cmdclass={"build_ext": BuildAllOrNothing})

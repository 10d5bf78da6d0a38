"""Exits with the reason if the versions in constraints.txt have no wheels for the Python that runs this.

It keeps to syntax that Python 3.6 can read, so that an old one is told what is wrong with it.
"""

import platform
import sys
import sysconfig

OLDEST, NEWEST = (3, 11), (3, 14)
OLDEST_MACOS, OLDEST_GLIBC = (14,), (2, 28)
UNPINNED = "`pip install .` in an environment of your own may work, with versions that were not tested."


def release(text: str) -> "tuple[int, ...]":
    """Return the numbers in a version such as "14.2"."""
    return tuple(int(part) for part in text.split(".") if part.isdigit())


def system_obstacle() -> str:
    """Return why this operating system or processor will not do, or an empty string."""
    system, machine = platform.system(), platform.machine()
    if system == "Darwin":
        if machine != "arm64":
            return (
                "it is built for Intel Macs, for which torch has no wheels. On Apple silicon, install an "
                "arm64 Python. On an Intel Mac, use a Linux machine or container."
            )
        if release(platform.mac_ver()[0]) < OLDEST_MACOS:
            return f"the pinned torch needs macOS 14 or later. {UNPINNED}"
    elif system == "Linux":
        library, number = platform.libc_ver()
        if machine not in ("x86_64", "aarch64") or sys.maxsize < 2**32:
            return "torch and RDKit have Linux wheels only for 64-bit Python on x86_64 and aarch64."
        if library != "glibc" or release(number) < OLDEST_GLIBC:
            return "torch and RDKit need glibc 2.28 or later. Use a newer Linux that is not based on musl."
    else:
        return "this script is for Linux and macOS. On Windows, run `pip install .` instead."
    return ""


def python_obstacle() -> str:
    """Return why this build of Python will not do, or an empty string."""
    version = tuple(sys.version_info[:2])
    if version < OLDEST:
        return f"it is Python {version[0]}.{version[1]}, which is too old."
    if version > NEWEST:
        return f"it is Python {version[0]}.{version[1]}, for which the pins have no wheels. {UNPINNED}"
    if platform.python_implementation() != "CPython" or sysconfig.get_config_var("Py_GIL_DISABLED"):
        return "RDKit has wheels only for standard CPython, not for PyPy or a free-threaded build."
    for module in ("ensurepip", "sqlite3"):
        try:
            __import__(module)
        except ImportError:
            return f"it has no {module}. On Debian and Ubuntu, install python3-venv."
    return ""


sys.exit(system_obstacle() or python_obstacle() or 0)

"""Starting one of livetrack's modules as a process of its own."""

import subprocess
import sys

# Creation flags, without which Windows opens a console for each subprocess of a program that has none.
NO_CONSOLE: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)


def module_command(module: str, *arguments: str) -> list[str]:
    """Return the command that runs a module. A folder called livetrack in the working directory is not imported."""
    return [sys.executable, "-P", "-m", module, *arguments]

"""Installs the core from a built wheel, then from a git URL, and runs the demo elsewhere each time.

    python benchmarks/installed_demo.py

It makes a new environment for the Python that runs it. The git URL is this clone's, so commit
first. The exit code is 1 if an install lacks any file of `src`, or if a demo fails.
"""

import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def output_of(*command, folder):
    """Runs a command in `folder`, with a cache of its own and no way to the clone's source."""
    settings = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    settings["SIGNATURA_CACHE"] = str(folder / "cache")
    done = subprocess.run(command, cwd=folder, env=settings, stdout=subprocess.PIPE, check=True)
    return done.stdout.decode(errors="replace").strip()


def faults_of(programs, folder):
    """What the installed package or its demo lacks."""
    finding = "import signatura; print(signatura.__file__)"
    site = Path(output_of(programs / "python", "-Xutf8", "-c", finding, folder=folder)).parents[1]
    if not site.is_relative_to(programs.parent):
        yield f"the package comes from {site}"
    for name in output_of("git", "ls-files", folder=ROOT / "src").splitlines():
        if not (site / name).is_file():
            yield f"{name} is not installed"
    output_of(programs / "signatura", "demo", folder=folder)
    for name in ("report.html", "manuscript.docx", "model/model.json"):
        if not (folder / "signatura-demo" / "results" / name).is_file():
            yield f"the demo wrote no {name}"


def main(scratch):
    venv.create(scratch / "environment", with_pip=True)
    programs = scratch / "environment" / ("Scripts" if sys.platform == "win32" else "bin")

    def pip(*arguments):
        output_of(programs / "python", "-m", "pip", "--quiet", *arguments, folder=scratch)

    pip("wheel", "--no-deps", ROOT)
    [wheel] = scratch.glob("*.whl")
    failed = False
    for route, source in {"wheel": wheel, "git URL": f"git+{ROOT.as_uri()}"}.items():
        (folder := scratch / route).mkdir()
        pip("install", "--no-compile", source)
        faults = list(faults_of(programs, folder))
        print(f"{route}: {'; '.join(faults) or 'every file is installed, and the demo ran'}")
        failed |= bool(faults)
        pip("uninstall", "--yes", "signatura")
    return int(failed)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(main(Path(temporary).resolve()))

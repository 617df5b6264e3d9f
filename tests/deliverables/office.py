"""LibreOffice, as a second opinion on the rendered files."""

import shutil
import subprocess

import pytest

needs_office = pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")


def convert(files, suffix, target, folder):
    """Converts all the files in one run, since starting LibreOffice is the slow part."""
    for name, content in files.items():
        (folder / f"{name}.{suffix}").write_bytes(content)
    command = ["soffice", "--headless", f"-env:UserInstallation={(folder / 'profile').as_uri()}"]
    command += ["--convert-to", target, "--outdir", folder / "out"]
    subprocess.run([*command, *folder.glob(f"*.{suffix}")], check=True, capture_output=True, timeout=600)
    return {name: (folder / "out" / f"{name}.{target}").read_bytes() for name in files}

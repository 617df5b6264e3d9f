"""check_inputs.py BUNDLE KEY SITE INTO: refuses now what the first boot would, and unpacks the bundle."""

import sys
from pathlib import Path

from bundwall.bundle import open_bundle
from bundwall.errors import BundwallError
from bundwall.installer.site import load_site

bundle, key, site, into = map(Path, sys.argv[1:])
try:
    load_site(site)
    if open_bundle(bundle, key.read_bytes(), into).architecture != "amd64":
        sys.exit("Error: The image is for amd64, and this bundle is not.")
except (BundwallError, OSError) as error:
    sys.exit(f"Error: {error}")

"""Prints the folders that this Python imports from, and those of the projects that are installed as editable."""

import json
import sys
from importlib.metadata import distributions
from urllib.parse import urlparse
from urllib.request import url2pathname

folders: "list[str]" = list(sys.path)
for package in distributions():
    origin = json.loads(package.read_text("direct_url.json") or "{}")
    if origin.get("dir_info", {}).get("editable"):
        folders.append(url2pathname(urlparse(origin["url"]).path))
print(json.dumps(folders))

"""Opens a stored model for editing, and stores it again with a fingerprint to match."""

import json

from safetensors.numpy import load_file, save_file

import signatura
from signatura.model.documents import fingerprint_of
from signatura.model.storage import FORMAT


def opened(folder, signature):
    content = json.loads((folder / "model" / "model.json").read_bytes())["model"]
    outcome = content["outcomes"]["label"]
    content["outcomes"] = {"label": outcome}
    for key in ("signatures", "inputs"):
        outcome[key] = {signature: outcome[key][signature]}
    return content, load_file(folder / "model" / "arrays.safetensors")


def forged(folder, content, arrays, version=FORMAT.version):
    document = {"format": version, "model": content, "fingerprint": fingerprint_of(content)}
    (folder / "model.json").write_text(json.dumps(document))
    save_file(arrays, folder / "arrays.safetensors")
    return signatura.load_model(folder)

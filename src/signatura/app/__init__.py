"""The browser app: a thin front over the Python API, which writes ordinary study files."""

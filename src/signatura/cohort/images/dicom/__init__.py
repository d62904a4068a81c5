"""DICOM. Imported only when such a file is read, since pydicom is slow to load."""

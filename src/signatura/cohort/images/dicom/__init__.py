"""The DICOM readers. They are imported only when needed, since pydicom is slow to load."""

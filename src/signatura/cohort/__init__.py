"""Files to patients: sheets, images and masks."""

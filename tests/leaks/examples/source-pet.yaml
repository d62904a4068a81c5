files: write_volumes.py
cohort:
  images:
    pet: {modality: pet, image: "volumes/{id}_pet.nii", mask: "volumes/{id}_mask.nii"}
signatures: {tried: {pet: {images: pet, measures: [suv_max, suv_mean]}}}

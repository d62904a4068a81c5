# Benign or malignant, for 252 breast lesions on ultrasound. The data are from "Curated benchmark
# dataset for ultrasound based breast lesion analysis" (CC BY 4.0).
name: Breast lesions on ultrasound
seed: 0

cohort:
  sheet:
    - data/breast-usg/BrEaST-Lesions-USG-clinical-data-Dec-15-2023.xlsx#BrEaST-Lesions-USG clinical dat
    - data/breast-usg/files.csv
  id: CaseID
  keep: {Classification: [benign, malignant]}
  variables:
    Posterior_features: {label: Posterior features}
    BIRADS: {levels: [1, 2, 3, 4a, 4b, 4c, 5], ordered: true}
  images:
    bmode:
      modality: us
      image: "{image}"
      mask: "{mask}"
      spacing: {column: Pixel_size, unit: cm}

outcomes:
  malignant: {label: Classification, positive: malignant}

signatures:
  # BIRADS, Interpretation, Diagnosis and Verification give the answer away, so none is used.
  clinical:
    columns: [Age, Shape, Echogenicity, Posterior_features, Halo, Calcifications]
  radiomics:
    radiomics: [bmode]
    select: [{correlation: 0.9}, lasso]
  combined:
    scores: [clinical, radiomics]

yardsticks: [BIRADS]   # the radiologist's verdict
validation: {folds: 5, repeats: 5}

# Benign or malignant, for 252 breast lesions, from the features of a frozen DenseNet121. The data
# are from "Curated benchmark dataset for ultrasound based breast lesion analysis" (CC BY 4.0).
name: Breast lesions on ultrasound, by a frozen network
seed: 0

cohort:
  sheet:
    - data/breast-usg/BrEaST-Lesions-USG-clinical-data-Dec-15-2023.xlsx#BrEaST-Lesions-USG clinical dat
    - data/breast-usg/files.csv
  id: CaseID
  keep: {Classification: [benign, malignant]}
  images:
    bmode: {modality: us, image: "{image}", mask: "{mask}", spacing: pixels}

outcomes:
  malignant: {label: Classification, positive: malignant}

signatures:
  frozen:
    embedding: {images: bmode, backbone: densenet121.tv_in1k}
    learner: ridge

validation: {folds: 5, repeats: 5}

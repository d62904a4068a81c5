# Benign or malignant, for 252 breast lesions, by a fine-tuned DenseNet121 and a frozen one. The data
# are from "Curated benchmark dataset for ultrasound based breast lesion analysis" (CC BY 4.0).
name: Breast lesions on ultrasound, by a fine-tuned network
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
  fine_tuned:
    # Sized for ten minutes on one core. With a GPU, remove `size` and `epochs`.
    network: {images: bmode, backbone: densenet121.tv_in1k, size: 96, epochs: 7}

validation: {holdout: 0.3}

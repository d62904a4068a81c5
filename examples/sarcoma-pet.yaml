# Lung metastases of 51 soft-tissue sarcomas, from FDG PET/CT. The data are from "A radiomics model
# from joint FDG-PET and MRI texture features for the prediction of lung metastases in soft-tissue
# sarcomas of the extremities", through The Cancer Imaging Archive (CC BY 3.0).
name: Soft-tissue sarcoma on PET/CT
seed: 0

cohort:
  sheet: [data/sts-petct-cohort/clinical.csv, data/sts-petct-cohort/measurements.csv]
  id: patient_id
  variables:
    suv_max: {label: SUVmax}
  images:
    pet:
      modality: pet
      image: "{patient_id}/pet.nii.gz"
      mask: "{patient_id}/pet_mask.nii.gz"
      suv: {weight_kg: "{weight_kg}", height_cm: "{height_m}"}
    ct: {modality: ct, image: "{patient_id}/ct.nii.gz", mask: "{patient_id}/ct_mask.nii.gz"}

outcomes:
  lung_metastases: {label: lung_mets}

signatures:
  metabolic:
    columns: [age, sex]
    pet: {images: pet, measures: [suv_max, suv_mean, suv_peak, mtv, tlg, smtv, stlg]}
    select: [{univariable: 0.05}, stepwise]
    learner: logistic
  habitat:
    habitats: {images: [pet, ct], resample: 4}
    prepare: {impute: knn}
    select: &steps [{univariable: {p: 0.05, test: t}}, {correlation: 0.9}, lasso]
  deep:
    network:
      images: [pet, ct]
      backbone: small_3d
      size: 24
      epochs: 30
      cycle: 30
      batch_size: 8
      output: features
    select: *steps
  fusion:
    selected: [metabolic, habitat, deep]
    select: [{correlation: 0.9}, lasso]
  stacked:
    label: fusion of scores
    scores: [metabolic, habitat, deep]

yardsticks: [suv_max]
validation: {folds: 5, repeats: 1}

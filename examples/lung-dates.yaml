# Survival from dates, validated by leaving out each hospital in turn. The sheet is that of the
# collection NSCLC Radiogenomics in The Cancer Imaging Archive.
name: Lung cancer survival from dates

cohort:
  sheet: data/nsclc-sheet/NSCLCR01Radiogenomic_DATA_LABELS_2018-05-22_1500-shifted.csv
  id: Case ID
  centre: Patient affiliation
  variables:
    Age at Histological Diagnosis: {label: Age}

outcomes:
  os:
    start: CT Date
    events: [Date of Death]
    last_seen: Date of Last Known Alive
    unit: months
    horizons: [12, 36]

signatures:
  clinical:
    columns: [Age at Histological Diagnosis, Gender, Smoking status, Pathological N stage]

validation: {by: Patient affiliation}

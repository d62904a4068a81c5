# An untidy sheet as it was published (GEO GSE181063, the UK Haematological Malignancy Research
# Network): roman stages, words among numbers, a code 8 for ECOG, and patients with two samples.
name: Lymphoma survival in a population cohort

cohort:
  sheet: data/hmrn-gse181063-clinical/GSE181063_sample_info.txt
  id: Accession
  keep: {Diagnostic_group: DLBCL, Firstline_regimen: CHOP-R}
  variables:
    Age_at_diagnosis: {label: Age}
    Performance_status_ecog: {label: ECOG, missing: [8]}
    Ldh: {label: LDH, map: {low: normal}, missing: [not done, unknown], reference: normal}
    Num_extranodal: {label: Extranodal sites}

outcomes:
  os: {time: Os_followup_y, unit: years, event: Os_status, horizons: [2, 5]}

signatures:
  clinical:
    columns: [Age_at_diagnosis, Stage, Performance_status_ecog, Ldh, Num_extranodal, Albumin, Hb]

yardsticks:
  - IPI: Ipi_score

# Overall survival in diffuse large B-cell lymphoma from five clinical columns: developed on the
# patients given CHOP, and tested on those given R-CHOP. The data are from "Stromal gene signatures
# in large-B-cell lymphomas".
name: Lymphoma survival from clinical data
seed: 0

cohort:
  sheet: data/lenz2008-gse10846/clinical.csv
  id: GEO.ID
  keep: {chemo: CHOP}
  variables:
    age: {label: Age}
    stage: {label: Ann Arbor stage}
    LDH: {label: LDH ratio}
    No.Extra.Nodal: {label: Extranodal sites}

outcomes:
  os: {time: FU, unit: years, event: survival.status, positive: DEAD, horizons: [1, 3, 5]}

signatures:
  clinical:
    columns: [age, ECOG, stage, LDH, No.Extra.Nodal]

yardsticks:
  - IPI: ipi
validation: {folds: 5, repeats: 5}

external:
  R-CHOP: {keep: {chemo: R-CHOP}}

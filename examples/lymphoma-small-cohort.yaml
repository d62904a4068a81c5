# The recipe `small-cohort` for 233 patients given R-CHOP, many of them followed for under three
# years. They had no PET, so IPI and the cell of origin are the named predictors, and the LDH ratio
# is the marker. The data are from "Stromal gene signatures in large-B-cell lymphomas".
name: Three-year outcomes of lymphoma after R-CHOP
seed: 0

cohort:
  sheet: data/lenz2008-gse10846/clinical.csv
  id: GEO.ID
  keep: {chemo: R-CHOP}
  variables:
    age: {label: Age}
    gender: {label: Sex}
    stage: {label: Ann Arbor stage}
    ipi: {label: IPI}
    LDH: {label: LDH ratio}
    No.Extra.Nodal: {label: Extranodal sites}
    microarray.diagnosis: {label: Cell of origin, reference: GCB}

outcomes:
  pfs: {time: PFS.time, unit: years, event: PFS.status}
  os: {time: FU, unit: years, event: survival.status, positive: DEAD}
  pfs_3y: {from: pfs, by: 3}
  os_3y: {from: os, by: 3}

signatures:
  named:
    label: named predictors
    outcomes: &labels [pfs_3y, os_3y]
    columns: [ipi, microarray.diagnosis]
    learner: &learners
      - logistic
      - random_forest: {trees: 100}
      - svm: {kernel: rbf, c: 1}
      - mlp: {hidden: [6, 4]}
      - fuzzy_network
  picked:
    label: picked predictors
    outcomes: *labels
    columns: &clinical [age, gender, stage, ECOG, LDH, No.Extra.Nodal, ipi, microarray.diagnosis]
    select:
      - univariable: {p: 0.05, test: cox}
      - multivariable: {p: 0.05, test: cox}
    learner: *learners

yardsticks:
  - IPI: ipi
validation: {folds: 5, repeats: 1}   # the recipe has 10 repeats, which take ten times as long

report:
  describe: *clinical
  regression: {columns: *clinical, select: {univariable: 0.05}}
  youden: [LDH]
  kaplan_meier_by: [LDH]

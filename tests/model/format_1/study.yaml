# The study of a synthetic cohort that made this folder's model, with every kind of part.
name: Every kind of part
cohort:
  sheet: sheet.csv
  id: id
  centre: centre
  keep: {x0: {below: 50}}
  variables:
    high: {from: x1, above: 0}
  images:
    bmode: {modality: us, image: "scans/{id}.png", mask: "scans/{id}_mask.png"}
    pet: {modality: pet, image: "volumes/{id}_pet.nii", mask: "volumes/{id}_mask.nii"}
  expression: {file: expression.csv, annotation: annotation.csv}
outcomes:
  label: {label: label}
  pfs: {time: months, event: event, unit: months, horizons: [6, 12]}
  early: {from: pfs, by: 6}
signatures:
  clinical:
    columns: &few [x0, x2, kind, high]
    prepare: {missing_indicators: 0.01, combat: {}}
    risk_groups: tertiles
  pictures:
    <<: &label {outcomes: label}
    radiomics: {images: bmode, filters: [original, wavelet], features: [firstorder_Mean, glcm_Idm]}
    colour: bmode
    learner: ridge
  metabolic:
    <<: *label
    pet: {images: pet, measures: [suv_max, suv_mean]}
    habitats:
      images: pet
      k: 2
      window: 3
      local_features: [firstorder_Mean, firstorder_Entropy]
      radiomics: {filters: original, features: [firstorder_Mean]}
    prepare: {impute: knn}
    learner: ridge
  frozen: {<<: *label, embedding: {images: bmode, backbone: backbone, size: 32}, learner: ridge}
  network:
    <<: *label
    network: {images: bmode, backbone: small_2d, size: 12, epochs: 2, output: features}
    learner: ridge
  genes: {<<: *label, genes: [G0, G1]}
  stacked: {<<: *label, scores: [clinical, genes], selected: genes, learner: ridge}
  linear_svm: {<<: *label, columns: *few, learner: {svm: {kernel: linear}}}
  rbf_svm: {<<: *label, columns: *few, learner: {svm: {kernel: rbf}}}
  forest: {<<: *label, columns: *few, learner: {random_forest: {trees: 3}}}
  knn: {<<: *label, columns: *few, learner: knn}
  bayes: {<<: *label, columns: *few, learner: naive_bayes}
  mlp: {<<: *label, columns: *few, learner: mlp}
  fuzzy: {<<: *label, columns: *few, learner: fuzzy_network}
validation: {column: set, test: test}

# Synthetic data, in which different features have one printed name.
cohort:
  sheet: sheet.csv
  id: ID
  expression: {file: expression.csv}
outcomes:
  label: {label: Label}
signatures:
  a: {columns: [x, y]}
  neighbours:
    columns: [x, y, a score]
    prepare: {impute: knn}
    select: {univariable: {top: 1}}
  stacked: {selected: neighbours, scores: a}
  levels: {columns: [k, k=s], learner: {ridge: {penalty: 0.1}}}
  marks:
    columns: [y, y missing]
    prepare: {missing_indicators: 0.01}
  genes: {genes: all, columns: [B], learner: {ridge: {penalty: 0.1}}}
validation: {holdout: 0.2}

files: write_expression.py
cohort: {expression: {file: expression.csv, annotation: annotation.csv}}
signatures:
  tried: {genes: all, select: [{univariable: {top: 8}}, {stability: {top: 3, bootstraps: 20}}]}
  averaged: {genes: {probes: mean}, learner: ridge}

signatures:
  tried: {columns: ["x*", kind], learner: [{survival_svm: {search: 2}}]}

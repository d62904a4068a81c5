signatures:
  tried: {columns: ["x*", kind], learner: [{gradient_boosting: {trees: 5, search: 2}}]}

signatures:
  tried: {columns: ["x*", kind], learner: [{random_forest: {trees: 5, search: 2}}]}

signatures:
  tried: {columns: ["x*", kind], learner: [{lightgbm: {trees: 10}}]}

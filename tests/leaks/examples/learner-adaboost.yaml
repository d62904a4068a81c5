signatures:
  tried: {columns: ["x*", kind], learner: [{adaboost: {trees: 10}}]}

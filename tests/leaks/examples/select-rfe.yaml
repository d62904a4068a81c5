signatures:
  tried: {columns: ["x*", kind], select: [{rfe: {top: [2, 5], trees: 5}}]}

signatures:
  tried: {columns: ["x*", kind], select: [{vote: [lasso, {mrmr: [2, 4]}, univariable]}]}

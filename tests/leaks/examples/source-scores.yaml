signatures:
  first: {columns: [x0, kind]}
  second: {columns: [x1, x2, x3], select: lasso}
  tried: {scores: [first, second]}

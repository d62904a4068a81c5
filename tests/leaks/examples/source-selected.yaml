signatures:
  first: {columns: ["x*"], select: {univariable: {top: 3}}}
  tried: {selected: first, columns: kind}

signatures: {tried: {columns: ["x*", kind]}}

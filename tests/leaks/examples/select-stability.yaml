signatures: {tried: {columns: ["x*", kind], select: {stability: {top: 4, bootstraps: 20}}}}

cohort: {centre: centre}
signatures: {tried: {columns: ["x*"], prepare: {combat: {covariates: kind}}}}

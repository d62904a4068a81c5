signatures: {tried: {colour: bmode}}

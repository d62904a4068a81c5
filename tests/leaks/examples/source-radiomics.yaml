signatures:
  tried: {radiomics: {images: bmode, filters: original, features: firstorder}, select: lasso}

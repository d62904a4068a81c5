signatures:
  tried:
    radiomics: {images: bmode, filters: original, features: firstorder}
    select: [{icc: 0.95}, lasso]

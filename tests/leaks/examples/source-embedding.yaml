files: embedding_backbone.py
signatures:
  tried: {embedding: {images: bmode, backbone: backbone, size: 32}, learner: ridge}

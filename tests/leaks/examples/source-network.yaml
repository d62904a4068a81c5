files: network_volumes.py
cohort:
  images:
    bmode: {modality: us, image: "scans/{id}.png", mask: "scans/{id}_mask.png"}
    volume: {modality: mr, image: "scans/{id}.nii", mask: "scans/{id}_mask.nii"}
signatures:
  pictures:
    network: {images: bmode, backbone: small_2d, size: 12, epochs: 3, batch_size: 12}
  volumes:
    network: {images: volume, backbone: small_3d, size: 8, epochs: 3, batch_size: 12}
  features:
    network: {images: volume, backbone: small_3d, size: 8, epochs: 3, output: features}
    learner: ridge

from small_networks import write_backbone


def write(folder, sheet, wrecked):
    write_backbone(folder / "backbone")

"""NRRD and MetaImage files, line by line."""


def nrrd(body, *lines, kind="uint8", sizes="3 2"):
    header = ["NRRD0004", f"type: {kind}", f"dimension: {len(sizes.split())}", f"sizes: {sizes}", *lines]
    return "\n".join(header).encode() + b"\n\n" + body


def mha(body, *lines, sizes="3 2", data="LOCAL"):
    header = [f"NDims = {len(sizes.split())}", f"DimSize = {sizes}", "ElementType = MET_UCHAR", *lines]
    return "\n".join([*header, f"ElementDataFile = {data}\n"]).encode() + body

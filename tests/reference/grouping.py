def group(keys, count):
    starts = [sum(key < bound for key in keys) for bound in range(count + 1)]
    return starts, sorted(range(len(keys)), key=keys.__getitem__)

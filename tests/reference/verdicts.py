def outcome(result):
    """The verdict or, for `cannot_tell`, the code of the check that withheld it."""
    assert (result.verdict == "cannot_tell") == (result.failed is not None)
    return result.failed.code if result.failed else result.verdict

"""What a log that was read holds, in forms that are short to assert."""


def pairs(log, between=""):
    return [between.join(each) for each in log.to_polars().select("source", "target").rows()]


def groups(log):
    """Each group's sources, in order."""
    by_group = log.to_polars().group_by("group", maintain_order=True)
    return [part["source"].unique(maintain_order=True).to_list() for _, part in by_group]


def days(log):
    return sorted({str(each)[:10] for each in log.time})


def dropped(log):
    """The rows dropped, by reason, after checking that they add up."""
    record = log.origin.record
    assert record["rows"] == record["kept"] + sum(record["dropped"].values())
    return {reason: count for reason, count in record["dropped"].items() if count}


def said(log):
    return " ".join(log.origin.remarks)

COLUMNS = ("time", "source", "target")
FORMAT = 1
METADATA_KEY = "eventlab"

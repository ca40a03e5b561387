"""What cells mean: ids, members and times."""

"""Read files as people save them, and write them so that nothing is lost."""

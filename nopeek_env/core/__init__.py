"""What any card game needs. Nothing here knows which games there are."""

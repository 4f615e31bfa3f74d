"""What each decision of some hands cost, and to whom."""

"""One script for each claim that the manual makes about coflab's quality, speed or scale."""

"""Does collaborative filtering beat the simple alternatives, and from how many users?"""

"""Does a strip of similar products save shoppers time?"""

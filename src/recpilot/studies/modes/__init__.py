"""Should search modes be pooled, separated or blended?"""

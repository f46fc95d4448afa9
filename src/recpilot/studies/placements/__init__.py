"""What collaborative filtering adds on the home page, the product page and in the cart."""

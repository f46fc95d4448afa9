"""Files and data frames go in, and `Ratings` and `Catalog` come out."""

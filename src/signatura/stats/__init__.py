"""Statistical functions on arrays. They follow the conventions of R."""

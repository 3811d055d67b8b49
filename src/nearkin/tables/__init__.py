"""What data means: kinds, schemas, inference, and the encoding of tables into arrays."""

"""Understanding text: masking, noise, extraction and embedding."""

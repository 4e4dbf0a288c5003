"""Two-dimensional pictures of a method's vectors: PCA, then t-SNE or UMAP."""

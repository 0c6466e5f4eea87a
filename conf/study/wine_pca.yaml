# Red-wine quality from all features, and from the components that hold 95% of their variance
experiment: pca
data: wine_quality

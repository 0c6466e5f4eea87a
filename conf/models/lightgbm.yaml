# LightGBM, where it is installed
kind: lightgbm

# CatBoost, where it is installed
kind: catboost

# XGBoost, where it is installed
kind: xgboost

# Malignant or benign tumours from 30 measurements; 569 rows, bundled
name: breast_cancer

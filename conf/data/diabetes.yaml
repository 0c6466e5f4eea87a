# Progression of diabetes after a year, a regression; 442 rows, bundled
name: diabetes

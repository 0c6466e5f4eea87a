# Handwritten digits as 8 by 8 pixels; 1,797 rows, bundled
name: digits

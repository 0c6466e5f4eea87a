# Three species of iris from four measurements; 150 rows, bundled
name: iris

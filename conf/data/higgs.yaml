# Higgs boson or background (ATLAS); 1,999 training and 50,000 test rows, downloaded once
name: higgs
separator: ","
path: boson_training_cut_2000.csv
test_path: boson_testing_cut.csv
target: Label
positive: s
missing: [-999]
drop: [EventId]

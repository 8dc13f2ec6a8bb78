"""The nine response classifiers of Coussement, Harrigan and Benoit (2015)."""

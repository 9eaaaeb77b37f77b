"""From a file or DataFrame to a Dataset. `pipeline` runs the stages."""

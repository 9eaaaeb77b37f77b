"""An analysis as sentences, tables and charts. Nothing here runs a model."""

"""Multiple imputation of missing node attributes, and the pooling of fits to the completed networks."""

"""Tables as people keep them: delimited text, workbooks and data frames."""

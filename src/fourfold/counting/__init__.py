"""The public counting functions, and the rules on labels that they share."""

"""fewlabel: label a whole data set from a few hundred answers."""

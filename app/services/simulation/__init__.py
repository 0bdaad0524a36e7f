"""What `fewlabel simulate` runs: a whole project on a file whose labels are known."""
